"""`git-bob reproduce`."""

import pytest

from support.harness import BUGGY, FIX, FIXED, TEST
from support.model import Error, call, finish

pytestmark = [pytest.mark.sandbox, pytest.mark.usefixtures("plain_pytest")]

DONE = finish(summary="The loop seems to end early.", verify="python -m pytest -q test_gcd.py")


def write(content=TEST):
    return call("write_file", path="test_gcd.py", content=content)


def history(repo, *versions):
    """One commit for each version of gcd.py."""
    return [repo.commit({"gcd.py": text, "n.txt": str(n)}, message=f"Step {n}") for n, text in enumerate(versions)]


def reproduce(repo, *steps):
    run = repo.comment("git-bob reproduce", *steps)
    assert repo.model.script == []
    return run


@pytest.mark.quick
def test_the_test_its_output_and_the_culprit_and_then_a_solve_from_that_test(repo):
    commits = history(repo, FIXED, "def broken(:\n", FIXED, BUGGY, "import gone\n", BUGGY, BUGGY)
    merged = repo.pull_request({"x": "x"})
    merged |= {"state": "closed", "merged_at": repo.github.now(), "merge_commit_sha": commits[3]}
    reproduce(repo, write(), DONE)
    (answer,) = repo.posts
    assert answer.startswith(f"**Reproduced.** `test_gcd.py::test_common_factor` fails on {commits[-1][:12]}")
    assert f"**The bug came with** {commits[3][:12]} (`Step 3`), from #2." in answer
    for shown in ("+    assert gcd(12, 18) == 6", "assert 12 == 6", "of which 1 could not run the test"):
        assert shown in answer
    assert (repo.pull_requests, repo.git.changed("main", "git-bob/issue-1-test")) == ([], ["test_gcd.py"])

    repo.solve(Error("key"))
    assert repo.pull_requests == []
    repo.commit({"later.txt": "x"})
    assert repo.solve(FIX, finish()).outputs["verdict"] == "proven"
    assert (repo.changed, repo.pull["head"]["ref"]) == (["gcd.py", "test_gcd.py"], "git-bob/issue-1")


def test_the_culprit_is_found_inside_a_merged_branch(repo):
    history(repo, FIXED, FIXED)
    repo.commit({"a": "a"}, "side", parent="main")
    culprit = repo.commit({"gcd.py": BUGGY}, "side", message="Be quick")
    repo.commit({"b": "b"}, "side")
    merge = repo.git.git(
        "commit-tree", "side^{tree}", "-p", "main", "-p", "side", "-m", "Merge pull request #7 from a/b"
    )
    repo.git.git("update-ref", "refs/heads/main", merge)
    reproduce(repo, write(), DONE)
    assert f"{culprit[:12]} (`Be quick`), merged as {merge[:12]}, whose message names #7." in repo.posts[0]


def test_a_broken_commit_at_the_boundary_leaves_a_range(repo):
    commits = history(repo, FIXED, FIXED, "def broken(:\n", BUGGY)
    reproduce(repo, write(), DONE)
    assert f"The test passes on {commits[1][:12]} and fails on {commits[3][:12]}." in repo.posts[0]
    assert "came with" not in repo.posts[0]


def test_a_bug_that_was_always_there(repo):
    history(repo, BUGGY, BUGGY)
    reproduce(repo, write(), DONE)
    assert "**It was always there,**" in repo.posts[0]


def test_a_bug_that_no_longer_occurs(repo):
    commits = history(repo, BUGGY, FIXED, FIXED)
    reproduce(repo, write(), DONE)
    assert repo.posts[0].startswith("**It no longer occurs.**")
    assert (f"**It was mended by** {commits[1][:12]}" in repo.posts[0], repo.git.branches) == (True, ["main"])


def test_a_test_that_never_fails_does_not_show_that_the_bug_is_gone(repo):
    history(repo, BUGGY)
    reproduce(repo, write(TEST.replace("(12, 18) == 6", "(6, 0) == 6")), DONE)
    assert repo.posts[0].startswith("**Not reproduced.**")
    assert "either the test misses the bug, or the report must add" in repo.posts[0]


@pytest.mark.parametrize(
    ("step", "reason"),
    [
        (write(TEST.replace("from gcd", "from gdc")), "it does not load"),
        (write(TEST.replace("gcd(12", "gdc(12")), "its own code raises NameError"),
        (write("def test_it():\n    assert 12 == 6\n"), "in the same way without the project's source"),
        (write() + call("write_file", path="gcd.py", content="def gcd(a, b): return 0"), "gcd.py must stay as it was"),
    ],
    ids=["import", "name", "constant", "source"],
)
def test_a_test_that_shows_nothing_is_sent_back_and_never_called_a_reproduction(repo, step, reason):
    run = reproduce(repo, step, DONE, DONE, DONE)
    assert reason in run.results[-1]
    assert repo.posts[0].startswith("**Not reproduced.** The model's test shows nothing")
    assert repo.git.branches == ["main"]


def test_the_reporter_is_told_what_to_add(repo):
    run = reproduce(repo, call("ask", question="Which inputs did you use?"))
    assert (run.outputs["outcome"], "> Which inputs did you use?" in repo.posts[1]) == ("question", True)


def test_where_anything_is_hidden_nothing_of_old_commits_is_shown(repo):
    repo.commit({"gcd.py": FIXED, "old-name.txt": "private"})
    culprit = repo.commit({"gcd.py": BUGGY}, message="A private subject")
    repo.commit({"old-name.txt": None, "secret.txt": "private", ".gitbobignore": "secret.txt\n"})
    run = reproduce(repo, write(f"import os\n{TEST}    assert not os.path.exists('old-name.txt')\n"), DONE)
    assert f"**The bug came with** {culprit[:12]}." in repo.posts[0]
    assert "private" not in repo.posts[0] + run.log
