"""Whole jobs in a container, where Landlock stands in for bubblewrap."""

import json
import shutil
import signal
import time

import pytest

from support.git import git
from support.harness import BUGGY, FIX, FIXED, TEST
from support.model import call, finish, say

pytestmark = pytest.mark.landlock


@pytest.fixture(autouse=True)
def container(repo):
    repo.in_a_container()


def sh(command):
    return call("run", command=command)


def assert_untouched(repo):
    assert git(repo.checkout, "status", "--porcelain", "--ignored") == ""
    assert [path.name for path in repo.checkout.parent.iterdir()] == ["widgets"]


@pytest.mark.parametrize("in_ci", ["true", None])
def test_before_and_after_are_right_for_an_editable_src_layout(repo, in_ci):
    repo.env["GITHUB_ACTIONS"] = in_ci
    repo.commit(
        {
            "src/widgets/__init__.py": BUGGY,
            "tests/test_gcd.py": TEST.replace("from gcd", "from widgets"),
            "pyproject.toml": '[project]\nname = "w"\nversion = "1"\n[build-system]\nrequires = ["setuptools"]\n',
            ".git-bob.yml": "setup: [pip install --no-index --no-build-isolation -e ., mkdir made; echo >made/a]",
        }
    )
    fix = call("edit_file", path="src/widgets/__init__.py", old="        return b\n", new="")
    run = repo.solve(sh("touch $VIRTUAL_ENV/x made/x"), fix, finish(verify="pytest -q"))
    assert run.results[0].count("Permission denied") == 2
    assert "Failed before, passes now" in repo.pull["body"]
    assert "assert 12 == 6" in repo.pull["body"]
    assert "The sandbox is Landlock" in repo.pull["body"]
    assert repo.changed == ["src/widgets/__init__.py"]
    assert_untouched(repo)


def test_a_notebook_and_the_python_session_run(repo):
    run = repo.solve(
        call("python", code="x = 20"),
        sh("echo 22 >n.txt"),
        call("python", code="x + int(open('n.txt').read())"),
        call("write_file", path="a.ipynb", content="# %%\n!cat n.txt\n"),
        finish(),
    )
    assert run.results[2] == "42"
    assert "".join(json.loads(repo.delivered("a.ipynb"))["cells"][0]["outputs"][0]["text"]) == "22\n"
    assert_untouched(repo)


@pytest.mark.skipif(not shutil.which("npm"), reason="needs npm")
def test_a_linked_node_package_comes_from_the_tree(repo):
    package = {"dependencies": {"helper": "file:vendor/helper"}, "scripts": {"test": "node -e \"require('helper')\""}}
    helper = {"vendor/helper/package.json": '{"name": "helper", "version": "1.0.0"}', "vendor/helper/index.js": "no"}
    repo.commit({"package.json": json.dumps(package)} | helper)
    fix = call("write_file", path="vendor/helper/index.js", content="1\n")
    repo.solve(fix, finish(), env={"NPM_CONFIG_REGISTRY": "http://127.0.0.1:9"})
    assert "**Failed before, passes now:** `npm test`" in repo.pull["body"]


def test_a_cancelled_job_restores_the_checkout_and_keeps_the_work(repo):
    repo.model.play(FIX, sh("touch started; sleep 100"))
    job = repo.start("github-action", env=repo.event_variables("issue_comment", repo.comment_payload("git-bob solve")))
    while not (repo.checkout / "started").exists():
        assert job.poll() is None
        time.sleep(0.05)
    job.send_signal(signal.SIGTERM)
    branch = repo.wait(job).outputs["branch"]
    assert repo.git.read(branch, "gcd.py").decode() == FIXED
    assert_untouched(repo)


def test_outside_ci_the_checkout_stays_and_is_out_of_reach(repo):
    repo.configure("sandbox: {kind: landlock}")
    steps = sh("pwd; cat gcd.py") + sh(f"cat {repo.checkout}/gcd.py; touch {repo.checkout}/x"), say("Done.")
    own, other = repo.comment("git-bob comment", *steps, env={"GITHUB_ACTIONS": None}).results
    assert (str(repo.checkout) in own, "def gcd" in own, other.count("Permission denied")) == (False, True, 2)
    assert "They run at another path" in repo.posts[0]


def test_doctor_says_what_is_confined_less(repo):
    repo.model.play(call("echo", word="ready"))
    assert "ok   sandbox  The sandbox is Landlock" in repo.run("doctor").stdout


def test_it_is_not_used_where_it_would_show_the_transcript(repo):
    (tools := repo.folder / "tools").mkdir()
    env = {"PATH": f"{repo.env['PATH']}:{tools}", "GIT_BOB_TRANSCRIPT": str(tools / "transcript")}
    run = repo.solve(FIX, finish(), env=env)
    assert "run" not in run.model[0].tools
    assert f"Landlock cannot hide `{tools}/transcript`" in repo.pull["body"]
