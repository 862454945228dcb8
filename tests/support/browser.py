"""Chromium and Firefox, kept off the network, and an address that lets them into a daemon's page."""

import contextlib
import os
import shutil
from pathlib import Path

from bethink.surfaces.web import CODE_PATH

# The shell is the same engine without the browser around it, and takes far less work to run.
_CHROMIUMS = ("chromium-headless-shell", "chromium", "chromium-browser", "google-chrome")
CHROMIUM = next(filter(None, map(shutil.which, _CHROMIUMS)), None)
FIREFOX = next(filter(None, map(shutil.which, ("firefox-esr", "firefox"))), None)
_TOOLS = Path(__file__).resolve().parents[2] / ".cache" / "tools"
GECKODRIVER = shutil.which("geckodriver", path=_TOOLS / "geckodriver" / "bin") or shutil.which("geckodriver")
AXE = _TOOLS / "axe" / "node_modules" / "axe-core" / "axe.min.js"

_QUIET = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-quic",
    "--disable-gpu",
    "--no-first-run",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]
_QUIET_FIREFOX = {
    "network.dns.disabled": True,
    **dict.fromkeys(
        (
            "app.normandy.enabled",
            "app.update.auto",
            "browser.safebrowsing.malware.enabled",
            "browser.safebrowsing.phishing.enabled",
            "browser.search.update",
            "datareporting.healthreport.uploadEnabled",
            "datareporting.policy.dataSubmissionEnabled",
            "datareporting.usage.uploadEnabled",
            "extensions.update.enabled",
            "media.gmp-manager.updateEnabled",
            "network.captive-portal-service.enabled",
            "network.connectivity-service.enabled",
            "toolkit.telemetry.enabled",
        ),
        False,
    ),
}
# Fewer processes and fewer frames, which no test looks at.
_FRUGAL_FIREFOX = {
    "layout.frame_rate": 5,
    "dom.ipc.processCount": 1,
    **dict.fromkeys(
        (
            "browser.newtab.preload",
            "browser.newtabpage.enabled",
            "dom.ipc.processPrelaunch.enabled",
            "extensions.webextensions.remote",
            "fission.autostart",
            "media.rdd-process.enabled",
            "network.process.enabled",
        ),
        False,
    ),
}


@contextlib.contextmanager
def chromium():
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=CHROMIUM, args=_QUIET) as browser:
        yield browser


@contextlib.contextmanager
def firefox(home, time_zone):
    """With both paths given, Selenium neither looks for a download nor sends statistics."""
    from selenium import webdriver

    options = webdriver.FirefoxOptions()
    options.binary_location, options.enable_bidi = FIREFOX, True
    options.add_argument("--headless")
    for name, value in (_QUIET_FIREFOX | _FRUGAL_FIREFOX).items():
        options.set_preference(name, value)
    environment = {"PATH": os.environ["PATH"], "HOME": str(home), "TZ": time_zone, "MOZ_CRASHREPORTER_DISABLE": "1"}
    with webdriver.Firefox(options, webdriver.FirefoxService(GECKODRIVER, env=environment)) as driver:
        yield driver


def one_time_address(daemon):
    return f"{daemon.url}/#code={daemon.post(CODE_PATH).body['code']}"
