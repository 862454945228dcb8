"""Local memory for AI agents. Start with `Engine.open`."""

import importlib

__version__ = "0.1.0"

# A name's module loads on first use, so that `import bethink` costs a hook nothing. Not even `typing` is imported.
_PUBLIC = {
    "answer.response": "Answer AnswerEvent AnswerFinished AnswerStarted AnswerText Citation Mention",
    "client.client": "Client",
    "config": "Config",
    "engine": "Engine",
    "errors": "BethinkError ConfigError DaemonError FormatVersionError InvalidRequestError LimitError ModelError "
    "NotFoundError RefusedError StorageError UnreadableFileError",
    "ingest.chunker": "Chunker",
    "ingest.conversations": "SessionSummary",
    "ingest.events": "FileIndexed FileRemoved FileSkipped Progress Removal SyncEvent SyncFinished SyncReport",
    "ingest.watch_state": "Activity",
    "injection.result": "Injection",
    "memory.owner": "Memory",
    "memory.results": "Change Copy Forgotten Identity IdentityFile Proposal Review Saved WrittenFile",
    "models": "Embedder Reranker",
    "models.llm": "LLM",
    "readers": "Block Document Reader",
    "recall.response": "Handle Hit Provenance Recall RecallEvent Shown",
    "records": "Chunk Location",
    "session": "Session",
    "store.notes": "Note",
    "store.status": "Status",
    "trust": "Labels Sensitivity",
    "upkeep.doctor": "doctor",
    "upkeep.reports": "Backup Checkup Finding Reindexed Restored",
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
