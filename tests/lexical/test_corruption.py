import json
import os
import random
from contextlib import suppress

import pytest

from bethink.lexical import CorruptIndexError, FormatVersionError, Index, kernel_name, parse_query
from support.keyword import SCHEMA, array_places, commit, edit_manifest, forge_segment, ids, segment_files

FORGERIES = int(os.environ.get("FORGERIES", 120))  # Raise it for a run under a sanitizer.
QUERIES = ["x y w3 replication", '"x y" OR "y w1"', "x AND y AND NOT w2", "re* w* id:d* title:t"]


@pytest.fixture
def segment(index):
    commit(index, a="x y replication", b="y")
    return segment_files(index)[0]


def assert_refused(index, path):
    for opener in (index.open_reader, index.writer):
        with pytest.raises(CorruptIndexError, match=path.name):
            opener()


def test_a_wrong_checksum_is_found_on_open_and_nothing_is_removed(index, segment):
    data = segment.read_bytes()
    segment.write_bytes(data[:-1] + bytes([data[-1] ^ 1]))
    assert_refused(index, segment)
    assert {path.name for path in index.path.iterdir()} == {"manifest.json", segment.name}
    assert index.lifecycle_diagnostics().reader_owners == ()


def test_every_truncation_and_flipped_bit_gives_an_error_that_names_the_file(index, segment):
    data = segment.read_bytes()
    for at in range(len(data)):
        flipped = data[:at] + bytes([data[at] ^ 1 << at % 8]) + data[at + 1 :]
        for damaged in (flipped, data[:at]) if at % 13 == 0 else (flipped,):
            with segment.open("r+b") as file:
                file.write(damaged)
                file.truncate()
            with pytest.raises(CorruptIndexError, match=segment.name):
                index.open_reader()


def test_a_missing_or_exchanged_segment_is_noticed(index, segment):
    commit(index, c="z", d="z")
    os.replace(segment_files(index)[1], segment)
    assert_refused(index, segment)
    segment.unlink()
    assert_refused(index, segment)


def test_a_damaged_manifest_is_never_believed(index, segment):
    path = index.path / "manifest.json"
    data = path.read_bytes()
    for at in range(len(data)):
        with path.open("r+b") as file:
            file.write(data[:at] + bytes([data[at] ^ 1]) + data[at + 1 :])
        with pytest.raises((CorruptIndexError, FormatVersionError), match=path.name):
            index.writer()
    assert segment.exists()


@pytest.mark.parametrize("entry", [{"id": "../x"}, {"live": "AAAA"}, {"live": 5}, {"checksum": None}])
def test_a_malformed_manifest_with_a_valid_checksum_is_refused(index, segment, entry):
    edit_manifest(index, lambda commit: commit["segments"][0].update(entry))
    assert_refused(index, index.path / "manifest.json")


def test_a_newer_format_is_refused_as_such(index, segment):
    content = segment.read_bytes()[:-8]
    forge_segment(index, content[:8] + b"\3" + content[9:])
    with pytest.raises(FormatVersionError, match="version 3"):
        index.open_reader()
    (index.path / "manifest.json").write_text(json.dumps({"format_version": 3}))
    with pytest.raises(FormatVersionError, match="upgrade"):
        Index.open(index.path)


def test_a_lucene_index_is_not_read(tmp_path):
    (tmp_path / "segments_1").write_bytes(b"\x3f\xd7\x6c\x17\x08segments")
    with pytest.raises(LookupError, match="no index"):
        Index.open(tmp_path)


def forged(rng, content):
    data = bytearray(content)
    places = rng.choice([places for places in array_places(content) if places])
    for _ in range(rng.choice([1, 1, 2, 20])):
        if rng.random() < 0.1:
            data[rng.randrange(12, places.start)] = rng.choice(b'0123456789-"[u')
            continue
        at, size = rng.choice(places), places.step
        old = int.from_bytes(data[at : at + size], "little")
        value = rng.choice(
            [0, -1, old + 1, old - 1, old * 2, 1 << 8 * size - 1, rng.getrandbits(6), rng.getrandbits(64)]
        )
        data[at : at + size] = (value % (1 << 8 * size)).to_bytes(size, "little")
    return bytes(data)


def exercise(index):
    with index.open_reader() as whole, whole.without(whole.numbers("row") == 3) as part:
        for reader in (whole, part):
            for query in (parse_query(text, SCHEMA, "body") for text in QUERIES):
                with suppress(CorruptIndexError):
                    reader.search(query, 3, highlight_fields=["body"])
                    reader.top_documents(query, 1, reader.matching(query))
                    reader.scores(query, range(reader.max_doc))
            reader.frequencies("body", ["x", "w1"], range(reader.max_doc))
    with index.writer() as writer:
        writer.delete_by_term("body", "w1")
        writer.merge()
        with writer.refresh() as reader:
            reader.search_text('"x y" y', "body")


def pack_everything(monkeypatch):
    """Makes a small segment like a large one, with packed arrays and a dictionary for its stored text."""
    monkeypatch.setattr("bethink.lexical._segment._MIN_PACKED_BYTES", 64)
    monkeypatch.setattr("bethink.lexical._stored._BLOCK_BYTES", 64)
    monkeypatch.setattr("bethink.lexical._compression._MIN_TRAINING_BLOCKS", 1)
    monkeypatch.setattr("bethink.lexical._compression._TEXT_PER_DICTIONARY_BYTE", 4)


@pytest.mark.parametrize(
    ("kernel", "packed"), [("compiled", False), ("compiled", True), ("numpy", False)], indirect=["kernel"]
)
def test_a_forged_segment_with_valid_checksums_gives_answers_or_a_clear_error(index, kernel, packed, monkeypatch):
    if packed:
        pack_everything(monkeypatch)
    rng, refused = random.Random(1), 0
    with index.writer() as writer:
        for i in range(70):
            body = " ".join(rng.choices(["x", "y", "replication", f"w{i % 20}"], k=300 if i == 9 else 6))
            writer.add_document(id=f"d{i}", title="t", body=body, row=i % 5)
        writer.commit()
    content = segment_files(index)[0].read_bytes()[:-8]
    for _ in range(FORGERIES if kernel_name() == "compiled" and not packed else FORGERIES // 3):
        forge_segment(index, forged(rng, content))
        try:
            exercise(index)
        except CorruptIndexError as error:
            assert error.path.endswith(".seg")
            refused += 1
    assert refused
    forge_segment(index, content)
    with index.open_reader() as reader:
        assert len(ids(reader, "title:t")) == 70


def test_damage_to_an_open_segment_is_not_merged_under_a_new_checksum(index, segment):
    commit(index, c="z")
    with index.open_reader(), index.writer() as writer:
        with segment.open("r+b") as file:
            file.seek(segment.read_bytes().index(b"replic"))
            file.write(b"R")
        with pytest.raises(CorruptIndexError, match=segment.name):
            writer.merge()
