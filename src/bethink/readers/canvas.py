"""Obsidian's canvases, card by card, each with its group and the arrows that leave it."""

from __future__ import annotations

from collections import defaultdict
from typing import Any

from bethink.config import LimitsConfig
from bethink.readers.document import Block, Document
from bethink.readers.json_files import load_object, objects, string
from bethink.readers.parts import Parts, section, short_name

_Node = dict[str, Any]


def parse(data: bytes, limits: LimitsConfig) -> Document:
    canvas = load_object(data, "canvas")
    nodes = sorted(objects(canvas.get("nodes")), key=lambda node: _box(node)[1::-1])
    names = {string(node, "id"): _name(node) for node in nodes}
    arrows = defaultdict(list)
    for edge in objects(canvas.get("edges")):
        words = ("→", string(edge, "label"), names.get(string(edge, "toNode")))
        arrows[string(edge, "fromNode")].append(" ".join(filter(None, words)))
    groups = [node for node in nodes if node.get("type") == "group" and _name(node)]
    parts = Parts()
    for node in filter(_name, nodes):
        group = next((_name(each) for each in reversed(groups) if each is not node and _holds(each, node)), None)
        text = "\n".join([_content(node), *arrows[string(node, "id")]])
        kind = "group" if node.get("type") == "group" else "card"
        parts.add(f'{kind} "{_name(node)}"', [section(group), Block(text)])
    return parts.document()


def _content(node: _Node) -> str:
    return f"[[{file}]]" if (file := string(node, "file")) else string(node, "text", "url", "label")


def _name(node: _Node) -> str:
    return short_name(string(node, "file") or _content(node).lstrip("# \n").partition("\n")[0])


def _box(node: _Node) -> tuple[float, ...]:
    """Left, top, width and height."""
    values = (node.get(key) for key in ("x", "y", "width", "height"))
    return tuple(value if isinstance(value, int | float) else 0 for value in values)


def _holds(group: _Node, node: _Node) -> bool:
    (left, top, width, height), (x, y, *_) = _box(group), _box(node)
    return left <= x < left + width and top <= y < top + height
