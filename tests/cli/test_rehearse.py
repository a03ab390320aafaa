"""`git-bob rehearse`, on a small history."""

import json

import pytest

from support.git import git
from support.harness import FIX, FIXED, TEST
from support.model import KEY, call, finish
from support.packages import make_wheel

pytestmark = pytest.mark.sandbox


@pytest.fixture
def history(branch):
    repo = branch.repo
    repo.commit({"gcd.py": FIXED, "test_gcd.py": TEST}, message="Fix gcd\n\nIt returned too early.")
    repo.commit({"README.md": "# Gadgets\n"}, message="Rename the project")
    repo.env["PATH"] = branch.env["PATH"]
    return repo


def state(repo):
    return [git(repo.checkout, *command) for command in (("status", "--short", "--ignored"), ("for-each-ref",))]


def test_each_real_fix_gets_its_verdict_and_each_miss_its_cause(history):
    weak = TEST + "\n\ndef test_zero():\n    assert gcd(1, 0) == 1\n"
    history.commit({"gcd.py": FIXED + "\n\nUNUSED = 1\n", "test_gcd.py": weak}, message="Tidy up")
    history.clone("--no-single-branch")
    before = state(history)
    run = history.run("rehearse")
    lines = [" ".join(line.split()) for line in run.stdout.splitlines()]
    assert [line.split()[0] for line in (lines[0], lines[2])] == ["passes", "proven"]
    assert "Checks pass" in lines[1]
    assert lines[-1] == "Proven: 1 of 2 commits."
    assert "Replaying 2 of 2" in run.log
    assert (run.code, run.model, state(history)) == (0, [], before)


@pytest.mark.parametrize("solved", [True, False])
def test_the_real_tests_judge_a_model_that_has_seen_neither_them_nor_the_fix(history, solved):
    history.clone("--no-single-branch")
    before = state(history)
    look = call("run", command="ls; git log --all --format=%s; git cat-file --batch-all-objects --batch")
    own_test = call("write_file", path="test_gcd.py", content="def test_common_factor():\n    pass\n")
    history.model.play(look, FIX if solved else own_test, *[finish()] * (1 if solved else 2))
    run = history.run("rehearse", "--last", "1", "--model", "custom:scripted", "--json")
    (commit,) = json.loads(run.stdout)["commits"]
    assert (commit["verdict"], commit["model"]["solved"]) == ("proven", solved)
    assert ("test_common_factor" in commit["model"]["cause"]) != solved
    assert "It returned too early." in run.model[0].text
    assert not any(word in run.results[0] for word in ("test_gcd", "Fix gcd", "Gadgets"))
    assert state(history) == before


def test_a_commit_that_todays_packages_break_is_replayed_with_those_of_its_day(repo, branch, index):
    for year, text in (("2020", ""), ("2024", "raise ImportError")):
        wheel = make_wheel(index.folders[0], "tinylib", {"tinylib.py": text}, version=year)
        index.uploaded[wheel.name] = f"{year}-01-01T00:00:00Z"
    repo.commit({"requirements.txt": "tinylib\n", "conftest.py": "import tinylib\n"})
    repo.commit({"gcd.py": FIXED, "test_gcd.py": TEST}, made=1_600_000_000)
    repo.clone("--no-single-branch")
    repo.model.play(FIX, finish())
    run = repo.run("rehearse", "--model", "custom:scripted", env={"PATH": branch.env["PATH"]})
    verdict, remark, trial = (" ".join(line.split()) for line in run.stdout.splitlines()[:3])
    assert verdict.startswith("proven")
    assert remark == "That is with the packages of 2020-09-13, after a miss with today's."
    assert trial.startswith("Solved by the model")


def test_the_total_cost_ends_a_rehearsal(history):
    history.commit({"gcd.py": FIXED + "ONE = 1\n", "test_one.py": "from gcd import ONE\n\ndef test_one():\n    pass\n"})
    history.clone("--no-single-branch")
    history.model.play(call("list_files"))
    env = {"ANTHROPIC_BASE_URL": history.model.url, "ANTHROPIC_API_KEY": KEY}
    run = history.run("rehearse", "--model", "anthropic", "--cost", "0.0001", "--json", env=env)
    result = json.loads(run.stdout)
    assert [commit["model"]["solved"] for commit in result["commits"]] == [False]
    assert result["stopped"].startswith("Stopped at the total cost")


def test_a_shallow_clone_is_told_what_it_lacks(history):
    run = history.run("rehearse")
    assert run.code == 1
    assert "git fetch --unshallow" in run.log


def test_a_fix_in_an_unknown_language_is_found(repo):
    repo.commit({"sum.awk": "END { print 1 }\n", ".git-bob.yml": "checks: ['awk -f sum.awk | cmp - tests/sum.out']"})
    repo.commit({"sum.awk": "END { print 0 }\n", "tests/sum.out": "0\n"}, message="Sum nothing to 0")
    repo.clone("--no-single-branch")
    commits = json.loads(repo.run("rehearse", "--json").stdout)["commits"]
    assert [commit["subject"] for commit in commits] == ["Sum nothing to 0"]
