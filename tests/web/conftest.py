import contextlib
import json

import pytest

from bethink import Engine
from support.browser import CHROMIUM, chromium, one_time_address
from support.daemon import PATIENCE, serving
from support.fakes import WordEmbedder
from support.folders import write
from support.llms import ScriptedLLM

_MILLISECONDS = PATIENCE * 1000
_REPORT_VIOLATIONS = (
    "addEventListener('securitypolicyviolation', (e) => console.error('violates', e.violatedDirective))"
)
# Chromium's own remark on a refusal or a lost connection. Some tests bring those about.
_FAILED_CALL = "Failed to load resource"

TURNS = [
    {"session": "s-1", "time": f"2026-06-16T09:{minute:02}:00Z", "role": role, "text": text}
    for minute, (role, text) in enumerate(
        [
            *(("assistant", f"Step {number} of the inventory is done.") for number in range(7)),
            ("owner", "Then we drop Kafka, and the locker code is 48151623."),
            ("assistant", "A jobs table will do instead."),
        ]
    )
]
FILES = {
    "queues.md": "---\ndate: 2026-03-02\n---\n# Queues\n\n🚀🚀 𝔅ig news. We left Kafka: brokers cost too much.\n",
    "deploys.md": "---\ndate: 2025-11-20\n---\n# Deploys\n\nThere are stages. We deploy the shop on Thursdays.\n",
    "chat.jsonl": "".join(json.dumps(turn) + "\n" for turn in TURNS),
}


class IndifferentReranker:
    def score(self, query, texts):
        return [0.0] * len(texts)


@pytest.fixture(scope="module")
def window():
    """Shared, since each daemon is another origin anyway. Not by the session: it holds this thread's event loop."""
    if CHROMIUM is None:
        pytest.skip("install Chromium, so that `chromium` is on the PATH")
    pytest.importorskip("playwright.sync_api").expect.set_options(timeout=_MILLISECONDS)
    with chromium() as browser:
        page = browser.new_page(locale="en-GB", timezone_id="UTC")
        page.set_default_timeout(_MILLISECONDS)
        page.add_init_script(_REPORT_VIOLATIONS)
        yield page


@pytest.fixture
def llm():
    return ScriptedLLM()


@pytest.fixture
def engine(tmp_path, llm):
    with Engine.open(
        tmp_path / "workspace", embedder=WordEmbedder(), reranker=IndifferentReranker(), llm=llm
    ) as opened:
        yield opened


@pytest.fixture
def filled(engine, folder):
    engine.add(write(folder, FILES))
    return engine


@pytest.fixture
def running():
    """Closing it stops the daemon."""
    with contextlib.ExitStack() as stack:
        yield stack


@pytest.fixture
def daemon(engine, running):
    return running.enter_context(serving(engine))


@pytest.fixture
def tab(window, daemon):
    """A blank tab. The test fails on a violated policy, an error, a script's dialog or a request to another origin."""
    faults, calls = [], (f"{daemon.url}/api/", f"{daemon.url}/page/enter")

    def heed(message):
        is_failed_call = message.text.startswith(_FAILED_CALL) and message.location["url"].startswith(calls)
        if message.type == "error" and not is_failed_call:
            faults.append(message.text)

    listeners = {
        "console": heed,
        "pageerror": lambda error: faults.append(error),
        "dialog": lambda dialog: (faults.append(dialog.message), dialog.dismiss()),
        "request": lambda request: request.url.startswith(f"{daemon.url}/") or faults.append(request.url),
    }
    for event, listener in listeners.items():
        window.on(event, listener)
    window.set_viewport_size({"width": 1000, "height": 640})
    window.emulate_media(color_scheme="light")
    yield window
    window.goto("about:blank")
    window.unroute_all()
    for event, listener in listeners.items():
        window.remove_listener(event, listener)
    assert faults == []


@pytest.fixture
def visit(tab, daemon):
    """Lets the tab in, and shows a view."""

    def visiting(view="Search"):
        if tab.url == "about:blank":
            tab.goto(one_time_address(daemon))
            tab.get_by_role("searchbox").wait_for()
        tab.get_by_role("navigation").get_by_role("link", name=view).click()
        tab.get_by_role("heading", name=view, level=1).wait_for(state="attached")
        return tab

    return visiting
