"""Opening the latest commit."""

from typing import NamedTuple

from bethink.lexical._directory import SegmentFile
from bethink.lexical._errors import CorruptIndexError
from bethink.lexical._manifest import Manifest, unpack_live
from bethink.lexical._ownership import Lease
from bethink.lexical._snapshot import LiveSegment


class HeldSegment(NamedTuple):
    """A segment file, and its deletions as one reader or writer sees them."""

    file: SegmentFile
    part: LiveSegment


def open_commit(lease: Lease) -> tuple[Manifest, list[HeldSegment]]:
    """Make the lease hold the latest commit's segments, and no others. Those it holds are not read again."""
    manifest = lease.directory.read_manifest()
    while True:
        try:
            segments = _open_segments(lease, manifest)
        except CorruptIndexError:
            latest = lease.directory.read_manifest()
            if latest == manifest:
                raise
            manifest = latest  # A writer replaced the commit, and removed its files, while it was being opened.
        else:
            lease.keep_only(held.file for held in segments)
            return manifest, segments


def _open_segments(lease: Lease, manifest: Manifest) -> list[HeldSegment]:
    directory = lease.directory
    # One that was written to since is verified again: a truncated mapping would end the process when read.
    reusable = [file for file in lease.files if file.schema == manifest.schema and file.is_unchanged()]
    already_open = {(file.id, file.checksum): file for file in reusable}
    segments = []
    for entry in manifest.segments:
        file = already_open.get((entry.id, entry.checksum))
        file = file or lease.hold(directory.open_segment(entry.id, manifest.schema, entry.checksum))
        live = unpack_live(entry.live, file.segment.max_doc, directory.manifest_path)
        segments.append(HeldSegment(file, LiveSegment(file.segment, live)))
    return segments
