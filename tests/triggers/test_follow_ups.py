"""A pull request's life after its first commit, and work that stops half-way."""

import re
import signal
import time

import pytest

from support.github import BOT
from support.harness import BUGGY, FIX, FIXED, SOLVE, TEST
from support.model import call, finish, say

DOCS = call("write_file", path="docs.md", content="Docs.\n")


@pytest.mark.quick
def test_solve_on_a_pull_request_commits_to_it_and_knows_its_state(repo):
    pull = repo.pull_request({"a.txt": "the new line\n"})
    before = pull["head"]["sha"]
    repo.github.add_review(2, "Please mend gcd too.")
    repo.github.add_review_comment(2, "Rename this.", "a.txt", 1)
    repo.github.resolved.add(repo.github.add_review_comment(2, "Settled long ago.", "a.txt", 1)["id"])
    noise = "2026-01-01T00:00:00.0Z downloading\n" * 5000
    log = f"{noise}##[group]Run pytest\nE   assert 12 == 6\n{noise}1 failed\n##[error]Exit code 1.\nCleaning up\n"
    repo.github.add_failed_job(before, "tests (3.12)", log)

    run = repo.comment("git-bob fix the failing tests", *SOLVE, on=pull)
    briefing = run.model[0].prompts[0]
    for known in (
        "+the new line",
        "Please mend gcd too.",
        'path="a.txt" line="1"',
        "Rename this.",
        "tests (3.12)",
        "assert 12 == 6",
        "1 failed",
    ):
        assert known in briefing
    assert not any(text in briefing for text in ("Settled long ago", "Cleaning up", "2026-01-01"))
    assert len(briefing) < 12_000
    assert repo.git.git("rev-parse", "feature^") == before
    assert repo.git.read("feature", "gcd.py").decode() == FIXED
    assert (repo.pull_requests, pull["body"], run.outputs["outcome"]) == ([], "", "committed")
    assert repo.posts[0].startswith(f"Pushed {repo.git.tip('feature')[:12]} to `feature`.")


def test_a_token_that_may_not_read_ci_is_noted_and_the_work_goes_on(repo):
    repo.github.denied.add("checks")
    assert repo.solve(*SOLVE, on=repo.pull_request({"a.txt": "a"})).code == 0
    assert "`checks: read`" in repo.posts[0]


def test_a_request_in_a_review_thread_is_answered_there_and_only_once(repo):
    pull = repo.pull_request({"a.txt": "a\n"})
    first = repo.github.add_review_comment(2, "This is wrong.", "a.txt", 1)
    asking = repo.github.add_review_comment(2, "git-bob apply", "a.txt", 1, in_reply_to_id=first["id"])
    run = repo.event(
        "pull_request_review_comment", {"action": "created", "pull_request": pull, "comment": asking}, *SOLVE
    )
    assert 'state="the request was made here"' in run.model[0].text
    assert repo.again().outputs["outcome"] == "repeated"
    _, _, answer = repo.github.review_comments
    assert (answer["in_reply_to_id"], answer["body"][:6], repo.posts) == (first["id"], "Pushed", [])
    assert repo.github.reactions == [(f"pulls/comments/{asking['id']}", "eyes")]


def test_a_shallow_clone_whose_base_has_moved_on_is_deepened_to_the_merge_base(repo):
    pull = repo.pull_request({"a.txt": "from the branch\n"})
    for number in range(60):
        repo.commit({"other.txt": f"from main {number}\n"})
    briefing = repo.comment("git-bob comment", say("Yes."), on=pull).model[0].text
    assert "+from the branch" in briefing
    assert "from main" not in briefing


def test_a_full_clone_stays_full(repo):
    pull = repo.pull_request({"a.txt": "a\n"}, fork=True)
    repo.clone("--no-single-branch")
    assert repo.comment("git-bob comment", say("Yes."), on=pull).code == 0
    assert not (repo.checkout / ".git/shallow").exists()


@pytest.mark.quick
def test_a_second_solve_continues_the_open_pull_request_and_keeps_a_persons_commit(repo):
    repo.solve(*SOLVE)
    theirs = repo.commit({"theirs.txt": "mine\n"}, "git-bob/issue-1")
    repo.github.add_review_comment(2, "Add docs.", "gcd.py", 1)
    run = repo.solve(DOCS, finish(title="Add docs", summary="Fixes gcd and documents it."))
    assert "Add docs." in run.model[0].text
    assert repo.git.git("rev-parse", "git-bob/issue-1^") == theirs
    assert repo.changed == ["docs.md", "gcd.py", "theirs.txt"]
    assert repo.pull["title"] == "Fix gcd"
    assert re.match(r"Closes #1.\n\n\*\*Not verified.*\n\n> Fixes gcd and documents it.", repo.pull["body"])


def test_what_a_person_wrote_or_chose_is_kept_and_the_evidence_is_renewed(repo):
    repo.solve(*SOLVE)
    repo.pull.update(body="My own words.\r\n\r\n" + repo.pull["body"].replace("\n", "\r\n"), draft=True)
    repo.solve(call("write_file", path="requirements.txt", content="# none\n"), finish(summary="New."), on=repo.pull)
    assert re.match(r"My own words.\n\nCloses #1.\n\n\*\*.*\n\n> The loop returned too early.", repo.pull["body"])
    assert ("Dependencies were touched" in repo.pull["body"], repo.pull["draft"]) == (True, True)
    edited = repo.pull["body"] = repo.pull["body"].replace("### Evidence\n", "### Evidence\nI ran it by hand.")
    repo.solve(DOCS, finish(), on=repo.pull)
    assert repo.pull["body"] == edited


def test_a_stopped_event_that_runs_again_makes_no_second_pull_request(repo):
    repo.configure("limits: {steps: 1}")
    repo.solve(FIX, on=repo.pull_request({"a.txt": "a"}))
    repo.again(DOCS)
    assert repo.changed == ["docs.md", "gcd.py"]


def test_a_fork_that_has_moved_on_gets_a_new_companion_whatever_its_base(repo):
    repo.commit({".github/workflows/ci.yml": "on: push\n"}, "release", parent="main")
    pull = repo.pull_request({"a.txt": "1"}, fork=True, base="release")
    repo.solve(*SOLVE, on=pull)
    repo.commit({"a.txt": "2"}, "refs/pull/2/head")
    repo.solve(*SOLVE, on=pull)
    assert [repo.git.read(item["head"]["sha"], "a.txt") for item in repo.pull_requests] == [b"1", b"2"]


def test_after_a_closed_pull_request_a_new_one_is_opened(repo):
    repo.solve(*SOLVE)
    repo.pull["state"] = "closed"
    old = repo.git.tip("git-bob/issue-1")
    repo.solve(DOCS, finish())
    assert [pull["head"]["ref"] for pull in repo.pull_requests] == ["git-bob/issue-1", "git-bob/issue-1-2"]
    assert repo.git.tip("git-bob/issue-1") == old


def meanwhile(repo, files, **options):
    def step(_):
        repo.commit(files, "feature", **options)
        return finish()

    return step


@pytest.mark.sandbox
def test_if_the_branch_moved_the_change_is_rebased_and_checked_again(repo):
    repo.configure("checks: [test ! -e theirs.txt || grep -q 'return b' gcd.py]")
    pull = repo.pull_request({"a.txt": "a\n"})
    repo.solve(FIX, meanwhile(repo, {"theirs.txt": "x", "gcd.py": "# Theirs.\n" + BUGGY}), on=pull)
    assert repo.git.read("feature", "gcd.py").decode() == "# Theirs.\n" + FIXED
    assert "rebased and checked again" in repo.posts[0]
    assert "**Checks fail.**" in repo.posts[0]


@pytest.mark.parametrize("rewritten", [False, True], ids=["conflict", "force-pushed"])
def test_if_the_change_no_longer_fits_it_gets_its_own_branch(repo, rewritten):
    pull = repo.pull_request({"a.txt": "a\n"})
    theirs = meanwhile(repo, {"gcd.py": "from math import gcd\n"}, parent="main" if rewritten else None)
    repo.solve(FIX, theirs, on=pull)
    assert repo.git.read("feature", "gcd.py") == b"from math import gcd\n"
    assert (repo.pull["head"]["ref"], repo.pull["base"]["ref"]) == ("git-bob/pr-2", "feature")
    assert "has its own branch" in repo.pull["body"]


def test_a_fork_gets_a_companion_pull_request_that_never_starts_ci(repo):
    pull = repo.pull_request({"theirs.txt": "x\n"}, branch="main", fork=True)
    repo.solve(*SOLVE, on=pull)
    assert (repo.pull["base"]["ref"], repo.changed) == ("main", ["gcd.py", "theirs.txt"])
    assert repo.pull["body"].startswith("Follows up on #2.")
    repo.solve(DOCS, finish(title="Add docs"), on=repo.pull)
    repo.solve(call("delete_file", path="docs.md"), finish(title="Drop docs"), on=pull)
    subjects = repo.git.git("log", "--format=%s", "refs/pull/2/head..git-bob/fork-2").splitlines()
    assert subjects == ["Drop docs [skip ci]", "Add docs [skip ci]", "Fix gcd [skip ci]"]


def test_a_forks_own_workflow_is_never_pushed(repo):
    pull = repo.pull_request({".github/workflows/steal.yml": "on: create\n"}, fork=True)
    assert repo.solve(*SOLVE, on=pull).code == 1
    assert repo.git.branches == ["main"]
    assert "The fork changes `.github/workflows/steal.yml`" in repo.posts[0]
    assert "-        return b" in repo.posts[1]


def test_a_fork_that_was_pushed_to_after_the_command_stops_the_job(repo):
    pull = repo.pull_request({"a.txt": "a"}, fork=True)
    payload = repo.comment_payload("git-bob solve", on=pull)
    pull["head"]["repo"]["pushed_at"] = repo.github.now()
    run = repo.event("issue_comment", payload)
    assert (run.code, run.model) == (1, [])
    assert "pushed to after this request" in repo.posts[0]


def ended_by(repo, number):
    def step(_):
        repo.process.send_signal(number)
        repo.model.hang()

    return step


@pytest.mark.sandbox
@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT])
def test_a_run_ended_by_a_signal_after_an_edit_is_finished_by_continue(repo, number):
    run = repo.solve(FIX, ended_by(repo, number))
    assert (run.code, repo.pull["draft"], repo.pull["title"]) == (1, True, "Unfinished: gcd is wrong")
    assert f"The job was cancelled ({number.name})" in repo.pull["body"]
    assert "edit_file gcd.py" in repo.pull["body"]

    add_test = call("write_file", path="test_gcd.py", content=TEST)
    run = repo.comment("git-bob continue", add_test, finish(verify="pytest -q"))
    assert "-        return b" in run.model[0].text
    assert "This work is unfinished" in run.model[0].text
    assert (run.code, repo.pull["draft"], repo.pull["title"]) == (0, False, "Fix gcd")
    assert "Failed before, passes now" in repo.pull["body"]
    assert "unfinished" not in repo.pull["body"]
    assert repo.pull["requested_reviewers"] == ["maintainer"]


@pytest.mark.sandbox
def test_a_signal_during_a_command_ends_it_and_saves_the_work(repo):
    repo.model.play(call("run", command="echo saved >new.txt; sleep 600"))
    process = repo.start(
        "github-action", env=repo.event_variables("issue_comment", repo.comment_payload("git-bob solve"))
    )
    while process.poll() is None and not list((repo.folder / "tmp").glob("*/job/tree-*/files/new.txt")):
        time.sleep(0.1)
    time.sleep(0.2)
    process.terminate()
    repo.wait(process)
    assert repo.delivered("new.txt") == b"saved\n"


@pytest.mark.parametrize("has_drafts", [True, False])
def test_continue_on_the_draft_itself_needs_no_further_change(repo, has_drafts):
    repo.github.has_drafts = has_drafts
    repo.solve(FIX, ended_by(repo, signal.SIGTERM))
    assert repo.pull["draft"] or repo.pull["title"].startswith("[Draft] ")
    repo.comment("git-bob continue", finish(), on=repo.pull)
    assert (repo.pull["draft"], repo.pull["title"]) == (False, "Fix gcd")
    assert repo.pull["body"].startswith("Closes #1.")


def test_unfinished_work_stays_off_a_persons_branch(repo):
    pull = repo.pull_request({"a.txt": "a\n"})
    before = repo.git.tip("feature")
    repo.solve(FIX, ended_by(repo, signal.SIGTERM), on=pull)
    assert (repo.git.tip("feature"), repo.pull["base"]["ref"], repo.pull["draft"]) == (before, "feature", True)
    repo.comment("git-bob continue", DOCS, finish(), on=pull)
    assert (repo.changed, repo.pull["draft"]) == (["docs.md", "gcd.py"], False)


def test_a_stopped_trial_is_continued_as_a_trial(repo):
    repo.comment("git-bob try", FIX, ended_by(repo, signal.SIGTERM))
    repo.comment("git-bob continue", DOCS, finish())
    assert repo.pull_requests == []
    assert repo.git.changed("main", "git-bob/issue-1-try") == ["docs.md", "gcd.py"]


def test_a_question_comes_in_a_new_comment_and_saves_the_work(repo):
    run = repo.solve(FIX, call("ask", question="What for gcd(0, 0)?"))
    _, question = repo.posts
    assert (run.code, run.outputs["outcome"], repo.pull["draft"]) == (0, "question", True)
    assert "> What for gcd(0, 0)?" in question
    assert repo.again().outputs["outcome"] == "repeated"
    run = repo.comment("Zero. git-bob continue", finish())
    assert "What for gcd(0, 0)?" in run.model[0].text
    assert not repo.pull["draft"]


def test_a_question_before_any_change_is_continued_too(repo):
    repo.solve(call("ask", question="Which one?"))
    assert repo.git.branches == ["main"]
    repo.comment("git-bob continue with the first", *SOLVE)
    assert repo.changed == ["gcd.py"]


def test_continue_without_earlier_work_says_so(repo):
    assert repo.comment("git-bob continue").model == []
    assert "no earlier work" in repo.posts[0]


def test_a_rerun_after_a_kill_makes_no_second_pull_request_or_status(repo):
    def kill(request):
        if request.path.endswith("requested_reviewers"):
            repo.process.kill()

    repo.github.hooks.append(kill)
    repo.solve(*SOLVE)
    repo.github.hooks.clear()
    run = repo.again()
    assert (run.code, run.model, len(repo.pull_requests)) == (0, [], 1)
    assert [post.partition("\n")[0] for post in repo.posts] == ["Opened #2."]


PARTS = [call("add_sub_issue", title=f"Part {n}", body=f"git-bob solve part {n}, @owner") for n in (1, 2)]


@pytest.mark.parametrize("has_sub_issues", [True, False])
def test_split_makes_sub_issues_that_trigger_nothing(repo, has_sub_issues):
    repo.github.has_sub_issues = has_sub_issues
    run = repo.comment("git-bob split", *PARTS, finish(summary="In this order."))
    assert (run.code, repo.issue["sub_issues"]) == (0, [2, 3] if has_sub_issues else [])
    assert repo.posts[0].startswith("Split into 2 sub-issues:\n\n- #2\n- #3\n\n> In this order.")
    assert repo.again().outputs["outcome"] == "repeated"
    child = repo.github.issues[2]
    assert (child["title"], child["user"]["login"], "Part of #1." in child["body"]) == ("Part 1", BOT, True)
    assert repo.event("issues", {"action": "opened", "issue": child}, env={"GIT_BOB_ACCESS_GROUPS": "bot"}).api == []


def test_a_split_that_failed_half_way_is_completed_without_duplicates(repo):
    def refuse_the_second(request):
        if str(request).endswith("/sub_issues") or 2 in repo.github.issues:
            repo.github.fail("POST .*/issues$", 403, "Forbidden")
            repo.github.hooks.clear()

    repo.github.hooks.append(refuse_the_second)
    assert repo.comment("git-bob split", *PARTS, finish()).code == 1
    assert repo.again(*PARTS, finish()).code == 0
    assert [issue["title"] for issue in repo.github.issues.values()] == ["gcd is wrong", "Part 1", "Part 2"]
    assert repo.issue["sub_issues"] == [2, 3]
