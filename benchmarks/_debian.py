"""Real text in bulk, from Debian's dict-gcide, linux-doc-6.1 and python3.11-doc, unpacked with `dpkg -x`."""

import gzip
import os
import re
from pathlib import Path


def manuals(unpacked):
    """The `*.rst.txt` files. Their trees hold loops of links, which `os.walk` does not follow."""
    found = (Path(top, name) for top, _, names in os.walk(unpacked) for name in names)
    return sorted(path for path in found if path.name.endswith(".rst.txt"))


def paragraphs(unpacked):
    """Those of eight words or more: about 360,000."""
    with gzip.open(Path(unpacked, "usr/share/dictd/gcide.dict.dz"), "rt", encoding="latin-1", newline="") as file:
        whole_texts = [file.read()]
    whole_texts.extend(page.read_text(encoding="utf-8", errors="replace") for page in manuals(unpacked))
    blocks = (block for text in whole_texts for block in re.split(r"\n\s*\n", text))
    return [block for block in blocks if len(block.split()) >= 8]
