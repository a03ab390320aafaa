"""A request without a trigger word gets one run, which answers or changes."""

from support.harness import FIX, FIXED, SOLVE
from support.model import call, finish, say


def test_a_question_gets_one_new_comment_from_one_call(repo):
    repo.configure("setup: ['false']")
    run = repo.comment("@git-bob why does gcd give 12?", say("It returns early, @everyone."))
    assert (run.outputs["outcome"], len(run.model), repo.git.branches) == ("answered", 1, ["main"])
    assert "why does gcd give 12?" in run.model[0].text
    assert repo.posts[0].startswith("It returns early, @\u2060everyone.\n\n<sub>")
    assert not any("PATCH" in str(request) for request in run.api)
    assert "Set-up" not in run.log
    assert repo.again().outputs["outcome"] == "repeated"


def test_a_change_becomes_a_pull_request_and_a_later_one_a_commit_to_it(repo):
    repo.comment("Thanks! @git-bob please mend that", *SOLVE)
    assert repo.delivered("gcd.py").decode() == FIXED
    entry = call("write_file", path="CHANGELOG.md", content="- Fix gcd\n")
    run = repo.comment("@git-bob can you also add a changelog entry?", entry, finish(), on=repo.pull)
    assert run.outputs["outcome"] == "committed"
    assert repo.git.read(run.outputs["branch"], "CHANGELOG.md") == b"- Fix gcd\n"


def test_text_alone_does_not_end_a_run_that_has_changed_a_file(repo):
    run = repo.comment("git-bob, mend that", FIX, say("I have mended it."), finish())
    assert "call finish" in run.model[2].text
    assert repo.changed == ["gcd.py"]


def test_a_question_leaves_a_draft_as_it_is(repo):
    repo.solve(FIX, call("ask", question="Is that all?"))
    body = repo.pull["body"]
    run = repo.comment("@git-bob what is left to do?", say("A test."), on=repo.pull)
    assert (run.outputs["outcome"], repo.pull["draft"], repo.pull["body"]) == ("answered", True, body)


def test_an_outsider_is_refused(repo):
    run = repo.comment("@git-bob please add a test", author="visitor")
    assert (run.outputs["outcome"], run.model) == ("refused", [])


def test_where_solve_is_switched_off_nothing_can_be_changed(repo):
    without_solve = {"GIT_BOB_EXTENSIONS_FILTER_REGEXP": r"(?!git_bob\.triggers\.solve)"}
    run = repo.comment("@git-bob please add a test", say("Like this."), env=without_solve)
    assert run.outputs["outcome"] == "answered"
    assert "edit_file" not in run.model[0].tools
