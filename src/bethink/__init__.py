"""Local memory for AI agents. Start with `Engine.open`."""

import importlib
import os

__version__ = "0.1.0"


def _exports(*, wholesale: bool) -> dict[str, str]:
    """The module of each name that __init__.pyi imports. `*` stands for a module's own classes and their unions."""
    with open(os.path.join(os.path.dirname(__file__), "__init__.pyi"), encoding="utf-8") as stub:
        imports = [line.split()[1:4:2] for line in stub if line.startswith("from ")]
    found = {name: module for module, name in imports if name != "*"}
    for module in (module for module, name in imports if name == "*" and wholesale):
        for name, value in vars(importlib.import_module(module)).items():
            kind = getattr(value, "__args__", [value])[0]
            if name[0] != "_" and isinstance(kind, type) and kind.__module__ == module:
                found[name] = module
    return found


def __getattr__(name: str) -> object:
    """A name's module loads on first use, so that `import bethink` costs a hook nothing."""
    if name == "__all__":
        return sorted(_exports(wholesale=True))
    module = _exports(wholesale=False).get(name) or _exports(wholesale=name[:1].isupper()).get(name)
    if module is None:
        raise AttributeError(f"module 'bethink' has no attribute {name!r}")
    return globals().setdefault(name, getattr(importlib.import_module(module), name))


def __dir__() -> list[str]:
    return sorted(_exports(wholesale=True))
