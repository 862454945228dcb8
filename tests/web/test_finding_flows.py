"""Search, the reader and Ask, in Chromium."""

import json
import re

from bethink import ModelError
from support.browser import one_time_address
from support.daemon import eventually
from support.folders import files_with, write
from support.page_steps import ask, confirm, expect, keys, press, search


def test_an_empty_workspace_says_what_to_do_next_and_follows_what_is_added(engine, folder, visit):
    expect(visit().get_by_text("Nothing to search yet")).to_be_visible()
    for view, words in {
        "Projects": "No project yet",
        "Sessions": "No conversation has been read yet",
        "Review": "Nothing awaits your review",
        "Trust": "No source taints any session",
        "Cost": "Nothing was given",
        "Activity": "No collection yet",
    }.items():
        expect(visit(view).get_by_text(words)).to_be_visible()
    ask(page := visit("Ask"), "when do we deploy?")
    expect(page.locator(".answer")).to_contain_text("I don't know")
    expect(visit().get_by_text("Nothing to search yet")).to_be_visible()
    engine.add(write(folder, {"a.md": "Alpacas hum."}))
    expect(page.get_by_text("1 passage to search")).to_be_visible()
    page.get_by_label("Kind").select_option("Note")
    search(page, "alpacas")
    expect(page.get_by_text("No matches")).to_be_visible()


def test_typing_shows_the_librarys_hits_with_their_source_date_labels_and_reasons(filled, visit):
    page = visit()
    hits, expected = search(page, "Kafka brokers"), filled.preview("Kafka brokers", 20).primary
    expect(hits).to_have_count(len(expected))
    assert hits.evaluate_all("all => all.map(hit => hit.dataset.key)") == [hit.id for hit in expected]
    for fact in ("queues.md", "2 Mar 2026", "lines 4–6", "private"):
        expect(hits.first).to_contain_text(fact)
    expect(page.locator(".summary")).to_contain_text(f"{len(expected)} hits")
    expect(hits.first.locator("mark")).to_have_text(["Kafka", "brokers"])  # They follow characters beyond the BMP.
    hits.first.get_by_text("Why here?").click()
    expect(hits.first.get_by_role("row", name="Has every word")).to_be_visible()


def test_only_enter_puts_a_search_in_the_recall_log(filled, visit):
    page = visit()
    for typed in ("Kafka", "Kafka brokers"):
        expect(search(page, typed).locator("mark", has_text=typed.split()[-1]).first).to_be_visible()
    assert filled.recalls() == []
    page.keyboard.press("Enter")
    (owner,) = eventually(filled.recalls)
    assert [each.query for each in owner.recalls] == ["Kafka brokers"]


def test_a_late_reply_does_not_replace_a_newer_one(filled, visit):
    page, held = visit(), []
    page.route("**/preview", lambda route: held.append(route), times=1)
    search(page, "Kafka")
    eventually(lambda: page.wait_for_timeout(20) or held)
    expect(search(page, "Thursdays").first).to_contain_text("deploys.md")
    held[0].fulfill(body=json.dumps(filled.preview("Kafka", explain=True).to_dict()))
    page.evaluate("fetch('/health').then(() => new Promise(requestAnimationFrame))")
    assert "deploys.md" in page.locator(".hit").first.inner_text()


def test_filters_and_the_timeline_narrow_the_hits_and_bad_ones_are_explained(filled, visit):
    page = visit()
    titles = search(page, "Kafka").get_by_role("heading")
    page.get_by_role("button", name="Mar 2026: 1 hit").click()
    expect(titles).to_have_text(["queues.md"])
    page.get_by_label("Kind").select_option("Conversation")
    page.get_by_role("button", name="Clear the filters").click()
    page.get_by_label("Kind").select_option("Conversation")
    expect(titles.first).to_have_text("You said")
    page.get_by_role("button", name="More filters").click()
    page.get_by_label("Since").fill("soonish")
    page.keyboard.press("Enter")
    expect(page.locator(".problem")).to_contain_text("Since must be a date such as")
    page.get_by_role("button", name="Clear", exact=True).click()
    page.get_by_label("Query language").check()
    search(page, '(kafka AND "left')
    expect(page.locator(".problem")).to_be_visible()
    search(page, "x" * 10_001)
    expect(page.locator(".problem")).to_contain_text("over the limit of 10,000")


def test_dates_and_speakers_are_found_as_the_cards_give_them_in_the_browsers_zone(engine, folder, visit):
    times = ("2026-03-01T12:00:00Z", "2026-06-05T12:00:00Z", "2026-06-17T02:00:00Z", "2026-09-09T12:00:00Z")
    turns = [{"session": time, "time": time, "role": "owner", "text": f"Otters at {time}."} for time in times]
    engine.add(write(folder, {"chat.jsonl": "".join(json.dumps(turn) + "\n" for turn in turns)}))
    page = visit()
    hits = search(page, "otters")
    expect(hits.filter(has_text=times[2])).to_contain_text("16 Jun 2026, 19:00")
    press(page, "More filters")
    page.get_by_label("Speaker").fill("You")
    page.get_by_label("Since").fill("2026-06-16")
    expect(page.locator(".summary")).to_have_text("2 hits, from 16 Jun 2026 to 9 Sept 2026")
    page.get_by_role("button", name="Jun 2026: 1 hit").click()
    expect(page.locator(".filters .chip")).to_have_text("2026-06-16 to 2026-06")
    page.get_by_label("Until").fill("2026-06-16")
    expect(page.locator(".filters .chip")).to_have_text("2026-06-16")
    expect(page.locator(".results")).not_to_have_attribute("aria-busy", "true")
    expect(hits).to_have_text([re.compile(times[2])])


def test_a_slow_click_opens_its_hit_and_back_and_reload_return_to_it(engine, folder, visit):
    files = {f"{name}/README.md": f"# Setup\n\nInstall the {name} widget." for name in ("alpha", "beta")}
    engine.add(write(folder, files | {"widgets.txt": "Install a widget."}))
    page = visit()
    hits = search(page, "install widget")
    expect(hits).to_have_count(3)
    press(page, "More filters")
    page.get_by_label("Path").fill("*.md")
    hits.filter(has_text="notes/beta").locator(".prose").click(delay=300)

    def is_as_it_was_left():
        expect(page.locator(".target")).to_contain_text("beta widget")
        expect(page.locator(".target mark")).to_have_text(["Install", "widget"])
        expect(hits).to_have_count(2)
        expect(page.get_by_role("searchbox")).to_have_value("install widget")

    is_as_it_was_left()
    expect(visit("Memory").get_by_role("complementary")).to_be_hidden()
    for step in (page.go_back, page.reload):
        step()
        is_as_it_was_left()
    assert "widget" not in page.url
    page.go_back()
    expect(page.get_by_role("complementary")).to_be_hidden()


def test_a_match_at_the_end_of_a_long_passage_shows_in_a_narrow_window(engine, folder, visit):
    engine.add(write(folder, {"a.txt": "The valves were checked again and again " * 14 + "by Zbigniew."}))
    page = visit()
    page.set_viewport_size({"width": 375, "height": 900})
    expect(search(page, "Zbigniew").locator("mark")).to_be_in_viewport(ratio=1)


def test_forgetting_shows_all_that_goes_and_then_the_copies_that_remain(engine, folder, visit):
    text = "The locker code is 48151623. " + " ".join(f"Crate {number} went to the north shed." for number in range(60))
    turns = [{"session": "s-1", "time": "2026-06-16T09:00:00Z", "role": "owner", "text": it} for it in (text, "Bye.")]
    engine.add(write(folder, {"chat.jsonl": "".join(json.dumps(turn) + "\n" for turn in turns)}))
    page = visit()
    search(page, "locker code").filter(has_text="48151623").click()
    press(page, "Forget…")
    expect(page.get_by_role("dialog")).to_contain_text("Crate 59")
    keys(page, "Enter")  # Cancel has the focus.
    assert files_with(engine, "locker") == ["chat.jsonl"]
    press(page, "Forget…")
    confirm(page, "Forget")
    expect(page.get_by_role("dialog", name="Forgotten")).to_contain_text("chat.jsonl")
    expect(page.locator("body")).not_to_contain_text("48151623")
    assert files_with(engine, "locker") == []


def test_the_keyboard_opens_a_hit_in_its_conversation(filled, visit):
    page = visit("Activity")
    page.keyboard.press("/")
    page.keyboard.type("locker code")
    expect(page.locator(".hit mark")).to_have_text(["locker", "code"])
    page.keyboard.press("ArrowDown")
    page.keyboard.press("Enter")
    reader = page.get_by_role("complementary")
    expect(reader.locator(".target mark")).to_have_text(["locker", "code"])
    expect(reader.locator(".passage")).to_have_count(6)
    expect(reader.get_by_role("group", name="Text")).to_be_focused()
    page.keyboard.press("j")
    expect(reader.locator(".target")).not_to_contain_text("locker")
    page.keyboard.press("k")
    expect(reader.locator(".target")).to_contain_text("locker")
    page.keyboard.press("r")
    expect(reader.get_by_role("group", name="Text")).to_be_focused()
    reader.get_by_role("button", name="Earlier").click()
    expect(reader.locator(".passage").first).to_contain_text("Step 0")
    page.keyboard.press("Escape")
    expect(reader).to_be_hidden()
    expect(page.locator(".hit .open").first).to_be_focused()
    page.keyboard.press("?")
    expect(page.get_by_role("dialog", name="Keys")).to_be_visible()


def test_a_document_reads_on_without_repeats_in_a_narrow_dark_window(engine, folder, visit):
    sentences = [f"Valve {number} of the cooling loop was checked and found to be tight." for number in range(60)]
    sentences[30] = "The gasket leaked."
    engine.add(write(folder, {"valves.txt": " ".join(sentences)}))
    page = visit()
    page.set_viewport_size({"width": 375, "height": 700})
    page.emulate_media(color_scheme="dark")
    search(page, "gasket").first.click()
    expect(page.locator(".target mark")).to_be_in_viewport()
    expect(page.get_by_role("group", name="Text")).to_be_focused()
    assert " ".join(page.locator(".passage .prose").all_inner_texts()) == " ".join(sentences)
    assert page.evaluate("document.documentElement.scrollWidth") == 375
    assert max(map(int, re.findall(r"\d+", page.evaluate("getComputedStyle(document.body).backgroundColor")))) < 60


def test_a_citation_opens_its_passage_at_the_sentence(filled, llm, visit):
    llm.reply = "🚀 𝔚e deploy the shop on Thursdays [1]. See [9]."
    ask(page := visit("Ask"), "when do we deploy the shop?")
    page.get_by_role("button", name="Source 1").click()
    expect(page.locator(".answer .prose")).to_have_text("🚀 𝔚e deploy the shop on Thursdays 1. See.")
    expect(page.locator(".hit")).to_contain_text("deploys.md")
    expect(page.locator(".target mark")).to_have_text("We deploy the shop on Thursdays.")
    page.get_by_label("Kind").select_option("Document")
    expect(page.locator(".asked")).to_contain_text("Asked with other filters")
    page.get_by_label("Question").fill("who cooks?")
    expect(page.locator(".asked > *")).to_have_text(["when do we deploy the shop?", "An earlier question"])
    filled.clear()
    expect(page.locator(".answer")).to_have_count(0)


def test_a_model_that_fails_midway_leaves_its_words_and_the_reason(filled, llm, visit):
    def failing():
        yield "On Thursdays, and "
        raise ModelError("the model's server went away")

    llm.reply = failing()
    ask(page := visit("Ask"), "when do we deploy the shop?")
    expect(page.locator(".problem")).to_contain_text("server went away")
    expect(page.locator(".answer")).to_contain_text("On Thursdays")


def test_an_address_works_once_and_leaves_no_secret_in_the_browser(tab, daemon):
    tab.goto(address := one_time_address(daemon))
    expect(tab.get_by_role("searchbox")).to_be_focused()
    assert tab.url == f"{daemon.url}/#search"
    assert daemon.tokens["owner"] not in address + tab.evaluate("JSON.stringify(localStorage) + document.cookie")
    tab.reload()
    expect(tab.get_by_role("searchbox")).to_be_visible()
    tab.evaluate("localStorage.clear()")
    tab.reload()
    expect(tab.get_by_text("has not been let in")).to_be_visible()
    tab.goto(address)
    expect(tab.get_by_text("has been used or has expired")).to_be_visible()


def test_a_tab_that_is_out_of_sight_for_hours_lets_the_daemon_go(visit):
    asks = """async ([hidden, hours]) => {
      const [realFetch, realNow, paths] = [fetch, Date.now, []];
      Object.defineProperty(document, "hidden", { value: hidden, configurable: true });
      Date.now = () => realNow() + hours * 3600e3;
      window.fetch = (path) => (paths.push(path), Promise.resolve({ ok: true, json: () => ({}) }));
      for (let step = 0; step < 10; step++) {
        document.dispatchEvent(new Event("visibilitychange"));
        await new Promise((resolve) => setTimeout(resolve));
      }
      [window.fetch, Date.now] = [realFetch, realNow];
      return paths.includes("/api/revision");
    }"""
    page = visit()
    eventually(lambda: page.evaluate(asks, [True, 1]))
    assert not page.evaluate(asks, [True, 5])
    with page.expect_request("**/api/revision"):
        page.evaluate("delete document.hidden; document.dispatchEvent(new Event('visibilitychange'))")


def test_a_daemon_that_has_gone_is_reported_and_a_draft_is_kept(visit, running):
    page = visit("Memory", "Notes")
    page.get_by_label("New note").fill("Half a thought")
    running.close()
    page.get_by_role("button", name="Save note").click()
    expect(page.locator("#banner")).to_contain_text("The daemon is not answering. Run bethink ui")
    expect(page.get_by_label("New note")).to_have_value("Half a thought")
