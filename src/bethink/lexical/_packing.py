"""From tokens to the arrays that `_postings` reads."""

from collections.abc import Sequence

import numpy as np

from bethink.lexical._kernel import scanning
from bethink.lexical._postings import BLOCK, CHUNK_BITS, KEY_INTERVAL, Array, saturation


def pack_dictionary(form_terms: Sequence[str], tokens: Array) -> dict[str, Array]:
    """The arrays of a `Dictionary`. Tokens are rows as in `TokenBuffer`; forms whose term is empty are left out."""
    return _invert(form_terms, tokens)[0]


def pack_postings(form_terms: Sequence[str], tokens: Array, lengths: Array) -> dict[str, Array]:
    """The arrays of a `Postings`."""
    arrays, docs, freqs, positions = _invert(form_terms, tokens)
    arrays["lengths"] = lengths.astype(np.uint32)
    arrays["term_keys"] = _term_keys(arrays["term_bytes"], arrays["term_offsets"])
    return arrays | _pack_codes(docs, freqs, arrays["lengths"]) | _pack_positions(freqs, positions)


def _invert(form_terms: Sequence[str], tokens: Array) -> tuple[dict[str, Array], Array, Array, Array]:
    data, offsets, ordinals = scanning.rank(form_terms)
    starts, docs, freqs, positions = scanning.invert(tokens, ordinals, len(offsets) - 1)
    term_bytes = np.frombuffer(data, np.uint8)
    if not (used := starts[1:] > starts[:-1]).all():  # The terms of deleted or refused documents must leave no trace.
        sizes = np.diff(offsets)
        term_bytes = term_bytes[np.repeat(used, sizes)]
        offsets = np.append(0, np.cumsum(sizes[used], dtype=np.int64)).astype(np.uint32)
        starts = starts[np.append(used, True)]
    return {"term_bytes": term_bytes, "term_offsets": offsets, **_pack_runs(starts, docs)}, docs, freqs, positions


def _pack_runs(term_starts: Array, docs: Array) -> dict[str, Array]:
    chunks = (docs >> CHUNK_BITS).astype(np.uint16)
    begins = np.zeros(len(docs) + 1, bool)
    begins[1:-1] = chunks[1:] != chunks[:-1]
    begins[term_starts] = True
    run_starts = np.flatnonzero(begins).astype(np.uint32)
    return {
        "term_runs": np.searchsorted(run_starts, term_starts).astype(np.uint32),
        "run_chunks": chunks[run_starts[:-1]],
        "run_starts": run_starts,
        "docs": docs.astype(np.uint16),
    }


def _term_keys(term_bytes: Array, offsets: Array) -> Array:
    """The first eight bytes of every KEY_INTERVALth term, as numbers that sort like the terms."""
    places = offsets[:-1:KEY_INTERVAL, None] + np.arange(8)
    inside = places < offsets[1::KEY_INTERVAL, None]
    keys = np.zeros(places.shape, np.uint8)
    keys[inside] = term_bytes[places[inside]]
    return keys.view(">u8").ravel().astype(np.uint64)


def _pack_codes(docs: Array, freqs: Array, lengths: Array) -> dict[str, Array]:
    """Number the distinct (frequency, length) pairs, weakest first, so that a query scores a posting by one look-up."""
    distinct_lengths, length_ranks = np.unique(lengths, return_inverse=True)
    top_freqs = np.zeros(len(lengths), np.uint32)
    np.maximum.at(top_freqs, docs, freqs)
    room = np.zeros(len(distinct_lengths), np.uint32)
    np.maximum.at(room, length_ranks, top_freqs)
    first_slots = (np.cumsum(room + 1) - room - 1).astype(np.uint32)
    slots = first_slots[length_ranks].take(docs) + freqs
    occupied = np.zeros(int(room.sum()) + len(room), bool)
    occupied[slots] = True
    used = np.flatnonzero(occupied)
    ranks = np.searchsorted(first_slots, used, side="right") - 1
    code_freqs, code_lengths = (used - first_slots[ranks]).astype(np.uint32), distinct_lengths[ranks]
    order = np.argsort(saturation(code_freqs, code_lengths, lengths.mean()), kind="stable")
    slot_codes = np.zeros(len(occupied), np.uint16 if len(used) <= 1 << 16 else np.uint32)
    slot_codes[used[order]] = np.arange(len(used))
    codes = slot_codes.take(slots)
    return {
        "codes": codes,
        "code_freqs": code_freqs[order],
        "code_lengths": code_lengths[order],
        "block_codes": np.maximum.reduceat(codes, np.arange(0, len(codes), BLOCK)).astype(np.uint32),
    }


def _pack_positions(freqs: Array, positions: Array) -> dict[str, Array]:
    sizes = np.add.reduceat(freqs, np.arange(0, len(freqs), BLOCK), dtype=np.uint32).astype(np.int64)
    largest = np.maximum.reduceat(positions, np.cumsum(sizes) - sizes)
    block_widths = np.select([largest < 1 << 8, largest < 1 << 16], [1, 2], 4).astype(np.uint8)
    widths = np.repeat(block_widths, sizes)
    arrays: dict[str, Array] = {"block_widths": block_widths, "block_starts": np.zeros(len(sizes), np.uint32)}
    for width in (1, 2, 4):
        chosen = block_widths == width
        arrays["block_starts"][chosen] = np.cumsum(sizes[chosen]) - sizes[chosen]
        arrays[f"positions{width}"] = positions[widths == width].astype(f"u{width}")
    return arrays
