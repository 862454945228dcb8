"""The main flows once more, in Firefox."""

import pytest

from support.browser import FIREFOX, GECKODRIVER, firefox, one_time_address
from support.daemon import eventually

exceptions = pytest.importorskip("selenium.common.exceptions")
Keys = pytest.importorskip("selenium.webdriver.common.keys").Keys

MARKUP = "<img src=x onerror=alert(1)>"
_FIND = """
return [...document.querySelectorAll(arguments[0])]
  .find((each) => each.checkVisibility() && each.textContent.includes(arguments[1]));
"""


class Window:
    def __init__(self, driver):
        self.driver = driver

    def find(self, selector, words=""):
        return eventually(lambda: self.driver.execute_script(_FIND, selector, words))

    def click(self, selector, words=""):
        def has_clicked():
            try:
                return self.find(selector, words).click() is None
            except exceptions.StaleElementReferenceException:  # It was drawn anew.
                return False

        eventually(has_clicked)

    def type(self, *keys):
        self.driver.switch_to.active_element.send_keys(*keys)


@pytest.fixture
def page(worked, daemon, tmp_path):
    if not (FIREFOX and GECKODRIVER):
        pytest.skip("install Firefox and geckodriver: run `make tools`")
    with firefox(tmp_path, "Asia/Tokyo") as driver:
        driver.get(one_time_address(daemon))
        yield Window(driver)


def test_an_owner_searches_reads_corrects_reviews_vouches_and_mutes(worked, page):
    page.find(".query:focus").send_keys("loop nine bar")
    page.find(".hit", "nine bar")
    page.type(Keys.DOWN, Keys.ENTER)
    page.find("aside .resume", "claude --resume c-1")
    page.click("aside a", "Read the session")
    page.find(".said.target:focus", "6:00")  # in the evening; 09:00 in UTC
    page.type("w")
    page.find("dialog input:focus").send_keys(MARKUP, Keys.ENTER)
    page.find(".said .chip", f"wrong: {MARKUP}")
    page.driver.back()
    page.driver.refresh()
    page.find("aside .target", "nine bar")
    assert page.find(".query").get_property("value") == "loop nine bar"

    page.click(".top a", "Review")
    page.find(".waiting")
    page.type("j")
    page.find(".waiting:focus", "Mail the keys").send_keys("d")
    page.find(".waiting:focus", "linter").send_keys("a")
    page.find("dialog textarea:focus").send_keys(Keys.CONTROL, Keys.ENTER)
    page.find(".empty", "Nothing awaits")
    assert "linter" in worked.memory.identity().memory.entries[-1]

    page.driver.browsing_context.set_viewport(page.driver.current_window_handle, {"width": 375, "height": 700})
    page.click(".top a", "Trust")
    page.click("main button", "Vouch…")
    page.find("dialog", "replace the gasket")
    page.click("dialog button.primary")
    page.find("button", "Withdraw…")
    assert not worked.transcript("c-1").labels.untrusted

    page.click(".top a", "Projects")
    page.click(".tiles a", "shop")
    page.find(".briefing", "cooling loop")
    worked.note("The till restarts at night.", project="/srv/shop", pinned=True)
    page.find(".briefing", "Pinned: The till")

    page.click(".top a", "Cost")
    page.find(".injected button", "Stop giving").send_keys(Keys.ENTER)
    page.find("section[aria-label=Stopped]")
    assert len(worked.cost().muted) == 1
    widths = "const main = document.querySelector('main'); return [innerWidth, main.scrollWidth - main.clientWidth]"
    assert page.driver.execute_script(widths) == [375, 0]
