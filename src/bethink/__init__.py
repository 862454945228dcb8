"""Local memory for AI agents. Start with `Engine.open`."""

import importlib

__version__ = "0.1.0"

# A name's module loads on first use, so that `import bethink` costs a hook nothing. Not even `typing` is imported.
_PUBLIC = {
    "api.types.answer": "Answer AnswerEvent AnswerFinished AnswerStarted AnswerText Citation Mention",
    "api.types.injection": "Injection",
    "api.types.memory": "Copy Forgotten Identity IdentityFile Proposal Review Saved WrittenFile",
    "api.types.notes": "Change Note",
    "api.types.recall": "Handle Hit Provenance Recall RecallEvent Shown",
    "api.types.sessions": "SessionSummary",
    "api.types.status": "Activity Status",
    "api.types.sync": "FileIndexed FileRemoved FileSkipped Progress Removal SyncEvent SyncFinished SyncReport",
    "api.types.upkeep": "Backup Checkup Finding Reindexed Restored",
    "client.client": "Client",
    "config": "Config",
    "engine": "Engine",
    "errors": "BethinkError ConfigError DaemonError FormatVersionError InvalidRequestError LimitError ModelError "
    "NotFoundError RefusedError StorageError UnreadableFileError",
    "ingest.chunker": "Chunker",
    "memory.owner": "Memory",
    "models": "Embedder Reranker",
    "models.llm": "LLM",
    "readers": "Block Document Reader",
    "records": "Chunk Location",
    "session": "Session",
    "trust": "Labels Sensitivity",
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
