"""A program can name every class that a public call takes or returns."""

import ast
import inspect
import re
import sys
import typing

import bethink
from bethink.store.database import Database

EXPORTED = {name: getattr(bethink, name) for name in bethink.__all__}
# A store's protocol is public where it stands, beside the SQL types that it needs.
ELSEWHERE = {Database}
# A program is handed these. Their constructors take bethink's own parts.
NOT_CONSTRUCTED = {"AsyncEngine", "AsyncMemory", "AsyncSession", "AsyncSpaces", "Spaces"}
NOT_CONSTRUCTED |= {"AsyncHooks", "AsyncTokens", "AsyncWatcher", "RemoteSpaces", "RemoteTokens", "Tokens"}
NOT_CONSTRUCTED |= {"Engine", "Hooks", "Memory", "RemoteMemory", "RemoteSession", "Session", "Watcher"}


def is_ours(thing):
    return getattr(thing, "__module__", "").startswith("bethink.")


def annotations(thing):
    """Those of a function, or of a class's public fields, properties and methods, each with its module."""
    if inspect.isfunction(thing) or inspect.isclass(thing):
        for name, hint in inspect.get_annotations(thing).items():
            if not name.startswith("_"):
                yield sys.modules[thing.__module__], hint
    if inspect.isclass(thing):
        for name in dir(thing):
            if not name.startswith("_") or (name == "__init__" and thing.__name__ not in NOT_CONSTRUCTED):
                member = inspect.getattr_static(thing, name)
                for wrapped in ("fget", "func", "__func__"):
                    member = getattr(member, wrapped, member)
                if inspect.isfunction(member) and is_ours(member):
                    yield from annotations(member)


def named(module, name):
    """What a name means in a module, even if it is imported for type checkers alone."""
    if name not in vars(module):
        for node in ast.walk(ast.parse(inspect.getsource(module))):
            if isinstance(node, ast.ImportFrom) and name in (alias.name for alias in node.names):
                return getattr(__import__(node.module, fromlist=[name]), name)
    return vars(module).get(name)


def classes_in(module, hint):
    if isinstance(hint, str | typing.ForwardRef):
        for name in re.findall(r"\b_?[A-Z]\w+", getattr(hint, "__forward_arg__", hint)):
            if not isinstance(meant := named(module, name), str):
                yield from classes_in(module, meant)
    elif inspect.isclass(hint) and is_ours(hint):
        yield hint
    elif typing.get_origin(hint) is not typing.Literal:
        for member in typing.get_args(hint):
            yield from classes_in(module, member)


def test_every_class_in_a_public_signature_is_exported():
    missing = {
        f"{kind.__name__}, which {name} uses"
        for name, thing in EXPORTED.items()
        for module, hint in [(bethink, thing), *annotations(thing)]
        for kind in classes_in(module, hint)
        if EXPORTED.get(kind.__name__) is not kind and kind not in ELSEWHERE
    }
    assert missing == set()


def test_what_is_exported_wholesale_is_a_modules_own():
    assert {"Recall", "SyncEvent", "NoteOptions", "NotFoundError", "Config"} <= EXPORTED.keys()
    assert not {"Result", "Span", "Kind", "Names", "_Meta"} & EXPORTED.keys()
    assert not hasattr(bethink, "Result")
