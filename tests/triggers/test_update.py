"""`git-bob update`, and what other reports say of conflicts."""

import json

import pytest

from support.harness import BUGGY, FIX, FIXED, TEST
from support.model import Error, call, finish, say

pytestmark = [pytest.mark.sandbox, pytest.mark.usefixtures("plain_pytest")]

BOTH = call("write_file", path="limits.txt", content="low = 1\nhigh = 20\n")
OLD_TEST = {"test_zero.py": "from gcd import gcd\n\n\ndef test_zero():\n    assert gcd(5, 0) == 5\n"}


def diverge(repo, base, ours, theirs):
    repo.commit(base)
    pull = repo.pull_request(ours)
    repo.commit(theirs, message="Raise the upper limit for large inputs")
    return pull


@pytest.fixture
def pull(repo):
    files = [{"limits.txt": f"low = {low}\nhigh = {high}\n"} for low, high in ((0, 10), (1, 10), (0, 20))]
    return diverge(repo, *files)


def parents(repo, branch="feature"):
    return repo.git.git("rev-parse", f"{branch}^@").split()


@pytest.mark.quick
def test_a_clean_merge_needs_no_model_and_is_checked(repo):
    workflow = {".github/workflows/ci.yml": "on: push\n"}
    pull = diverge(repo, OLD_TEST, {"gcd.py": FIXED, "test_gcd.py": TEST}, workflow)
    before = [repo.git.tip("feature"), repo.git.tip("main")]
    run = repo.comment("git-bob update", on=pull, env={"GIT_BOB_LLM_NAME": "", "CUSTOM_API_KEY": ""})
    assert (parents(repo), run.model, run.outputs["verdict"]) == (before, [], "proven")
    assert repo.git.changed("main", "feature") == ["gcd.py", "test_gcd.py"]
    assert repo.posts[0].startswith(f"Merged `main` into `feature` as {repo.git.tip('feature')[:12]}.")
    assert repo.verdict_on("feature") == "success"
    assert repo.comment("git-bob rebase", on=pull).outputs["outcome"] == "unchanged"


def test_a_clean_merge_that_breaks_a_test_says_so(repo):
    uses_it = {"test_gcd.py": TEST}
    pull = diverge(repo, OLD_TEST | {"gcd.py": FIXED}, {"gcd.py": BUGGY}, uses_it)
    assert repo.comment("git-bob update", on=pull).outputs["verdict"] == "fails"
    assert repo.verdict_on("feature") == "failure"


def test_the_model_sees_both_sides_and_cannot_finish_with_markers(repo, pull):
    before = [repo.git.tip("feature"), repo.git.tip("main")]
    run = repo.comment("@git-bob can you resolve the conflicts?", finish(), BOTH, finish(summary="Kept both."), on=pull)
    for known in ("low = 1", "high = 20", "Raise the upper limit for large inputs"):
        assert known in run.model[0].prompts[0]
    assert "Conflict markers are left in limits.txt" in run.results[0]
    assert (parents(repo), repo.git.read("feature", "limits.txt")) == (before, b"low = 1\nhigh = 20\n")
    assert "- Combined by the model: `limits.txt`" in repo.posts[0]


def test_a_side_that_was_dropped_is_named(repo, pull):
    repo.comment(
        "git-bob update", call("write_file", path="limits.txt", content="low = 1\nhigh = 10\n"), finish(), on=pull
    )
    assert "As on this branch, without the change from `main`: `limits.txt`" in repo.posts[0]


def test_half_a_merge_is_posted_and_not_pushed_and_continue_tries_again(repo):
    sides = [dict.fromkeys(("limits.txt", "other.txt"), f"{word}\n") for word in ("old", "ours", "theirs")]
    pull = diverge(repo, *sides)
    before = repo.git.tip("feature")
    run = repo.comment("git-bob update", BOTH, Error("key"), on=pull)
    assert (run.code, repo.git.branches, repo.git.tip("feature")) == (1, ["feature", "main"], before)
    assert "Nothing was pushed, and this pull request still conflicts" in repo.posts[0]
    assert ("+high = 20" in repo.posts[1], "<<<<<<<" in repo.posts[1]) == (True, False)
    repo.comment("git-bob continue", BOTH + call("delete_file", path="other.txt"), finish(), on=pull)
    assert parents(repo) == [before, repo.git.tip("main")]


def test_a_branch_that_moves_meanwhile_keeps_its_commit(repo, pull):
    def push(_):
        repo.commit({"more.txt": "x"}, "feature")
        return finish()

    assert repo.comment("git-bob update", BOTH, push, on=pull).code == 1
    assert (len(parents(repo)), repo.git.read("feature", "more.txt")) == (1, b"x")
    assert "moved during the work" in repo.posts[0]
    assert "+high = 20" in repo.posts[1]


def test_a_file_that_one_side_has_deleted_shows_the_others_change(repo):
    pull = diverge(repo, {"a.txt": "old\n"}, {"a.txt": "new\n"}, {"a.txt": None})
    run = repo.comment("git-bob update", call("delete_file", path="a.txt"), finish(), on=pull)
    assert "a.txt was deleted or moved on one side, and is on this-branch" in run.model[0].prompts[0]
    assert "+new" in run.model[0].prompts[0]
    assert "- Deleted: `a.txt`" in repo.posts[0]


@pytest.mark.parametrize(
    ("path", "texts", "said"),
    [
        ("a.png", ("\0old", "\0ours", "\0theirs"), "`a.png`: it is not text"),
        ("uv.lock", ("old", "ours", "theirs"), "its tool would undo that"),
        ("secret.txt", ("old", "ours", "theirs"), "a file that `.gitbobignore` hides"),
        (".github/workflows/ci.yml", ("a\n\n\n\nb\n", "A\n\n\n\nb\n", "a\n\n\n\nB\n"), "never pushes a CI definition"),
    ],
)
def test_some_merges_are_a_persons(repo, path, texts, said):
    repo.commit({".gitbobignore": "secret.txt\n"})
    pull = diverge(repo, *({path: text} for text in texts))
    run = repo.comment("git-bob update", on=pull)
    assert (run.code, run.model, len(parents(repo))) == (1, [], 1)
    assert said in repo.posts[0]
    assert "secret.txt" not in repo.posts[0]


def test_a_conflict_in_no_file_is_no_clean_merge(repo):
    split = {"d/a": None, "d/b": None, "x/a": "first\n", "y/b": "second\n"}
    pull = diverge(repo, {"d/a": "first\n", "d/b": "second\n"}, {"d/c": "new\n"}, split)
    assert (repo.comment("git-bob update", on=pull).code, len(parents(repo))) == (1, 1)
    assert "git cannot follow" in repo.posts[0]


def npm_project(*names):
    """A manifest with local dependencies, which need no registry, and a lock file that is in step with it."""
    dependencies = {name: f"file:{name}" for name in names}
    packages = {"": {"name": "widgets", "dependencies": dependencies}}
    for name in names:
        packages |= {name: {"version": "1.0.0"}, f"node_modules/{name}": {"resolved": name, "link": True}}
    lock = {"name": "widgets", "lockfileVersion": 3, "requires": True, "packages": packages}
    return {
        "package.json": json.dumps({"name": "widgets", "dependencies": dependencies}, indent=2),
        "package-lock.json": json.dumps(lock, indent=2),
        **{f"{name}/package.json": json.dumps({"name": name, "version": "1.0.0"}) for name in names},
    }


@pytest.mark.real
def test_a_lock_file_is_made_again_by_its_tool(repo, cache):
    repo.env["PATH"] += f":{cache}/runners/bin"
    repo.configure("setup: []")
    pull = diverge(repo, npm_project("a"), npm_project("a", "b"), npm_project("a", "c"))
    manifest = call("write_file", path="package.json", content=npm_project("a", "b", "c")["package.json"])
    run = repo.comment("git-bob update", manifest, finish(), on=pull)
    assert "These files conflict: package.json\n" in run.model[0].prompts[0]
    lock = json.loads(repo.git.read("feature", "package-lock.json"))
    assert {"node_modules/b", "node_modules/c"} < set(lock["packages"])
    assert "- Made again by its tool: `package-lock.json`" in repo.posts[0]


def test_a_lock_file_whose_tool_fails_is_not_guessed_at(repo):
    repo.configure("setup: []")
    old, ours, theirs = ({"Cargo.lock": f"{word}\n"} for word in ("old", "ours", "theirs"))
    pull = diverge(repo, old, ours | {"Cargo.toml": "broken"}, theirs)
    run = repo.comment("git-bob update", on=pull)
    assert (run.code, run.model, len(parents(repo))) == (1, [], 1)
    assert "`Cargo.lock` could not be made again" in repo.posts[0]


def test_the_bots_own_pull_request_keeps_its_summary_and_can_be_updated_from_the_issue(repo):
    repo.solve(FIX, call("write_file", path="test_gcd.py", content=TEST), finish())
    repo.commit({"other.txt": "x"})
    assert repo.comment("git-bob update").outputs["verdict"] == "proven"
    assert parents(repo, "git-bob/issue-1")[1] == repo.git.tip("main")
    assert "The loop returned too early." in repo.pull["body"]


def test_a_fork_cannot_be_updated(repo):
    pull = repo.pull_request({"a.txt": "a"}, fork=True)
    repo.commit({"a.txt": "b"})
    repo.comment("git-bob update", on=pull)
    assert (repo.posts[0][:24], repo.git.branches) == ("I cannot push to a fork.", ["main"])


@pytest.mark.parametrize(
    ("text", "steps"),
    [
        ("git-bob solve", (BOTH, finish())),
        ("git-bob prove", ()),
        ("git-bob review", (finish(),)),
        ("git-bob comment", (say("Yes."),)),
        ("@git-bob is it ready?", (say("Yes."),)),
    ],
)
def test_every_report_says_that_it_conflicts(repo, pull, text, steps):
    repo.comment(text, *steps, on=pull)
    (report,) = [*repo.posts, *(review["body"] for review in repo.github.reviews)]
    assert "**This pull request conflicts with `main`** in `limits.txt`. `git-bob update` merges" in report
