"""The verdict as a check on the commit, what the model learns of failing CI, and repairs."""

import nbformat
import pytest

from support.harness import BUGGY, FIX, FIXED, SOLVE, TEST
from support.model import call, finish

pytestmark = pytest.mark.usefixtures("plain_pytest")

BRANCH = "git-bob/issue-1"
DOCS = (call("write_file", path="docs.md", content="Docs.\n"), finish("Add docs"))
OLD_TEST = {"test_zero.py": "from gcd import gcd\n\n\ndef test_zero():\n    assert gcd(5, 0) == 5\n"}


@pytest.mark.sandbox
def test_a_proven_commit_gets_a_green_check(repo):
    repo.solve(FIX, call("write_file", path="test_gcd.py", content=TEST), finish())
    (status,) = repo.github.statuses
    assert (status["sha"], status["context"], status["state"]) == (repo.git.tip(BRANCH), "git-bob/verdict", "success")
    assert status["description"].startswith("proven")


@pytest.mark.parametrize("last", [finish(), call("ask", question="Which?")], ids=["no tests", "unfinished"])
def test_what_is_not_verified_gets_a_red_one(repo, last):
    repo.solve(FIX, last)
    assert repo.verdict_on(BRANCH) == "failure"


def test_a_token_without_that_permission_costs_only_the_check(repo):
    repo.github.denied.add("statuses")
    run = repo.solve(*SOLVE)
    assert (run.code, repo.changed, "`statuses: write`" in run.log) == (0, ["gcd.py"], True)


@pytest.mark.sandbox
def test_a_harmless_commit_does_not_turn_a_broken_pull_request_green(repo):
    repo.commit(OLD_TEST | {"gcd.py": FIXED, "test_gcd.py": TEST})
    pull = repo.pull_request({"gcd.py": BUGGY})
    run = repo.solve(*DOCS, finish("Add docs"), on=pull)
    assert (run.outputs["verdict"], repo.verdict_on("feature")) == ("passes", "failure")
    assert (
        "The verdict on the whole pull request, which the check `git-bob/verdict` shows, is `fails`." in repo.posts[0]
    )


@pytest.mark.sandbox
def test_nor_one_whose_notebook_is_broken(repo):
    repo.commit(OLD_TEST)
    repo.env["PATH"] = repo.env["PATH"].partition(":")[2]
    notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell("1 / 0")])
    repo.solve(*DOCS, on=repo.pull_request({"demo.ipynb": nbformat.writes(notebook)}))
    assert "shows, is `fails`" in repo.posts[0]
    assert repo.verdict_on("feature") == "failure"


@pytest.mark.sandbox
def test_a_forks_push_gets_its_check_only_when_a_maintainer_asks(repo):
    repo.configure("prove: {automatic: true}")
    pull = repo.pull_request({"gcd.py": FIXED, "test_gcd.py": TEST}, fork=True)
    repo.event("pull_request", {"action": "synchronize", "pull_request": pull, "sender": pull["user"]})
    assert repo.github.statuses == []
    repo.comment("git-bob prove", on=pull)
    assert repo.verdict_on(pull["head"]["sha"]) == "success"


def test_the_model_gets_statuses_the_linked_issue_and_each_log_once(repo):
    pull = repo.pull_request({"a.txt": "a"}, body="Fixes #1")
    commit = pull["head"]["sha"]
    for number, name in enumerate(("tests (3.11)", "tests (3.11)", "tests (3.12)")):
        repo.github.add_failed_job(commit, name, "collecting\n" * 20 + f"E   no luck\n1 failed in 0.{number}s\n")
    signed = {"name": "DCO", "conclusion": "action_required", "head_sha": commit, "output": {"title": "No sign-off"}}
    repo.github.check_runs.append(signed)
    for context, description in (("docs/build", "Sphinx warned"), ("git-bob/verdict", "unverified: its own")):
        repo.github.statuses.append({"sha": commit, "context": context, "state": "failure", "description": description})
    briefing = repo.solve(*SOLVE, on=pull).model[0].prompts[0]
    for known in ("No sign-off", "Sphinx warned", "gcd(12, 18) gives 12.", "The same log as tests (3.11)."):
        assert known in briefing
    assert (briefing.count("no luck"), "its own" in briefing) == (1, False)


def ci_fails(repo, *steps, name="tests", branch=BRANCH):
    commit = repo.git.tip(branch)
    repo.github.add_failed_job(commit, name, "E   no docs")
    run = {"conclusion": "failure", "head_branch": branch, "head_sha": commit}
    return repo.event("workflow_run", {"action": "completed", "workflow_run": run}, *steps)


def test_failing_ci_is_repaired_as_often_as_the_settings_allow(repo):
    repo.configure("pull_requests: {repair_ci: 2}")
    repo.solve(*SOLVE)
    run = ci_fails(repo, *DOCS)
    assert ("no docs" in run.model[0].prompts[0], run.outputs["outcome"]) == (True, "committed")
    assert repo.again().outputs["outcome"] == "ignored"

    commit = repo.git.tip(BRANCH)
    repo.github.statuses.append({"sha": commit, "context": "docs", "state": "error", "description": "Broken link"})
    payload = {"state": "error", "sha": commit, "branches": [{"name": BRANCH, "commit": {"sha": commit}}]}
    repo.event("status", payload, call("write_file", path="docs.md", content="More.\n"), finish())
    assert repo.git.read(BRANCH, "docs.md") == b"More.\n"
    assert "used up" in ci_fails(repo).log


@pytest.mark.parametrize(
    ("case", "reason"),
    [
        ("off", "repair_ci` is 0"),
        ("base", "what fails on the base too"),
        ("verdict", "the bot's own verdict"),
        ("person", "a person's commits"),
        ("fork", "a fork's code"),
        ("theirs", "not the bot's own"),
    ],
)
def test_some_failures_are_left_alone(repo, case, reason):
    repo.configure(f"pull_requests: {{repair_ci: {0 if case == 'off' else 3}}}")
    options = {}
    if case == "theirs":
        repo.pull_request({"a.txt": "a"}, BRANCH)
    elif case == "fork":
        options["branch"] = repo.solve(*SOLVE, on=repo.pull_request({"a.txt": "a"}, fork=True)).outputs["branch"]
    else:
        repo.solve(*SOLVE)
    if case == "base":
        repo.github.add_failed_job(repo.git.tip("main"), "tests", "E   no docs")
    elif case == "verdict":
        options["name"] = "git-bob prove"
    elif case == "person":
        repo.commit({"mine.txt": "x"}, BRANCH, message=repo.git.git("log", "-1", "--format=%B", BRANCH))
    posts = repo.posts
    run = ci_fails(repo, **options)
    assert (run.outputs["outcome"], run.model, repo.posts) == ("ignored", [], posts)
    assert reason in run.log
