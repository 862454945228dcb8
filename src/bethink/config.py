"""The settings in `config.toml`. Each is declared once, here; checks and the commented file come from that."""

from __future__ import annotations

import dataclasses
import json
import math
import os
import tomllib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeVar

from bethink.core.errors import ConfigError

__all__ = ["Config"]

FORMAT_VERSION = 1
MEGABYTE = 1_000_000
_CLASSES = ("public", "private", "secret")

T = TypeVar("T")


def _setting(default: T, about: str, *, choices: tuple[str, ...] = (), least: float = 0, most: float = math.inf) -> T:
    return field(default=default, metadata={"about": about, "choices": choices, "least": least, "most": most})


@dataclass(frozen=True)
class EmbedderConfig:
    """The model that finds passages by meaning. After a change, the next add or sync embeds everything again."""

    model: str = _setting("minilm", 'A preset (minilm, e5, multilingual), a hub name, a folder, or "none".')
    revision: str = _setting("", "The hub revision, for a model that is not a preset.")
    onnx_file: str = _setting("", "An ONNX file within the model, to run in place of its safetensors.")
    query_prefix: str = _setting("", "Put before each question, for models that were trained so.")
    passage_prefix: str = _setting("", "Put before each passage.")
    endpoint: str = _setting("", 'An OpenAI-compatible server that runs the model, as "http://localhost:11434/v1".')
    api_key_env: str = _setting("", "The environment variable that holds the endpoint's key.")
    threads: int = _setting(0, "Texts embedded at once; 0 is one for each core.")
    device: str = _setting(
        "auto", "With auto, batches run on a GPU if ONNX Runtime offers one.", choices=("auto", "cpu")
    )


@dataclass(frozen=True)
class RerankerConfig:
    """The cross-encoder that a recall with --rerank uses."""

    model: str = _setting("ms-marco-minilm", "The preset, a hub name or a folder.")
    revision: str = _setting("", "The hub revision, for a model that is not the preset.")
    onnx_file: str = _setting("", "An ONNX file within the model, to run in place of its safetensors.")
    device: str = _setting(
        "auto", "With auto, batches run on a GPU if ONNX Runtime offers one.", choices=("auto", "cpu")
    )


@dataclass(frozen=True)
class IndexConfig:
    """How text is cut, analysed and indexed. After a change, the next add or sync redoes what depends on it."""

    chunk_tokens: int = _setting(220, "The most estimated tokens in a passage.", least=16)
    overlap_tokens: int = _setting(30, "Tokens repeated where a paragraph has to be split.")
    analyzer: str = _setting(
        "english", '"english" serves mixed languages. Or one Snowball language, or "standard" for no stemming.'
    )
    local_vectors: int = _setting(
        2_000_000, "On PostgreSQL, a machine searches its own copy of the vectors while there are fewer passages."
    )


@dataclass(frozen=True)
class RecallConfig:
    """How hits are found and ranked."""

    fusion: str = _setting("score", "Fuse standardised scores, or reciprocal ranks (k 60).", choices=("score", "rrf"))
    candidates: int = _setting(100, "Candidates from each of keyword and vector search.", least=1, most=10_000)
    rerank_top: int = _setting(20, "Hits that the reranker reads.", least=1, most=1000)
    signals_off: tuple[str, ...] = _setting((), "Ranking signals to switch off; `bethink eval` shows each one's worth.")
    log_days: int = _setting(180, "A month of the recall log is deleted this many days after its end.")
    log_kb: int = _setting(20_000, "The recall log's size at most. Its oldest entries go first.", least=1)


@dataclass(frozen=True)
class ConversationsConfig:
    """Which conversations are indexed."""

    exclude_projects: tuple[str, ...] = _setting((), "Folders or globs of projects whose turns are left out.")
    outputs: bool = _setting(True, "Whether what commands printed is kept. If not, the next sync deletes it.")
    output_characters: int = _setting(4000, "The most that is kept of one output: its start and its end.", least=100)


@dataclass(frozen=True)
class TrustConfig:
    """What makes a session untrusted, and what an agent may read."""

    policy: str = _setting("default", "With strict, every tool but safe_tools taints.", choices=("default", "strict"))
    safe_tools: tuple[str, ...] = _setting((), "Names or globs of tools that bring in no outside content.")
    tainting_commands: tuple[str, ...] = _setting((), 'More shell commands that do, such as "aws s3".')
    agent_clearance: str = _setting("private", "The highest class that agents may read.", choices=_CLASSES)
    include_untrusted: bool = _setting(False, "Give every session untrusted hits, which then taint it.")
    vouched_clients: tuple[str, ...] = _setting((), "MCP clients without hooks that may edit identity all the same.")


@dataclass(frozen=True)
class MemoryConfig:
    """The identity files, which every session is given whole."""

    memory_characters: int = _setting(4000, "The most that memory.md may hold.", least=1)
    user_characters: int = _setting(2000, "The most that user.md may hold.", least=1)


@dataclass(frozen=True)
class AnswerConfig:
    """The language model behind `ask`. With none, it quotes the best sentences."""

    model: str = _setting("", '"default", a GGUF file or a hub name (with the extra llm), or the endpoint\'s model.')
    gguf_file: str = _setting("", "The file within a hub model.")
    revision: str = _setting("", "The hub revision.")
    endpoint: str = _setting("", 'An OpenAI-compatible server, as "http://localhost:11434/v1".')
    api_key_env: str = _setting("", "The environment variable that holds the endpoint's key.")
    passages: int = _setting(5, "The most passages that the model is given.", least=1, most=100)
    context_tokens: int = _setting(8192, "The model's context, for the prompt and the answer.", least=64)
    max_new_tokens: int = _setting(512, "The longest answer.", least=1)
    temperature: float = _setting(0.2, "0 always takes the likeliest token.", most=2)
    top_p: float = _setting(0.95, "Sample from the tokens that make up this much of the probability.", most=1)
    seed: int = _setting(0, "The same seed gives the same answer.")
    system_prompt: str = _setting("", "Replaces the built-in instructions.")


@dataclass(frozen=True)
class InjectionConfig:
    """The memories that a harness's session is given unasked."""

    enabled: bool = _setting(True, "Whether prompts get any.")
    max_lines: int = _setting(5, "The most memories for one prompt.", least=1, most=50)
    max_characters: int = _setting(2000, "Their length together.", least=200, most=10_000)
    all_projects: bool = _setting(False, "Also draw on conversations from other projects.")
    deadline_seconds: float = _setting(2.0, "After this the prompt goes on without.", least=0.01, most=25)
    briefing: bool = _setting(True, "Whether a session is told at its start how the last ones ended.")
    remedies: bool = _setting(True, "Whether a command that fails is told how that error was got past before.")


@dataclass(frozen=True)
class DaemonConfig:
    """`bethink serve`, which starts by itself when an agent needs it."""

    host: str = _setting("127.0.0.1", "The address to listen on. Traffic is not encrypted.")
    port: int = _setting(0, "0 takes any free port.", most=65_535)
    allowed_hosts: tuple[str, ...] = _setting((), "Names besides loopback's by which it may be called.")
    idle_minutes: float = _setting(30.0, "A daemon that started by itself exits after this long unused.")


@dataclass(frozen=True)
class SpacesConfig:
    """The separate memories that this workspace holds, one for each user of an app. All follow this config."""

    max_open: int = _setting(32, "How many keep their files and connections open between calls.", least=1)
    shared: tuple[str, ...] = _setting((), "Spaces that every other one also searches, and cannot change.")
    servers: tuple[str, ...] = _setting((), "PostgreSQL URLs over which new spaces are spread. Empty: as store says.")
    requests_per_minute: int = _setting(600, "For each token of a space that has no limit of its own.", least=1)


@dataclass(frozen=True)
class LimitsConfig:
    """Input past a limit is refused at once."""

    query_characters: int = _setting(10_000, "The length of a query.", least=1)
    query_nesting: int = _setting(64, "Parentheses within each other in the query language.", least=1, most=200)
    note_characters: int = _setting(20_000, "The length of a note.", least=1)
    document_mb: int = _setting(200, "The size of a document.", least=1)
    unpacked_mb: int = _setting(500, "The size of a zipped document once unpacked.", least=1)
    transcript_line_mb: int = _setting(64, "One line of a conversation log.", least=1)
    http_body_mb: int = _setting(4, "The body of an HTTP request.", least=1)
    reader_seconds: int = _setting(120, "The time that reading one document may take.", least=1)


@dataclass(frozen=True)
class Config:
    """All settings. `Config()` is the defaults."""

    store: str = _setting("", 'A catalog that machines share, as "postgresql://USER@HOST/DATABASE". Empty: catalog.db.')
    embedder: EmbedderConfig = EmbedderConfig()
    reranker: RerankerConfig = RerankerConfig()
    index: IndexConfig = IndexConfig()
    recall: RecallConfig = RecallConfig()
    conversations: ConversationsConfig = ConversationsConfig()
    trust: TrustConfig = TrustConfig()
    memory: MemoryConfig = MemoryConfig()
    answer: AnswerConfig = AnswerConfig()
    injection: InjectionConfig = InjectionConfig()
    daemon: DaemonConfig = DaemonConfig()
    limits: LimitsConfig = LimitsConfig()
    spaces: SpacesConfig = SpacesConfig()

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Config:
        try:
            data = Path(path).read_bytes()
            # Windows editors save with a byte order mark, in UTF-8 or UTF-16.
            text = data.decode("utf-16" if data[:2] in (b"\xff\xfe", b"\xfe\xff") else "utf-8-sig")
            return cls.from_dict(tomllib.loads(text))
        except OSError as error:
            raise ConfigError(f"cannot read the config {path}: {error.strerror}") from error
        except UnicodeDecodeError as error:
            raise ConfigError(f"{path} is not UTF-8 (byte {error.start}): save it as UTF-8") from error
        except (ValueError, OverflowError, RecursionError, ConfigError) as error:
            raise ConfigError(f"{path}: {error}") from error

    @classmethod
    def from_dict(cls, values: Mapping[str, Any]) -> Config:
        """Settings from nested mappings shaped like the TOML file."""
        values = dict(values)
        version = values.pop("format", FORMAT_VERSION)
        if type(version) is not int:
            raise ConfigError(f"format must be a whole number, not {version!r}")
        if version != FORMAT_VERSION:
            raise ConfigError(f"format is {version!r}, but this release reads format {FORMAT_VERSION}: upgrade bethink")
        config = _checked_table(cls(), values, "")
        if config.index.overlap_tokens * 2 > config.index.chunk_tokens:
            raise ConfigError("index.overlap_tokens must be at most half of index.chunk_tokens")
        if config.store and not config.store.startswith(("postgresql://", "postgres://")):
            raise ConfigError('store must be empty, or a URL that starts with "postgresql://"')
        if not all(url.startswith(("postgresql://", "postgres://")) for url in config.spaces.servers):
            raise ConfigError('each of spaces.servers must be a URL that starts with "postgresql://"')
        if config.index.analyzer != IndexConfig.analyzer:
            _check_analyzer(config.index.analyzer)
        return config


def _check_analyzer(name: str) -> None:
    import Stemmer

    if name not in (known := ["standard", *Stemmer.algorithms()]):
        raise ConfigError(f"index.analyzer must be one of {', '.join(known)}, not {name!r}")


def _checked_table(defaults: T, values: Mapping[str, Any], prefix: str) -> T:
    declared = {setting.name: setting for setting in dataclasses.fields(defaults)}  # type: ignore[arg-type]
    checked = {}
    for name, value in values.items():
        key = prefix + name
        if name not in declared:
            raise ConfigError(f"unknown key {key}: {_suggestion(name, declared, prefix)}")
        default = getattr(defaults, name)
        if not dataclasses.is_dataclass(default):
            checked[name] = _checked_value(key, value, declared[name])
        elif isinstance(value, Mapping):
            checked[name] = _checked_table(default, value, key + ".")
        else:
            raise ConfigError(f"{key} must be a table: write [{key}] and put its keys under it")
    return dataclasses.replace(defaults, **checked)  # type: ignore[type-var]


def _suggestion(name: str, known: Iterable[str], prefix: str) -> str:
    import difflib

    close = difflib.get_close_matches(name.lower(), list(known), n=1)
    return f"did you mean {prefix}{close[0]}?" if close else f"the keys here are {', '.join(known)}"


def _checked_value(key: str, value: Any, setting: dataclasses.Field[Any]) -> Any:
    expected, rules = type(setting.default), setting.metadata
    if expected is tuple:
        if not isinstance(value, list | tuple) or not all(isinstance(item, str) for item in value):
            raise ConfigError(f"{key} must be a list of strings, not {value!r}")
        return tuple(value)
    if expected is float and type(value) is int:
        value = float(value)
    if type(value) is not expected:
        wanted = {str: "a string", int: "a whole number", float: "a number", bool: "true or false"}[expected]
        raise ConfigError(f"{key} must be {wanted}, not {value!r}")
    if rules["choices"] and value not in rules["choices"]:
        raise ConfigError(f"{key} must be one of {', '.join(rules['choices'])}, not {value!r}")
    if expected in (int, float) and not rules["least"] <= value <= rules["most"]:
        upper = f" and at most {rules['most']}" if rules["most"] < math.inf else ""
        raise ConfigError(f"{key} must be at least {rules['least']}{upper}, not {value!r}")
    return value


def commented_defaults() -> str:
    """A config file that explains each key. The defaults are commented out, so that later ones take effect."""
    lines = ["# bethink's settings. Remove the # before a key to change it.", "", f"format = {FORMAT_VERSION}"]

    def describe(table: Any) -> None:
        for setting in dataclasses.fields(table):
            default = getattr(table, setting.name)
            if dataclasses.is_dataclass(default):
                lines.extend(["", "", f"# {default.__doc__}", f"[{setting.name}]"])
                describe(default)
            else:
                choices = " | ".join(setting.metadata["choices"])
                about = setting.metadata["about"] + (f" ({choices})" if choices else "")
                lines.extend(["", f"# {about}", f"# {setting.name} = {json.dumps(default)}"])

    describe(Config())
    return "\n".join(lines) + "\n"
