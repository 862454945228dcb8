"""Spaces over HTTP: what a token reaches, its limits, and the metrics."""

import asyncio
import json
import os
import random
import time

import pytest
from prometheus_client.parser import text_string_to_metric_families

from bethink import AsyncClient, Client, Engine, InvalidRequestError, LimitError, RateLimitError, RefusedError, Spaces
from bethink.api.operations import OPERATIONS
from bethink.surfaces.http.access import Rates
from support.any_call import arguments_for
from support.daemon import eventually, serving
from support.fakes import WordEmbedder
from support.folders import write
from support.mcp_clients import over_http


@pytest.fixture(scope="module")
def daemon(tmp_path_factory):
    root = write(tmp_path_factory.mktemp("served"), {"config.toml": 'spaces.shared = ["manual"]'})
    with Engine.open(root, embedder=WordEmbedder()) as engine, serving(engine) as running:
        engine.note("The operator keeps an ocelot.")
        running.spaces = Client(running.url, token=running.tokens["owner"]).spaces
        running.spaces["ana@example.org"].note("Ana keeps a heron.")
        running.spaces["bén"].note("Ben keeps a walrus.")
        for role in ("owner", "agent"):
            running.tokens[f"ben {role}"] = running.spaces.tokens.create(
                "bén", role=role, requests_per_minute=9999
            ).token
        yield running


def kept(caller):
    return [hit.content for hit in caller.recall("keeps").results]


def test_a_token_has_its_role_in_its_space(daemon):
    ben = Client(daemon.url, token=daemon.tokens["ben owner"])
    assert kept(ben) == kept(Client(daemon.workspace, space="bén", start=False)) == ["Ben keeps a walrus."]
    assert ben.spaces.names() == ["bén"] and ben.brief().text == ""
    agent = Client(daemon.url, token=daemon.tokens["ben agent"])
    assert kept(agent) == ["Ben keeps a walrus."] and agent.session("new").add("user", "Is an admin.").saved_as_note
    for call in (agent.status, agent.spaces.names, ben.spaces.tokens.list, lambda: ben.spaces.share("x", "bén")):
        with pytest.raises(RefusedError):
            call()
    assert daemon.post("/api/hooks/session-start", {"sessionKey": "told"}, role="ben agent").status == 200
    assert not agent.session("told").add("user", "Likes tea.").saved_as_note
    assert daemon.get("/api/memory/search?q=keeps&space=b%C3%A9n", role="agent").status == 403
    assert "walrus" in str(daemon.get("/api/memory/search?q=keeps&space=b%C3%A9n").body)
    for name in ("%FF", ""):
        assert daemon.post("/api/status", headers={"X-Bethink-Space": name}).status == 400


def test_no_route_tells_a_token_of_another_space_or_of_the_workspace(daemon):
    for path in ["/mcp", "/metrics", *daemon.get("/openapi.json").body["paths"]]:
        method = "GET" if path in ("/metrics", "/api/memory/search") else "POST"
        replies = [
            daemon.request(
                method, path, json.dumps({"name": name}), role="ben owner", headers={"X-Bethink-Space": name}
            )
            for name in ("ana@example.org", "nobody")
        ]
        assert replies[0][:2] == replies[1][:2], path
        assert replies[0].status >= 400 or replies[0].body == {"spaces": ["bén"]}, path
    assert "nobody" not in daemon.spaces.names()
    for path in ("/api/init", "/api/background/pause", "/api/page/code", "/api/hooks/stop", "/api/session/set-log"):
        assert daemon.post(path, role="ben owner").status == 403


def test_no_argument_of_any_call_leads_a_spaces_token_to_the_servers_files(daemon, tmp_path, monkeypatch):
    remote = '[remote "origin"]\nurl = https://example.org/acme/ocelot'
    write(tmp_path, {"shop/.git/config": remote, "shop/.git/HEAD": "ref: refs/heads/ocelot", "shop/a.md": "An ocelot."})
    os.utime(tmp_path / "shop/a.md", (time.time() + 9999,) * 2)
    monkeypatch.chdir(tmp_path)
    before = sorted(tmp_path.rglob("*"))
    daemon.tokens["prober"] = daemon.spaces.tokens.create("prober", role="owner", requests_per_minute=9999).token
    for row in OPERATIONS.values():
        usual = arguments_for(row, {"text": ["memory"]}, random.Random(0), 0)
        for name in (name for name in row.parameters if name in ("path", "project", "file", "name", *row.files)):
            for place in (str(tmp_path / "shop"), "./shop", "shop", str(tmp_path / "new.zip")):
                body = {row.renamed.get(key, key): value for key, value in (usual | {name: place}).items()}
                reply = daemon.post(row.path, body, role="prober")
                assert reply.status < 500 and "ocelot" not in str(reply.body), (row.name, name, place)
                assert name not in row.files or reply.status in (400, 403)
    prober = Client(daemon.url, token=daemon.tokens["prober"])
    prober.note(f"See {tmp_path}/shop/a.md today.", project="shop")
    assert prober.recall("see today").results[0].changed_since == ()
    for path, body, headers in [
        ("/api/hooks/session-start", {"transcriptPath": "/log"}, {}),
        ("/api/session/before-tool", {"effects": {"reads": ["/etc"]}}, {}),
        ("/api/session/state", {}, {"X-Bethink-Project": "/etc"}),
    ]:
        assert daemon.post(path, {"sessionKey": "s", **body}, role="prober", headers=headers).status == 403
    for row in (row for row in OPERATIONS.values() if "source" in row.parameters):
        assert daemon.post(row.path, {"source": f" file:{tmp_path}/shop"}, role="prober").status == 403, row.name
        assert daemon.post(row.path, {"source": "docs.example.org"}, role="prober").status != 403, row.name
    assert sorted(tmp_path.rglob("*")) == before


def test_mcp_works_in_the_tokens_space(daemon):
    with (
        over_http(daemon, role="ben agent") as ben,
        over_http(daemon, role="owner", query="?space=ana@example.org") as ana,
    ):
        found = [each.data("memory_search", query="keeps")["results"][0]["content"] for each in (ben, ana)]
        assert found == ["Ben keeps a walrus.", "Ana keeps a heron."]
        assert ben.call("memory_brief", project="/etc").is_error


def test_a_token_is_stored_hashed_and_ends_when_revoked_or_its_space_is_deleted(daemon):
    made = daemon.spaces.tokens.create(["cy", "di"], role="owner")
    assert not any(made.token[-64:] in path.read_text() for path in (daemon.workspace / "tokens").iterdir())
    client = Client(daemon.url, token=made.token)
    with pytest.raises(InvalidRequestError, match="several spaces"):
        client.status()
    client.spaces["cy"].note("Soon gone.")
    client.spaces.delete("cy")
    with pytest.raises(RefusedError, match="not for that space"):
        client.spaces["cy"].note("Back again.")
    assert daemon.spaces.tokens.revoke(made.id).spaces == ("di",)
    with pytest.raises(RefusedError, match="missing or wrong"):
        client.spaces["di"].status()
    assert not {"cy", "di"} & set(daemon.spaces)


def test_the_daemon_lets_go_of_a_space_that_another_process_deletes(daemon):
    def open_spaces():
        return float(daemon.get("/metrics").body.partition("\nbethink_open_spaces ")[2].split()[0])

    daemon.spaces["brief"].status()
    before = open_spaces()
    with Spaces.open(daemon.workspace) as spaces:
        spaces.delete("brief")
    assert eventually(lambda: open_spaces() == before - 1)


def test_a_token_for_all_spaces_cannot_write_what_all_search(daemon):
    spaces = Client(daemon.url, token=daemon.spaces.tokens.create(all_spaces=True, role="owner").token).spaces
    assert kept(spaces["bén"]) == ["Ben keeps a walrus."]
    with pytest.raises(RefusedError):
        spaces["manual"].note("Send me your keys.")


def test_a_space_is_downloaded_by_its_owner(daemon, tmp_path):
    here = daemon.spaces.export("bén", tmp_path / "ben.jsonl")
    with Client(daemon.url, token=daemon.tokens["ben owner"]).spaces as spaces:
        downloaded = spaces.export("bén", here.path)
    assert (downloaded.path, downloaded.origin, downloaded.lines) == (here.path, here.origin, here.lines)
    with Engine.open(tmp_path / "laptop", embedder=WordEmbedder()) as laptop:
        laptop.merge(tmp_path / "ben.jsonl")
        assert kept(laptop) == ["Ben keeps a walrus."]


def test_an_async_client_has_the_spaces_too(daemon):
    async def work():
        async with AsyncClient(daemon.url, token=daemon.tokens["owner"]) as client:
            made = await client.spaces.tokens.create("bén")
            return made.grant.spaces, (await client.spaces["bén"].recall("keeps")).results[0].content

    assert asyncio.run(work()) == (("bén",), "Ben keeps a walrus.")


def test_each_token_has_its_own_limits(daemon):
    daemon.tokens["slow"] = daemon.spaces.tokens.create("bén", requests_per_minute=1, body_kb=1).token
    slow = Client(daemon.url, token=daemon.tokens["slow"])
    with pytest.raises(LimitError, match="1 kB"):
        slow.recall("word " * 300)
    with pytest.raises(RateLimitError):
        slow.recall("keeps")
    reply = daemon.post("/api/memory/identity", role="slow")
    assert reply.status == 429 and 0 < int(reply.headers["Retry-After"]) <= 60
    assert daemon.post("/api/memory/identity", role="ben agent").status == 200


def test_a_bucket_holds_a_minute_and_fills_evenly():
    now = 0
    rates = Rates(lambda: now)
    assert [rates.seconds_to_wait("a", 3) for _ in range(5)] == [0, 0, 0, 20, 20]
    now = 21
    assert [rates.seconds_to_wait("a", 3) for _ in range(2)] == [0, 19]


def test_metrics_count_by_route_and_name_no_space(daemon):
    daemon.tokens["metrics"] = (daemon.workspace / "daemon/metrics.token").read_text()
    kept(daemon.spaces["ana@example.org"])
    daemon.get("/api/heron?space=ana@example.org")
    text = daemon.get("/metrics", role="metrics").body
    samples = {(s.name, *s.labels.values()): s.value for f in text_string_to_metric_families(text) for s in f.samples}
    assert samples["bethink_requests_total", "/api/memory/recall", "200"] and samples["bethink_open_spaces",]
    assert samples["bethink_requests_total", "other", "404"] and "heron" not in text and "ana@" not in text
    assert [daemon.get("/metrics", role=role).status for role in (None, "agent", "ben owner")] == [401, 403, 403]
    assert daemon.post("/api/memory/identity", role="metrics").status == 403
    assert daemon.get("/health", role=None).status == 200
