"""A command line by what it does, so that two runs of one job can be told from other commands."""

from __future__ import annotations

import re
from dataclasses import dataclass

from bethink.briefing.past import Said
from bethink.ingest.conversations.messages import subcommand
from bethink.ingest.conversations.telling import does_more_than_read
from bethink.policy.changes import call_worded_as
from bethink.policy.shell import Command, TooIntricateError, commands_in, runs_another

_LOOKING_PROGRAMS = re.compile(r"which|whereis|whoami|ps|pgrep|lsof|wc|stat|file|du|df|date|uname|man|command|env")
_LOOKING_WORDS = re.compile(
    r"status|log|diff|show|list|ls|view|doc|env|info|which|rev-parse|merge-base|check-ignore|--show-current"
    r"|(?:--)?(?:version|help)|-h"
)
_LONGEST_PLAIN_COMMAND = 120


@dataclass(frozen=True)
class Job:
    line: str
    commands: tuple[Command, ...]  # those that do more than read
    words: frozenset[str]  # theirs, with their wrappers' and the variables that are set for them
    filters_output: bool  # so that neither its status nor its output shows whether it passed

    @classmethod
    def of_line(cls, line: str) -> Job:
        try:
            every = list(commands_in(line))
        except TooIntricateError:
            every = []
        commands = tuple(each for each in every if does_more_than_read([each]))
        words = {word for each in every if each in commands or runs_another(each) for word in each.words}
        words |= {f"{name}={value}" for each in every for name, value in each.variables.items()}
        is_filtered = any(each.follows_pipe and each.program not in ("head", "tail", "tee") for each in every)
        return cls(line, commands, frozenset(words), is_filtered)

    @classmethod
    def of_turn(cls, call: Said) -> Job:
        return cls.of_line(str(call_worded_as(call.text, "", call.first.type).arguments.get("command", "")))

    @property
    def programs(self) -> set[str]:
        return {each.program for each in self.commands}

    @property
    def is_script(self) -> bool:
        """If it writes files, they say more of it than its start does."""
        return "<<" in self.line or len(self.line) > _LONGEST_PLAIN_COMMAND

    @property
    def tasks(self) -> set[tuple[str, ...]]:
        """Such as `go test`, whichever tests it runs."""
        return {tuple(subcommand(each)[:2]) for each in self._work if each.words[1:2] != ["run"]}

    @property
    def only_looks(self) -> bool:
        return all(map(_only_looks, self.commands))

    def repeats(self, other: Job) -> bool:
        """Whether it runs all that the other did, word for word."""
        own = [each.words for each in self.commands]
        return bool(other.commands) and all(each.words in own for each in other._work)

    def varies(self, other: Job) -> bool:
        """Whether it does the other's work through a wrapper, with other options, or with another program."""
        return bool(other.commands) and all(any(_varies(new, old) for new in self._work) for old in other._work)

    @property
    def _work(self) -> list[Command]:
        return [each for each in self.commands if not _only_looks(each)] or list(self.commands)


def _only_looks(command: Command) -> bool:
    words = subcommand(command)[1:3] + command.words[-1:]
    return bool(_LOOKING_PROGRAMS.fullmatch(command.program)) or any(map(_LOOKING_WORDS.fullmatch, words))


def _varies(new: Command, old: Command) -> bool:
    if _only_looks(new) and not _only_looks(old):
        return False
    operands, before = ([word for word in each.words[1:] if not word.startswith("-")] for each in (new, old))
    if old.program not in (new.program, *operands):
        return bool(before) and new.words[1:] == old.words[1:]
    # More operands after the same ones, such as the name of one test, would make it a smaller job.
    added = len(operands) - len(before)
    return added >= 0 and (operands[added:] == before if new.program != old.program else operands == before)
