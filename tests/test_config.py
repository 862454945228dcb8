import re

import pytest

from bethink import Config, ConfigError, Engine
from bethink.config import commented_defaults


def load(tmp_path, text, encoding="utf-8"):
    (tmp_path / "config.toml").write_bytes(text.encode(encoding))
    return Config.load(tmp_path / "config.toml")


def test_the_commented_file_states_the_real_defaults(tmp_path):
    uncommented = re.sub(r"(?m)^# (\w+ = )", r"\1", commented_defaults())
    assert "\nchunk_tokens = " in uncommented
    assert load(tmp_path, uncommented) == load(tmp_path, commented_defaults()) == Config()


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_saved_on_windows_is_read(tmp_path, encoding):
    assert load(tmp_path, "[index]\r\nchunk_tokens = 100\r\n", encoding).index.chunk_tokens == 100


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[index]\nchunk_token = 5", "unknown key index.chunk_token: did you mean index.chunk_tokens?"),
        ("[indx]", "unknown key indx: did you mean index?"),
        ("index = 3", "index must be a table"),
        ('[index]\nchunk_tokens = "big"', "index.chunk_tokens must be a whole number"),
        ("[index]\nchunk_tokens = true", "index.chunk_tokens must be a whole number"),
        ("[index]\nchunk_tokens = 2", "index.chunk_tokens must be at least 16"),
        ("[index]\noverlap_tokens = 5000", "index.overlap_tokens must be at most half"),
        ('[index]\nanalyzer = "klingon"', "index.analyzer must be one of"),
        ('[recall]\nfusion = "max"', "recall.fusion must be one of score, rrf"),
        ('[trust]\nsafe_tools = "Read"', "trust.safe_tools must be a list of strings"),
        pytest.param("format = " + "9" * 5000, "config.toml", id="a huge number"),
        pytest.param("a = " + "[" * 5000, "config.toml", id="deep nesting"),
        ("format = 2", "format is 2"),
        ('format = "1"', "format must be a whole number"),
        ("[index\n", "line 1"),
    ],
)
def test_a_mistake_is_named_by_its_key(tmp_path, text, message):
    with pytest.raises(ConfigError, match=re.escape(message)):
        load(tmp_path, text)


def test_a_config_that_was_asked_for_must_exist(tmp_path):
    with pytest.raises(ConfigError, match="cannot read the config"):
        Engine.open(tmp_path, config=tmp_path / "missing.toml")
