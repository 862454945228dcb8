"""Chromium, kept off the network, and an address that lets it into a daemon's page."""

import contextlib
import shutil

from bethink.surfaces.web import CODE_PATH

CHROMIUM = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)

_QUIET = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-quic",
    "--disable-gpu",
    "--no-first-run",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]


@contextlib.contextmanager
def chromium():
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=CHROMIUM, args=_QUIET) as browser:
        yield browser


def one_time_address(daemon):
    return f"{daemon.url}/#code={daemon.post(CODE_PATH).body['code']}"
