"""The facade that makes, opens, lists and deletes spaces."""

from __future__ import annotations

import json
import logging
import shutil
import sys
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self
from weakref import WeakValueDictionary

from bethink.config import Config
from bethink.core.closing import Closing
from bethink.core.errors import BethinkError, InvalidRequestError, NotFoundError, StorageError
from bethink.engine import Engine
from bethink.ingest.chunker import Chunker
from bethink.models import Embedder, Reranker, load_embedder, load_reranker
from bethink.models.llm import LLM, load_llm
from bethink.readers import Reader
from bethink.spaces import placement
from bethink.spaces.space import Space
from bethink.spaces.tokens import Tokens
from bethink.workspace import atomic
from bethink.workspace import folder as places
from bethink.workspace.folder import StrPath, Workspace
from bethink.workspace.space_records import SpaceRecord, SpaceRecords, checked_name, no_such_space, reported

if TYPE_CHECKING:
    from bethink.api.types.exchange import Exported

log = logging.getLogger(__name__)

_SHARED = "shared.json"  # in a space's folder: the others that it searches
_OPENING_LOCKS = 64
_TRIES_TO_ERASE = 5
_FILES_FOR_A_SPACE = 64  # Each keyword segment takes two, and the program needs its share.


class Spaces(Closing):
    """Many memories, each wholly apart, with one set of models. It may serve many threads, and its root processes."""

    def __init__(self, root: Path, config: Config, open_space: Callable[[Path], Space]) -> None:
        """Use `Spaces.open`."""
        self.root = root
        self.config = config
        self._records = SpaceRecords(root)
        self.tokens = Tokens(root)
        self._open_space = open_space
        self._held: WeakValueDictionary[SpaceRecord, Space] = WeakValueDictionary()  # by anyone
        self._open: dict[SpaceRecord, Space] = {}  # those that hold files, the least recently used first
        self._lock = threading.RLock()  # A stream that is collected as garbage ends its transaction in any thread.
        self._opening = [threading.RLock() for _ in range(_OPENING_LOCKS)]
        self._most_open = _within_file_limit(config.spaces.max_open)
        self._is_closed = False

    @classmethod
    def open(
        cls,
        root: StrPath | None = None,
        *,
        config: Config | StrPath | None = None,
        model_cache: StrPath | None = None,
        embedder: Embedder | None = None,
        reranker: Reranker | None = None,
        llm: LLM | None = None,
        readers: Sequence[Reader] = (),
        chunker: Chunker | None = None,
        max_open: int | None = None,
        shared: str | Iterable[str] | None = None,
    ) -> Self:
        """Open the spaces of a workspace, whose config holds for all. The arguments are those of `Engine.open`.

        `max_open` and `shared` replace the settings of those names in `[spaces]`.
        """
        place = Workspace(root)
        if place.space:
            raise InvalidRequestError(f"{place.root} is a space, and holds none: open the workspace that it is in")
        config = _with_settings(place.choose_config(config), max_open, shared)
        cache = places.model_cache(model_cache)
        open_space = partial(
            Space.open,
            config=config,
            model_cache=cache,
            embedder=embedder or load_embedder(config.embedder, cache),
            reranker=reranker or load_reranker(config.reranker, cache),
            llm=llm or load_llm(config.answer, cache),
            readers=readers,
            chunker=chunker,
        )
        place.create()
        spaces = cls(place.root, config, open_space)
        for record in spaces._records.marked():
            try:
                spaces._erase(record)
            except BethinkError as error:
                log.warning("a deleted space is not yet erased: %s", error)
        return spaces

    @classmethod
    def _beside(cls, engine: Engine) -> Self:
        """The spaces of an open workspace, with its models."""
        models: dict[str, Any] = {"embedder": engine._embedder, "reranker": engine._reranker, "llm": engine._llm}
        return cls.open(engine.workspace, config=engine.config, chunker=engine._parts.chunker, **models)

    def __getitem__(self, name: str) -> Engine:
        """A space's engine. The space is made if there is none of that name."""
        self._require_open()
        return self._space(self._find(name) or self._records.add(placement.place_new(self.config, name)))

    def get(self, name: str) -> Engine | None:
        """The same, but no space is made."""
        return self._space(record) if (record := self._find(name)) else None

    def __contains__(self, name: object) -> bool:
        try:
            return self._find(checked_name(name)) is not None
        except InvalidRequestError:
            return False

    def __iter__(self) -> Iterator[str]:
        return iter(self.names())

    def names(self) -> list[str]:
        """Sorted. Those that other machines have made on the PostgreSQL servers are among them."""
        self._require_open()
        deleted = set(self._records.marked())
        remote = (record for record in placement.on_servers(self.config) if record not in deleted)
        return sorted({record.name for record in (*self._records.every(), *remote)})

    @property
    def open_count(self) -> int:
        """How many hold files or connections now."""
        return len(self._open)

    def delete(self, name: str) -> None:
        """Erase a space for good, and unbind its tokens. Its engines and sessions raise `NotFoundError` from now on."""
        record = self._find(name)
        self.tokens._unbind(name)  # First, or a request would make the space anew.
        if record:
            self._records.mark_deleted(record)
        if not (marked := [each for each in self._records.marked() if each.name == name]) and not record:
            raise no_such_space(name)
        for each in marked:
            self._erase(each)

    def export(self, name: str, path: StrPath, *, overwrite: bool = False) -> Exported:
        """`Engine.export`, of a space that exists."""
        return self._space(self._existing(name)).export(path, overwrite=overwrite)

    def share(self, name: str, reader: str) -> None:
        """Let the space `reader` also search the space `name`, which it cannot change."""
        if checked_name(name) == reader:
            raise InvalidRequestError(f"the space {name!r:.80} searches itself already")
        shared = self._existing(name)
        self[reader]
        self._change_shared(reader, lambda ids: ids | {name: shared.id})

    def unshare(self, name: str, reader: str) -> None:
        """Take that back."""
        if checked_name(name) in self.config.spaces.shared:
            raise InvalidRequestError(f"every space searches {name!r:.80}: take it out of spaces.shared")
        self._change_shared(reader, lambda ids: {other: its for other, its in ids.items() if other != name})

    def shared_with(self, reader: str) -> list[str]:
        """The spaces that one also searches: those of `spaces.shared`, and those that `share` has given it."""
        return [record.name for record in self._shared_records(self._existing(reader))]

    def close(self) -> None:
        with self._lock:
            self._is_closed = True
            held = list(self._held.values())
            self._open.clear()
        for space in held:
            space._end()

    def _require_open(self) -> None:
        if self._is_closed:
            raise StorageError("the spaces have been closed: open them again")

    def _find(self, name: str) -> SpaceRecord | None:
        self._require_open()
        if record := self._records.find(name):
            return record
        found = [each for each in placement.on_servers(self.config, name) if each not in self._records.marked()]
        return self._records.add(found[0]) if found else None

    def _existing(self, name: str) -> SpaceRecord:
        if record := self._find(name):
            return record
        raise no_such_space(name)

    def _space(self, record: SpaceRecord) -> Space:
        with self._opening[hash(record) % _OPENING_LOCKS]:
            if (space := self._held.get(record)) is None:
                space = self._opened(record)
                with self._lock:
                    self._held[record] = space
        self._used(space)
        return space

    def _opened(self, record: SpaceRecord) -> Space:
        space = None
        try:
            space = self._open_space(self._records.folder(record))
        finally:
            if self._records.find(record.name) != record:  # It was deleted while it was being opened.
                if space:
                    space.close()
                self._erase_folder(record)
                raise no_such_space(record.name)
        space._join(self, record)
        return space

    def _used(self, space: Space) -> None:
        with self._lock:
            if self._is_closed:
                return space._end()
            self._open.pop(space._record, None)
            self._open[space._record] = space
            surplus = len(self._open) - self._most_open
            evicted = [self._open.pop(next(iter(self._open))) for _ in range(surplus)]
        for each in evicted:
            each._rest()
        return None

    def _release(self, space: Space) -> None:
        with self._lock:
            self._open.pop(space._record, None)
        space._rest()

    def _let_go_of_deleted(self) -> None:
        """What another process has deleted stays on disk for as long as this one has it open."""
        with self._lock:
            spaces = list(self._open.values())
        for space in spaces:
            with suppress(BethinkError):
                space._require_standing(self)

    def _erase(self, record: SpaceRecord) -> None:
        with self._lock:
            self._open.pop(record, None)
            space = self._held.pop(record, None)
        if space:
            space._end()
        self._erase_folder(record)
        placement.drop(self.config, record)
        self._records.clear_mark(record)

    def _erase_folder(self, record: SpaceRecord) -> None:
        folder = self._records.folder(record)
        for _ in range(_TRIES_TO_ERASE):  # A call that is under way may still add a file.
            shutil.rmtree(folder, ignore_errors=True)
            if not folder.exists():
                return
        raise StorageError(f"the space is deleted, but {folder} cannot be erased: mend that, and delete it again")

    def _searched_by(self, reader: SpaceRecord) -> list[Space]:
        spaces = []
        for record in self._shared_records(reader):
            with suppress(NotFoundError):
                spaces.append(self._space(record))
        return spaces

    def _shared_records(self, reader: SpaceRecord) -> list[SpaceRecord]:
        """A space that was given by `share` and then deleted is not replaced by a later one of its name."""
        wanted = self._shared_ids(reader) | dict.fromkeys(self.config.spaces.shared, "")
        found = (self._find(name) for name in wanted if name != reader.name)
        return [record for record in found if record and wanted[record.name] in ("", record.id)]

    def _shared_ids(self, reader: SpaceRecord) -> dict[str, str]:
        path = self._records.folder(reader) / _SHARED
        try:
            with reported(path), suppress(FileNotFoundError):
                return dict(json.loads(path.read_bytes()))
        except (ValueError, TypeError) as error:
            raise StorageError(f"{path} is damaged: delete it, and share the spaces again") from error
        return {}

    def _change_shared(self, reader: str, change: Callable[[dict[str, str]], dict[str, str]]) -> None:
        record = self._existing(reader)
        path = self._space(record).workspace / _SHARED
        with reported(path), self.tokens._changing(), atomic.new_file(path) as file:
            file.write(json.dumps(change(self._shared_ids(record))).encode())


def _within_file_limit(most_open: int) -> int:
    if sys.platform == "win32":
        return most_open
    import resource

    files, _ = resource.getrlimit(resource.RLIMIT_NOFILE)
    return most_open if files == resource.RLIM_INFINITY else max(1, min(most_open, files // _FILES_FOR_A_SPACE))


def _with_settings(config: Config, max_open: int | None, shared: str | Iterable[str] | None) -> Config:
    if max_open is not None and (type(max_open) is not int or max_open < 1):
        raise InvalidRequestError(f"max_open must be a whole number of at least 1, not {max_open!r:.80}")
    shared = config.spaces.shared if shared is None else shared
    names = tuple(
        map(checked_name, [shared] if isinstance(shared, str) or not isinstance(shared, Iterable) else shared)
    )
    return replace(config, spaces=replace(config.spaces, max_open=max_open or config.spaces.max_open, shared=names))
