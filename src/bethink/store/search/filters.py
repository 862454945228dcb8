"""Which passages a request may return."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase
from typing import Any
from unicodedata import normalize

from bethink.core.projects import Project
from bethink.core.trust import Sensitivity
from bethink.store.database import Transaction, placeholders
from bethink.store.tables import marks, projects, sources, turns

_Condition = tuple[str, Sequence[Any]]
_MOST_LETTERS = 20  # An older SQLite nests no more than about 30 calls.


@dataclass(frozen=True)
class Filter:
    """All the conditions that are set must hold. A tuple lists alternatives, but every one of `tags` is needed."""

    collection: tuple[str, ...] = ()
    kind: tuple[str, ...] = ()
    type: tuple[str, ...] = ()
    path: tuple[str, ...] = ()
    project: tuple[str, ...] = ()
    projects: tuple[Project, ...] = ()  # what those names stand for: see `with_projects`
    who: tuple[str, ...] = ()
    tags: tuple[str, ...] = ()
    metadata: tuple[tuple[str, tuple[str, ...]], ...] = ()  # each key with its alternatives, as they are stored
    but_roles: tuple[str, ...] = ()  # no turns of these
    pinned: bool | None = None
    importance_min: float | None = None
    since: float | None = None
    until: float | None = None
    trusted_only: bool = False
    but_ids: tuple[str, ...] = ()  # passages that `trusted_only` lets through
    current_only: bool = False  # no note that is superseded or retired, and no turn that the owner has marked
    above: Sensitivity | None = None
    given_in: Project | None = None  # nothing that belongs to another project
    without: tuple[int, ...] = ()  # rows; left to the caller of `matching_rows`, as they differ with each request


def with_projects(db: Transaction, wanted: Filter) -> Filter:
    """A folder or a name stands for its project in every clone and worktree."""
    return replace(wanted, projects=tuple(each for name in wanted.project for each in projects.all_named(db, name)))


def condition(db: Transaction, wanted: Filter) -> _Condition:
    """The filter as a clause on `passages`, with its parameters."""
    conditions = [*_place_conditions(db, wanted), *_name_conditions(wanted), *_range_conditions(wanted)]
    where = " AND ".join(f"({clause})" for clause, _ in conditions) or "1 = 1"
    return where, [value for _, values in conditions for value in values]


def matching_rows(db: Transaction, wanted: Filter, among: Sequence[int] | None = None) -> list[int]:
    where, parameters = condition(db, wanted)
    if among is None:
        found = db.run(f"SELECT id FROM passages WHERE {where}", parameters)
    else:
        found = db.run_in(f"SELECT id FROM passages WHERE {where} AND id IN (*?)", among, parameters)
    return [row for (row,) in found]


def _place_conditions(db: Transaction, wanted: Filter) -> Iterator[_Condition]:
    if wanted.collection:
        held = "SELECT source_id FROM members JOIN collections c ON c.id = collection_id"
        names = _in_either_form(wanted.collection)
        yield _in_sources(db, f"{held} WHERE name IN ({placeholders(len(names))})", names)
    if wanted.path:
        ids = [str(each) for each, path in sources.paths(db) if any(_path_matches(path, p) for p in wanted.path)]
        yield _in_sources(db, ", ".join(ids) or "NULL", ())
    for name, values in wanted.metadata:
        among, _ = _among("value", values)
        yield f"source_id IN (SELECT source_id FROM text_metadata WHERE name = ? AND {among})", (name, *values)
    if wanted.project:
        named = _like("project", [pattern for name in wanted.project for pattern in _project_patterns(name)])
        yield _any([named, *(each for project in wanted.projects for each in _belonging_to(project))])
    if (home := wanted.given_in) is not None:
        yield _any([("only_in IS NULL", ()), _among("only_in", home.names)])
        yield _any([("kind <> 'turn' OR project IS NULL", ()), _among("project", home.folders)])
        if home.other_collections:  # A file counts as given if any collection that holds it is.
            others = ", ".join(map(str, home.other_collections))
            held = f"SELECT source_id FROM members WHERE collection_id NOT IN ({others})"
            held += " UNION SELECT id FROM sources WHERE machine = ?"
            yield f"source_id IS NULL OR project IS NOT NULL OR source_id IN ({held})", (sources.NO_MACHINE,)


def _belonging_to(project: Project) -> Iterator[_Condition]:
    yield _among("project", project.folders)
    yield _among("only_in", project.names)
    if project.collections:
        held = f"SELECT source_id FROM members WHERE collection_id IN ({', '.join(map(str, project.collections))})"
        yield f"project IS NULL AND source_id IN ({held})", ()


def _among(column: str, values: Sequence[str]) -> _Condition:
    return (f"{column} IN ({placeholders(len(values))})", values) if values else ("1 = 0", ())


def _any(conditions: Sequence[_Condition]) -> _Condition:
    return " OR ".join(f"({clause})" for clause, _ in conditions), [each for _, values in conditions for each in values]


def _in_sources(db: Transaction, chosen: str, values: Sequence[str]) -> _Condition:
    """A turn is stored once, but is also in each copy of its log."""
    clause = f"source_id IN ({chosen})"
    if not db.run(f"SELECT 1 FROM repeated_logs WHERE {clause} LIMIT 1", values):
        return clause, values
    return f"{clause} OR id IN ({turns.REPEATED_ROWS} WHERE r.{clause})", [*values, *values]


def _project_patterns(name: str) -> list[str]:
    """A project is named by its folder, or by that folder's name alone."""
    return [_like_literal(name), *([f"%{os.sep}{_like_literal(name)}"] if name and not os.path.isabs(name) else [])]


def _name_conditions(wanted: Filter) -> Iterator[_Condition]:
    for column, values in (("kind", wanted.kind), ("type", wanted.type)):
        if values:
            yield f"{column} IN ({placeholders(len(values))})", values
    if wanted.but_roles:
        yield f"role IS NULL OR role NOT IN ({placeholders(len(wanted.but_roles))})", wanted.but_roles
    if wanted.who:
        roles = [name.lower() for name in wanted.who]
        clause, names = _like("who", [_like_literal(name) for name in wanted.who])
        yield f"{clause} OR role IN ({placeholders(len(roles))})", [*names, *roles]
    for tag in wanted.tags:
        # As in Obsidian, a tag also stands for those nested under it.
        start = f"%\n{_like_literal(tag.removeprefix('#'))}"
        clause, patterns = _like("tags", [f"{start}\n%", f"{start}/%"])
        yield f"tags <> '' AND ({clause})", patterns


def _like(column: str, patterns: Sequence[str]) -> _Condition:
    """Any of the patterns, in any letter case."""
    patterns = _in_either_form([pattern.lower() for pattern in patterns])
    # A PostgreSQL database in the C locale lowers only ASCII. Sigma has two small forms, and is left to the store.
    letters = sorted({each for each in "".join(patterns) if not each.isascii() and each.upper().lower() == each})
    letters = [each for each in letters if each.upper() not in (each, "Σ")][:_MOST_LETTERS]
    lowered = f"lower({'replace(' * len(letters)}{column}{', ?, ?)' * len(letters)})"
    pairs = [case for each in letters for case in (each.upper(), each)]
    clause = " OR ".join([f"{lowered} LIKE ? ESCAPE '!'"] * len(patterns))
    return clause, [value for pattern in patterns for value in (*pairs, pattern)]


def _in_either_form(names: Sequence[str]) -> list[str]:
    """macOS stores an accent apart from its letter, and a keyboard types the two as one character."""
    return list(
        dict.fromkeys(each for name in names for each in (name, normalize("NFC", name), normalize("NFD", name)))
    )


def _range_conditions(wanted: Filter) -> Iterator[_Condition]:
    bounds = {
        "pinned = ? AND (pinned = 1 OR kind = 'note')": None if wanted.pinned is None else int(wanted.pinned),
        "coalesce(importance, CASE WHEN kind = 'note' THEN 0 END) >= ?": wanted.importance_min,
        "created_at >= ?": wanted.since,
        "created_at <= ?": wanted.until,
    }
    yield from ((clause, (value,)) for clause, value in bounds.items() if value is not None)
    if wanted.trusted_only:
        yield _any([("untrusted = 0", ()), _among("public_id", wanted.but_ids)])
    if wanted.current_only:
        yield f"status = 'current' AND {marks.UNMARKED}", ()
    if wanted.above is not None:
        # Spelt out so that the partial index on secret passages applies.
        yield " OR ".join(f"class = {int(each)}" for each in Sensitivity if each > wanted.above) or "1 = 0", ()


def _like_literal(text: str) -> str:
    return text.replace("!", "!!").replace("%", "!%").replace("_", "!_")


def _path_matches(path: str, pattern: str) -> bool:
    """A file, a folder or a glob. A relative one may start at any folder of the path."""
    path, pattern = normalize("NFC", path), normalize("NFC", pattern)
    anchor = "" if os.path.isabs(pattern) or "://" in pattern else os.sep
    pattern = anchor + pattern.rstrip(os.sep)
    globs = {pattern, pattern.replace("**" + os.sep, "")}  # `**/` may also stand for no folder at all
    if anchor:
        return pattern + os.sep in path + os.sep or any(fnmatchcase(path, "*" + glob) for glob in globs)
    return (path + os.sep).startswith(pattern + os.sep) or any(fnmatchcase(path, glob) for glob in globs)
