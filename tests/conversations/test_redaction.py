import json
from pathlib import Path

import pytest

from bethink.core.redaction import public, redact
from bethink.ingest.conversations import importer, turn_maker, wording
from support.logs import plain, write

PLACES = json.loads((Path(__file__).parents[2] / "benchmarks/credential_places.json").read_text(encoding="utf-8"))
# Made up, and put together here so that no scanner takes them for leaks.
BODY = "a1B2c3D4" * 5
HEX = "0a1b2c3d" * 4
KEY_START, KEY_END = (f"-----{edge} OPENSSH PRIVATE KEY-----" for edge in ("BEGIN", "END"))


@pytest.mark.parametrize(
    ("template", "secret"),
    [
        *(("use {} now", prefix + BODY) for prefix in ("sk-", "sk-ant-api03-", "sk-proj-", "ghp_", "github_pat_")),
        *(("use {} now", prefix + BODY) for prefix in ("xoxb-", "AIza", "hf_", "sk_live_", "glpat-", "npm_")),
        *((place, "dapi" + HEX) for place in ("{}", "({}),", "use {}.", '"a\\n{}\\n"', "é{}。", "\ud800 {}")),
        *(("use {}, then", prefix + BODY) for prefix in ("dapi", "glsa_", "dckr_pat_", "PMAK-", "shpss_", "pnu_")),
        ("use {}", f"PMAK-{HEX[:24]}-{HEX}00"),
        ("algolia = '{}'", HEX),
        ("DB_PASSWORD={} make", "Xk9#m&q;R(7z"),
        ("The password is {}.", "hunter22"),
        *(
            (place.replace("{", "{{").replace("}", "}}").replace("{{key}}", "{}").replace("{{password}}", "{}"), BODY)
            for place in PLACES["secret"]["tuned on"]
        ),
        ("id {}.", "AKIA" + "A1B2C3D4" * 2),
        ("密钥是{}。", "ghp_" + BODY),
        ('"line\\n{}"', "ghp_" + BODY),
        ("jwt {} end", f"eyJ{BODY}.eyJ{BODY}.{BODY}"),
        ("before\n{}\nafter", f"{KEY_START}\n{BODY}\nab==\n{KEY_END}"),
        ('"key": "{}\\n"', f"{KEY_START}\\n{BODY}\\n{KEY_END}"),
        ("cut: {}\nand then words", f"{KEY_START}\n{BODY}\n{BODY}"),
        ("postgres://app:{}@db.internal:5432/shop", "hunter"),
        ("https://me:{}@example.com/a@b", "p@ss:w0rd"),
        ("redis://:{}@localhost", "ab/cd"),
        ("Authorization: Bearer {}", "abcdefghij"),
        ("curl -s -u admin:{} host", "swordfish"),
        ("mysql -u root -p{} shop", "swordfish"),
        ("export DB_PASSWORD={}", "swordfish"),
        ("password: {}", "swordfish"),
        ('{{"password": "{}"}}', "open sesame"),
        ("password={}", "$uper$3cret!"),
        ("password = '{}'", "my-monkey"),
        ("aws_secret_access_key = {}", BODY + "/+x"),
        ("API_KEY={}", "test-9f8e7d6c5b4a-key"),
        ("https://example.com/?api_key={}&q=1", "0123456789abcdef"),
        ("the secret token={}", "0123456789abcdef"),
        ("my password is {}", "tr0ub4dor"),
        ("login --password {} now", "tr0ub4dor"),
    ],
)
def test_a_credential_goes_and_the_rest_stays(template, secret):
    redacted = redact(template.format(secret))
    assert redacted == template.format("[redacted]")
    assert redact(redacted) == redacted


@pytest.mark.parametrize(
    "text",
    [
        "commit 9fceb02d0ae598e95dc970b74767f19372d61af8 of 0f853abd-d578-4a01-b37f-504880057fe4",
        "ssh://git@example.com:22/a.git and http://localhost:8080/@vite/client",
        "task-management-for-the-whole-organisation and sk-learn",
        "password = os.environ['PASSWORD']; token = get_token(); secret = settings.secret_v2",
        "def login(password: str, token: Optional[str] = None): connect(password=password)",
        "API_KEY=$API_KEY PASSWORD=${DB} token: <your token>",
        "max_tokens: 4096, token: limit, password: required",
        "The password is stored in the vault, and my secret: I love pottery.",
        "The password: gone. Old password: obsolete.",
        "--- PASS: TestSha256Converts (0.01s)",
        "pubKey := base64.StdEncoding.EncodeToString(raw); s.handleUploadPackV2LsRefs(w)",
        'BasicAuth{Username: user, Password: pass}; line = "password=" + password + "x"',
        *PLACES["harmless"]["tuned on"],
        "-----BEGIN PUBLIC KEY-----\n" + BODY,
    ],
)
def test_ordinary_text_and_code_stay(text):
    assert redact(text) == text


def test_every_public_rule_can_be_run():
    rules, _ = public._loaded()
    text = "no credential"
    assert len(rules) > 190
    assert [span for rule in rules for span in rule.spans(text, text.encode())] == []
    assert all(pattern for rule in rules[:-1] for _, pattern in rule._allowed)


@pytest.mark.parametrize("by_redacted_words", [False, True])
def test_new_rules_change_a_stored_text_but_no_id_and_bring_back_nothing(memory, monkeypatch, by_redacted_words):
    """A call without an id once took its identity from its redacted words."""
    missed, known = f"redis-cli -a {BODY}", f"mysql -p{BODY}"
    said = [("owner", missed), ("call", missed), ("call", known), ("call", f"{known} x"), ("call", f"{missed} x")]
    write(memory.logs / "log.jsonl", [plain(at, role, text) for at, (role, text) in enumerate(said)])
    with monkeypatch.context() as earlier:
        earlier.setattr(importer, "_VERSION", 0)
        for module in (turn_maker, wording):
            earlier.setattr(module, "redact", lambda text: text if "redis" in text else redact(text))
        if by_redacted_words:
            earlier.setattr(turn_maker, "call_mark", wording.call_wording)
        memory.add()
        ids = [turn.id for turn in memory.turns()]
        for each in ids[3:]:
            memory.engine.forget(each)
    memory.engine.sync()
    texts = ["redis-cli -a [redacted]", "redis-cli -a [redacted]", "mysql -p[redacted]"]
    assert [(turn.id, turn.text) for turn in memory.turns()] == list(zip(ids, texts, strict=False))
