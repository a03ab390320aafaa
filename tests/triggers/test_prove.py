"""`git-bob prove`: the verdict on anybody's pull request, with no model and no key."""

import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from support.harness import FIXED

pytestmark = pytest.mark.sandbox

CHECK = "from gcd import gcd\nassert gcd(7, 0) == 7\n"
MEND = {"gcd.py": FIXED, "check.py": CHECK + "assert gcd(12, 18) == 6\n"}
HARM = {"gcd.py": "def gcd(a, b):\n    return 0\n"}
PROVEN = "✅ **Failed before, passes now:** `python check.py`"
AUTOMATIC = "checks: [python check.py]\nprove: {automatic: true}\n"


@pytest.fixture(autouse=True)
def without_a_model(repo):
    repo.commit({"check.py": CHECK, ".git-bob.yml": "checks: [python check.py]\n"})
    for name in ("GIT_BOB_LLM_NAME", "CUSTOM_LLM_SERVER", "CUSTOM_API_KEY"):
        del repo.env[name]


def push(repo, pull, action="synchronize", sender="visitor", options=(), **more):
    payload = {"action": action, "pull_request": repo.github.refreshed(pull) | more, "sender": {"login": sender}}
    return repo.run("github-action", *options, env=repo.event_variables("pull_request", payload))


@pytest.mark.quick
def test_a_comment_gets_the_verdict(repo):
    pull = repo.pull_request(MEND)
    repo.commit({"gcd.py": "The base has moved on.\n"})
    run = repo.comment("git-bob prove", on=pull)
    (post,) = repo.posts
    assert (post.startswith(PROVEN), pull["head"]["sha"][:12] in post, "AI-generated" in post) == (True, True, False)
    assert (run.code, run.outputs["outcome"], run.outputs["verdict"], run.model) == (0, "checked", "proven", [])


def test_an_outsider_cannot_ask_and_an_issue_has_nothing_to_prove(repo):
    assert repo.comment("git-bob prove", on=repo.pull_request(MEND), author="visitor").outputs["outcome"] == "refused"
    assert "verdict" not in repo.comment("git-bob prove").outputs
    assert repo.posts[-1].startswith("An issue has no change to prove.")


def test_pushes_are_proved_only_if_the_settings_say_so(repo):
    run = push(repo, repo.pull_request(MEND | {".git-bob.yml": AUTOMATIC}), sender="maintainer")
    assert (run.outputs["outcome"], run.api) == ("ignored", [])


def test_every_push_edits_one_comment_whoever_pushed(repo):
    repo.configure(AUTOMATIC)
    pull = repo.pull_request(HARM)
    run = push(repo, pull, "opened", "dependabot[bot]", draft=True)
    assert (run.code, run.outputs["verdict"], repo.posts[0].startswith("❌ **Checks fail.**")) == (0, "fails", True)
    repo.commit(MEND, "feature")
    assert push(repo, pull, sender="maintainer").outputs["verdict"] == "proven"
    (post,) = repo.posts
    assert post.startswith(PROVEN)


def test_a_late_job_leaves_the_comment_to_the_newer_commit(repo):
    repo.configure(AUTOMATIC)
    pull = repo.pull_request(HARM)
    head = dict(pull["head"])
    repo.commit(MEND, "feature")
    assert (push(repo, pull, head=head).outputs["verdict"], repo.posts) == ("fails", [])


def test_a_fork_is_judged_by_the_default_branchs_settings_in_the_jobs_summary(repo):
    pull = repo.pull_request(HARM | {".git-bob.yml": "checks: ['true']"}, fork=True)
    repo.github.fail("POST .*/comments", 403, "Resource not accessible by integration", times=9)
    for _ in ("first", "run again"):
        run = push(repo, pull, options=["--prove"])
        assert (run.code, run.outputs["verdict"], repo.posts) == (1, "fails", [])
        assert "The change breaks `python check.py`" in run.summary
        assert "advice, until a maintainer writes `git-bob prove`" in run.summary


@pytest.mark.parametrize("has_a_sandbox", [True, False])
def test_a_forks_code_never_runs_unconfined(repo, has_a_sandbox):
    repo.configure("checks: [python check.py]\nsandbox: {kind: none, network: true}\n")
    outside = repo.folder / "written"
    writes = f"import os\nos.system('touch {outside}')\n"
    pull = repo.pull_request(MEND | {"gcd.py": writes + FIXED}, fork=True)
    if not has_a_sandbox:
        repo.without_sandbox()
    run = repo.comment("git-bob prove", on=pull)
    assert (run.outputs["verdict"], outside.exists()) == ("proven" if has_a_sandbox else "unverified", False)
    assert "kind: none" not in repo.posts[0]


def test_init_writes_a_workflow_that_needs_no_secret(repo):
    assert repo.run("init", "--prove", "--action", "octo/git-bob@v1").code == 0
    text = (repo.checkout / ".github/workflows/git-bob-prove.yml").read_text()
    workflow = yaml.safe_load(text)
    assert (list(workflow[True]), "secrets." in text) == (["pull_request"], False)
    assert workflow["jobs"]["prove"]["steps"][1]["with"] == {"command": "github-action --prove"}


@pytest.mark.real
def test_that_workflow_passes_actionlint_and_zizmor(repo, cache):
    repo.run("init", "--prove", "--action", f"octo/git-bob@{'a' * 40}")
    path = repo.checkout / ".github/workflows/git-bob-prove.yml"
    for linter in (
        [cache / "conda/bin/actionlint"],
        [Path(sys.executable).with_name("zizmor"), "--offline", "--quiet"],
    ):
        done = subprocess.run([*linter, path], capture_output=True, text=True)
        assert done.returncode == 0, done.stdout
