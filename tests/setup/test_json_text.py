"""The in-place editor against plain dictionaries, on JSON5 with comments wherever they may stand."""

import json

from hypothesis import given, settings
from hypothesis import strategies as st

from bethink.harnesses.settings.json_text import JsonText

SCALARS = st.none() | st.booleans() | st.integers() | st.text("a\"'\\/*,}\n🌱", max_size=4)
VALUES = st.recursive(
    SCALARS, lambda v: st.lists(v, max_size=3) | st.dictionaries(st.sampled_from("abc"), v), max_leaves=6
)
GAPS = st.sampled_from(["", "", " ", "\n  ", "\r\n\t", " // §, ]\n", "/* §\n} */", " /* § */ "])


def written(value, draw):
    if not isinstance(value, dict | list):
        return json.dumps(value)
    pairs = value.items() if isinstance(value, dict) else [(None, each) for each in value]
    keys = {key: draw(st.sampled_from([f"{key}:", f"'{key}' : ", f'"{key}": '])) if key else "" for key, _ in pairs}
    items = [draw(GAPS) + keys[key] + written(each, draw) + draw(GAPS) for key, each in pairs]
    inner = ",".join(items) + ("," if items and draw(st.booleans()) else "") + draw(GAPS)
    return f"{{{inner}}}" if isinstance(value, dict) else f"[{inner}]"


@settings(max_examples=150, deadline=None, database=None)
@given(st.dictionaries(st.sampled_from("abc"), VALUES), VALUES, st.data())
def test_an_edit_changes_its_value_and_keeps_every_comment_outside_it(model, new, data):
    document = JsonText(written(model, data.draw), json5=True)
    comments, keys, container = document.text.count("§"), (), model
    assert document.data == model
    while (inner := [k for k in places(container) if isinstance(container[k], dict | list)]) and data.draw(
        st.booleans()
    ):
        key = data.draw(st.sampled_from(inner))
        keys, container = (*keys, key), container[key]

    if isinstance(container, list):
        document.set((*keys, len(container)), new)
        container.append(new)
    else:
        document.set((*keys, "x", "y"), new)
        container["x"] = {"y": new}
    assert (document.data, document.text.count("§")) == (model, comments)

    key = data.draw(st.sampled_from(places(container)))
    document.delete((*keys, key))
    is_scalar = not isinstance(container.pop(key), dict | list)
    assert document.data == model
    assert document.text.count("§") == comments or not is_scalar


def places(container):
    return list(container if isinstance(container, dict) else range(len(container)))
