"""What ends the run of a real job, and what is left of its work."""

import pytest

from support.harness import FIX, FIXED, SOLVE
from support.model import Step, call, finish, say


def test_finish_is_refused_beside_an_edit_that_failed(repo):
    run = repo.solve(call("edit_file", path="gcd.py", old="nope", new="x") + finish(), *SOLVE)
    assert "An earlier call in this reply failed" in run.results[1]
    assert repo.delivered("gcd.py").decode() == FIXED


@pytest.mark.parametrize(
    ("limits", "steps", "said"),
    [
        ("steps: 3", [call("list_files")] * 2, "limit of 3 steps (`limits.steps`"),
        ("tokens: 2000", [call("list_files")], "limit of 2,000 tokens (`limits.tokens`"),
        (
            "",
            [call("read_file", path="nope"), call("list_files")] * 4 + [call("read_file", path="nope")],
            "repeated one failing call 5 times",
        ),
        ("", [say("I opened a pull request.")] * 4, "stopped without calling `finish`"),
        ("", [Step("...", ending="cut")] * 4, "kept being cut off"),
    ],
)
def test_a_limit_ends_the_run_with_a_report_and_a_draft(repo, limits, steps, said):
    repo.configure(f"limits: {{{limits}}}")
    run = repo.solve(FIX, *steps)
    assert (run.code, run.outputs["outcome"], repo.model.script) == (1, "stopped", [])
    assert said in repo.posts[0]
    assert said in repo.pull["body"]
    assert repo.pull["draft"]
    assert repo.delivered("gcd.py").decode() == FIXED


def test_the_time_limit_interrupts_a_model_that_hangs(repo):
    run = repo.solve(FIX, repo.model.hang, env={"TIMEOUT_IN_SECONDS": "25"})
    assert run.code == 1
    assert "limit of 25 s (`limits.minutes`" in repo.posts[0]
    assert repo.delivered("gcd.py").decode() == FIXED


def test_a_limit_without_a_change_makes_no_branch(repo):
    repo.configure("limits: {steps: 1}")
    assert repo.solve(call("list_files")).code == 1
    assert repo.git.branches == ["main"]
    assert "No file was changed" in repo.posts[0]


def test_the_model_is_warned_before_its_steps_run_out(repo):
    repo.configure("limits: {steps: 4}")
    assert repo.solve(*SOLVE).results[0].endswith("[Only 3 steps are left. Come to an end.]")
