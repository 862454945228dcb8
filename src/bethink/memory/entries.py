"""Edits to the entries of an identity file. An entry is handled as it is written there, with its project's marker."""

from __future__ import annotations

from collections.abc import Sequence

from bethink.api.types.memory import IdentityFile
from bethink.config import Config
from bethink.core.errors import RefusedError
from bethink.core.projects import Project, split_entry, written_entry
from bethink.memory import inputs
from bethink.store.database import Transaction
from bethink.store.tables import identity, projects
from bethink.store.tables.memory_files import MEMORY


def identity_file(db: Transaction, config: Config, name: str) -> IdentityFile:
    limit = config.memory.memory_characters if name == MEMORY else config.memory.user_characters
    return IdentityFile.of(name, identity.entries(db, name), limit)


def given_in(file: IdentityFile, project: Project) -> IdentityFile:
    """What a session there is given."""
    own = [entry for entry in file.written if project.is_given(split_entry(entry)[1])]
    return IdentityFile.of(file.name, own, file.limit, project.key or None)


def edited(db: Transaction, current: IdentityFile, old: Sequence[str], new: Sequence[str]) -> IdentityFile:
    """The file with new entries where the first of the old ones stood."""
    entries = [entry for entry in current.written if entry not in old]
    for index, entry in enumerate(new):
        if entry in entries or (text := split_entry(entry)[0]) in entries or (list(old) == list(new)):
            text = split_entry(entry)[0]
            raise RefusedError(
                f"{current.name} already has the entry {_quoted(text)}: there is no need to save it again"
            )
        if entry in new[:index]:
            raise RefusedError(f"the new entry {_quoted(text)} is given twice: give it once")
    place = min(map(current.written.index, old), default=len(entries))
    entries[place:place] = new
    return within_limit(db, current, entries)


def within_limit(db: Transaction, current: IdentityFile, entries: Sequence[str]) -> IdentityFile:
    """The limit is on what one session is given, so an entry for all projects must fit in each."""
    after = IdentityFile.of(current.name, entries, current.limit)
    for place in ("", *sorted(set(filter(None, after.only_in)))):
        project = projects.find(db, place)
        was, now = given_in(current, project), given_in(after, project)
        size, size_before = (sum(map(len, each.entries)) for each in (now, was))
        if size > now.limit and size >= size_before and now.written != was.written:
            raise RefusedError(
                f"{after.name} would hold {size:,} characters{' in a project' * bool(project)}, over its limit of "
                f"{after.limit:,}: consolidate or remove entries first, shorten the text, or save it as a note"
            )
    return after


def found_in(seen: IdentityFile, named: Sequence[str]) -> list[str]:
    """An entry may be named as it is stored, as it was given, or as an agent is shown it, and without its marker."""
    from bethink.api.render import listed

    found = []
    for text in named:
        spellings = {text, inputs.redacted(text)}
        plain = [
            entry
            for entry, words in zip(seen.written, seen.entries, strict=True)
            if words in spellings or text in (listed(words), listed(entry))
        ]
        entry, *others = [each for each in seen.written if each in spellings] or plain or [""]
        if not entry:
            raise RefusedError(
                f"{seen.name} has no entry {_quoted(text)}; it may have changed since you saw it: "
                "show the current entries, and name one by its full text"
            )
        if others and not (seen.project or entry in spellings):
            raise RefusedError(f"several projects have the entry {_quoted(text)}: name it with its `[only in …]`")
        if entry in found:
            raise RefusedError(f"the entry {_quoted(text)} is named twice: name each old entry once")
        found.append(entry)
    return found


def in_place_of(old: Sequence[str], new: Sequence[str]) -> list[str]:
    """New entries belong where the old ones did, unless they have markers of their own."""
    places = {split_entry(entry)[1] for entry in old}
    if len(places) > 1 and any(split_entry(entry)[1] is None for entry in new):
        text, place = next(filter(lambda parts: parts[1], map(split_entry, old)))
        raise RefusedError(
            f"{_quoted(text)} is only for {place}, and not all the other old entries are: "
            "consolidate a project's entries apart from the rest"
        )
    return [placed(entry, next(iter(places))) for entry in new]


def placed(entry: str, only_in: str | None) -> str:
    return entry if split_entry(entry)[1] else written_entry(entry, only_in)


def _quoted(entry: str) -> str:
    shown = inputs.redacted(entry[:2000])
    return repr(shown if len(shown) <= 60 else shown[:59] + "…")
