"""Which folders are one project, and which project a session or a collection is in.

A stored `project` stays the folder that it was. What each folder was a clone of is kept beside it, since the folder
may be gone, or on another machine, by the time that is needed.
"""

from __future__ import annotations

import os
from collections.abc import Sequence
from dataclasses import replace

from bethink.core.errors import InvalidRequestError
from bethink.core.projects import ALL, Project, Sighting, project_of, short_name, sighting_of
from bethink.store.database import Transaction

_MOST_ANCESTORS = 20


def remember(db: Transaction, folder: str, logged_remote: str = "") -> None:
    seen = [sighting_of(folder), *([Sighting(folder, logged_remote)] if logged_remote else [])]
    db.run_many("INSERT INTO project_folders VALUES (?, ?, ?) ON CONFLICT DO NOTHING", seen)


def find(db: Transaction, name: str) -> Project:
    """By any folder in it, its remote or its name. A name that several have gives their turns, and no note of any."""
    first, *others = all_named(db, name) or [Project()]
    if not others:
        return first
    folders = sorted({folder for each in (first, *others) for folder in each.folders})
    return _with_collections(db, Project(name, tuple(folders), (name,)))


def all_named(db: Transaction, name: str) -> list[Project]:
    """Only a name that is no path or address can mean several. One that is unknown means a new project."""
    if not name:
        return []
    known = [Sighting(*row) for row in db.run("SELECT folder, repository, clone FROM project_folders ORDER BY 1, 2, 3")]
    here = sighting_of(folder_of(name))
    found: list[Project] = []
    if not os.path.isabs(here.folder):
        for each in known:
            is_named = each.folder != name and any(_ends_in(place, name) for place in (each.folder, each.key))
            if is_named and not any(each.key in other.names for other in found):
                found.append(_gathered(each, known))
    return [_with_collections(db, each) for each in found or [_gathered(here, known)]]


def key_for_storing(db: Transaction, name: str, near: str = "") -> str:
    """Of several projects with one name, that of the folder `near` is meant."""
    found = all_named(db, name)
    if len(found) > 1:
        found = [each for each in found if near and each.has_turn(folder_of(near))]
    if len(found) != 1:
        raise InvalidRequestError(f"several projects are named {name!r:.80}: give a folder of the one that is meant")
    if os.path.isabs(folder := folder_of(name)):
        remember(db, folder)
    return found[0].key


def folder_of(name: str) -> str:
    """The `project` value that a turn in this folder has."""
    return project_of(os.path.expanduser(name)) or name


def of_session(db: Transaction, session_id: int) -> Project:
    return find(db, session_folder(db, session_id))


def session_folder(db: Transaction, session_id: int | None) -> str:
    """As it was last reported, or else as its log says, or else its parent's."""
    sql = (
        "SELECT coalesce(p.folder, s.folder), parent_id FROM sessions s "
        "LEFT JOIN session_projects p ON p.session_id = s.id WHERE s.id = ?"
    )
    for _ in range(_MOST_ANCESTORS):
        folder, session_id = next(iter(db.run(sql, (session_id or 0,))), ("", None))
        if folder or not session_id:
            break
    return str(folder)


def reported_folder(db: Transaction, session_id: int) -> str | None:
    folder: str | None = db.value("SELECT folder FROM session_projects WHERE session_id = ?", (session_id,))
    return folder


def place_session(db: Transaction, session_id: int, folder: str) -> None:
    remember(db, folder)
    db.run("DELETE FROM session_projects WHERE session_id = ?", (session_id,))
    db.run("INSERT INTO session_projects VALUES (?, ?)", (session_id, folder))


def forget_sessions(db: Transaction, session_ids: Sequence[int]) -> None:
    db.run_in("DELETE FROM session_projects WHERE session_id IN (*?)", session_ids)


def place_collection(db: Transaction, collection_id: int, name: str) -> None:
    db.run("DELETE FROM collection_projects WHERE collection_id = ?", (collection_id,))
    if name not in ALL:
        db.run("INSERT INTO collection_projects VALUES (?, ?)", (collection_id, key_for_storing(db, name)))


def of_collections(db: Transaction) -> dict[int, str]:
    """For those that belong to one project."""
    return dict(db.run("SELECT id, only_in FROM collections JOIN collection_projects ON collection_id = id"))


def of_sources(db: Transaction, source_ids: Sequence[int]) -> dict[int, str]:
    """For the files whose every collection belongs to a project."""
    sql = (
        "SELECT source_id, min(only_in) FROM members LEFT JOIN collection_projects USING (collection_id) "
        "WHERE source_id IN (*?) GROUP BY source_id HAVING count(only_in) = count(*)"
    )
    return dict(db.run_in(sql, source_ids))


def _letters(key: str) -> str:
    return "".join(filter(str.isalnum, short_name(key)))


def _ends_in(place: str, name: str) -> bool:
    return f"/{place}".lower().endswith(f"/{name.lower()}")


def _is_remote(key: str) -> bool:
    return "/" in key and not os.path.isabs(key)


def _gathered(start: Sighting, known: Sequence[Sighting]) -> Project:
    earlier = [each for each in known if each.folder == start.folder]
    if not (start.clone or _is_remote(start.key)):  # The disk says nothing of it now.
        start = next((each for each in earlier if _is_remote(each.key) or each.key != each.folder), start)
        keys = {start.key, *(each.key for each in earlier)}
    else:
        keys = {start.key}
    # A clone that was moved, or whose remote was added or renamed, is still the same project.
    clones = {each.clone for each in (start, *known) if each.key in keys} - {""}
    keys |= {each.key for each in known if each.clone in clones}
    # So is a folder that logs call by two names, if those differ only in account or punctuation.
    # Otherwise it has held several projects.
    last_names = {_letters(key) for key in keys}
    reused = {
        each.folder
        for each in known
        if each.key not in keys and _is_remote(each.key) and _letters(each.key) not in last_names
    }
    folders = {start.folder} | ({each.folder for each in known if each.key in keys} - reused)
    # Of a clone that is gone, a subfolder could not be told to be part of it.
    roots = tuple(each.folder + os.sep for each in known if each.folder in folders and _is_remote(each.key))
    apart = {each.folder for each in known if each.clone or each.key != each.folder}
    folders |= {each.folder for each in known if each.folder.startswith(roots)} - apart
    places, home = keys | folders, os.path.expanduser("~") + os.sep
    # A plain log, or the owner in a file, may give just its name.
    short = {short_name(place) for place in (start.folder, *keys)}
    spelt = short | {f"~{os.sep}{place.removeprefix(home)}" for place in places if place.startswith(home)}
    return Project(start.key, tuple(sorted(folders | short)), tuple(sorted(places | spelt)))


def _with_collections(db: Transaction, project: Project) -> Project:
    placed = sorted(of_collections(db).items())
    return replace(
        project,
        collections=tuple(each for each, only_in in placed if project.is_given(only_in)),
        other_collections=tuple(each for each, only_in in placed if not project.is_given(only_in)),
    )
