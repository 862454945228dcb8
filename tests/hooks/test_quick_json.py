import json

import pytest

from bethink.core import quick_json

SOUND = ['{"a": [1, -0.5e3, null, true], "": {}}', ' "\\ud800 \\u0000 é 🦆"\r\n', "[NaN, -Infinity]", "1" * 30]
BROKEN = ["", " ", "{", "{} {}", '{"a": 1,}', '"\n"', "\ufeff{}", "\x0b{}", "nul", "1" * 5000]


@pytest.mark.parametrize("text", SOUND)
def test_it_reads_and_writes_as_json_does(text):
    assert quick_json.dumps(quick_json.loads(text)) == json.dumps(json.loads(text))


@pytest.mark.parametrize("text", BROKEN, ids=range(len(BROKEN)))
def test_it_refuses_what_json_refuses(text):
    with pytest.raises(ValueError) as expected:
        json.loads(text)
    with pytest.raises(expected.type):
        quick_json.loads(text)


def test_what_is_no_json_is_not_written():
    with pytest.raises(TypeError, match="set"):
        quick_json.dumps({"a": {1}})
