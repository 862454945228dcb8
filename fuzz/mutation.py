"""Seeded changes to bytes, to text and to JSON."""

import json
import re
from contextlib import suppress

PIECE = re.compile(rb"\\?\w+|[\x80-\xff]+|\s+|.", re.DOTALL)

_MOST_BYTES = 20_000
_CHARACTERS = "\0\r\n\t\x0b\x1b\x1c\x85\xa0\xad\u2028\u202e\ufeff\u0301ßİſ²٣数🌱\\\"'`<>&#·"
_ODD_PIECES = [*map(str.encode, _CHARACTERS), b"\xff", b"\xed\xa0\x80", b"\r\n", b"\n\n", b"0", b"9" * 20]
_ODD_VALUES = [None, True, 0, -1, 2**63 - 1, 10**400, 1e308, float("nan"), "", "\0", "\ud800", "..", [], {}, [[]], [{}]]


def of_bytes(rng, data, seeds):
    for _ in range(rng.choice([1, 1, 2, 3, 8])):
        pieces = PIECE.findall(data)
        start = rng.randrange(len(pieces) + 1)
        end = start + rng.choice([0, 0, 1, 1, 2, 5, 30])
        pieces[start:end] = _replacement(rng, pieces[start:end], seeds)
        data = b"".join(pieces)[:_MOST_BYTES]
    return data


def _replacement(rng, old, seeds):
    borrowed = PIECE.findall(rng.choice(seeds))
    at = rng.randrange(len(borrowed))
    borrowed = borrowed[at : at + rng.choice([1, 1, 2, 4, 20])]
    return rng.choice(
        [[], old * rng.choice([2, 3, 70]), borrowed, borrowed, [rng.choice(_ODD_PIECES)], [rng.randbytes(1)]]
    )


def of_json(rng, data, seeds):
    """Changes values and leaves the syntax whole, in a document or in JSON Lines. Other data changes as bytes."""
    with suppress(ValueError, RecursionError):
        lines = [json.loads(line) for line in data.splitlines()]
        for _ in range(rng.choice([1, 1, 2, 5])):
            if places := list(_places(lines)):
                _change(rng, places, seeds)
        if rng.random() < 0.85:
            return "".join(json.dumps(line) + "\n" for line in lines).encode()[: 2 * _MOST_BYTES]
    return of_bytes(rng, data, seeds)


def _places(value):
    for key in list(value) if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ():
        yield value, key
        yield from _places(value[key])


def _change(rng, places, seeds):
    (holder, key), (other, other_key) = rng.choice(places), rng.choice(places)
    draw = rng.random()
    if draw < 0.15:
        del holder[key]
    elif draw < 0.5 and isinstance(holder[key], str):
        holder[key] = of_bytes(rng, holder[key].encode(errors="replace"), seeds).decode(errors="surrogateescape")
    else:
        holder[key] = json.loads(json.dumps(other[other_key] if draw > 0.85 else rng.choice(_ODD_VALUES)))


def of_binary(rng, data):
    """Keeps the length, so that the offsets in a container still lead somewhere."""
    changed = bytearray(data)
    filled = [at for at, byte in enumerate(data) if byte] or [0]
    for _ in range(rng.choice([1, 1, 2, 6])):
        at = rng.choice(filled) + rng.choice([0, 0, 1, -1])
        changed[at : at + 1] = bytes([rng.choice([0, 1, 12, 14, 0x7F, 0x80, 0xFF, rng.randrange(256)])])
    return bytes(changed[: rng.randrange(len(data) + 1)] if rng.random() < 0.05 else changed)
