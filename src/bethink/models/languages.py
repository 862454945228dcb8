"""Which writing systems a model knows, judged by its vocabulary."""

from __future__ import annotations

import functools
import unicodedata
from collections import Counter
from collections.abc import Collection, Iterable

# An English model has a few hundred single letters of other scripts, and no words in them.
_ENOUGH_PIECES = 1000


@functools.cache
def _script(letter: str) -> str:
    script = unicodedata.name(unicodedata.normalize("NFKC", letter)[0], "UNNAMED").split()[0]
    return "KANA" if script.startswith(("HIRAGANA", "KATAKANA")) else script


def known_scripts(vocabulary: Iterable[str]) -> list[str]:
    pieces = Counter(script for piece in vocabulary for script in {_script(c) for c in piece if c.isalpha()})
    return sorted(script for script, count in pieces.items() if count >= _ENOUGH_PIECES)


def share_in_scripts(text: str, scripts: Collection[str]) -> float:
    """Letters are weighed by their size in UTF-8, as one Chinese character says about as much as three Latin ones."""
    sizes = [(len(letter.encode()), _script(letter) in scripts) for letter in text if letter.isalpha()]
    return sum(size for size, known in sizes if known) / sum(size for size, _ in sizes) if sizes else 1.0
