"""Fields and schemas."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import asdict, dataclass
from typing import Any, ClassVar

from bethink.lexical._analyzer import get_analyzer
from bethink.lexical._errors import SchemaError

_FIELD_NAME = re.compile(r"[^\W\d][\w.-]*")
_BOOSTS = (1e-6, 1e6)


def _check_options(stored: object, boost: object = 1.0) -> None:
    if not isinstance(stored, bool):
        raise SchemaError(f"stored must be true or false, not {stored!r}")
    if isinstance(boost, bool) or not isinstance(boost, int | float) or not _BOOSTS[0] <= boost <= _BOOSTS[1]:
        raise SchemaError(f"boost must be a positive number from {_BOOSTS[0]:g} to {_BOOSTS[1]:g}, not {boost!r}")


@dataclass(frozen=True, kw_only=True)
class TextField:
    """Text that is analysed into terms with positions."""

    stored: bool = False
    analyzer: str = "standard"
    boost: float = 1.0

    def __post_init__(self) -> None:
        _check_options(self.stored, self.boost)
        get_analyzer(self.analyzer)


@dataclass(frozen=True, kw_only=True)
class KeywordField:
    """A string that is indexed as one term, exactly as it is."""

    stored: bool = False
    boost: float = 1.0

    def __post_init__(self) -> None:
        _check_options(self.stored, self.boost)


@dataclass(frozen=True)
class StoredField:
    """A string that comes back with hits and cannot be searched."""

    stored: ClassVar[bool] = True


@dataclass(frozen=True, kw_only=True)
class NumberField:
    """A column of 64-bit integers, for `reader.numbers` and `writer.delete_by_term`."""

    stored: bool = False

    def __post_init__(self) -> None:
        _check_options(self.stored)


Field = TextField | KeywordField | StoredField | NumberField
_TYPES: dict[str, type[Field]] = {
    "text": TextField,
    "keyword": KeywordField,
    "stored": StoredField,
    "number": NumberField,
}
_TYPE_NAMES = {kind: name for name, kind in _TYPES.items()}


class Schema(Mapping[str, Field]):
    """An immutable mapping of names to fields."""

    def __init__(self, /, **fields: Field) -> None:
        if not fields:
            raise SchemaError("a schema needs at least one field")
        for name, field in fields.items():
            if not _FIELD_NAME.fullmatch(name):
                raise SchemaError(f"{name!r} cannot name a field; use letters, digits and underscores")
            if type(field) not in _TYPE_NAMES:
                raise SchemaError(f"field {name!r} must be a TextField, KeywordField, StoredField or NumberField")
        self._fields = fields

    def __getitem__(self, name: str) -> Field:
        return self._fields[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._fields)

    def __len__(self) -> int:
        return len(self._fields)

    def __hash__(self) -> int:
        return hash(frozenset(self._fields.items()))

    def __repr__(self) -> str:
        return f"Schema({', '.join(f'{name}={field!r}' for name, field in self.items())})"

    def to_dict(self) -> dict[str, dict[str, Any]]:
        """The JSON form: `{"body": {"type": "text", "stored": true, ...}}`."""
        return {name: {"type": _TYPE_NAMES[type(field)], **asdict(field)} for name, field in self.items()}

    @classmethod
    def from_dict(cls, fields: Mapping[str, Mapping[str, Any]]) -> "Schema":
        """The inverse of `to_dict`. Options that are left out take their defaults."""
        if not isinstance(fields, Mapping):
            raise SchemaError('a schema maps field names to options, as in {"body": {"type": "text"}}')
        return cls(**{name: _field_from_dict(name, options) for name, options in fields.items()})


def _field_from_dict(name: str, options: object) -> Field:
    if not isinstance(options, Mapping) or str(options.get("type")) not in _TYPES:
        raise SchemaError(f'field {name!r} needs a "type", one of {", ".join(_TYPES)}')
    kind = _TYPES[options["type"]]
    settings = {key: value for key, value in options.items() if key != "type"}
    if kind is StoredField and settings.get("stored") is True:
        del settings["stored"]
    if unknown := sorted(settings.keys() - asdict(kind()).keys()):
        raise SchemaError(f"field {name!r}: a {options['type']} field has no option {unknown[0]!r}")
    return kind(**settings)


def known_field(schema: Schema, name: str) -> Field:
    try:
        return schema[name]
    except (KeyError, TypeError):
        raise SchemaError(f"unknown field {name!r}; the schema has {', '.join(schema)}") from None


def indexed_field(schema: Schema, name: str) -> TextField | KeywordField:
    field = known_field(schema, name)
    if not isinstance(field, (TextField, KeywordField)):
        raise SchemaError(f"field {name!r} is not indexed; search a TextField or a KeywordField")
    return field
