"""Shell commands, credentials, dates in questions, and the settings files of harnesses."""

import json
from contextlib import contextmanager, suppress

from bethink import Config, policy
from bethink.core.redaction import redact
from bethink.harnesses.settings.json_text import JsonText
from bethink.harnesses.settings.toml_text import TomlText
from bethink.recall.dates import dates_in
from fuzz.target import Target, encoded, text_of

_COMMANDS = encoded(
    "cd a/b && A=1 sudo -u x timeout 5 grep -rr \"$(which ls) `pwd`\" ~/in*/[a]? 2>&1 >o <(ls) | tee $'a\\n' # c",
    "find . -exec sh -c 'eval cat a' \\; <<< 'ls b'; echo ls | bash; cat <<E\n$(rsync a h:b)\nE\nsed -i x **/y",
)
_CREDENTIALS = encoded(
    "https://me:hunter22@host/ Authorization: Bearer abcdefgh12345678x curl -u me:pw mysql -ppw sshpass -p pw",
    'password = "a b c1" API_KEY=abcd1234 token is a.b.c -----BEGIN PRIVATE KEY-----\\nProc-Type: 4\nQUJDQUJDQUJDQUJD',
    "Cookie: sid=a1b2c3d4; b=c redis-cli -a pw <password>pw</password> h:5432:d:u:pw ?sig=a1b2c3d4 echo pw | sudo -S",
    "create user a identified by 'pw' name: token value: a1 ('secret', 'a1b2c3d4') okta_key = dapi0a1b2c3d4e5f6a7b8c",
)
_QUESTIONS = encoded(
    "from May 3rd to 9 of sept., 2023 or before 2024-02-29, 12 weeks ago and the 31st, since last friday in 1999",
    "2023年5月6日 上周 past a few months until yesterday this weekend in march, feb 2020",
)
_JSON5 = '// c\n{a: [1, 0x1F, .5,], \'b\\x41\': {"c": "\\ud83c\\udf31" /* d */}, // e\n mcp: {x: null},\r\n}\n'
_TOML = '# c\nmodel = "m"\na.b = [1, {c = 2.0}]\n\n# d\n[mcp.x]\ny = """z\n"""\nt = 2026-03-02\n[[list]]\n'


@contextmanager
def shell(scratch):
    """Every line is judged, and nothing after a command hides it."""
    config, places = Config().trust, {"/srv/inbox": policy.UNTRUSTED}

    def check(data):
        for first in ("ls", "curl x", "cat inbox/a"):
            effects = policy.effects_of(
                policy.ToolCall("Bash", {"command": f"{first}\n{text_of(data)}"}, "/srv"), config
            )
            assert list(policy.rises_from(effects, places)) or first == "ls"

    yield Target(check, _COMMANDS, runs=200)


@contextmanager
def redaction(scratch):
    """No text around a token lets it through."""
    token = "ghp_" + "Zq7" * 12

    def check(data):
        text = text_of(data)
        assert "Zq7Zq7" not in redact(f"{text} {token} {text[:200]}")

    yield Target(check, _CREDENTIALS, runs=300)


@contextmanager
def dates(scratch):
    """Each period ends after it starts."""

    def check(data):
        found = dates_in(text_of(data)[: Config().limits.query_characters], 1_772_442_000.0)
        assert all(period.start < period.end for period in found.periods)

    yield Target(check, _QUESTIONS, runs=300)


@contextmanager
def settings(scratch):
    """A file is refused, or else a key can be put in and taken out again with all the rest kept."""

    def check(data):
        for parse in (lambda text: JsonText(text, json5=True), TomlText):
            try:
                document = parse(text_of(data))
            except (ValueError, RecursionError):
                continue
            if not isinstance(document.data, dict):
                continue
            before = json.dumps(document.data, default=str)
            # An edit of TOML checks itself, and may refuse.
            with suppress(*[ValueError] * isinstance(document, TomlText)):
                document.set(("bethink", "args"), ["hook"])
                assert parse(document.text).data["bethink"] == {"args": ["hook"]}
                document.delete(("bethink",))
                assert json.dumps(parse(document.text).data, default=str) == before

    yield Target(check, encoded(_JSON5, _TOML), runs=200)
