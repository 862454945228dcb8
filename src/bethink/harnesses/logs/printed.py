"""Part what a command printed from what a harness says about it."""

from __future__ import annotations

import re

from bethink.harnesses.logs.markup import without_harness_text

_REMARKS = re.compile(
    r"""^(?:\((?:\w+\ completed\ with\ )?no\ (?:new\ )?output\)
      | \(Command\ exited\ with\ code\ 0\)
      | Shell\ cwd\ was\ reset\ to\ .*
      | Command\ (?:running\ in\ background|was\ manually\ backgrounded\ by\ user)\ with\ ID:\ .*
      | Command\ still\ running\ \(session\ .*
      | Process\ (?:still\ running|exited\ with\ code\ 0)\.
      | Output\ too\ large\ \(.*
      | Preview\ \(first\ \w+\):
      | Total\ output\ lines:\ \d+
      | Warning:\ truncated\ output\ \(original\ token\ count:\ \d+\)
      | aborted\ by\ user\ after\ [\d.]+s
      | write_stdin\ failed:\ .*
      | </?persisted-output>
    )$""",
    re.MULTILINE | re.VERBOSE,
)


def printed_in(result: str) -> str:
    result = without_harness_text(result).removeprefix("<tool_use_error>").removesuffix("</tool_use_error>")
    return _REMARKS.sub("", result)
