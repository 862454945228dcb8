"""Local memory for AI agents. Start with `Engine.open`."""

import importlib

__version__ = "0.1.0"

# A name's module loads on first use, so that `import bethink` costs a hook nothing. Not even `typing` is imported.
_PUBLIC = {
    "api.options": "AddOptions NoteOptions RecallOptions",
    "api.types.answer": "Answer AnswerEvent AnswerFinished AnswerStarted AnswerText Citation Mention",
    "api.types.injection": "Injection",
    "api.types.memory": "Copy Forgotten Identity IdentityFile Proposal Review Saved WrittenFile",
    "api.types.notes": "Change Note",
    "api.types.recall": "Handle Hit HitsOfOneSource Provenance Recall RecallEvent Shown",
    "api.types.sessions": "Given LoggedRecall SessionRecalls SessionSummary",
    "api.types.status": "Activity CollectionStatus Status",
    "api.types.sync": "FileIndexed FileRemoved FileSkipped Progress Removal SyncEvent SyncFinished SyncReport",
    "api.types.upkeep": "Backup Checkup Finding Reindexed Restored",
    "client.client": "Client",
    "client.remote": "RemoteMemory RemoteSession",
    "config": "AnswerConfig Config ConversationsConfig DaemonConfig EmbedderConfig IndexConfig InjectionConfig "
    "LimitsConfig MemoryConfig RecallConfig RerankerConfig TrustConfig",
    "engine": "Engine",
    "core.errors": "BethinkError ConfigError DaemonError FormatVersionError InvalidRequestError LimitError ModelError "
    "NotFoundError RefusedError StorageError UnreadableFileError",
    "ingest.chunker": "Chunker",
    "ingest.watcher": "Watcher",
    "live.hooks": "Hooks",
    "memory.owner": "Memory",
    "models": "Embedder Reranker",
    "models.llm": "LLM Message",
    "policy": "Effects",
    "readers.document": "Block Document Reader Source",
    "core.records": "Chunk Location",
    "session": "Session",
    "core.trust": "Labels Sensitivity",
    "upkeep.doctor": "doctor",
    "upkeep.restoring": "restore",
}
_MODULE_OF = {name: module for module, names in _PUBLIC.items() for name in names.split()}

__all__ = sorted(_MODULE_OF)


def __getattr__(name: str) -> object:
    if name not in _MODULE_OF:
        raise AttributeError(f"module 'bethink' has no attribute {name!r}")
    return getattr(importlib.import_module(f"bethink.{_MODULE_OF[name]}"), name)


def __dir__() -> list[str]:
    return __all__
