"""Which files a command writes, and the folders in which it may write files that it does not name."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Sequence
from typing import NamedTuple

from bethink.policy import forges, network
from bethink.policy.effects import LONGEST_PATH
from bethink.policy.options import parse
from bethink.policy.shell import Command

VARIES = re.compile(r"[*?\[{]|\$(?!HOME\b|\{HOME\})")  # A shell puts something else in its place.


class Written(NamedTuple):
    """As the command spells them."""

    files: Sequence[str] = ()
    folders: Sequence[str] = ()


def written_by(command: Command, is_folder: Callable[[str], bool]) -> Written:
    program, words = command.program, command.words[1:]
    if program in ("cp", "mv", "install", "ln", "rsync", "scp", "ditto"):
        return _copied(program, words, is_folder)
    if program in ("sed", "perl"):
        in_place = any(re.match(r"-\w*i|--in-place", word) for word in words)
        return Written([word for word in words if in_place and not word.startswith("-")])
    return _BY_PROGRAM[program](command) if program in _BY_PROGRAM else Written()


def _inside(folder: str, path: str) -> str:
    return os.path.join(folder[:LONGEST_PATH], path)


def _name_in(path: str) -> str:
    return re.split("[/:]", path.rstrip("/"))[-1]


def _copied(program: str, words: list[str], is_folder: Callable[[str], bool]) -> Written:
    valued = {
        "rsync": "-e -f --rsh --exclude --include --filter --exclude-from --files-from",
        "scp": "-P -i -o -l -J -F",
    }
    arguments = parse(words, valued.get(program, "-t -S -m -o -g --target-directory --suffix --mode --owner --group"))
    origins, into = arguments.operands, [] if program in valued else arguments.values("-t --target-directory")
    if not (into or origins):
        return Written()
    target, origins = (into[-1], origins) if into else (origins[-1], origins[:-1])
    if program in valued and network.REMOTE_PATH.match(target):
        return Written()
    files = [target, *origins] if program == "mv" else [target]
    is_into = into or len(origins) > 1 or target.endswith("/") or is_folder(target)
    inside = [_inside(target, _name_in(origin)) for origin in origins] if is_into else []
    if program == "mv":
        return Written(files + inside, inside or [target])
    has_trees = program in ("rsync", "ditto") or arguments.has("-r -R -a --recursive --archive --parents")
    return Written(files + inside, [target] if has_trees or not origins else [])


def _downloaded(command: Command, *, to: str, into: str, named_by_server: str, logs: str = "") -> Written:
    """Each is a list of options. An empty `named_by_server` means that it saves a file without being told to."""
    arguments = network.arguments_of(command)
    folder = next(reversed(arguments.values(into)), "")
    files = [name for name in arguments.values(to) if name != "-"]
    files += [_inside(folder, name) for name in files if folder]
    saves = arguments.has(named_by_server) if named_by_server else not arguments.has(f"{to} --spider")
    urls = [re.split("[?#]", url)[0] for url in arguments.operands + arguments.values("--url")] if saves else []
    files += [_inside(folder, _name_in(url)) for url in urls if "/" in url.split("://")[-1].rstrip("/")]
    files += [name for name in arguments.values(logs) if name != "-"]
    # A server, a redirect or a file that is already there can change the name.
    return Written([re.sub(r"#\d", "*", name) for name in files], [folder or "."] if saves else [])


def _curl(command: Command) -> Written:
    remote_name, logs = "-O --remote-name --remote-name-all", "-D -c --dump-header --cookie-jar --trace --trace-ascii"
    return _downloaded(command, to="-o --output", into="--output-dir", named_by_server=remote_name, logs=logs)


def _wget(command: Command) -> Written:
    into, logs = "-P --directory-prefix", "-o -a --output-file --append-output"
    return _downloaded(command, to="-O --output-document", into=into, named_by_server="", logs=logs)


def _httpie(command: Command) -> Written:
    return _downloaded(command, to="-o --output", into="", named_by_server="-d --download")


def _aria(command: Command) -> Written:
    return _downloaded(command, to="-o --out", into="-d --dir", named_by_server="")


def _tar(command: Command) -> Written:
    words = command.words[1:]
    if words and not words[0].startswith("-"):  # In the old form, values follow all the letters.
        rest = iter(words[1:])
        words = [w for letter in words[0] for w in (f"-{letter}", next(rest, "") if letter in "fC" else "") if w]
        words += rest
    arguments = parse(words, "-f -C --file --directory")
    if arguments.has("-x --extract --get") and not arguments.has("-O --to-stdout"):
        return Written(folders=arguments.values("-C --directory") or ["."])
    return Written(arguments.values("-f --file") if arguments.has("-c -r -u --create --append --update") else [])


def _unpacker(into: str, only_looks: str) -> Callable[[Command], Written]:
    def written(command: Command) -> Written:
        arguments = parse(command.words[1:], into)
        looks = arguments.has(only_looks) or any(verb in only_looks.split() for verb in arguments.operands[:1])
        return Written(folders=[] if looks else arguments.values(into) or ["."])

    return written


def _decompressed(command: Command) -> Written:
    arguments = parse(command.words[1:], "-o")
    if arguments.has("-c -l -t --stdout --list --test"):
        return Written()
    return Written([*arguments.values("-o"), *(os.path.splitext(name)[0] for name in arguments.operands)])


def _patch(command: Command) -> Written:
    arguments = parse(command.words[1:], "-p -i -d -o --strip --input --directory --output")
    if arguments.has("--dry-run"):
        return Written()
    folder = next(reversed(arguments.values("-d --directory")), ".")
    return Written([_inside(folder, n) for n in arguments.values("-o --output") + arguments.operands[:1]], [folder])


def _cloned(operands: list[str]) -> list[str]:
    return operands[1:] or [_name_in(address).removesuffix(".git") for address in operands]


def _git(command: Command) -> Written:
    outer = parse(command.words[1:], "-C -c --git-dir --work-tree")
    verb = next(iter(outer.operands), "")
    before = command.words.index(verb, 1) if verb in command.words[1:] else 0
    start = os.path.join(".", *parse(command.words[1:before], "-C -c --work-tree").values("-C --work-tree"))
    arguments = parse(
        command.words[before + 1 :], "-b -o -c -j --branch --origin --config --depth --filter --reference"
    )
    if verb == "clone":
        return Written(folders=[_inside(start, folder) for folder in _cloned(arguments.operands)])
    if verb == "mv":
        moved = _copied("mv", arguments.operands, lambda _: True)
        return Written(*([_inside(start, path) for path in paths] for paths in moved))
    if verb in ("checkout", "restore") and "--" in command.words:  # These files come from another commit.
        paths = [_inside(start, path) for path in command.words[command.words.index("--") + 1 :]]
        has_origin = len(arguments.operands) > len(paths) or arguments.has("--source")
        return Written(paths, paths) if has_origin else Written()
    if verb == "stash":
        return Written(folders=[start] if arguments.operands[:1] in (["pop"], ["apply"]) else [])
    only_looks = arguments.has("--check --stat --numstat --summary") and not arguments.has("--apply")
    return Written(folders=[start] if verb in ("apply", "am") and not only_looks else [])


def _forge(command: Command) -> Written:
    arguments = forges.arguments_of(command)
    match arguments.operands:
        case [_, "download", *_]:
            files = [name for name in arguments.values("-O --output") if name != "-"]
            return Written(files, [] if arguments.has("-O --output") else arguments.values("-D --dir") or ["."])
        case [_, "clone", *operands]:
            return Written(folders=_cloned(operands[:2]))
        case ["pr" | "mr", "checkout", *_]:
            return Written(folders=["."])
    return Written()


def _python(command: Command) -> Written:
    match command.words[1:]:
        case ["-m", "zipfile" | "tarfile", "-e" | "--extract", _, *folder]:
            return Written(folders=folder[:1] or ["."])
    return Written()


def _output_option(command: Command) -> Written:
    return Written(parse(command.words[1:], "-o --output").values("-o --output"))


_BY_PROGRAM: dict[str, Callable[[Command], Written]] = {
    **dict.fromkeys(
        ("tee", "touch", "rm", "truncate", "mkdir", "rmdir", "shred", "unlink", "chmod", "sponge"),
        lambda command: Written([word for word in command.words[1:] if not word.startswith("-")]),
    ),
    "dd": lambda command: Written([word[3:] for word in command.words if word.startswith("of=")]),
    "curl": _curl,
    **dict.fromkeys(("wget", "wget2"), _wget),
    **dict.fromkeys(("http", "https", "xh"), _httpie),
    "aria2c": _aria,
    **dict.fromkeys(("tar", "bsdtar", "gtar"), _tar),
    "unzip": _unpacker("-d", "-l -t -p -v -Z"),
    **dict.fromkeys(("7z", "7za", "7zz"), _unpacker("-o", "l t a")),
    "cpio": _unpacker("-D --directory", "-t -o --list --create"),
    "unar": _unpacker("-o", ""),
    "yt-dlp": _unpacker("-P --paths", "-s -j --simulate"),
    **dict.fromkeys(("gunzip", "bunzip2", "unxz", "unzstd", "gzip", "bzip2", "xz", "zstd"), _decompressed),
    "patch": _patch,
    "git": _git,
    **dict.fromkeys(("python", "python3"), _python),
    **dict.fromkeys(forges.HOSTS, _forge),
    **dict.fromkeys(("pandoc", "sort", "iconv", "base64"), _output_option),
}
