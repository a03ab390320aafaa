"""What a commit cannot hold is named, and takes nothing else with it."""

import pytest

from support.git import Submodule
from support.harness import FIX, SOLVE
from support.model import call, finish

LFS = {".gitattributes": "*.bin filter=lfs diff=lfs merge=lfs -text\n"}
POINTER = f"version https://git-lfs.github.com/spec/v1\noid sha256:{'a' * 64}\nsize 12\n"


def move(source, target):
    return call("move_file", source=source, target=target)


@pytest.mark.parametrize("ignored", ["", "node_modules/\n"])
def test_tracked_files_that_look_like_caches_move_with_their_folder(repo, ignored):
    names = ["demo.egg-info/PKG-INFO", "node_modules/p/index.js"]
    repo.commit({f"old/{name}": name for name in names})
    repo.commit({".gitignore": ignored})
    repo.solve(move("old", "new"), call("write_file", path="node_modules/q/index.js", content="1"), finish())
    assert [repo.delivered(f"new/{name}").decode() for name in names] == names
    assert [
        path for path in repo.git.git("ls-tree", "-r", "--name-only", "git-bob/issue-1").split() if "/" in path
    ] == [f"new/{name}" for name in names]


def test_a_pointer_into_lfs_can_move(repo):
    repo.commit(LFS | {"model.bin": POINTER})
    repo.solve(move("model.bin", "data/weights.bin"), finish())
    assert repo.delivered("data/weights.bin").decode() == POINTER


def test_a_file_that_cannot_arrive_stays_where_it_was(repo):
    repo.commit(LFS | {"table.dat": "1,2\n", "unused.txt": "old\n"})
    repo.solve(move("table.dat", "data/renamed.bin"), call("delete_file", path="unused.txt"), *SOLVE)
    assert repo.changed == ["gcd.py", "unused.txt"]
    assert "so it stays where it was: `table.dat`" in repo.pull["body"]


@pytest.mark.sandbox
def test_a_file_that_a_command_moves_out_of_sight_is_not_deleted(repo):
    repo.commit({".gitbobignore": "private/\n", "a.csv": "1\n"})
    repo.solve(call("run", command="mkdir private; mv a.csv private; echo 2 >>private/a.csv"), *SOLVE)
    assert repo.changed == ["gcd.py"]
    assert "so it stays where it was: `a.csv`" in repo.pull["body"]


@pytest.mark.sandbox
def test_a_file_in_a_submodule_is_refused_or_named(repo):
    repo.commit({"vendor/lib": Submodule("1" * 40), "vendor/other": Submodule("2" * 40)})
    write = call("write_file", path="vendor/lib/fix.py", content="x = 1\n")
    run = repo.solve(write, call("run", command="echo 1 >vendor/lib/fix.py"), *SOLVE)
    assert ("belongs to a submodule" in run.results[0], repo.changed) == (True, ["gcd.py"])
    assert "another repository: `vendor/lib`" in repo.pull["body"]
    assert "vendor/other" not in repo.pull["body"]


@pytest.mark.sandbox
def test_a_file_that_a_command_moves_into_a_submodule_is_not_deleted(repo):
    repo.commit({"lib": Submodule("1" * 40), "a.py": "x = 1\n"})
    repo.solve(call("run", command="mkdir lib/src; mv a.py lib/src/b.py"), *SOLVE)
    assert repo.changed == ["gcd.py"]
    assert "so it stays where it was: `a.py`" in repo.pull["body"]


def test_a_hidden_gitignore_still_keeps_files_out(repo):
    repo.commit({".gitbobignore": ".*\n", ".gitignore": "*.log\n", "lab/.gitignore": "out/\n"})
    writes = (call("write_file", path=path, content="x") for path in ("run.log", "lab/out/a.txt"))
    repo.solve(*writes, FIX, finish())
    assert repo.changed == ["gcd.py"]
    assert "`.gitignore` matches it: `lab/out/a.txt`, `run.log`" in repo.pull["body"]
