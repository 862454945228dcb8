# What type checkers see of the names that __init__.py loads lazily.

from bethink.config import Config as Config
from bethink.engine import Engine as Engine
from bethink.errors import BethinkError as BethinkError
from bethink.errors import ConfigError as ConfigError
from bethink.errors import FormatVersionError as FormatVersionError
from bethink.errors import InvalidRequestError as InvalidRequestError
from bethink.errors import LimitError as LimitError
from bethink.errors import ModelError as ModelError
from bethink.errors import NotFoundError as NotFoundError
from bethink.errors import RefusedError as RefusedError
from bethink.errors import StorageError as StorageError
from bethink.errors import UnreadableFileError as UnreadableFileError
from bethink.ingest.chunker import Chunker as Chunker
from bethink.ingest.events import FileIndexed as FileIndexed
from bethink.ingest.events import FileRemoved as FileRemoved
from bethink.ingest.events import FileSkipped as FileSkipped
from bethink.ingest.events import Progress as Progress
from bethink.ingest.events import Removal as Removal
from bethink.ingest.events import SyncEvent as SyncEvent
from bethink.ingest.events import SyncFinished as SyncFinished
from bethink.ingest.events import SyncReport as SyncReport
from bethink.models import Embedder as Embedder
from bethink.models import Reranker as Reranker
from bethink.readers import Block as Block
from bethink.readers import Document as Document
from bethink.readers import Reader as Reader
from bethink.recall.response import Hit as Hit
from bethink.recall.response import Provenance as Provenance
from bethink.recall.response import Recall as Recall
from bethink.recall.response import RecallEvent as RecallEvent
from bethink.recall.response import Shown as Shown
from bethink.records import Chunk as Chunk
from bethink.records import Location as Location
from bethink.store.status import Status as Status
from bethink.trust import Labels as Labels
from bethink.trust import Sensitivity as Sensitivity

__version__: str
