"""Starting work by a label or an assignee, and a workflow that fits the settings."""

import subprocess

import pytest
import yaml

from support.github import PERSONAL_TOKEN
from support.harness import SOLVE
from support.model import finish

WORKFLOW = ".github/workflows/git-bob.yml"
ALL_ON = "review: {automatic: true, reviewer: bots}\npull_requests: {repair_ci: 1}\n"


def hand_over(repo, *steps, sender="maintainer", on=None, env=None, **what):
    event, key = ("pull_request", "pull_request") if on else ("issues", "issue")
    thread = (on or repo.issue) | {"updated_at": repo.github.now()}
    payload = {"action": "labeled" if "label" in what else "assigned", key: thread, "sender": {"login": sender}}
    return repo.event(event, payload | what, *steps, env=env)


def test_the_label_solves_an_issue_and_reviews_a_pull_request(repo):
    assert hand_over(repo, label={"name": "bug"}).api == []
    assert hand_over(repo, *SOLVE, label={"name": "git-bob"}).outputs["outcome"] == "pull-request"
    assert repo.again().outputs["outcome"] == "repeated"
    assert hand_over(repo, finish(), on=repo.pull, label={"name": "git-bob"}).outputs["outcome"] == "reviewed"


def test_a_label_from_somebody_who_may_only_triage_is_refused(repo):
    run = hand_over(repo, sender="visitor", label={"name": "git-bob"})
    assert (run.outputs["outcome"], run.model) == ("refused", [])


def test_only_the_bots_own_account_counts_as_an_assignee(repo):
    env = {"GITHUB_TOKEN": PERSONAL_TOKEN}
    assert hand_over(repo, assignee={"login": "owner"}, env=env).outputs["outcome"] == "ignored"
    assert hand_over(repo, assignee={"login": "other[bot]"}).outputs["outcome"] == "ignored"
    assert hand_over(repo, *SOLVE, assignee={"login": "machine-user"}, env=env).outputs["outcome"] == "pull-request"


def init(repo):
    assert repo.run("init", "--force", "--action", "octo/git-bob@v1").code == 0
    return yaml.safe_load((repo.checkout / WORKFLOW).read_text())


def doctor(repo):
    lines = repo.run(
        "doctor", env={"GIT_BOB_LLM_NAME": "", "CUSTOM_LLM_SERVER": "", "CUSTOM_API_KEY": ""}
    ).stdout.splitlines()
    return next(line for line in lines if line[5:].startswith("workflow"))


def test_the_workflow_follows_the_settings_and_doctor_says_when_it_does_not(repo):
    repo.commit({".github/workflows/ci.yml": "name: Tests\non: [push]\n", ".github/workflows/cron.yml": "on: schedule"})
    events = init(repo)[True]
    assert (events["pull_request"]["types"], "workflow_run" in events) == (["opened", "labeled", "assigned"], False)
    assert doctor(repo).startswith("ok")

    (repo.checkout / ".git-bob.yml").write_text(ALL_ON)
    line = doctor(repo)
    assert line.startswith("FAIL")
    assert ("`pull_request: synchronize`" in line, "the end of the workflow `Tests`" in line) == (True, True)
    events = init(repo)[True]
    assert {"synchronize", "review_requested"} < set(events["pull_request"]["types"])
    assert (events["workflow_run"]["workflows"], doctor(repo)[:2]) == (["Tests"], "ok")

    (repo.checkout / ".git-bob.yml").unlink()
    assert doctor(repo).startswith(f"warn workflow {WORKFLOW} starts a runner for `pull_request: reopened`")


@pytest.mark.real
def test_the_workflow_with_everything_on_is_valid(repo, cache):
    repo.commit({".git-bob.yml": ALL_ON, ".github/workflows/ci.yml": "name: Tests\non: [push]\n"})
    init(repo)
    command = [cache / "conda/bin/actionlint", "-ignore", 'unexpected key "queue"', WORKFLOW]
    done = subprocess.run(command, cwd=repo.checkout, capture_output=True, text=True)
    assert (done.stdout, done.returncode) == ("", 0)
