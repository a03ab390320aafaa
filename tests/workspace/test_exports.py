"""Files are written as they are needed, and one export serves many checks."""

import os
import shutil
import subprocess
from contextlib import ExitStack
from pathlib import Path

import pytest

from git_bob.core.forge import Remote
from git_bob.git.store import Store
from git_bob.workspace.export import Export
from git_bob.workspace.reuse import Pool
from support.git import Submodule
from support.harness import FIX, SOLVE
from support.model import call, finish, say

OLD = {"same.txt": "same\n", "changed.txt": "old\n", "gone/file": "x\n", "swap": "a file\n", "deep/er/file": "x\n"}
NEW = {"changed.txt": "new\n", "gone/file": None, "swap": None, "swap/file": "in a folder\n"}


@pytest.fixture
def store(repo):
    made = Store(repo.folder / "store", lambda: Remote(str(repo.git.path)))
    made.create(repo.git.path)
    return made


def contents(root):
    found = {}
    for path in root.rglob("*"):
        data = path.read_bytes() if path.is_file() else None
        found[path.relative_to(root)] = (path.lstat().st_mode, data)
    return found


@pytest.mark.parametrize(
    "mess",
    [
        "true",
        "cp -p same.txt ../copy; echo SAME >same.txt; touch -r ../copy same.txt",
        "mkdir -p new/__pycache__ deep/empty; touch deep/er/junit.xml ../tmp/left",
        "rm -r deep same.txt; mkdir same.txt; ln -s .. deep",
        "chmod +x same.txt; chmod 0 deep/er",
        "mv deep/er/file ../held; mv same.txt deep/er/file; mv ../held same.txt",
        "echo '* text eol=crlf' >.gitattributes",
    ],
)
@pytest.mark.parametrize("change", [{}, NEW, {".gitattributes": "*.txt eol=crlf\n"}])
def test_a_used_export_becomes_the_same_as_a_new_one(repo, store, mess, change):
    old = repo.commit(OLD)
    new = repo.commit(change) if change else old
    pool = Pool(store, repo.folder, lambda _: False)
    with pool.export(old) as first:
        subprocess.run(mess, shell=True, cwd=first.root, check=True)
    with pool.export(new) as second:
        assert second is first
        assert contents(second.root) == contents(Export(store, new, repo.folder, lambda _: False).root)
        assert list(second.tmp.iterdir()) == []


def test_only_what_differs_is_written_again(repo, store):
    old, new = repo.commit(OLD), repo.commit(NEW)
    pool = Pool(store, repo.folder, lambda _: False)
    with pool.export(old) as files:
        written = (files.root / "same.txt").stat().st_ctime_ns
    with pool.export(new) as files:
        assert (files.root / "same.txt").stat().st_ctime_ns == written


@pytest.mark.parametrize("used", [0, 1, 2])
def test_prepared_exports_serve_any_tree_and_are_deleted(repo, store, tmp_path, used):
    old, new = repo.commit(OLD), repo.commit(NEW)
    scratch = tmp_path / "exports"
    scratch.mkdir()
    pool = Pool(store, scratch, lambda _: False)
    pool.prepare(old, count=2)
    with ExitStack() as stack:
        for source in (new, old)[:used]:
            files = stack.enter_context(pool.export(source))
            assert contents(files.root) == contents(Export(store, source, repo.folder, lambda _: False).root)
            subprocess.run("mkdir -p locked/in; chmod 0 locked", shell=True, cwd=files.root, check=True)
        assert len(list(scratch.iterdir())) <= 2
    pool.close()
    assert list(scratch.iterdir()) == []


def test_the_file_tools_see_one_tree_whatever_is_written(repo):
    repo.commit({"a/one.txt": "word\n", "a/b/two.txt": "word\n", "c/three.txt": "word\n", "d/four.txt": "word\n"})
    steps = [
        call("edit_file", path="c/three.txt", old="word", new="other"),
        call("move_file", source="a", target="moved"),
        call("write_file", path="d/four.txt/below", content="x"),
        call("copy_file", source="gcd.py", target="README.md"),
        call("search", pattern="word"),
        call("list_files"),
    ]
    run = repo.solve(*steps, finish())
    assert run.results[2].startswith("The call failed")
    assert "exists already" in run.results[3]
    assert run.results[4].split("\n") == ["d/four.txt:1: word", "moved/b/two.txt:1: word", "moved/one.txt:1: word"]
    assert run.results[5].split() == [
        *("README.md", "c/three.txt", "d/four.txt", "gcd.py", "moved/b/two.txt", "moved/one.txt")
    ]
    assert repo.changed == ["a/b/two.txt", "a/one.txt", "c/three.txt", "moved/b/two.txt", "moved/one.txt"]


@pytest.mark.sandbox
def test_a_command_gets_every_file_and_the_models_edits(repo):
    run = repo.solve(FIX, call("run", command="cat README.md; git status --short"), finish())
    assert run.results[1] == "# Widgets\n M gcd.py\n[Exit code 0.]"


@pytest.mark.sandbox
def test_an_edit_is_newer_than_the_files_that_are_written_after_it(repo):
    repo.commit({"source.txt": "old\n", "made.txt": "old\n"})
    edit = call("edit_file", path="source.txt", old="old", new="new")
    repo.solve(edit, call("run", command="[ made.txt -nt source.txt ] || cp source.txt made.txt"), finish())
    assert repo.changed == ["made.txt", "source.txt"]


@pytest.mark.sandbox
def test_new_attributes_do_not_change_other_files(repo):
    repo.commit({"x.bat": "a\nb\n"})
    attributes = call("write_file", path=".gitattributes", content="*.bat text eol=crlf\n")
    repo.solve(attributes, call("run", command="rm .gitattributes"), *SOLVE)
    assert repo.changed == ["gcd.py"]


@pytest.mark.parametrize(
    ("change", "is_kept"),
    [
        ({"src/lib.rs": "// new\n", "tests/new.rs": ""}, True),
        ({"src/bin/tool.rs": None}, False),
        ({"build.rs": "// new\n"}, False),
        ({"vendored": Submodule("1" * 40)}, False),
    ],
)
def test_cargos_cache_is_kept_only_where_cargo_can_follow(repo, store, change, is_kept):
    old = repo.commit({"Cargo.toml": "", "build.rs": "", "src/lib.rs": "", "src/bin/tool.rs": ""})
    pool = Pool(store, repo.folder, lambda _: False)
    with pool.export(old) as files:
        (files.root / "target/debug").mkdir(parents=True)
    with pool.export(repo.commit(change)) as files:
        assert (files.root / "target/debug").exists() == is_kept


@pytest.mark.sandbox
def test_the_model_reads_while_the_setup_runs(repo, index):
    # The set-up ends only once the model has been asked for its second step.
    repo.configure(f"setup: ['curl -fsS --retry 60 --retry-delay 1 --retry-all-errors {index.url}/simple/go -o made']")

    def let_it_end(_):
        index.folders[0].mkdir()
        (index.folders[0] / "go-1.whl").touch()
        return call("run", command="ls made")

    run = repo.solve(call("read_file", path="README.md"), let_it_end, *SOLVE)
    assert run.results[1] == "made\n[Exit code 0.]"


@pytest.mark.sandbox
def test_a_job_that_changes_nothing_does_not_wait_for_its_setup(repo):
    repo.configure("setup: [sleep 800]")
    assert repo.solve(say("Hm."), call("ask", question="Which function?")).outputs["outcome"] == "question"


@pytest.mark.real
@pytest.mark.sandbox
@pytest.mark.skipif(not shutil.which("cargo"), reason="needs cargo")
def test_cargo_keeps_its_cache_and_still_builds_each_side(branch):
    rustup = os.environ.get("RUSTUP_HOME") or str(Path.home() / ".rustup")
    branch.env |= {"RUSTUP_HOME": rustup}
    # The script does not tell cargo of the file that it reads.
    script = (
        'fn main() { println!("cargo:rerun-if-changed=build.rs");\n'
        'println!("cargo:rustc-env=VALUE={}", std::fs::read_to_string("value.rs").unwrap().trim()); }\n'
    )
    base = {
        "Cargo.toml": '[package]\nname = "calc"\nversion = "0.1.0"\nedition = "2021"\n',
        "build.rs": script,
        "value.rs": "1\n",
        "src/lib.rs": 'pub fn value() -> &\'static str { env!("VALUE") }\n',
    }
    test = '#[test]\nfn is_two() { assert_eq!(calc::value(), "2"); }\n'
    result = branch.prove(base, {"value.rs": "2\n", "tests/value.rs": test}, "--verbose")
    assert result["verdict"] == "proven"
    assert 0 < branch.run.log.count("Compiling calc") < branch.run.log.count("Finished")
