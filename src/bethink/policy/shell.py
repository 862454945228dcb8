"""Find the commands that a shell command line would run, without running or expanding anything."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

_MAX_DEPTH = 24
_MAX_COMMANDS = 2000
_MAX_WORDS = 20_000
_MAX_READINGS = 30  # of each character, as a script is handed from shell to shell

_TOKEN = re.compile(
    r"""(?P<blank>[ \t\r]+|\\\r?\n)
      | (?P<comment>\#[^\n]*)
      | (?P<process>[<>]\()
      | (?P<redirect>\d{0,3}(?:<<<|<<-?|&>>?|>>|>\||[<>]&|<>|[<>]))
      | (?P<separator>[\n;|&()])""",
    re.VERBOSE,
)
_LITERAL = re.compile(r"""[^ \t\r\n;|&()<>'"`$\\]+|'([^']*)'?|\$'((?:\\.|[^'\\])*+)'?""", re.DOTALL)
# Most words need no reading but this. A number before < or > belongs to the redirection.
_PLAIN_WORDS = re.compile(r"""(?:[^\s;|&()<>'"`$\\#]++(?: ++|(?=[\n;|)])|\Z)){1,100}+""")
_PLAIN_IN_QUOTES = re.compile(r'[^"`$\\]+')
_ESCAPES = {"n": "\n", "t": "\t", "r": ""}
_ASSIGNMENT = re.compile(r"[A-Za-z_]\w*\+?=")

_KEYWORDS = frozenset({"if", "then", "elif", "else", "while", "until", "do", "!", "{", "coproc"})
_SHELLS = frozenset({"sh", "bash", "zsh", "dash", "ksh", "fish", "su", "pwsh", "powershell", "cmd", "script"})
_SCRIPT_OPTION = re.compile(r"-[a-z]*c[a-z]{0,2}|--?command|/[ck]", re.IGNORECASE)
# These join their arguments and hand them to a shell.
_EVALUATORS = frozenset({"eval", "watch", "parallel"})

# Programs that run their arguments: the options that take a value, and the operands before the command.
_WRAPPERS: dict[str, tuple[str, int]] = {
    "sudo": ("-u -g -h -p -C -D -R -T -U --user --group", 0),
    "doas": ("-u -C", 0),
    "env": ("-u -C --unset --chdir", 0),
    "xargs": ("-a -d -E -I -L -n -P -s", 0),
    "timeout": ("-k -s --signal --kill-after", 1),
    "gtimeout": ("-k -s --signal --kill-after", 1),
    "flock": ("-w -E", 1),
    "chroot": ("", 1),
    "taskset": ("", 1),
    "nice": ("-n", 0),
    "ionice": ("-c -n", 0),
    "stdbuf": ("-i -o -e", 0),
    "time": ("-f -o", 0),
    "exec": ("-a", 0),
    "strace": ("-e -o -s", 0),
    "watch": ("-n --interval", 0),
    "parallel": ("-j --jobs", 0),
    "npx": ("-p --package", 0),
    "uvx": ("-p --from --with --python", 0),
    "uv run": ("-p --with --python --project --directory --extra --group", 0),
    "docker exec": ("-e -u -w --env --user --workdir", 1),
    "docker run": ("-e -u -w -v -p --env --user --workdir --volume --name --network --entrypoint", 1),
    **dict.fromkeys(("eval", "command", "builtin", "nohup", "setsid", "busybox", "caffeinate", "bunx"), ("", 0)),
    **dict.fromkeys(("unbuffer", "torsocks", "proxychains", "proxychains4", "wsl"), ("", 0)),
    **dict.fromkeys(("poetry run", "pipx run", "pdm run", "pnpm exec", "npm exec", "bundle exec"), ("", 0)),
    **dict.fromkeys(("python -m", "python3 -m"), ("", 0)),
}
_RELAYS = ("xargs", "parallel", "find", "torsocks", "proxychains", "proxychains4")
_MOVERS = ("docker", "chroot", "su", "wsl")
_OTHER_FOLDER = re.compile(r"-[CD].*|--(?:chdir|directory|login)\b.*")


class TooIntricateError(Exception):
    """Commands are nested further, or are more, than anyone writes. Judging them all could outlast a hook."""


@dataclass(slots=True)
class Command:
    words: list[str] = field(default_factory=list)
    inputs: list[str] = field(default_factory=list)  # files after <
    outputs: list[str] = field(default_factory=list)  # files after >
    fed: list[str] = field(default_factory=list)  # here-documents and here-strings
    variables: dict[str, str] = field(default_factory=dict)  # those that are set for it alone
    follows_pipe: bool = False
    is_relayed: bool = False  # what starts it adds to its words, or sends it through a proxy
    is_moved: bool = False  # what starts it chooses its folder
    # The rest is filled in only for a line that is read as prose.
    is_substituted: bool = False  # what it prints becomes part of another's words
    spellings: dict[str, str] = field(default_factory=dict)  # each word as the line has it

    @property
    def program(self) -> str:
        return program_name(self.words[0]) if self.words else ""


def program_name(word: str) -> str:
    return word.replace("\\", "/").rpartition("/")[2].lower().removesuffix(".exe")


@dataclass(slots=True)
class _Budget:
    """For a whole line. Several shells can be fed one script, so the work could otherwise double at each depth."""

    characters: int
    words: int = _MAX_WORDS

    def spend(self, characters: int = 0, words: int = 0) -> None:
        self.characters -= characters
        self.words -= words
        if self.characters < 0 or self.words < 0:
            raise TooIntricateError


def commands_in(line: str, *, as_prose: bool = False) -> Iterator[Command]:
    """Each simple command, and each that those run in turn: through substitutions, wrappers and inner shells.

    With `as_prose`, words are read for what they say: `$(cat <<EOF … EOF)` gives its text, and any other
    substitution stays as it was written.
    """
    return _commands_in(line, 0, _Budget(_MAX_READINGS * len(line)), _ProseScanner if as_prose else _Scanner)


def runs_another(command: Command) -> bool:
    """Whether it only starts a command that `commands_in` gives next, as `sudo` and `bash -c` do."""
    if command.program in _SHELLS:
        return bool(command.fed or _script_argument(command.words))
    return bool(_wrapped(command.program, command.words))


def _commands_in(line: str, depth: int, budget: _Budget, reader: type[_Scanner]) -> Iterator[Command]:
    budget.spend(characters=len(line))
    scanner = reader(line)
    scanner.scan(depth)
    previous = Command()
    for command in scanner.commands:
        is_piped = command.program in _SHELLS or (command.follows_pipe and reader is _Scanner)
        if is_piped and previous.program in ("echo", "printf", "cat"):
            command.fed += [*previous.fed, " ".join(previous.words[1:])]
        yield from _unwrapped(command, depth, budget, reader)
        previous = command


def _unwrapped(command: Command, depth: int, budget: _Budget, reader: type[_Scanner]) -> Iterator[Command]:
    budget.spend(sum(map(len, command.fed)), len(command.words + command.inputs + command.outputs + command.fed))
    if depth > _MAX_DEPTH:
        raise TooIntricateError
    start = 0
    while start < len(command.words) and (command.words[start] in _KEYWORDS or _ASSIGNMENT.match(command.words[start])):
        start += 1
    if start:
        assigned = (word.partition("=") for word in command.words[:start])
        command.variables = command.variables | {name: value for name, equals, value in assigned if equals}
        command.words = command.words[start:]
    yield command
    for inner in _started_by(command, depth, budget, reader):
        budget.spend(words=len(command.variables))
        inner.variables = command.variables | inner.variables
        inner.is_relayed |= command.program in _RELAYS
        inner.is_moved |= _moves(command, inner)
        yield inner


def _moves(outer: Command, inner: Command) -> bool:
    own_words = outer.words[1 : max(1, min(len(outer.words) - len(inner.words), _MAX_DEPTH))]
    return outer.program in _MOVERS or any(map(_OTHER_FOLDER.fullmatch, own_words))


def _started_by(command: Command, depth: int, budget: _Budget, reader: type[_Scanner]) -> Iterator[Command]:
    words, program = command.words, command.program
    if program in _SHELLS:
        for script in command.fed + _script_argument(words):
            yield from _commands_in(script, depth + 1, budget, reader)
    for inner in _wrapped(program, words):
        if program in _EVALUATORS or " " in inner[0]:
            yield from _commands_in(" ".join(inner), depth + 1, budget, reader)
        else:
            yield from _unwrapped(replace(command, words=inner, inputs=[], outputs=[]), depth + 1, budget, reader)


def _script_argument(words: list[str]) -> list[str]:
    for index, word in enumerate(words[1:], 2):
        if _SCRIPT_OPTION.fullmatch(word):
            return [" ".join(rest for rest in words[index:] if rest != "--")]
    return []


def _wrapped(program: str, words: list[str]) -> list[list[str]]:
    if program == "find":
        starts = [index for index, word in enumerate(words[:-1], 1) if word in ("-exec", "-execdir", "-ok")]
        return [words[start:end] for start, end in zip(starts, [*starts[1:], len(words)], strict=False)]
    if program == "function":
        return [words[2:]] if words[2:] else []
    name = program if program in _WRAPPERS else " ".join([program, *words[1:2]])
    if name not in _WRAPPERS or (name == "command" and words[1:2] in (["-v"], ["-V"])):
        return []
    valued, operands = _WRAPPERS[name]
    index = len(name.split())
    while index < len(words):
        if words[index].startswith("-"):
            index += 2 if words[index] in valued.split() else 1
        elif operands:
            index, operands = index + 1, operands - 1
        else:
            return [words[index:]]
    return []


class _Scanner:
    """Splits a line as a POSIX shell would. A quote or bracket that is never closed runs to the end."""

    _AFTER_DELIMITER = r"\r?$"

    def __init__(self, text: str) -> None:
        self.commands: list[Command] = []
        self._text = text
        self._at = 0
        self._never_ended = 0
        self._awaited: list[tuple[Command, str, bool]] = []  # here-documents: reader, delimiter, whether it expands

    def scan(self, depth: int, closer: str = "") -> None:
        if depth > _MAX_DEPTH:
            raise TooIntricateError
        command, brackets = Command(), 0
        while self._at < len(self._text):
            if len(command.words) > _MAX_WORDS:
                raise TooIntricateError
            if self._text[self._at] == closer and (closer == "`" or not brackets):
                self._at += 1
                break
            if plain := _PLAIN_WORDS.match(self._text, self._at):
                self._add_plain_words(command, plain[0].split())
                self._at = plain.end()
                continue
            token = _TOKEN.match(self._text, self._at)
            if not token:
                self._add_word(command, depth, closer)
                continue
            self._at = token.end()
            if token["process"]:
                self.scan(depth + 1, ")")
            elif token["redirect"]:
                self._redirect(command, token[0].lstrip("0123456789"), depth, closer)
            elif token["separator"]:
                brackets = max(0, brackets + (token[0] == "(") - (token[0] == ")"))
                follows_pipe = token[0] == "|" or (command.follows_pipe and not command.words)
                command = self._finish(command)
                command.follows_pipe = follows_pipe
                if token[0] == "\n":
                    self._here_documents(depth)
        self._finish(command)

    def _add_word(self, command: Command, depth: int, closer: str) -> None:
        command.words.append(self._word(depth, closer))

    def _add_plain_words(self, command: Command, words: list[str]) -> None:
        command.words += words

    def _finish(self, command: Command) -> Command:
        if command.words or command.inputs or command.outputs:
            self.commands.append(command)
        if len(self.commands) > _MAX_COMMANDS:
            raise TooIntricateError
        return Command()

    def _redirect(self, command: Command, operator: str, depth: int, closer: str) -> None:
        while self._text.startswith((" ", "\t"), self._at):
            self._at += 1
        start = self._at
        target = self._word(depth, closer)
        if operator == "<<<":
            command.fed.append(target)
        elif operator.startswith("<<"):
            if not target.isdigit():  # a number means a shift, as in $((1<<4))
                self._awaited.append((command, target, target == self._text[start : self._at]))
        elif target and not (operator.endswith("&") and (target.isdigit() or target == "-")):
            (command.inputs if operator.startswith("<") else command.outputs).append(target)

    def _here_documents(self, depth: int) -> None:
        awaited, self._awaited = self._awaited, []
        for command, delimiter, expands in awaited:
            last_line = re.compile(rf"^\t*{re.escape(delimiter)}{self._AFTER_DELIMITER}", re.MULTILINE)
            end = last_line.search(self._text, self._at)
            if not end:  # Perhaps it was none, so what follows is read as commands.
                self._never_ended += 1
                if self._never_ended > _MAX_DEPTH:
                    raise TooIntricateError
                return
            body = _Scanner(self._text[self._at : end.start()])
            command.fed.append(body._text)
            self._at = end.end()
            while expands and body._at < len(body._text):
                body._double_quoted(depth)
            self.commands += body.commands

    def _word(self, depth: int, closer: str) -> str:
        parts = []
        while self._at < len(self._text):
            char = self._text[self._at]
            if literal := _LITERAL.match(self._text, self._at):
                parts.append(self._literal(literal))
                self._at = literal.end()
            elif char == '"':
                self._at += 1
                parts.append(self._double_quoted(depth))
            elif char in "`$\\" and char != closer:
                parts.append(self._special(depth))
            else:
                break
        return "".join(parts)

    def _literal(self, found: re.Match[str]) -> str:
        return found[found.lastindex or 0]

    def _double_quoted(self, depth: int) -> str:
        parts = []
        while self._at < len(self._text) and self._text[self._at] != '"':
            if plain := _PLAIN_IN_QUOTES.match(self._text, self._at):
                parts.append(plain[0])
                self._at = plain.end()
            else:
                parts.append(self._special(depth))
        self._at += 1
        return "".join(parts)

    def _special(self, depth: int) -> str:
        """Read an escape, a substitution or a dollar sign, and give what it adds to its word."""
        pair = self._text[self._at : self._at + 2]
        if pair[0] == "\\":
            self._at += 2
            return pair[1:].strip("\n")
        if pair[0] == "`" or pair == "$(":
            self._at += 1 if pair[0] == "`" else 2
            before = len(self.commands)
            self.scan(depth + 1, "`" if pair[0] == "`" else ")")
            inner = self.commands[before:]
            # `$(which curl) URL` runs curl.
            return f"$()/{inner[0].words[-1]}" if inner and inner[0].program in ("which", "command") else "$()"
        self._at += 1
        return "$"


class _ProseScanner(_Scanner):
    _AFTER_DELIMITER = r"(?=\r?$|\))"

    def _add_word(self, command: Command, depth: int, closer: str) -> None:
        start = self._at
        super()._add_word(command, depth, closer)
        command.spellings[command.words[-1]] = self._text[start : self._at]

    def _add_plain_words(self, command: Command, words: list[str]) -> None:
        command.words += words
        command.spellings.update(zip(words, words, strict=True))

    def _literal(self, found: re.Match[str]) -> str:
        if found[2] is None:
            return super()._literal(found)
        return re.sub(r"\\(.)", lambda escape: _ESCAPES.get(escape[1], escape[1]), found[2])

    def _special(self, depth: int) -> str:
        start, before = self._at, len(self.commands)
        value = super()._special(depth)
        written, inner = self._text[start : self._at], self.commands[before:]
        for command in inner:
            command.is_substituted = True
        if written.startswith("\\"):  # Between double quotes, a backslash before a letter stays.
            return written if value.isalnum() else value
        if len(inner) == 1 and inner[0].words == ["cat"] and inner[0].fed:
            return inner[0].fed[0].rstrip("\r\n")
        return written
