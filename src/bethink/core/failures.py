"""Marks by which an error is known again: hashes of its telling lines, less whatever differs from run to run."""

from __future__ import annotations

import hashlib
import re

from bethink.core.output_ends import both_ends

_LONGEST_LINE = 300
_MARKS_AT_EACH_END = 4
_FEWEST_WORDS = 3

_COMPLAINT = re.compile(
    r"""\b(?:\w*error|\w*exception|err!|fatal|panic|fail(?:ed|ure)?|not\ found|no\ such|no\ module|denied|not\ permitted
      | cannot|can't|could\ not|couldn't|unable\ to|undefined|refused|rejected|invalid|missing|unknown|unsupported
      | unrecognized|not\ recognized|timed\ out|already\ (?:exists|in\ use)|ignored\ by|conflict|does\ not\ exist
      | not\ (?:set|installed|trusted|running))(?!\w)
      | ^(?:\[[^\]]*\]\ )?[\w./-]+\.\w+[:(]\d+[:,][\d\ ]""",
    re.IGNORECASE | re.VERBOSE,
)
# These say that something failed, or which test did, and read the same whatever the cause.
_SUMMARY = re.compile(
    r"""^(?:\[[^\]]*\]\ )?(?:\W*FAIL\b|FAILED\ \S+$|ok\ |/\S+\ \+0x|hint:|warning:
        |make(?:\[\d\])?:\ \*\*\*\ \[|at\ |raise\ |except\b)
      | \b(?:task|build|command|job|tests?|process|compilation)\ failed(?:\W*$|\ with\ exit)
      | (?<![\w:.])\d+\ (?:failed|errors?|problems?|issues?|previous\ errors?)\b
      | \bexit(?:ed\ with)?\ (?:code|status)\ \d+\W*$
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
_PLACE = re.compile(r"^(?:\[[^\]]*\] )?[\w./-]+\.\w+[:(]\d[\d:,)]*: ")
_ESCAPE = re.compile(r"\x1b\[[0-?]*[ -/]*[@-~]")
_VARYING = re.compile(
    r"""(?<=//)[^/@\s]+@                        # a password
      | (?<![\w.:/])/(?:[^\s/:'"]+/)+           # the folders of an absolute path
      | (?<=\w)[:(]\d+[:,]\d+\)? | (?<=[a-z]):\d+(?=:\ ) | (?<=\.[a-z]{2}):\d+ | \bline\ \d+
      | \b(?=(?:[a-z_-]*+\d){3})[\w-]{7,}       # ids, hashes and dates
      | \b\d+(?:\.\d+)?\ ?(?:[mµn]?s|[kmg]i?b)\b | \b\d\d:\d\d:\d\d\S* | \b(?:\d{1,2}|\d{5,})\b
      | ^(?:ba|z)?sh: | ^\(eval\):""",
    re.VERBOSE,
)


def shows_failure(output: str) -> bool:
    return bool(_PLAIN_FAILURE.search("\n".join(_lines(output))))


def telling_lines(output: str) -> list[str]:
    """Each as its words alone, once."""
    wordings = (_wording(line) for line in _lines(output) if _COMPLAINT.search(line) and not _SUMMARY.search(line))
    return list(dict.fromkeys(filter(None, wordings)))


def marks_of(output: str) -> list[int]:
    """None for an output that says only that something failed."""
    telling = telling_lines(output)
    kept = dict.fromkeys(telling[:_MARKS_AT_EACH_END] + telling[-_MARKS_AT_EACH_END:])
    # Short enough that a hash says nothing of a secret in its line.
    return [int.from_bytes(hashlib.sha256(each.encode(errors="replace")).digest()[:4]) for each in kept]


def _lines(output: str) -> list[str]:
    return [line.strip()[:_LONGEST_LINE] for line in _ESCAPE.sub("", both_ends(output)).splitlines()]


def _wording(line: str) -> str:
    """Where a message says enough by itself, it is the same error in any file."""
    message, whole = (re.findall(r"\w+", _VARYING.sub(" ", text.lower())) for text in (_PLACE.sub("", line), line))
    words = message if len(message) >= 2 * _FEWEST_WORDS else whole
    return " ".join(words) if len(words) >= _FEWEST_WORDS else ""
