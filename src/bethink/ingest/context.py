"""What an engine reads files with. It is apart from the reading itself, which a recall need not import."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from bethink.config import Config
    from bethink.ingest.chunker import Chunker
    from bethink.ingest.conversations import LogImporter
    from bethink.readers import Reader
    from bethink.store.catalog import Catalog


@dataclass(frozen=True)
class IngestContext:
    """The parts that turn files into passages."""

    catalog: Catalog
    config: Config
    readers: Sequence[Reader]
    chunker: Chunker
    workspace: str

    @cached_property
    def logs(self) -> LogImporter:
        from bethink.ingest.conversations import LogImporter

        return LogImporter(self.catalog, self.config)
