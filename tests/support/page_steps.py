"""What an owner does on the page again and again."""

import pytest

expect = pytest.importorskip("playwright.sync_api").expect


def press(scope, name):
    scope.get_by_role("button", name=name, exact=True).first.click()


def confirm(page, verb):
    press(page.get_by_role("dialog"), verb)
    expect(page.get_by_role("dialog").get_by_role("button", name=verb, exact=True)).to_have_count(0)


def search(page, words):
    page.get_by_role("searchbox").fill(words)
    return page.locator(".hits > li > .hit")


def ask(page, question):
    page.get_by_label("Question").fill(question)
    page.keyboard.press("Enter")


def keys(page, *names):
    for name in names:
        page.keyboard.press(name)
