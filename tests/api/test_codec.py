"""Every result and event can be read back from its JSON, which is as its schema says."""

import dataclasses
import json
import typing
from collections import Counter
from datetime import UTC, datetime
from types import UnionType

import jsonschema
import pytest

import bethink
from bethink import Citation, Hit, Labels, Note, Provenance, Sensitivity
from bethink.api.codec import Result
from bethink.surfaces.http import schemas

EXPORTED = [getattr(bethink, name) for name in bethink.__all__]
RESULTS = [kind for kind in EXPORTED if isinstance(kind, type) and issubclass(kind, Result) and kind is not Citation]
PLAIN = {
    str: "text",
    int: 1,
    float: 2.0,
    bool: True,
    typing.Any: None,
    datetime: datetime(2026, 9, 20, 14, 2, tzinfo=UTC),
    Labels: Labels(Sensitivity.SECRET, untrusted=True),
}


def filled(hint, within=None):
    """A value of a type, with nothing left empty."""
    origin, members = typing.get_origin(hint), typing.get_args(hint)
    if origin is typing.Literal:
        return members[0]
    if origin in (typing.Union, UnionType):
        return filled(members[0])
    if origin in (list, tuple):
        return origin(filled(member, within) for member in members if member is not ...)
    if origin in (dict, Counter):
        return origin({"key": filled(members[1]) if origin is dict else 1})
    if hint in PLAIN:
        return PLAIN[hint]
    if hint is within:
        return hint()
    hints = typing.get_type_hints(hint)
    fields = [each for each in dataclasses.fields(hint) if not each.name.startswith("_")]
    return hint(**{each.name: filled(hints[each.name], hint) for each in fields})


@pytest.mark.parametrize("kind", RESULTS, ids=lambda kind: kind.__name__)
def test_a_result_survives_json_and_fits_its_schema(kind):
    result = filled(kind)
    data = result.to_dict()
    assert json.loads(json.dumps(data)) == data
    assert kind.from_dict(data) == kind.from_dict(data | {"from a later release": 1}) == result
    jsonschema.validate(data, schemas.shape(kind, data.get("event")).model_json_schema())


def test_a_missing_key_takes_its_default_but_labels_have_none():
    assert Provenance.from_dict({"page": 3}) == Provenance(page=3)
    with pytest.raises(KeyError):
        Note.from_dict({"id": "1", "text": "Unlabelled."})


def test_an_optional_key_is_left_out_only_when_there_is_nothing():
    hit = filled(Hit)
    assert "explain" not in dataclasses.replace(hit, explain=None).to_dict()
    assert dataclasses.replace(hit, explain={}).to_dict()["explain"] == {}
