"""The engine of one space."""

from __future__ import annotations

import logging
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from functools import partial
from typing import TYPE_CHECKING, cast

from bethink.core.errors import StorageError
from bethink.engine import Engine
from bethink.store.backends.opening import was_made
from bethink.store.catalog import last_id
from bethink.store.database import Transaction
from bethink.workspace.space_records import SpaceRecord, no_such_space

if TYPE_CHECKING:
    from bethink.recall.recaller import Recaller
    from bethink.spaces.spaces import Spaces

log = logging.getLogger(__name__)

_MOST_UNINDEXED = 32  # passages


class Space(Engine):
    """It holds files and connections only while it is among the latest used, and takes them up again by itself."""

    _spaces: Spaces | None = None
    _record: SpaceRecord
    _is_due_for_indexing = False

    def close(self) -> None:
        """Others may hold it too, so it only lets go of its files. `Spaces.close` ends it."""
        if self._spaces is None:
            super().close()
        else:
            self._spaces._release(self)

    def _join(self, spaces: Spaces, record: SpaceRecord) -> None:
        self._spaces, self._record = spaces, record
        self._catalog.read = partial(self._watched, spaces, self._catalog.read)
        self._catalog.write = partial(self._counted, partial(self._watched, spaces, self._catalog.write))
        self._catalog.write_unflushed = partial(self._watched, spaces, self._catalog.write_unflushed)
        self._gate.after = self._index_if_due
        self._recaller = partial(self._recaller_with_shared, spaces)

    @contextmanager
    def _watched(
        self, spaces: Spaces, begin: Callable[[], AbstractContextManager[Transaction]]
    ) -> Iterator[Transaction]:
        """Every use passes here, that of a session or a stream which outlives its place among the open ones too."""
        self._require_standing(spaces)
        try:
            with begin() as db:
                yield db
        except Exception:
            self._require_standing(spaces)  # The cause, if it was deleted meanwhile.
            raise
        finally:
            spaces._used(self)

    @contextmanager
    def _counted(self, begin: Callable[[], AbstractContextManager[Transaction]]) -> Iterator[Transaction]:
        with begin() as db:
            before = last_id(db, "passages")
            yield db
            after = last_id(db, "passages")
        if before // _MOST_UNINDEXED != after // _MOST_UNINDEXED or before == 0 < after:
            self._is_due_for_indexing = True

    def _index_if_due(self) -> None:
        """No worker does it, and each opening would otherwise analyse again all that the indexes lack."""
        if self._is_due_for_indexing:
            self._is_due_for_indexing = False
            try:
                self._search_parts()[0].catch_up(wait=False)
            except StorageError as error:  # What was written is saved, and a search reads past the lag.
                log.warning("%s", error)

    def _require_standing(self, spaces: Spaces) -> None:
        if spaces._records.find(self._record.name) != self._record:
            self._end()
            spaces._release(self)
            # A call that was under way may have made the folder anew. A whole one has only lost its record.
            if not was_made(self._place, self.config.store):
                spaces._erase_folder(self._record)
            raise no_such_space(self._record.name)

    def _recaller_with_shared(self, spaces: Spaces) -> Recaller:
        own = self._search_parts()[1]
        if not (shared := spaces._searched_by(self._record)):
            return own
        from bethink.spaces.sharing import JointRecaller

        return cast("Recaller", JointRecaller(self, shared))

    def _rest(self) -> None:
        """Safe during a call, which keeps what it is using."""
        if self._searching:
            self._searching[0].release()
        getattr(self._catalog.database, "rest", lambda: None)()

    def _end(self) -> None:
        super().close()
