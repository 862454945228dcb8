"""What a release offered is still offered, and what it said of a stored workspace is still said.

At a release, run this file with that release installed: it writes fixtures/release-VERSION.json, which never changes.
"""

import argparse
import dataclasses
import importlib
import inspect
import json
import pkgutil
import re
import shutil
import tempfile
import typing
from pathlib import Path

import pytest

import bethink
from bethink import evaluation, lexical, policy
from bethink.store.database import Database
from bethink.surfaces.cli.program import build_parser
from support.daemon import serving
from support.fakes import WordEmbedder
from support.lived_in import QUERIES
from support.mcp_clients import over_http

FIXTURES = Path(__file__).parent / "fixtures"
MADE_BY_BETHINK = {"Engine", "Session", "Memory", "Index", "IndexReader", "IndexWriter", "Analyzer"}


def entry(offers, demands=()):
    """A later release may offer more, and demand less."""
    return {"offers": sorted(set(offers)), "demands": sorted(set(demands))}


def option_tables():
    names = [each.name for each in pkgutil.walk_packages(bethink.__path__, "bethink.")]
    modules = [importlib.import_module(name) for name in names if not re.search(r"\._|postgres|llama", name)]
    return {name: each for module in modules for name, each in vars(module).items() if typing.is_typeddict(each)}


def of_call(call, tables):
    offers, demands = [], []
    for position, each in enumerate(inspect.signature(call).parameters.values()):
        if each.kind is each.VAR_KEYWORD:
            for word in tables.keys() & set(re.findall(r"\w+", str(each.annotation))):
                offers += tables[word].__annotations__
        elif each.kind is not each.VAR_POSITIONAL and not each.name.startswith("_"):
            offers += [each.name] if each.kind is each.KEYWORD_ONLY else [each.name, f"{position}: {each.name}"]
            if each.default is each.empty:
                demands.append(each.name)
            elif isinstance(each.default, str | int | float | None):
                offers.append(f"{each.name}={each.default!r}")
    return entry(offers, demands)


def of_object(name, thing, tables):
    kind = thing if isinstance(thing, type) else type(thing)
    if inspect.isfunction(thing):
        yield name, of_call(thing, tables)
    elif not kind.__module__.startswith("bethink"):
        yield name, entry(())
    else:
        members = {*dir(thing), *(field for base in kind.__mro__ for field in inspect.get_annotations(base))}
        members = {member for member in members - set(dir(Exception) + dir(int) + dir(tuple)) if member[0] != "_"}
        caught_as = [f"except {base.__name__}" for base in kind.__mro__ if issubclass(base, Exception)]
        yield name, entry([*members, *caught_as], members if typing.Protocol in kind.__bases__ else ())
        if thing is kind and inspect.isfunction(kind.__init__) and kind.__name__ not in MADE_BY_BETHINK:
            yield f"{name}()", of_call(kind, tables)
        for member in members:
            if isinstance(inspect.getattr_static(thing, member, None), classmethod | type(entry)):
                yield f"{name}.{member}()", of_call(getattr(thing, member), tables)


def of_command(name, parser):
    offers, demands, operands = [], [], 0
    for action in parser._actions:
        operands += not action.option_strings
        words = action.option_strings or [f"operand {operands}"]
        offers += [*words, *(f"{words[-1]} {choice}" for choice in action.choices or ())]
        demands += words[-1:] if action.required and action.nargs != "*" else []
        if isinstance(action, argparse._SubParsersAction):
            for word, command in action.choices.items():
                yield from of_command(f"{name} {word}", command)
    yield name, entry(offers, demands)


def of_schema(schema, components):
    schema = schema.get("anyOf", [schema])[0]  # a body that may be left out
    schema = components.get(schema.get("$ref", "").split("/")[-1], schema)
    fields = schema.get("properties", {})
    choices = [f"{name} {choice}" for name, field in fields.items() for choice in choices_in(field)]
    return entry([*fields, *choices], schema.get("required", ()))


def choices_in(field):
    parts = [*field.get("anyOf", ()), *([field["items"]] if "items" in field else ())]
    return [*field.get("enum", ()), *(choice for part in parts for choice in choices_in(part))]


def of_servers(daemon):
    api = daemon.get("/openapi.json").body
    for path, routes in api["paths"].items():
        for method, route in routes.items():
            if body := route.get("requestBody"):
                schema = body["content"]["application/json"]["schema"]
                yield f"{method} {path} body", of_schema(schema, api["components"]["schemas"])
            named = route.get("parameters", ())
            yield f"{method} {path}", entry((p["name"] for p in named), (p["name"] for p in named if p.get("required")))
    with over_http(daemon) as mcp:
        yield from ((f"tool {name}", of_schema(tool.input_schema, {})) for name, tool in mcp.tools().items())


def surface(folder):
    things = {f"{m.__name__}.{name}": getattr(m, name) for m in (bethink, lexical, evaluation) for name in m.__all__}
    things |= {"Effects": policy.Effects, "effects_of": policy.effects_of, "Database": Database}
    found, tables = dict(of_command("$ bethink", build_parser())), option_tables()
    for table, keys in dataclasses.asdict(bethink.Config()).items():
        found[f"[{table}]"] = entry(keys if isinstance(keys, dict) else ())
    with (
        bethink.Engine.open(folder / "empty", embedder=WordEmbedder()) as engine,
        serving(engine) as daemon,
        bethink.Client(engine.workspace, start=False) as client,
    ):
        things |= {"engine.hooks": engine.hooks, "engine.watcher()": engine.watcher()}
        things |= {"client.memory": client.memory, "client.session()": client.session("s")}
        for name, thing in things.items():
            found.update(of_object(name, thing, tables))
        found.update(of_servers(daemon))
    return found


def stored(folder):
    """Ids, texts, labels and places. Scores and order may change."""
    shutil.unpack_archive(FIXTURES / "format-1" / "workspace.zip", workspace := folder / "format-1")
    with bethink.Engine.open(workspace, embedder=WordEmbedder()) as engine:
        hits = {hit.id: hit.to_dict() for query in QUERIES for hit in engine.recall(query, 1).primary}
        said = {
            "identity": engine.memory.identity(),
            "history": engine.memory.history(),
            "review": engine.memory.review(),
            "sessions": engine.sessions(),
            "collections": engine.status().to_dict()["collections"],
            "labels": [engine.session(name).label for name in ("clean", "tainted", "s-1")],
            "passages": {id: engine.show(id, around=0) for id in known_ids() or hits},
        }
    return json.loads(json.dumps(said, default=lambda result: result.to_dict()).replace(str(workspace), "<workspace>"))


def releases():
    return {path.stem: json.loads(path.read_text("utf-8")) for path in FIXTURES.glob("release-*.json")}


def known_ids():
    return {id for release in releases().values() for id in release["stored"]["passages"]}


def as_much_as(old, new):
    """`new`, less the keys that have been added since `old`."""
    if isinstance(old, dict) and isinstance(new, dict):
        return {key: as_much_as(old[key], new[key]) for key in old if key in new}
    if isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        return [as_much_as(*pair) for pair in zip(old, new, strict=True)]
    return new


def broken(old, new):
    for name, then in old.items():
        if name not in new:
            yield f"{name} is gone"
            continue
        yield from (f"{name} lost {each}" for each in then["offers"] if each not in new[name]["offers"])
        yield from (f"{name} now demands {each}" for each in new[name]["demands"] if each not in then["demands"])


def test_every_released_name_argument_flag_route_and_tool_is_kept(tmp_path):
    now = surface(tmp_path)
    assert releases()
    for release in releases().values():
        assert list(broken(release["surface"], now)) == []


def test_a_released_workspace_says_what_it_said(tmp_path):
    now = stored(tmp_path)
    assert releases()
    for release in releases().values():
        assert as_much_as(release["stored"], now) == release["stored"]


@pytest.mark.parametrize(
    ("later", "is_kept"),
    [
        (lambda a, b=1, *, c=2: 0, True),
        (lambda a: 0, False),
        (lambda a, b=2: 0, False),
        (lambda a, c=0, b=1: 0, False),
        (lambda a, b=1, *, c: 0, False),
    ],
)
def test_only_an_addition_passes(later, is_kept):
    assert is_kept == (not any(broken({"f": of_call(lambda a, b=1: 0, {})}, {"f": of_call(later, {})})))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        parts = {"surface": surface(Path(scratch).resolve()), "stored": stored(Path(scratch).resolve())}
    rows = {part: ",\n".join(json.dumps({k: v})[1:-1] for k, v in sorted(d.items())) for part, d in parts.items()}
    with (FIXTURES / f"release-{bethink.__version__}.json").open("x", encoding="utf-8") as file:
        file.write("{" + ",\n".join(f'"{part}": {{\n{text}\n}}' for part, text in rows.items()) + "}\n")
