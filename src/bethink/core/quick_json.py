"""`json.loads` and `json.dumps` for the hook process. Importing `json`, and with it `re`, would double its own time.

These call the same compiled functions as `json` does, and leave to `json` itself whatever does not go smoothly.
"""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_WHITE_SPACE = " \t\n\r"


class _Defaults:
    strict, object_hook, object_pairs_hook = True, None, None
    parse_int, parse_float, parse_constant = int, float, float


def loads(text: str) -> Any:
    try:
        from _json import make_scanner

        value, end = make_scanner(_Defaults)(bare := text.strip(_WHITE_SPACE), 0)  # type: ignore[arg-type]
        if end == len(bare):
            return value
    except Exception:
        pass
    import json

    return json.loads(text)


def dumps(value: object) -> str:
    try:
        from _json import encode_basestring_ascii, make_encoder

        encode = make_encoder({}, None, encode_basestring_ascii, None, ": ", ", ", False, False, True)  # type: ignore[arg-type]
        return "".join(encode(value, 0))
    except Exception:
        import json

        return json.dumps(value)
