"""Projects, Sessions and Cost; and what holds for every view. In Chromium."""

import json
import re
import sys

import pytest

from support import logs
from support.browser import AXE
from support.folders import write
from support.page_steps import ask, confirm, expect, keys, press, search

MARKUP = "<img src=x onerror=alert(1)><script>alert(2)</script><a href=javascript:alert(3)>"
# The markup is the same in every scheme and width, so only these can judge it otherwise.
RULES_OF_LOOKS = ["color-contrast", "link-in-text-block", "scrollable-region-focusable"]
PROMPT = "on which day do the invoices go out, the first Monday?"


def test_a_project_shows_its_next_briefing_and_takes_a_rule_and_a_note(worked, visit):
    page = visit("Projects", "shop")
    expect(page.locator(".entries .prose")).to_have_text(["Tabs, never spaces."])
    expect(page.locator(".memo").last).to_contain_text("first Monday")
    expect(page.get_by_role("region", name="Recent sessions").get_by_role("link")).to_have_count(2)
    expect(page.locator(".files li")).to_have_text([re.compile("pump.py148 changes"), re.compile("valve.py22 changes")])
    press(page, "Add a rule…")
    page.get_by_label("Entry", exact=True).fill("Prices are in cents.")
    confirm(page, "Add")
    press(page, "Write a note…")
    page.get_by_label("Note", exact=True).fill("The till restarts at night.")
    page.get_by_label("Pin").check()
    confirm(page, "Save note")
    given = worked.hooks.handle("session-start", {"sessionKey": "next", "project": "/srv/shop"})["inject"]
    assert "Prices are in cents." in given
    briefing = given[given.index("Pinned: The till") :]
    in_own_zone, times = re.subn(r"2026-03-02 09:(\d\d) UTC", r"2 Mar 2026, 01:\1", briefing)
    assert times
    expect(page.locator(".briefing li")).to_have_text([line.strip() for line in in_own_zone.splitlines()[:-1]])
    press(page, "pump.py")
    expect(page.get_by_role("dialog")).to_contain_text("Please check the cooling loop")


def test_a_long_session_loads_in_parts_with_folds_its_taint_and_its_resume_command(worked, tmp_path, visit):
    page = visit("Sessions", "cooling loop")
    expect(page.locator(".resume code")).to_have_text("cd /srv/shop && claude --resume c-1")
    expect(page.locator(".said").first).to_contain_text("01:00")  # 09:00 in UTC
    page.locator("summary", has_text="1 error").click()
    for role, words in (("plan", "flux capacitor"), ("error", "valve 7 is stuck")):
        expect(text := page.locator(f"[data-role={role}] .prose", has_text=words)).to_be_hidden()
        page.locator(f"[data-role={role}] > summary").click()
        expect(text).to_be_visible()

    last = page.locator(".said", has_text="replace the gasket")
    expect(last).to_have_count(0)
    expect(page.locator(".notice")).to_contain_text(re.compile(r"Became untrusted at turn 17\d: called WebFetch"))
    page.get_by_role("link", name="Go there").click()
    expect(page.locator(".rise")).to_contain_text("valves.example")
    expect(page.locator(".rise")).to_be_in_viewport()
    expect(last.locator(".chip")).to_have_text("untrusted")
    press(page, "150 earlier turns")
    expect(page.locator(".said")).to_have_count(3)
    logs.append(tmp_path / "logs/c-1.jsonl", [logs.claude(500, "user", "Order one, then.")])
    worked.sync()
    expect(page.locator(".said")).to_have_count(4)
    page.reload()
    expect(page.locator(".said")).to_have_count(4)
    page.go_back()
    expect(page.get_by_role("button", name="later turns")).to_be_visible()
    press(page, "Vouch for this session…")
    confirm(page, "Vouch")
    expect(page.locator(".notice")).to_have_count(0)
    press(page, "Forget session…")
    confirm(page, "Forget")
    expect(page.locator("main")).not_to_contain_text("nine bar")


def test_a_turn_is_marked_wrong_and_kept_as_a_note_with_the_keyboard(worked, visit):
    page = visit()
    expect(search(page, "loop nine bar").first).to_contain_text("nine bar")
    keys(page, "ArrowDown", "Enter")
    expect(page.get_by_role("complementary")).to_contain_text("claude --resume c-1")
    page.get_by_role("link", name="Read the session").press("Enter")
    turn = page.locator(".said.target")
    expect(turn).to_be_focused()
    keys(page, "w")
    page.keyboard.type("It is six bar.")
    keys(page, "Enter")
    expect(turn.locator(".chip")).to_have_text("wrong: It is six bar.")
    assert [each.text for each in worked.transcript("c-1").turns if each.status] == ["The loop runs at nine bar."]
    keys(page, "w")
    expect(turn.locator(".chip")).to_have_count(0)
    keys(page, "n", "Control+Enter")
    expect(page.locator(".toast")).to_contain_text("Note saved")
    assert (worked.notes()[0].text, worked.notes()[0].only_in) == ("The loop runs at nine bar.", "/srv/shop")
    page.get_by_role("link", name="go to the end").press("Enter")
    expect(page.locator(".said:focus")).to_contain_text("gasket")
    keys(page, "n")
    expect(page.get_by_role("dialog")).to_contain_text("may be an outsider's")


def test_sessions_are_listed_in_parts_and_by_project_and_harness(worked, folder, visit):
    turns = [logs.plain(second, "call", f"ls {second}", f"p-{second}", project="blog") for second in range(45)]
    worked.add(write(folder, {"many.jsonl": logs.jsonl(turns)}))
    page = visit("Sessions")
    rows = page.locator(".links a")
    expect(rows).to_have_count(40)
    press(page, "Show older")
    expect(rows).to_have_count(47)
    rows.last.click()
    expect(page.get_by_role("button", name="Mark session…")).to_be_visible()
    page.go_back()
    expect(rows.nth(46)).to_be_in_viewport()
    page.get_by_label("Harness").select_option("claude-code")
    expect(rows).to_have_count(2)
    page.get_by_label("Project").select_option("blog")
    page.reload()
    expect(page.get_by_text("No session matches")).to_be_visible()


def test_cost_shows_what_was_given_and_opened_and_one_click_stops_a_line(worked, visit):
    page, cost = visit("Cost"), worked.cost()
    expect(page.locator(".totals b").first).to_have_text(f"{cost.characters:,}")
    for harness in ("claude-code", "codex"):
        total = sum(each.characters for each in cost.days if each.harness == harness)
        expect(page.get_by_role("row", name=harness).get_by_role("cell").last).to_have_text(f"{total:,}")
    page.get_by_label("Lines", exact=True).select_option("Opened afterwards")
    expect(page.locator(".injected")).to_have_text([re.compile("first Monday.*opened 1 time")])
    press(page, "Stop giving")
    expect(page.get_by_role("region", name="Stopped")).to_contain_text("first Monday")
    assert "bank" not in worked.session("a").inject(PROMPT, "/srv/shop").text

    visit("Sessions", "Send the invoices").get_by_text("What bethink gave it").click()
    line = page.locator(".rows .given", has_text="first Monday")
    expect(line).to_contain_text("opened")
    press(line, "Give again")
    expect(line).to_contain_text("Stop giving")
    assert "bank" in worked.session("b").inject(PROMPT, "/srv/shop").text


def test_every_view_survives_reload_fits_375_pixels_and_has_nothing_serious_for_axe(worked, llm, visit):
    if not AXE.exists():
        pytest.skip("install axe-core: run `make tools`")
    page, axe, faults = visit(), AXE.read_text(), []
    llm.reply = "On the first Monday [1]."

    def check(name, selector):
        page.locator(selector).first.wait_for()
        expect(page.locator("[aria-busy]")).to_have_count(0)
        page.evaluate("() => 'axe' in window") or page.evaluate(axe)
        for scheme, width, rules in (("light", 1000, {}), ("dark", 375, {"runOnly": RULES_OF_LOOKS})):
            page.emulate_media(color_scheme=scheme)
            page.set_viewport_size({"width": width, "height": 640})
            options = {"preload": False, "resultTypes": ["violations"], **rules}
            found = page.evaluate("(options) => axe.run(options).then((it) => it.violations)", options)
            serious = (each for each in found if each["impact"] in ("serious", "critical"))
            faults.extend((name, scheme, each["id"], each["nodes"][0]["html"]) for each in serious)
        boxes = "[...document.querySelectorAll('html, main, aside, dialog')]"
        assert page.evaluate(f"{boxes}.every((box) => box.scrollWidth <= box.clientWidth)"), name
        page.set_viewport_size({"width": 1000, "height": 640})

    search(page, "gasket").first.get_by_text("Why here?").click()
    check("search", ".hit")
    page.locator(".open").first.click()
    check("reader", "aside .target")
    ask(visit("Ask"), PROMPT)
    addresses = []
    for *path, selector in (
        ("Ask", ".marker"),
        ("Projects", ".tiles"),
        ("Projects", "shop", ".briefing"),
        ("Sessions", ".links"),
        ("Sessions", "cooling loop", "Go there", ".rise"),
        ("Sessions", "Send the invoices", ".gift"),
        ("Memory", ".entries .prose"),
        ("Memory", "Notes", ".memo"),
        ("Memory", "History", ".change"),
        ("Review", ".waiting"),
        ("Cost", ".columns"),
        ("Activity", ".folded"),
        ("Trust", ".source"),
    ):
        visit(*path).locator(selector).first.wait_for()
        page.evaluate("document.querySelectorAll('details:not(.steps, .steps *)').forEach((it) => (it.open = true))")
        check(path, selector)
        addresses.append((page.url, selector))
    press(page, "Vouch…")
    check("dialog", "dialog")
    assert faults == []
    for address, selector in reversed(addresses):
        while page.url != address:
            page.go_back()
        page.reload()
        expect(page.locator(selector).first).to_be_visible()


@pytest.mark.skipif(sys.platform == "win32", reason="platform: Windows allows no markup in a file's name")
def test_markup_and_scripts_stay_text_in_every_view(engine, llm, folder, visit):
    def shows_it_as_text(*selectors):
        for selector in selectors:
            expect(page.locator(selector).filter(has_text=MARKUP[:28]).first).to_be_attached()
        made = ":is(main, aside, dialog, #toasts) :is(img, script, a:not([href^='#']), style, iframe)"
        assert page.locator(made).count() == 0
        assert "\u202e" not in page.locator("body").text_content()

    name = MARKUP.replace("/", "")
    text = f"The zebra says {MARKUP} <style>*{{display:none}}</style> <iframe></iframe> \u202eto all."
    place = f"/srv/{name}"
    said = [
        logs.claude(1, "user", f"{MARKUP[:28]} From now on, always paint the zebra {MARKUP[:28]}."),
        *logs.claude_exchange(2, "Edit", {"file_path": f"{place}/{name}.py"}, "Done."),
        *logs.claude_exchange(4, "ExitPlanMode", {"plan": text}, "Go."),
        logs.claude(6, "assistant", text),
    ]
    turn = {"session": MARKUP, "role": "other", "speaker": MARKUP, "text": text, "project": name, "time": "2026-01-01"}
    files = {f"{name}.txt": text, f"{name}.md": b"\0" * 99, "chat.jsonl": json.dumps(turn) + "\n"}
    engine.add(write(folder, files | {"c-1.jsonl": logs.jsonl(each | {"cwd": place} for each in said)}))
    engine.note(f"{text} Pinned.", tags=[MARKUP[:28]], project=place, pinned=True)
    engine.memory.add("memory", text)
    engine.hooks.handle("session-start", {"harness": MARKUP, "sessionKey": "a&b=#?", "project": place})
    agent = engine.session("c-1", "claude-code")
    agent.recall(text, kind="document")
    agent.taint(MARKUP)
    agent.add("user", f"{text} Proposed.")
    engine.memory.vouch(f"file:/srv/{name}")
    llm.reply = f"{text} [1]"

    page = visit()
    search(page, "zebra")
    shows_it_as_text(".hit h2", ".hit .facts", ".hit .prose", ".hit .chip")
    page.locator(".hit", has_text="Someone else").first.click()
    shows_it_as_text("aside h2", "aside b", "aside .prose", "aside a")
    page.get_by_role("link", name="Read the session").click()
    shows_it_as_text("h1", ".said b", ".said .prose")
    press(page, "Forget session…")
    shows_it_as_text("dialog b", "dialog .prose")
    keys(page, "Escape")
    visit("Sessions")
    shows_it_as_text(".links h3", ".links .facts", "option")
    visit("Sessions", "always paint")
    shows_it_as_text("h1", ".resume", ".notice", ".glimpse", ".rise", ".gift q", ".given")
    press(page, "Mark session…")
    page.get_by_label("Reason").fill(MARKUP)
    confirm(page, "Mark")
    shows_it_as_text(".toolbar .chip")
    press(page, "Vouch for this session…")
    shows_it_as_text("dialog .listed")
    keys(page, "Escape")
    engine.memory.unmark("c-1")
    visit("Projects")
    shows_it_as_text(".tiles h2", ".tiles .hint")
    page.locator(".tiles a").first.click()
    shows_it_as_text("h1", ".briefing", ".entries", ".memo", ".files code")
    ask(visit("Ask"), f"what does the zebra say? {MARKUP}")
    shows_it_as_text(".asked", ".answer", ".hit blockquote")
    for *path, selectors in (
        ("Memory", [".entries"]),
        ("Memory", "Notes", [".memo .prose", ".memo .chip", ".memo .facts"]),
        ("Memory", "History", [".change h2", ".change .prose"]),
        ("Review", [".waiting blockquote", ".causes", ".waiting h3", ".quotes q"]),
        ("Trust", [".source h3"]),
        ("Cost", [".figures th", ".injected"]),
        ("Activity", [".rows code", ".recalls q", ".given"]),
    ):
        visit(*path)
        shows_it_as_text(*selectors)
