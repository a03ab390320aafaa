"""Files in Git LFS: their content in commands, and new content in commits."""

import hashlib

import pytest

from support.git import git
from support.harness import TEST
from support.model import call, finish

ATTRIBUTES = {".gitattributes": "*.csv filter=lfs diff=lfs merge=lfs -text\n"}


def pointer(data):
    return (
        f"version https://git-lfs.github.com/spec/v1\noid sha256:{hashlib.sha256(data).hexdigest()}\nsize {len(data)}\n"
    )


def place_of(repo, data):
    oid = hashlib.sha256(data).hexdigest()
    return repo.checkout / ".git/lfs/objects" / oid[:2] / oid[2:4] / oid


def test_a_file_in_lfs_is_read_from_the_checkout_and_committed_to_it(repo):
    old, new = b"1,2\n", b"1,3\n"
    repo.commit(ATTRIBUTES | {"a.csv": pointer(old), "b.csv": pointer(old)})
    repo.clone()
    place_of(repo, old).parent.mkdir(parents=True)
    place_of(repo, old).write_bytes(old)
    repo.model.play(call("read_file", path="b.csv"), call("edit_file", path="a.csv", old="2", new="3"), finish())
    repo.run("solve", "Change the table", env={"GITHUB_TOKEN": None})
    branch = git(repo.checkout, "branch", "--list", "git-bob/*").strip()
    assert git(repo.checkout, "diff", "--name-only", "HEAD", branch).split() == ["a.csv"]
    assert git(repo.checkout, "show", f"{branch}:a.csv").strip() == pointer(new).strip()
    assert place_of(repo, new).read_bytes() == new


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
