import os
import time
from pathlib import Path

import pytest

from bethink import Engine
from support.fakes import WordEmbedder

REPOSITORY = Path(__file__).resolve().parent.parent


def pytest_collection_modifyitems(config, items):
    """Tests on public data sets are part of a run only if PUBLIC_DATA names their folder."""
    if not os.environ.get("PUBLIC_DATA"):
        config.hook.pytest_deselected(items=[item for item in items if "public_data" in item.fixturenames])
        items[:] = [item for item in items if "public_data" not in item.fixturenames]


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    return _without_a_quiet_skip((yield))


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report():
    return _without_a_quiet_skip((yield))


def _without_a_quiet_skip(report):
    if os.environ.get("CI") == "true" and report.skipped and not hasattr(report, "wasxfail"):
        reason = report.longrepr[2].removeprefix("Skipped: ")
        if not reason.startswith("platform: "):
            report.outcome, report.longrepr = "failed", f'in CI, only a reason that starts "platform: " skips: {reason}'
    return report


@pytest.fixture(scope="session")
def model_cache():
    """Real models are fetched once, into the checkout."""
    return Path(os.environ.get("BETHINK_MODEL_CACHE") or REPOSITORY / ".cache" / "models")


@pytest.fixture(scope="session", autouse=True)
def scratch_home(tmp_path_factory, model_cache):
    """No test, nor a process that it starts, sees the real home folder or a surrounding harness."""
    home = tmp_path_factory.mktemp("home")
    with pytest.MonkeyPatch.context() as patch:
        for name in list(os.environ):
            if (
                name.startswith(("XDG_", "BETHINK_", "CLAUDE", "CODEX_", "OPENCLAW_", "OPENCODE", "PI_", "CLINE_"))
                or name == "HF_HOME"
            ):
                patch.delenv(name)
        for name in ("HOME", "USERPROFILE"):
            patch.setenv(name, str(home))
        patch.setenv("BETHINK_MODEL_CACHE", str(model_cache))
        patch.setenv("TZ", "UTC")
        if hasattr(time, "tzset"):
            time.tzset()
        yield home


@pytest.fixture
def time_zone():
    """Call it with a zone's name to make that the local one."""
    if not hasattr(time, "tzset"):
        pytest.skip("platform: the local zone cannot be changed")
    with pytest.MonkeyPatch.context() as patch:
        yield lambda name: (patch.setenv("TZ", name), time.tzset())
    time.tzset()


@pytest.fixture(scope="session")
def public_data():
    """Public data sets, which are not part of the repository."""
    return Path(os.environ["PUBLIC_DATA"])


@pytest.fixture
def embedder():
    return WordEmbedder()


@pytest.fixture
def engine(tmp_path, embedder):
    with Engine.open(tmp_path / "workspace", embedder=embedder) as opened:
        yield opened


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "notes").mkdir()
    return tmp_path / "notes"
