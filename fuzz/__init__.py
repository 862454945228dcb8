"""Fuzz targets for the parsers that bethink has of its own. See docs/fuzzing.md."""

import sys
from pathlib import Path

sys.path.append(str(Path(__file__).resolve().parent.parent / "tests"))  # whose helpers build the seeds
