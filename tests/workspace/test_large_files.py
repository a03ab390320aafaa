"""Files in Git LFS: their content in commands, and new content in commits."""

import hashlib

import pytest

from support.git import git
from support.harness import FIX, TEST
from support.model import call, finish

ATTRIBUTES = {".gitattributes": "*.csv filter=lfs diff=lfs merge=lfs -text\n"}


def pointer(data):
    return (
        f"version https://git-lfs.github.com/spec/v1\noid sha256:{hashlib.sha256(data).hexdigest()}\nsize {len(data)}\n"
    )


def place_of(repo, data):
    oid = hashlib.sha256(data).hexdigest()
    return repo.checkout / ".git/lfs/objects" / oid[:2] / oid[2:4] / oid


def solve_locally(repo, content, *steps):
    """Work at a terminal, in a checkout that has the content of `a.csv` and lacks that of `b.csv`."""
    repo.commit(ATTRIBUTES | {"a.csv": pointer(content), "b.csv": pointer(b"elsewhere")})
    repo.clone()
    place_of(repo, content).parent.mkdir(parents=True)
    place_of(repo, content).write_bytes(content)
    repo.model.play(*steps, finish())
    run = repo.run("solve", "Change the table", env={"GITHUB_TOKEN": None})
    branch = git(repo.checkout, "branch", "--list", "git-bob/*").strip()
    return run, branch, git(repo.checkout, "diff", "--name-only", "--no-renames", "HEAD", branch).split()


@pytest.mark.sandbox
def test_a_file_in_lfs_is_read_from_the_checkout_and_committed_to_it(repo):
    looks = call("search", pattern="1,2"), call("run", command="git status --short")
    run, branch, changed = solve_locally(repo, b"1,2\n", *looks, call("edit_file", path="a.csv", old="2", new="3"))
    assert run.results[:2] == ["a.csv:1: 1,2", "[Exit code 0.]"]
    assert changed == ["a.csv"]
    assert git(repo.checkout, "show", f"{branch}:a.csv").strip() == pointer(b"1,3\n").strip()
    assert place_of(repo, b"1,3\n").read_bytes() == b"1,3\n"


@pytest.mark.parametrize(("target", "changed"), [("c.csv", ["a.csv", "c.csv", "gcd.py"]), ("c.txt", ["gcd.py"])])
def test_a_very_large_file_moves_whole_or_stays(repo, target, changed):
    assert solve_locally(repo, bytes(50_000_001), call("move_file", source="a.csv", target=target), FIX)[2] == changed


@pytest.mark.sandbox
def test_what_is_added_to_a_bare_pointer_is_not_committed(repo):
    run, _, changed = solve_locally(repo, b"1,2\n", call("run", command="echo 3,4 >>b.csv"), FIX)
    assert changed == ["gcd.py"]
    assert "its content is missing: `b.csv`" in run.stdout


def test_content_that_cannot_be_uploaded_is_in_the_patch(repo):
    repo.commit(ATTRIBUTES)
    repo.github.fail("/objects/batch", 200, times=1)
    repo.github.fail("/objects/batch", 502)
    repo.solve(call("write_file", path="new.csv", content="5,6\n"), finish())
    assert "+5,6" in "".join(repo.posts)


@pytest.mark.sandbox
def test_content_that_is_missing_is_named(branch):
    result = branch.prove(ATTRIBUTES | {"a.csv": pointer(b"1\n"), "gcd.py": "gcd = min\n"}, {"test_gcd.py": TEST})
    assert result["verdict"] == "fails"
    assert "without the Git LFS content of `a.csv`" in branch.report()


@pytest.mark.sandbox
def test_a_side_with_only_the_pointer_gives_no_verdict(branch):
    result = branch.prove(ATTRIBUTES | {"a.csv": pointer(b"1\n"), "test_gcd.py": TEST}, {"a.csv": pointer(b"2\n")})
    assert result["verdict"] == "unverified"
    assert "replaces `a.csv`, whose content in Git LFS could not be had" in result["lead"]
