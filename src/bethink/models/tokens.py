"""A built model's tokenizer.

Compiling a whole vocabulary takes several times as long as loading the model and running it. So a process's first
short texts are each cut by a WordPiece tokenizer that holds only the pieces found in it, which gives the same tokens.
"""

from __future__ import annotations

import json
import re
import threading
import unicodedata
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from tokenizers import CompiledTokenizer, Tokenizer, Truncation

_WHOLE = "tokenizer.json"
_SKELETON = "tokenizer-skeleton.json"
_PIECES = "pieces.npy"
_SHORT_TEXT = 500
_SHORTCUTS = 3
_WORD_STARTS = ("▁", "Ġ")


def save_tokenizer(original: Path, folder: Path) -> Iterable[str]:
    """Write the tokenizer's files into a built model's folder, and return its vocabulary."""
    description = json.loads(original.read_bytes()) | {"padding": None, "truncation": None}
    text = json.dumps(description)
    vocabulary = Tokenizer.from_str(text).compile().get_vocab()
    (folder / _WHOLE).write_text(text, encoding="utf-8")
    normalizer = description.get("normalizer") or {}
    if description["model"].get("type") == "WordPiece" and normalizer.get("type") == "BertNormalizer":
        pieces = sorted((piece.encode(), number) for piece, number in description["model"]["vocab"].items())
        width = max(len(piece) for piece, _ in pieces) + 1  # so that no longer string, once cut, equals a piece
        np.save(folder / _PIECES, np.array(pieces, dtype=[("piece", f"S{width}"), ("number", "<i4")]))
        description["model"]["vocab"] = {token["content"]: token["id"] for token in description["added_tokens"]}
        (folder / _SKELETON).write_text(json.dumps(description), encoding="utf-8")
    return vocabulary


class Input(NamedTuple):
    ids: Sequence[int]
    types: Sequence[int] | None = None


class Windows(NamedTuple):
    """A text as model inputs. In each, the text's own tokens stand from `first` up to the closing marker."""

    inputs: list[Input]
    first: int
    tokenizer: CompiledTokenizer  # that cut them

    def words(self) -> dict[str, list[int]]:
        """Each word, with the places of its tokens among the text's own."""
        pieces = [self.tokenizer.id_to_token(token) or "" for ids, _ in self.inputs for token in ids[self.first : -1]]
        # WordPiece marks the pieces that go on with a word. The other tokenizers mark those that begin one.
        marks_starts = any(piece.startswith(_WORD_STARTS) for piece in pieces)
        found: dict[str, list[int]] = {}
        word, places = "", list[int]()
        for place, piece in enumerate([*pieces, ""]):
            goes_on = piece.isalnum() and piece[0] not in _WORD_STARTS if marks_starts else piece.startswith("##")
            if not (goes_on and word.isalnum()):
                if any(map(str.isalnum, word)):
                    found.setdefault(word.lower(), []).extend(places)
                word, places = "", []
            word += piece.lstrip("".join(_WORD_STARTS)) if marks_starts else piece.removeprefix("##")
            places.append(place)
        return found


class Tokens:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._whole: CompiledTokenizer | None = None
        self._shortcuts_left = _SHORTCUTS if (folder / _SKELETON).exists() else 0
        self._lock = threading.Lock()

    def windows(self, prefix: str, text: str, size: int) -> Windows:
        """The text as the fewest equal model inputs of at most `size` tokens, each with the prefix and markers."""
        prefix, text = _well_formed(prefix), _well_formed(text)
        tokenizer = self._tokenizer_for(f"{prefix} {text}")
        whole = tokenizer.encode(prefix + text, encode_special_tokens=True).ids
        frame = tokenizer.encode(prefix.rstrip(), encode_special_tokens=True).ids
        head, tail = frame[:-1][: size // 2], frame[-1:]
        if len(whole) <= size:
            return Windows([Input(whole)], len(head), tokenizer)
        body = whole[len(head) : -1]
        count = -(-len(body) // (size - len(head) - len(tail)))
        inputs = [head + body[len(body) * i // count : len(body) * (i + 1) // count] + tail for i in range(count)]
        return Windows(list(map(Input, inputs)), len(head), tokenizer)

    def pair(self, first: str, second: str, size: int) -> Windows:
        """Two texts as one input. The longer is cut to fit."""
        tokenizer = self._whole_tokenizer()
        encoding = tokenizer.encode(
            (_well_formed(first), _well_formed(second)),
            encode_special_tokens=True,
            truncation=Truncation(max_length=size),
        )
        return Windows([Input(encoding.ids, encoding.type_ids)], 1, tokenizer)

    def _tokenizer_for(self, text: str) -> CompiledTokenizer:
        if self._shortcuts_left > 0 and len(text) <= _SHORT_TEXT and re.sub("[\t\r\n]", "", text).isprintable():
            self._shortcuts_left -= 1
            return self._narrow_tokenizer(text)
        return self._whole_tokenizer()

    def _whole_tokenizer(self) -> CompiledTokenizer:
        with self._lock:
            if self._whole is None:
                self._whole, self._shortcuts_left = Tokenizer.from_file(self._folder / _WHOLE).compile(), 0
            return self._whole

    def _narrow_tokenizer(self, text: str) -> CompiledTokenizer:
        description = json.loads((self._folder / _SKELETON).read_bytes())
        model = description["model"]
        table = np.load(self._folder / _PIECES)
        pieces = np.ascontiguousarray(table["piece"])
        parts = _substrings(text, pieces.itemsize)
        wanted = [(mark + part).encode() for part in parts for mark in ("", model["continuing_subword_prefix"])]
        keys = np.array(wanted, dtype=pieces.dtype)
        places = np.searchsorted(pieces, keys).clip(max=len(pieces) - 1)
        model["vocab"] |= {piece.decode(): number for piece, number in table[places[pieces[places] == keys]].tolist()}
        return Tokenizer.from_str(json.dumps(description)).compile()


def _substrings(text: str, longest: int) -> set[str]:
    """Every part of a word, in each form that BERT's normalizer can give it: with or without case and accents."""
    bare = "".join(c for c in unicodedata.normalize("NFD", text) if unicodedata.category(c) != "Mn")
    forms = (text, bare, "".join(map(str.lower, text)), "".join(map(str.lower, bare)))
    words = {word for form in forms for word in form.split()}
    return {word[i : i + size] for word in words for i in range(len(word)) for size in range(1, longest)}


def _well_formed(text: str) -> str:
    """File names and logs can hold lone surrogates, which the tokenizer refuses."""
    return re.sub("[\ud800-\udfff]", "\ufffd", text)
