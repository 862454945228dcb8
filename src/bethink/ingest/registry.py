"""Adds and removes collections."""

from __future__ import annotations

import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from bethink.api.options import AddOptions
from bethink.api.types.sync import Removal
from bethink.core.errors import InvalidRequestError, NotFoundError
from bethink.core.trust import Labels, Sensitivity
from bethink.ingest.path_labels import PathLabels, glob_matcher, relative_to
from bethink.ingest.scan import root_identity
from bethink.store.database import Transaction
from bethink.store.tables import collections, sources
from bethink.store.tables.collections import Collection
from bethink.workspace.folder import StrPath
from bethink.workspace.paths import is_path, printable_path


@dataclass(frozen=True)
class Addition:
    """What the owner asked to add. For a collection that exists, what is left unsaid stays as it is."""

    path: str
    name: str | None = None
    sensitivity: Sensitivity | None = None
    untrusted: bool | None = None
    include: tuple[str, ...] | None = None
    exclude: tuple[str, ...] | None = None


def additions(paths: StrPath | Iterable[StrPath], name: str | None, options: AddOptions) -> list[Addition]:
    if unknown := options.keys() - AddOptions.__optional_keys__:
        known = ", ".join(AddOptions.__annotations__)
        raise InvalidRequestError(f"unknown option {min(unknown)!r} for add: the options are {known}")
    many = paths if isinstance(paths, Iterable) and not isinstance(paths, str | bytes) else [paths]
    roots = list(dict.fromkeys(map(resolve, many)))
    if name is not None and len(roots) > 1:
        raise InvalidRequestError("a name is for one path: add the paths one at a time, or leave the name out")
    sensitivity, untrusted = options.get("sensitivity"), options.get("untrusted")
    if untrusted is not None and not isinstance(untrusted, bool):
        raise InvalidRequestError(f"untrusted must be true or false, not {untrusted!r}")
    labels = None if sensitivity is None else Sensitivity.parse(sensitivity), untrusted
    globs = _globs(options.get("include")), _globs(options.get("exclude"))
    return [Addition(root, name, *labels, *globs) for root in roots]


def _globs(given: str | Iterable[str] | None) -> tuple[str, ...] | None:
    if given is None:
        return None
    many = list(given) if isinstance(given, Iterable) and not isinstance(given, str) else [given]
    if not all(isinstance(each, str) for each in many):
        raise InvalidRequestError(f"include and exclude take a glob or a list of globs, not {given!r}")
    patterns = tuple(filter(None, many))
    glob_matcher(patterns)
    return patterns


def resolve(path: object) -> str:
    text = os.fsdecode(path) if isinstance(path, str | bytes | os.PathLike) else None
    if not text or not is_path(text):
        raise InvalidRequestError(f"{path!r} is not a path")
    return os.path.realpath(os.path.expanduser(text))


def describe(db: Transaction, machine: str, workspace: str, asked: Addition) -> Collection:
    """The collection as it will be after an addition. Nothing is written."""
    root = asked.path
    if not os.path.exists(root):
        raise NotFoundError(f"{printable_path(root)} does not exist")
    if relative_to(workspace, root) is not None:
        raise InvalidRequestError(f"{printable_path(root)} is part of the workspace: keep documents outside it")
    if asked.name is not None and not (isinstance(asked.name, str) and asked.name.strip() and asked.name.isprintable()):
        raise InvalidRequestError(f"{asked.name!r} cannot name a collection: use printable characters")
    old = _existing(collections.every(db, machine), machine, asked)
    return replace(
        old,
        root_identity=old.root_identity or root_identity(root),
        labels=Labels(
            old.labels.sensitivity if asked.sensitivity is None else asked.sensitivity,
            old.labels.untrusted if asked.untrusted is None else asked.untrusted,
        ),
        include=old.include if asked.include is None else asked.include,
        exclude=old.exclude if asked.exclude is None else asked.exclude,
    )


def _existing(held: list[Collection], machine: str, asked: Addition) -> Collection:
    for collection in held:
        if collection.root == asked.path and asked.name in (None, collection.name):
            return collection
        if collection.name == asked.name:
            raise InvalidRequestError(
                f"the collection {asked.name!r} is {printable_path(collection.root)}: choose another name, or remove it"
            )
    base = asked.name or os.path.basename(printable_path(asked.path)) or "root"
    taken = {collection.name for collection in held}
    names = (base, *(f"{base}-{number}" for number in range(2, len(held) + 3)))
    return Collection(next(name for name in names if name not in taken), machine, asked.path, "")


def register(db: Transaction, collection: Collection) -> Collection:
    """Store a collection. Its labels hold from now on, also for what was read before."""
    collection = replace(collection, id=collections.save(db, collection))
    stored = sources.under(db, collection.machine, collection.root)
    sources.delete(db, [source.id for source in stored if source.kind == "removed"])
    PathLabels.load(db, collection.machine).relabel(db, collection.root)
    return collection


def named(db: Transaction, machine: str, name: str) -> Collection:
    held = collections.every(db, machine)
    for collection in held:
        if collection.name == name:
            return collection
    names = ", ".join(collection.name for collection in held)
    raise NotFoundError(f"no collection is named {name!r}" + (f": there is {names}" if held else ": add one first"))


def removable(db: Transaction, machine: str, name: str) -> Collection:
    """Another machine's collection, as of a computer that is gone, must be named `NAME@MACHINE`."""
    for collection in collections.every(db):
        if collection.machine != machine and name == f"{collection.name}@{collection.machine}":
            return collection
    return named(db, machine, name)


def remove_collections(db: Transaction, doomed: Sequence[Collection]) -> Removal:
    sizes = collections.sizes(db, [collection.id for collection in doomed])
    removed = 0
    for collection in doomed:
        removed += sources.leave(db, collection.id, sorted(sources.member_ids(db, collection.id)))
        collections.delete(db, collection.id)
    for collection in doomed:
        PathLabels.load(db, collection.machine).relabel(db, collection.root)
    return Removal([collection.name for collection in doomed], sum(files for files, _ in sizes.values()), removed)


def remove_file(db: Transaction, machine: str, path: str) -> Removal:
    """Un-index one file. Syncing does not bring it back; adding it, or its folder, does."""
    source = sources.by_path(db, machine, path)
    if source is None or source.kind in ("other", "removed"):
        raise NotFoundError(f"{printable_path(path)} is not in the index")
    count = sources.empty(db, [source.id])
    sources.save(db, sources.SourceRow(source.id, machine, path, "removed", source.type))
    of_its_own = [collection for collection in collections.every(db, machine) if collection.root == path]
    return Removal(remove_collections(db, of_its_own).collections, 1, count)
