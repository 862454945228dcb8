# The public names. Type checkers read this list, and __init__.py loads them from it on first use.
# ruff: noqa: F403

from bethink.aio.facades import AsyncClient as AsyncClient
from bethink.aio.facades import AsyncEngine as AsyncEngine
from bethink.aio.facades import AsyncHooks as AsyncHooks
from bethink.aio.facades import AsyncMemory as AsyncMemory
from bethink.aio.facades import AsyncSession as AsyncSession
from bethink.aio.facades import AsyncSpaces as AsyncSpaces
from bethink.aio.facades import AsyncTokens as AsyncTokens
from bethink.aio.facades import AsyncWatcher as AsyncWatcher
from bethink.api.options import *
from bethink.api.types.answer import *
from bethink.api.types.apps import *
from bethink.api.types.briefing import *
from bethink.api.types.exchange import *
from bethink.api.types.injection import *
from bethink.api.types.memory import *
from bethink.api.types.notes import *
from bethink.api.types.oversight import *
from bethink.api.types.recall import *
from bethink.api.types.rules import *
from bethink.api.types.sessions import *
from bethink.api.types.spaces import *
from bethink.api.types.status import *
from bethink.api.types.sync import *
from bethink.api.types.trust import *
from bethink.api.types.upkeep import *
from bethink.client.client import Client as Client
from bethink.client.remote import RemoteMemory as RemoteMemory
from bethink.client.remote import RemoteSession as RemoteSession
from bethink.client.spaces import RemoteSpaces as RemoteSpaces
from bethink.client.spaces import RemoteTokens as RemoteTokens
from bethink.config import *
from bethink.core.errors import *
from bethink.core.records import Chunk as Chunk
from bethink.core.records import Location as Location
from bethink.core.trust import Labels as Labels
from bethink.core.trust import Sensitivity as Sensitivity
from bethink.engine import Engine as Engine
from bethink.ingest.chunker import Chunker as Chunker
from bethink.ingest.watcher import Watcher as Watcher
from bethink.live.hooks import Hooks as Hooks
from bethink.memory.owner import Memory as Memory
from bethink.models import Embedder as Embedder
from bethink.models import Reranker as Reranker
from bethink.models.llm import LLM as LLM
from bethink.models.llm import Message as Message
from bethink.policy import Effects as Effects
from bethink.readers.document import Block as Block
from bethink.readers.document import Document as Document
from bethink.readers.document import Reader as Reader
from bethink.readers.document import Source as Source
from bethink.session import Session as Session
from bethink.spaces.spaces import Spaces as Spaces
from bethink.spaces.tokens import Tokens as Tokens
from bethink.upkeep.doctor import doctor as doctor
from bethink.upkeep.restoring import restore as restore

__version__: str
