"""Search, the reader and Ask, in Chromium."""

import json
import re

import pytest

from bethink import ModelError
from support.browser import one_time_address
from support.daemon import eventually
from support.folders import write

expect = pytest.importorskip("playwright.sync_api").expect


def search(page, words):
    page.get_by_role("searchbox").fill(words)
    return page.locator(".hits > li > .hit")


def ask(page, question):
    page.get_by_label("Question").fill(question)
    page.keyboard.press("Enter")


def test_an_empty_workspace_says_what_to_do_next(visit):
    expect(visit().get_by_text("Nothing to search yet")).to_be_visible()
    expect(visit("Memory").get_by_text("Nothing awaits your review.")).to_be_visible()
    expect(visit("Activity").get_by_text("No collection yet")).to_be_visible()
    ask(page := visit("Ask"), "when do we deploy?")
    expect(page.locator(".answer")).to_contain_text("I don't know")


def test_typing_shows_the_librarys_hits_with_their_source_date_labels_and_reasons(filled, visit):
    page = visit()
    hits, expected = search(page, "Kafka brokers"), filled.preview("Kafka brokers", 20).primary
    expect(hits).to_have_count(len(expected))
    assert hits.evaluate_all("all => all.map(hit => hit.dataset.id)") == [hit.id for hit in expected]
    for fact in ("queues.md", "2 Mar 2026", "lines 4–6", "private"):
        expect(hits.first).to_contain_text(fact)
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
    assert "Kafka" not in page.locator(".hits").inner_text()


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
    page.keyboard.press("j")
    expect(reader.locator(".target")).not_to_contain_text("locker")
    page.keyboard.press("k")
    expect(reader.locator(".target")).to_contain_text("locker")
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
    page.set_viewport_size({"width": 380, "height": 700})
    page.emulate_media(color_scheme="dark")
    search(page, "gasket").first.click()
    expect(page.locator(".target mark")).to_be_in_viewport()
    expect(page.get_by_role("complementary")).to_be_focused()
    assert " ".join(page.locator(".passage .prose").all_inner_texts()) == " ".join(sentences)
    assert page.evaluate("document.documentElement.scrollWidth") == 380
    assert max(map(int, re.findall(r"\d+", page.evaluate("getComputedStyle(document.body).backgroundColor")))) < 60


def test_a_citation_opens_its_passage_at_the_sentence(filled, llm, visit):
    llm.reply = "🚀 𝔚e deploy the shop on Thursdays [1]. See [9]."
    ask(page := visit("Ask"), "when do we deploy the shop?")
    page.get_by_role("button", name="Source 1").click()
    expect(page.locator(".answer .prose")).to_have_text("🚀 𝔚e deploy the shop on Thursdays 1. See.")
    expect(page.locator(".hit")).to_contain_text("deploys.md")
    expect(page.locator(".target mark")).to_have_text("We deploy the shop on Thursdays.")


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


def test_a_daemon_that_has_gone_is_reported_and_a_draft_is_kept(visit, running):
    page = visit("Memory")
    page.get_by_label("New note").fill("Half a thought")
    running.close()
    page.get_by_role("button", name="Save note").click()
    expect(page.locator("#banner")).to_contain_text("The daemon is not answering. Run bethink ui")
    expect(page.get_by_label("New note")).to_have_value("Half a thought")
