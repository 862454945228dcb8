"""Marks by which an error is known again: hashes of its telling lines, less whatever differs from run to run."""

from __future__ import annotations

import hashlib
import re

READ_AT_EACH_END = 4000
_LONGEST_LINE = 300
_MARKS_AT_EACH_END = 4
_FEWEST_WORDS = 3

_COMPLAINT = re.compile(
    r"""\b(?:\w*error|\w*exception|err!|fatal|panic|fail(?:ed|ure)?|not\ found|no\ such|no\ module|denied|not\ permitted
      | cannot|can't|could\ not|couldn't|unable\ to|undefined|refused|rejected|invalid|missing|unknown|unsupported
      | unrecognized|not\ recognized|timed\ out|already\ (?:exists|in\ use)|ignored\ by|conflict|does\ not\ exist
      | not\ (?:set|installed|trusted|running))(?!\w)
      | ^(?:\[[^\]]*\]\ )?[\w./-]+\.\w+[:(]\d+[:,]\d""",
    re.IGNORECASE | re.VERBOSE,
)
# These say that something failed, and read the same whatever it was.
_SUMMARY = re.compile(
    r"""^(?:\[[^\]]*\]\ )?(?:FAIL\b(?!:)|ok\ |hint:|warning:|make(?:\[\d\])?:\ \*\*\*\ \[|at\ |raise\ |except\b)
      | \b(?:task|build|command|job|tests?|process|compilation)\ failed(?:\W*$|\ with\ exit)
      | \b\d+\ (?:failed|errors?|problems?|issues?|previous\ errors?)\b | \bexit(?:ed\ with)?\ (?:code|status)\ \d+\W*$
      | complete\ log\ of\ this\ run | failed\ to\ push\ some\ refs | ^cancelled:""",
    re.IGNORECASE | re.VERBOSE,
)
# What shows a failure even where the exit status does not, as after `| tail`.
_PLAIN_FAILURE = re.compile(
    r"^\W{0,4}(?:\[[^\]]*\] )?(?:FAIL|ERROR|npm (?:ERR!|error)|fatal:|panic:|error(?:\[\w+\])?:)"
    r"|^[\w.]*(?:Error|Exception):"
    r"|^[\w./-]+\.\w+:\d+:\d+: |: (?:command not found|No such file or directory|[Pp]ermission denied)",
    re.MULTILINE,
)
_ESCAPE = re.compile(r"\x1b\[[0-?]*[ -/]*[@-~]")
_VARYING = re.compile(
    r"""(?<=//)[^/@\s]+@                        # a password
      | (?<![\w.:/])/(?:[^\s/:'"]+/)+           # the folders of an absolute path
      | (?<=\w)[:(]\d+[:,]\d+\)? | (?<=\.[a-z]{2}):\d+ | \bline\ \d+
      | \b(?=[a-z_-]*\d)[\w-]{7,}               # ids, hashes and dates
      | \b\d+(?:\.\d+)?\ ?(?:[mµn]?s|[kmg]i?b)\b | \b\d\d:\d\d:\d\d\S* | \b(?:\d{1,2}|\d{5,})\b
      | ^(?:ba|z)?sh: | ^\(eval\):""",
    re.VERBOSE,
)


def shows_failure(output: str) -> bool:
    return bool(_PLAIN_FAILURE.search("\n".join(_lines(output))))


def marks_of(output: str) -> list[int]:
    """None for an output that says only that something failed."""
    wordings = (_wording(line) for line in _lines(output) if _COMPLAINT.search(line) and not _SUMMARY.search(line))
    telling = list(dict.fromkeys(filter(None, wordings)))
    kept = dict.fromkeys(telling[:_MARKS_AT_EACH_END] + telling[-_MARKS_AT_EACH_END:])
    # Short enough that a hash says nothing of a secret in its line.
    return [int.from_bytes(hashlib.sha256(each.encode(errors="replace")).digest()[:4]) for each in kept]


def both_ends(output: str) -> str:
    """All of an output that bears on its marks."""
    is_short = len(output) <= 2 * READ_AT_EACH_END + 1
    return output if is_short else f"{output[:READ_AT_EACH_END]}\n{output[-READ_AT_EACH_END:]}"


def _lines(output: str) -> list[str]:
    return [line.strip()[:_LONGEST_LINE] for line in _ESCAPE.sub("", both_ends(output)).splitlines()]


def _wording(line: str) -> str:
    words = re.findall(r"\w+", _VARYING.sub(" ", line.lower()))
    return " ".join(words) if len(words) >= _FEWEST_WORDS or line.startswith("--- FAIL") else ""
