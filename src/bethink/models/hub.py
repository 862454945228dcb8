"""Fetches a model's files from the Hugging Face hub."""

from __future__ import annotations

import os
import re
import textwrap
from pathlib import Path

from bethink.core.errors import ModelError
from bethink.models.sources import Source, presets

_CONNECT_SECONDS = 5
_HUB_NAME = re.compile(r"[\w.-]+/[\w.-]+", re.ASCII)
_ABSENT = (401, 403, 404)  # The hub answers 401 for a repository that does not exist.


def is_name(text: str) -> bool:
    return bool(_HUB_NAME.fullmatch(text))


def download(source: Source, folder: Path) -> None:
    """Put the model's files in `folder`. Those that an interrupted run left there are not fetched again."""
    if not is_name(source.name):
        raise ModelError(
            f"{source.task}.model is {source.name!r}: use a preset ({', '.join(presets(source.task))}), "
            "a hub name such as owner/model, or a folder's full path"
        )
    revision = source.revision
    for name in (*source.required_files, *source.optional_files):
        commit = fetch_file(source.name, revision, name, folder, source.task)
        if commit is None and name in source.required_files:
            raise ModelError(
                f"the hub has no {name} for {source.name} at {source.revision}: check {source.task}.model, "
                "revision and onnx_file, and set HF_TOKEN if the model is private"
            )
        revision = commit or revision  # A branch may move between two files.


def fetch_file(repository: str, revision: str, name: str, folder: Path, table: str) -> str | None:
    """The commit that the file came from, or None if there is no such file. `table` is its part of the config."""
    # The client reads these once, when it is imported. Its Xet transport would keep logs in the home folder.
    os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
    os.environ.setdefault("HF_HUB_DISABLE_XET", "1")
    os.environ.setdefault("HF_HUB_DISABLE_UPDATE_CHECK", "1")
    from huggingface_hub import get_hf_file_metadata, hf_hub_download, hf_hub_url

    try:
        # Asking first fails at once when there is no network; a download would retry for half a minute.
        found = get_hf_file_metadata(hf_hub_url(repository, name, revision=revision), timeout=_CONNECT_SECONDS)
        commit = found.commit_hash or revision
        hf_hub_download(repository, name, revision=commit, local_dir=folder, cache_dir=folder / ".hub")
    except Exception as error:  # The client passes on the errors of whichever HTTP library its release uses.
        if getattr(getattr(error, "response", None), "status_code", None) in _ABSENT:
            return None
        raise ModelError(
            f"cannot fetch {repository} ({_cause(error)}): run `bethink init` with a network, "
            f"or set {table}.model to the path of a copy"
        ) from error
    return commit


def _cause(error: Exception) -> str:
    """Its first sentence. An address keeps only its host, or it would crowd out the reason that follows it."""
    first = re.split(r"\.\s|\n", str(error).strip())[0] or type(error).__name__
    return textwrap.shorten(re.sub(r"(https?://[^/\s]+)/[^\s:']*", r"\1", first), 160, placeholder=" …")
