"""Every surface gives the one engine's response."""

import json
from urllib.parse import urlencode

from bethink import Engine
from bethink.api.render import render_for_tool
from bethink.surfaces.cli import main
from harnesses.plugin import hosted, install
from support import logs
from support.daemon import serving
from support.folders import write
from support.mcp_clients import over_http, over_stdio

QUESTION, NO_HIT = "why did we leave Kafka?", "???"

FILES = {
    "notes/kafka.md": "# Leaving Kafka\n\nWe left Kafka because rebalances stalled the consumers. See [[rota]].",
    "notes/rota.md": "# Rota\n\nMarguerite waters the ferns on Mondays.",
    "notes/queue.txt": "NATS is the message broker now, in the place of Kafka.",
    "saved/page.html": "<h1>Kafka forever</h1><p>Nobody should ever leave Kafka.</p>",
    "logs/talk.jsonl": logs.jsonl(
        [logs.plain(1, "owner", "Should we leave Kafka?"), logs.plain(2, "assistant", "Yes: it costs too much.")]
    ),
}


def without_timings(response):
    return response | {"meta": response["meta"] | {"timings": None}}


def test_library_cli_http_mcp_and_the_plugin_give_the_same_response(tmp_path, capsys):
    write(tmp_path, FILES | {"workspace/config.toml": "[trust]\ninclude_untrusted = true"})  # as the owner is given
    with Engine.open(tmp_path / "workspace") as engine:
        engine.note("Kafka's last broker was switched off in March.", type="decision", tags=["infra"])
        engine.add([tmp_path / "notes", tmp_path / "logs"])
        engine.add(tmp_path / "saved", untrusted=True, sensitivity="public")
        installed = install(engine.workspace, tmp_path / "openclaw")

        def from_the_cli(query):
            capsys.readouterr()
            assert main(["--workspace", str(engine.workspace), "recall", query, "--json"]) == 0
            return json.loads(capsys.readouterr().out)

        expected = {query: engine.recall(query) for query in (QUESTION, NO_HIT)}
        without_a_daemon = {query: from_the_cli(query) for query in expected}
        with (
            serving(engine) as daemon,
            over_stdio(engine.workspace) as stdio,
            over_http(daemon) as http,
            hosted(installed) as plugin,
        ):
            for query, found in expected.items():
                hooked = daemon.post("/api/hooks/recall", {"query": query, "harness": "codex", "sessionKey": "x"}).body
                by_stdio, by_http = (client.call("memory_search", query=query) for client in (stdio, http))
                by_tool = plugin("tool", "bethink_search", {"query": query}, {"sessionId": "o-1"})
                texts = {
                    "/api/hooks/recall": hooked.pop("message"),
                    "MCP on stdio": by_stdio.content[0].text,
                    "MCP on HTTP": by_http.content[0].text,
                    "the plugin's tool": by_tool["content"][0]["text"],
                    "/recall": plugin("command", "recall", {"args": query, "sessionId": "o-1"})["text"],
                }
                responses = {
                    "CLI": without_a_daemon[query],
                    "CLI with a daemon": from_the_cli(query),
                    "/api/memory/recall": daemon.post("/api/memory/recall", {"query": query}).body,
                    "/api/memory/search": daemon.get(f"/api/memory/search?{urlencode({'q': query})}").body,
                    "/api/hooks/recall": hooked,
                    "MCP on stdio": by_stdio.structured_content,
                    "MCP on HTTP": by_http.structured_content,
                    "the plugin's tool": by_tool["details"],
                }
                for surface, response in responses.items():
                    assert without_timings(response) == without_timings(found.to_dict()), surface
                assert texts == dict.fromkeys(texts, render_for_tool(found))

    # The responses that agree hold every kind of thing on which they might not have.
    hits = expected[QUESTION].results
    assert {hit.kind for hit in hits} == {"document", "turn", "note"} and expected[QUESTION].method == "hybrid"
    assert {hit.supplementary for hit in hits} == {hit.labels.untrusted for hit in hits} == {True, False}
    assert expected[NO_HIT].text == '(no matches for "???")'
