"""Adds and removes collections."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

from bethink.api.options import AddOptions
from bethink.api.types.sync import Kept, Removal
from bethink.core.errors import InvalidRequestError, NotFoundError
from bethink.core.trust import Labels, Sensitivity
from bethink.ingest import keeping, repointing
from bethink.ingest.keeping import Consent
from bethink.ingest.path_labels import PathLabels, glob_matcher, is_selected, relative_to
from bethink.ingest.scan import root_identity
from bethink.store.database import Transaction
from bethink.store.tables import collections, kept, sources
from bethink.store.tables.collections import Collection
from bethink.store.tables.sources import SourceRow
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
    project: str | None = None
    code: bool | None = None


def additions(paths: StrPath | Iterable[StrPath], name: str | None, options: AddOptions) -> list[Addition]:
    require_known(options, AddOptions.__annotations__, "add")
    many = paths if isinstance(paths, Iterable) and not isinstance(paths, str | bytes) else [paths]
    roots = list(dict.fromkeys(map(resolve, many)))
    if name is not None and len(roots) > 1:
        raise InvalidRequestError("a name is for one path: add the paths one at a time, or leave the name out")
    sensitivity, untrusted = options.get("sensitivity"), options.get("untrusted")
    for option in ("untrusted", "code"):
        if not isinstance(options.get(option), bool | None):
            raise InvalidRequestError(f"{option} must be true or false, not {options.get(option)!r}")
    labels = None if sensitivity is None else Sensitivity.parse(sensitivity), untrusted
    globs = _globs(options.get("include")), _globs(options.get("exclude"))
    return [Addition(root, name, *labels, *globs, code=options.get("code")) for root in roots]


def require_known(options: Iterable[str], known: Iterable[str], call: str) -> None:
    if unknown := set(options).difference(known):
        raise InvalidRequestError(f"unknown option {min(unknown)!r} for {call}: the options are {', '.join(known)}")


def consent(options: Mapping[str, object]) -> Consent:
    """Only `True` is a yes: the string "false" must destroy nothing."""
    for name in ("drop_conversations", "loosen_labels"):
        if not isinstance(options.get(name), bool | None):
            raise InvalidRequestError(f"{name} must be true or false, not {options[name]!r}")
    return Consent(bool(options.get("drop_conversations")), bool(options.get("loosen_labels")))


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
    if old.root != root:
        if bool(sources.by_path(db, machine, old.root)) == os.path.isdir(root):
            raise InvalidRequestError(f"{old.name!r} cannot change between a file and a folder: choose another name")
        old = replace(old, root=root, root_identity="")
    return replace(
        old,
        root_identity=old.root_identity or root_identity(root),
        labels=Labels(
            old.labels.sensitivity if asked.sensitivity is None else asked.sensitivity,
            old.labels.untrusted if asked.untrusted is None else asked.untrusted,
        ),
        include=old.include if asked.include is None else asked.include,
        exclude=old.exclude if asked.exclude is None else asked.exclude,
        code=old.code if asked.code is None else asked.code,
    )


def _existing(held: list[Collection], machine: str, asked: Addition) -> Collection:
    for collection in held:
        if collection.root == asked.path and asked.name in (None, collection.name):
            return collection
        if collection.name == asked.name:
            if repointing.is_gone(collection):
                return collection
            raise InvalidRequestError(
                f"the collection {asked.name!r} is {printable_path(collection.root)}, which is still there: "
                "choose another name"
            )
    base = asked.name or os.path.basename(printable_path(asked.path)) or "root"
    taken = {collection.name for collection in held}
    names = (base, *(f"{base}-{number}" for number in range(2, len(held) + 3)))
    return Collection(next(name for name in names if name not in taken), machine, asked.path, "")


def register(db: Transaction, collection: Collection, consent: Consent) -> tuple[Collection, list[Kept]]:
    """Store a collection. Its labels hold from now on, also for what was read before. Gives what had to be kept."""
    machine, root, spared = collection.machine, collection.root, list[Kept]()
    if old := next((each for each in collections.every(db, machine) if each.id == collection.id), None):
        if old.root != root:
            repointing.repoint(db, old, root)
            old = replace(old, root=root)
        if not consent.loosen_labels and collection.labels | old.labels != collection.labels:
            collection = replace(collection, labels=collection.labels | old.labels)
            spared.append(keeping.labels_kept(root, collection.labels))
    collection = replace(collection, id=collections.save(db, collection))
    stored = sources.under(db, machine, root)
    sources.delete(db, [source.id for source in stored if source.kind == "removed"])
    loose = keeping.loose_logs(db, machine, root)
    sources.join(db, collection.id, [log.id for log in loose if is_selected(collection, log.path)])
    if old and (old.include, old.exclude) != (collection.include, collection.exclude):
        spared += _narrow(db, old, collection, stored, consent)
    if consent.loosen_labels:
        keeping.loosen(db, machine, root)
    else:
        keeping.keep_remaining_labels(db, machine, root)
        PathLabels.load(db, machine).relabel(db, root)
        spared += keeping.stricter_places(db, collection)
    return collection, spared


def _narrow(db: Transaction, old: Collection, new: Collection, stored: list[SourceRow], consent: Consent) -> list[Kept]:
    """The sync that follows takes out whatever else the collection no longer selects."""
    leaving = [each for each in stored if is_selected(old, each.path) and not is_selected(new, each.path)]
    if consent.drop_conversations:  # A sync never does this.
        sources.leave(db, new.id, [log.id for log in keeping.only_copies(db, leaving, new.machine)])
    spared = keeping.spare_conversations(db, new, leaving, new.machine)
    if not consent.loosen_labels:
        spared += keeping.keep_labels(db, old)[: len(leaving)]  # With no file known to be affected, nothing is said.
    return spared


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


def remove_collections(db: Transaction, machine: str, doomed: Sequence[Collection], consent: Consent) -> Removal:
    files, removed, spared = 0, 0, list[Kept]()
    sizes = collections.sizes(db, [collection.id for collection in doomed])
    for collection in doomed:
        members = sources.member_ids(db, collection.id)
        if not consent.drop_conversations:
            spared += keeping.spare_conversations(db, collection, sources.by_ids(db, list(members)).values(), machine)
        leaving = sources.member_ids(db, collection.id)
        files += sizes.get(collection.id, (0, 0))[0] - len(members - leaving)
        removed += sources.leave(db, collection.id, sorted(leaving))
        collections.delete(db, collection.id)
    for collection in doomed:
        if consent.loosen_labels:
            keeping.loosen(db, collection.machine, collection.root)
        else:
            spared += keeping.keep_labels(db, collection) + keeping.stricter_places(db, collection)
    for collection in doomed:
        PathLabels.load(db, collection.machine).relabel(db, collection.root)
    return Removal([collection.name for collection in doomed], files, removed, tuple(dict.fromkeys(spared)))


def remove_all(db: Transaction, machine: str, consent: Consent) -> Removal:
    """With consent, also what earlier removals have kept."""
    earlier = keeping.loose_logs(db, machine)
    removal = remove_collections(db, machine, collections.every(db, machine), consent)
    if consent.loosen_labels:
        kept.release(db, machine, [place.root for place in kept.places(db, machine)])
    if consent.drop_conversations:
        count = sources.delete(db, [log.id for log in earlier])
        return replace(removal, files=removal.files + len(earlier), passages=removal.passages + count)
    return replace(removal, kept=(*removal.kept, *keeping.conversations_kept(db, None, earlier)))


def remove_file(db: Transaction, machine: str, path: str, consent: Consent) -> Removal:
    """Un-index one file. Syncing does not bring it back; adding it, or its folder, does.

    A folder stands for the logs in it that an earlier removal has kept.
    """
    source = sources.by_path(db, machine, path)
    if source is None and (loose := keeping.loose_logs(db, machine, path)):
        if consent.drop_conversations:
            return Removal([], len(loose), sources.delete(db, [log.id for log in loose]))
        return Removal([], 0, 0, tuple(keeping.conversations_kept(db, path, loose)))
    if source is None or source.kind in ("other", "removed"):
        raise NotFoundError(f"{printable_path(path)} is not in the index")
    of_its_own = [collection for collection in collections.every(db, machine) if collection.root == path]
    if not consent.drop_conversations and keeping.only_copies(db, [source], machine):
        removal = remove_collections(db, machine, of_its_own, consent)
        spared = dict.fromkeys((*keeping.conversations_kept(db, path, [source]), *removal.kept))
        return Removal(removal.collections, 0, 0, tuple(spared))
    count = sources.empty(db, [source.id])
    sources.save(db, SourceRow(source.id, machine, path, "removed", source.type))
    return replace(remove_collections(db, machine, of_its_own, consent), files=1, passages=count)
