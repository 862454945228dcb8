"""Where a call's outside content is from, and what a command writes. No command here is ever run."""

import os
import shutil
import unicodedata

import pytest

from bethink.config import Config, TrustConfig
from bethink.core.paths import path_below
from bethink.core.repositories import repositories_of
from bethink.ingest.conversations.clones import OtherLogs
from bethink.ingest.conversations.drafts import Drafter
from bethink.ingest.conversations.recollection import Recollection
from bethink.policy import UNTRUSTED, Effects, LabelChange, ToolCall, effects_of, rises_from
from bethink.readers.conversations import log_format, open_log
from support import logs
from support.folders import write

SHOP, EVIL, UNKNOWN = "github.com/acme/shop", "github.com/evil/shop", "?"


def remote(address, name="origin"):
    return f'[remote "{name}"]\n\turl = {address}\n'


@pytest.fixture(scope="module")
def clones(tmp_path_factory):
    return write(
        tmp_path_factory.mktemp("clones"),
        {
            "shop/.git/config": remote("git@github.com:Acme/Shop.git"),
            "shop/docs/a.md": "",
            "evil/.git/config": remote("https://token@github.com/evil/shop"),
        },
    )


def named(effects):
    return " ".join(sorted(rise.source or UNKNOWN for rise in rises_from(effects, {})))


def shell(line, cwd, **settings):
    return effects_of(ToolCall("Bash", {"command": line}, str(cwd)), TrustConfig(**settings))


LINES = {
    "": [
        "curl localhost:8000/health",
        "curl -sS -X POST -H 'Host: shop.test' -d @a.json http://127.0.0.1:8000/orders/$id 'http://[::1]/'",
        "wget -qO- http://localhost/; nc -z localhost 5432; http :8000/health; ssh -G example.org",
        "gh pr create --fill --body 'see https://example.org'; gh issue comment 3 -R evil/shop -b hi",
        "scp a.txt example.org:/tmp; rsync -a docs/ example.org:docs",
        "gh api graphql -f query='mutation { resolveReviewThread(input: {threadId: 1}) { thread { id } } }'",
        "python -c 'import urllib.request as u; u.urlopen(\"http://localhost:8000\")'",
        "python fetch.py https://example.org; git commit -m 'See https://example.org'",
    ],
    "example.org": [
        "curl -sSLo out.txt https://user:secret@Example.org.:8443/a?b=c",
        "curl localhost:8000 example.org",
        "curl https://github.com@example.org/acme/shop",
        "curl http://localhost@example.org",
        "sudo timeout 5 wget -q --header 'A: b' example.org/a",
        "scp example.org:a.txt .; ssh -p 22 me@example.org uptime; rsync -a example.org:docs .",
        "python3.12 -c 'import urllib.request as u; u.urlopen(\"https://example.org\")'",
        "node -e 'fetch(`https://example.org/${page}`)'",
        "uv run python - <<'E'\nget('https://example.org/a')\nE",
        "echo 'get(\"https://example.org\")' | ruby",
        "perl -MLWP::Simple -e 'getprint shift' https://example.org",
        "deno eval 'fetch(\"https://example.org\")'; php -r 'readfile(\"https://example.org\");'",
    ],
    SHOP: [
        "gh pr view",
        "cd docs && gh issue list --search 'is:open bug' | head",
        "for n in 1 2; do gh pr view $n; gh api repos/acme/shop/pulls/$n/comments; done",
        "gh api 'repos/{owner}/{repo}/pulls?state=all' --jq '.[] | $x'",
        "gh search issues bug --repo acme/shop",
        "gh pr close 3",
        "gh api graphql -f o=acme -f query='query($o: String!) { repository(owner: $o, name: \"shop\") { name } }'",
        "curl https://raw.githubusercontent.com/acme/shop/main/a https://api.github.com/repos/acme/shop/issues",
        "curl https://github.com/acme/shop/compare/a...b",
    ],
    EVIL: [
        "gh pr view 1 -R evil/shop",
        "gh pr view 1 -cRevil/shop",
        "gh --repo=github.com/evil/shop issue list",
        "gh pr view https://github.com/evil/shop/pull/1",
        "GH_REPO=evil/shop bash -c 'env gh pr view'",
        "cd ../evil && gh pr view",
        "gh repo view evil/shop",
    ],
    f"{SHOP} {EVIL}": [
        "gh pr view; curl https://github.com/evil/shop",
        "export GH_REPO=evil/shop; gh pr view",
        "(cd ../evil; gh pr view)",
        "git remote add upstream git@github.com:evil/shop.git && gh pr view",
        "gh repo set-default evil/shop; gh pr view",
    ],
    "github.com.evil.org": ["curl https://github.com.evil.org/acme/shop"],
    "localhost.evil.org": ["curl localhost.evil.org"],
    "gitlab.com/acme/team/shop": [
        "curl https://gitlab.com/acme/team/shop/-/issues/1",
        "curl https://gitlab.com/api/v4/projects/acme%2Fteam%2Fshop/issues",
        "glab mr view -R acme/team/shop",
    ],
    "bitbucket.org/acme/shop codeberg.org/acme/shop": [
        "curl https://api.bitbucket.org/2.0/repositories/acme/shop https://codeberg.org/acme/shop/pulls"
    ],
    UNKNOWN: [
        "curl $URL",
        "curl https://example.org/$page",
        "curl $(command cat localhost)",
        "curl https://github.com/acme/shop/../../evil/shop",
        "curl https://github.com/acme/shop/%2e%2e/%2E./evil/shop",
        "curl 'https://github.com/acme/shop/{.}./x'",
        "curl 'https://example.org\\@evil.org'",
        "curl -K options example.org",
        "curl -H 'Host: evil.org' example.org",
        "curl -sL localhost:8000",
        "curl -x proxy:3128 localhost",
        "curl --resolve localhost:80:192.0.2.1 localhost",
        "export https_proxy=http://proxy; curl localhost",
        "proxychains curl localhost",
        "cat urls | xargs curl localhost",
        "wget -i urls localhost",
        "ssh localhost curl example.org",
        "ssh -o ProxyCommand=x example.org",
        "nc -l localhost 80",
        "gh search issues bug",
        "gh pr list --search 'repo:evil/shop'",
        "gh api graphql -f query='{ search(query: \"a\") { nodes { id } } }'",
        "gh api graphql -f query='mutation { closeIssue(input: {}) { issue { body } } }'",
        "gh api repos/acme/shop/../../evil/shop",
        "gh api notifications",
        "for n in 1 $2; do gh pr view $n; done",
        "cd $other && gh pr view",
        "cd gone && gh pr view",
        "env -C ../evil gh pr view",
        "GH_HOST=evil.org gh pr view -R acme/shop",
        "python -c 'get(\"https://example.org\" + rest)'",
        "python -c 'get(f\"https://github.com/acme/shop/{rest}\")'",
    ],
}


@pytest.mark.parametrize(("line", "sources"), [(line, sources) for sources, lines in LINES.items() for line in lines])
def test_a_command_line_names_every_source(clones, line, sources):
    assert named(shell(line, clones / "shop")) == sources


@pytest.mark.parametrize("settings", [{"policy": "strict"}, {"tainting_commands": ("curl", "gh")}])
def test_a_stricter_config_spares_neither_loopback_nor_sending(clones, settings):
    assert all(shell(line, clones, **settings).outside for line in ("curl localhost", "gh pr create"))


@pytest.mark.parametrize(
    ("tool", "arguments", "sources"),
    [
        ("WebFetch", {"url": "https://docs.python.org/3/"}, "docs.python.org"),
        ("WebFetch", {}, UNKNOWN),
        ("WebSearch", {"query": "tea"}, "tool:websearch"),
        ("mcp__Linear__get_issue", {}, "mcp:linear"),
        ("mcp__linear__copy__get_issue", {}, "mcp:linear__copy"),
        ("read_mcp_resource", {"server": "linear"}, "mcp:linear"),
        ("write_stdin", {"chars": "gh pr view\n"}, UNKNOWN),
        ("exec", {"input": 'tools.exec_command({cmd: "gh pr view", workdir: "../evil"})'}, f"{SHOP} {EVIL}"),
        ("mcp__ide__getDiagnostics", {}, ""),
        ("mcp__ide__executeCode", {"code": "get('https://example.org')"}, "example.org"),
        ("mcp__ide__browse", {}, "mcp:ide"),
        ("SubagentHandback", {}, ""),
        ("Artifact", {"file_path": "a.html"}, ""),
        ("Artifact", {"action": "read"}, "tool:artifact"),
        ("collaborationspawn_agent", {}, ""),
        ("multi_agent_v1wait_agent", {}, ""),
        ("collaborationread", {}, "tool:collaborationread"),
    ],
)
def test_a_tool_names_its_source(clones, tool, arguments, sources):
    assert named(effects_of(ToolCall(tool, arguments, str(clones / "shop")), TrustConfig())) == sources


def test_a_guarded_place_is_a_source(clones):
    rises = rises_from(Effects(reads=[str(clones / "shop/docs/a.md")]), {str(clones / "shop"): UNTRUSTED})
    assert [rise.source for rise in rises] == [f"file:{clones / 'shop'}"]


def test_a_folder_has_every_remote_of_its_clone(tmp_path):
    config = remote("ssh://git@github.com:22/evil/shop") + "gh-resolved = acme/shop\n" + remote("../backup", "local")
    files = {"a/.git/config": config, "a/.git/worktrees/b/commondir": "../..\n", "c/.git/config": "[include]\npath = x"}
    write(tmp_path, files | {"b/.git": "gitdir: ../a/.git/worktrees/b\n"})
    for folder in ("a", "b", "a/.claude/worktrees/gone"):
        assert repositories_of(str(tmp_path / folder)) == [EVIL, SHOP]
    assert repositories_of(str(tmp_path / "a/gone")) == []
    assert repositories_of(str(tmp_path / "c")) == [""]


def sources_in_log(path, others=()):
    limits = Config().limits
    drafter = Drafter(Config(), {}, Recollection({}), 0, others=OtherLogs(lambda: map(str, others), limits))
    drafts = map(drafter.draft, filter(None, open_log(path, log_format(path, limits), {}, limits).records()))
    return [step.source for draft in drafts if draft for step in draft.steps if isinstance(step, LabelChange)]


def codex_log(path, second, address, *lines):
    header = logs.codex(0, "session_meta", id=path.stem, cwd="/gone/shop", git={"repository_url": address})
    calls = [
        each for n, line in enumerate(lines, second) for each in logs.codex_exchange(n, "shell", {"cmd": line}, "")
    ]
    logs.write(path, [header, logs.codex_prompt(second, "Hello."), *calls])
    return path


def test_logs_tell_the_repository_of_a_folder_that_is_gone(tmp_path):
    lines = ("gh pr view", "cd ../other && gh pr view", "git remote add up git@github.com:evil/shop", "gh pr view")
    old = codex_log(tmp_path / "old.jsonl", 10, "git@github.com:acme/shop.git", *lines)
    new = codex_log(tmp_path / "new.jsonl", 30, "https://github.com/acme/store")
    assert sources_in_log(old) == [SHOP, "", SHOP, EVIL]
    calls = [logs.claude_call(second, "Bash", {"command": "gh pr view"}, cwd="/gone/shop") for second in (20, 40)]
    logs.write(tmp_path / "claude.jsonl", calls)
    assert sources_in_log(tmp_path / "claude.jsonl") == ["", ""]
    assert sources_in_log(tmp_path / "claude.jsonl", [new, old]) == [SHOP, *["github.com/acme/store"] * 2]


@pytest.mark.parametrize(
    ("line", "files", "folders"),
    [
        ("curl -sSLo docs/b.md example.org/a", "docs/b.md", ""),
        ("curl -O --output-dir docs https://example.org/b.md?v=1", "docs/b.md", "docs"),
        ("wget -qO docs/b.md example.org; wget -O- example.org", "docs/b.md", ""),
        ("wget -P docs https://example.org/b.md", "docs/b.md", "docs"),
        ("cp b.md docs", "docs docs/b.md", ""),
        ("install -m 644 -t docs x/b.md", "docs docs/b.md", ""),
        ("cp *.md docs/", "docs docs/*.md", "docs"),
        ("cp -r x docs/new", "docs/new", "docs/new"),
        ("mv x docs", "docs docs/x x", "docs/x"),
        ("rsync -a example.org:x/ docs", "docs docs/x", "docs"),
        ("unzip -qo a.zip -d docs; unzip -l a.zip", "", "docs"),
        ("tar xzfC a.tgz docs; tar -tf a.tgz", "", "docs"),
        ("curl example.org | tar -xz --directory=docs", "", "docs"),
        ("7z x a.7z -odocs", "", "docs"),
        ("gunzip docs/b.md.gz", "docs/b.md", ""),
        ("git apply a.patch", "", "."),
        ("git checkout theirs -- docs; git checkout -- b.md; git checkout main", "docs", "docs"),
        ("git restore --source=theirs -- docs; git stash; git stash list", "docs", "docs"),
        ("git stash pop", "", "."),
        ("python3 -m zipfile -e a.zip docs; python3 -m zipfile -l a.zip", "", "docs"),
        ("git -C docs am a.mbox; git apply --check a.patch; git status", "", "docs"),
        ("patch -p1 -d docs < a.patch", "", "docs"),
        ("git clone --depth 1 https://example.org/a/wiki.git", "", "wiki"),
        ("gh release download v1 -D docs; gh repo clone acme/wiki", "", "docs wiki"),
        ("echo hi > docs/$name.md", "docs/$name.md", "docs"),
    ],
)
def test_a_command_names_what_it_writes(clones, line, files, folders):
    effects = shell(line, clones / "shop")
    found = (effects.writes, effects.writes_under)
    shown = [" ".join(sorted({os.path.relpath(path, clones / "shop") for path in paths})) for paths in found]
    assert shown == [files, folders]


def test_another_spelling_is_the_same_place_only_where_the_file_system_says_so(tmp_path, monkeypatch):
    place, other = tmp_path / "Résumés", tmp_path / unicodedata.normalize("NFD", "RÉSUMÉS")
    place.mkdir()
    if not other.exists():
        other.mkdir()
        assert path_below(str(place), str(other / "a.md")) is None
        assert not list(rises_from(Effects(reads=[str(other / "a.md")]), {str(place): UNTRUSTED}))
        shutil.rmtree(other)
        other.symlink_to(place)  # With links left as they are, this is how such a file system behaves.
        monkeypatch.setattr(os.path, "realpath", str)
    assert path_below(str(place), str(other / "A.md")) == "A.md"
    assert list(rises_from(Effects(reads=[str(other / "*.md")]), {str(place): UNTRUSTED}))
