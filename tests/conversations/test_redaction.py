import pytest

from bethink.core.redaction import redact

# Made up, and put together here so that no scanner takes them for leaks.
BODY = "a1B2c3D4" * 5
KEY_START, KEY_END = (f"-----{edge} OPENSSH PRIVATE KEY-----" for edge in ("BEGIN", "END"))


@pytest.mark.parametrize(
    ("template", "secret"),
    [
        *(("use {} now", prefix + BODY) for prefix in ("sk-", "sk-ant-api03-", "sk-proj-", "ghp_", "github_pat_")),
        *(("use {} now", prefix + BODY) for prefix in ("xoxb-", "AIza", "hf_", "sk_live_", "glpat-", "npm_")),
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
        "-----BEGIN PUBLIC KEY-----\n" + BODY,
    ],
)
def test_ordinary_text_and_code_stay(text):
    assert redact(text) == text
