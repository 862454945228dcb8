"""The line that a command is given when an earlier session got past its error."""

import pytest

from bethink.core.failures import marks_of
from bethink.harnesses.registry import named
from support.work import Work, reconfigured, repository

MISSING = "Error: Cannot find module 'left-pad'\n    at /home/ada/shop/index.js:3:9"
REFUSED = "psql: error: connection to server at 127.0.0.1:5432 failed: Connection refused"


@pytest.fixture
def work(engine, tmp_path):
    return Work(engine, tmp_path)


def told(work, command="npm test", error=MISSING, session="new", **more):
    call = {"toolName": "Bash", "toolInput": {"command": command}, "toolOutput": error, "toolFailed": True}
    return work.tell("post-tool", session, **call | more).get("inject", "")


def fixed(log):
    log.asks("Run the tests.").runs("npm test", MISSING).runs("git status").says("The module is missing.")
    log.runs("npm install left-pad").runs("npm test").read()


@pytest.mark.parametrize(
    ("one", "other", "is_same"),
    [
        ("src/a.go:12:3: undefined: kind", "src/a.go:98:14: undefined: kind", True),
        ("fatal: Unable to create '/a/.git/index.lock'", "fatal: Unable to create '/b/c/.git/index.lock'", True),
        ("\x1b[31merror: job 4f3a9c21 timed out after 3.2s", "error: job 77be01d0 timed out after 10s", True),
        (MISSING, MISSING.replace("left-pad", "lodash"), False),
        (REFUSED, REFUSED.replace("5432", "6379"), False),
    ],
)
def test_an_error_is_known_again_whatever_differs_from_run_to_run(one, other, is_same):
    assert marks_of(one)
    assert (marks_of(one) == marks_of(other)) is is_same


def test_a_bare_failure_has_no_mark():
    assert marks_of("Exit code 1\nFAIL shop/queue 0.3s\nmake: *** [test] Error 1\n3 failed, 10 passed") == []


def test_one_line_says_what_was_done_once_and_only_in_that_project(work):
    fixed(work.log("old"))
    assert told(work, session="old") == told(work, error=MISSING.replace("left-pad", "lodash")) == ""
    assert told(work, project=str(repository(work.root / "blog", "acme/blog"))) == ""
    assert told(work, "cat errors.log", toolFailed=None) == told(work, toolFailed=False) == ""
    with reconfigured(work, remedies=False):
        assert told(work) == ""
    line = told(work)
    assert 'away after running `npm install left-pad`. That session said: "The module is missing."' in line
    assert "\n" not in line
    work.tell("compaction", "new")
    assert told(work) == ""
    assert told(work, "npm test 2>&1 | tail", session="piped", toolFailed=False) == line


@pytest.mark.parametrize(
    ("then", "said"),
    [
        (lambda log: log.runs("mise exec -- npm test"), "when run as `mise exec -- npm test`"),
        (lambda log: log.runs("NODE_PATH=lib npm test"), "when run as `NODE_PATH=lib npm test`"),
        (lambda log: log.runs("pnpm test"), "when run as `pnpm test`"),
        (lambda log: log.edits("package.json").runs("npm test"), "away after editing package.json"),
        (lambda log: log.runs("npm test", dangerouslyDisableSandbox=True), "outside the sandbox"),
        (
            lambda log: log.runs("npm ci").runs("npm test", MISSING).runs("npm link").runs("npm test"),
            "r running `npm l",
        ),
        (lambda log: log.runs("npm install").runs("npm test", MISSING), ""),
        (lambda log: log.runs("npm install").runs("npm test | tail", printed=MISSING), ""),
        (lambda log: log.runs("npm test one.js").runs("npm --version"), ""),
    ],
)
def test_what_counts_as_getting_past_it(work, then, said):
    then(work.log("old").asks("Run the tests.").runs("npm test", MISSING)).read()
    line = told(work)
    assert (said in line, bool(line)) == (True, bool(said))


def test_an_untrusted_remedy_gets_a_handle(work):
    fixed(work.log("old").fetches())
    line = told(work)
    assert ("(withheld: id " in line, "npm" in line, "module" in line) == (True, False, False)
    assert not work.engine.session("new", "claude-code").label.untrusted


@pytest.mark.parametrize(
    ("harness", "result"),
    [
        ("claude-code", {"hook_event_name": "PostToolUseFailure", "error": f"Exit code 1\n{MISSING}"}),
        ("codex", {"hook_event_name": "PostToolUse", "tool_response": MISSING}),
    ],
)
def test_each_harness_s_report_of_a_failure_is_answered(work, harness, result):
    fixed(work.log("old"))
    payload = {"session_id": "new", "cwd": str(work.shop), "tool_name": "Bash", "tool_input": {"command": "npm test"}}
    hook = named(harness).hook
    name, body = hook.event_of(payload | result)
    said = hook.output_for(payload | result, work.engine.hooks.handle(name, body | {"harness": harness}))
    assert said["hookSpecificOutput"]["hookEventName"] == result["hook_event_name"]
    assert "npm install left-pad" in said["hookSpecificOutput"]["additionalContext"]
