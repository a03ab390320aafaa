"""The texts about a proposal."""

from dataclasses import replace

import pytest

from git_bob.checks.evidence import Evidence
from git_bob.core.forge import Change
from git_bob.core.notes import Notes
from git_bob.core.threads import Command, Issue, Post, Request, ThreadId
from git_bob.publish.proposal import Proposal
from git_bob.publish.report import Report
from git_bob.workspace.tree import Snapshot

ISSUE = Issue(ThreadId(7), "gcd is wrong", "", "visitor")
REQUEST = Request("1", "octo/widgets", "main", ISSUE, Post("comment", 1, "maintainer", "member", ""), Command("solve"))
CHANGED = Snapshot("tree", [Change("gcd.py", "100644", "100644", "blob")])


def report(request=REQUEST, snapshot=CHANGED, **fields):
    proposal = Proposal("parent", snapshot, Evidence(reason="No sandbox."), **fields)
    return Report(proposal, request, None, Notes())


@pytest.mark.parametrize(
    ("fields", "title", "draft"),
    [
        ({"title": "Fix gcd"}, "Fix gcd", False),
        ({"title": "Fix #3\n[skip ci]"}, "Fix (see #3) (skip ci)", False),
        ({}, "Work on: gcd is wrong", False),
        ({"halted": "Out of steps."}, "Unfinished: gcd is wrong", True),
        ({"question": "Which one?"}, "Unfinished: gcd is wrong", True),
    ],
)
def test_the_title_and_the_draft_state(fields, title, draft):
    assert (report(**fields).title(), report(**fields).proposal.draft) == (title, draft)


@pytest.mark.parametrize(
    ("asked", "skip_ci", "subject", "origin"),
    [
        (REQUEST, False, "Fix", ", as asked in #7."),
        (REQUEST, True, "Fix [skip ci]", ", as asked in #7."),
        (replace(REQUEST, issue=replace(ISSUE, thread=ThreadId(7, "!"))), False, "Fix", ", as asked in !7."),
        (replace(REQUEST, local=True), False, "Fix", "."),
    ],
)
def test_the_commit_message(asked, skip_ci, subject, origin, monkeypatch):
    monkeypatch.delenv("GIT_BOB_AGENT_NAME", raising=False)
    message = report(asked, title="Fix", summary="Why.").commit_message("a:b", skip_ci)
    assert message == f"{subject}\n\nWhy.\n\nWritten by git-bob with a:b{origin}\n"


@pytest.mark.parametrize(
    ("fields", "said"),
    [
        ({"halted": "Out of steps."}, "**This work is unfinished.** Out of steps. Write `git-bob continue`"),
        ({"halted": "Out.", "request": replace(REQUEST, local=True)}, "Switch to its branch and solve again"),
        ({"question": "Which?"}, "It waits for the answer to a question."),
        ({"halted": "Out.", "steps": ("read_file gcd.py",)}, "```text\nread_file gcd.py\n```"),
        ({"packages": ("numpy-2.0",)}, "- Installed for this run only: `numpy-2.0`"),
        ({"mended_setup": "setup:\n- make"}, "```yaml\nsetup:\n- make\n```"),
        ({"snapshot": replace(CHANGED, withheld={"a": "it is big", "b": "it is big"})}, "because it is big: `a`, `b`"),
    ],
)
def test_what_the_account_says_only_where_it_holds(fields, said):
    assert said in report(**fields).account()
    assert said not in report().account()


def test_the_models_claim_is_quoted_below_the_programs_verdict():
    account = report(summary="✅ **Failed before, passes now**").account()
    assert account.startswith("**Not verified.** No sandbox.\n\n> ")
    assert "✅" not in account


@pytest.mark.parametrize(
    ("earlier", "said"),
    [
        ("No lead.", ""),
        ("**Not verified.** Why.", "The verdict stays `unverified`."),
        ("✅ **Failed before, passes now:** `a`.", "The verdict was `proven`, and is now `unverified`."),
    ],
)
def test_what_a_follow_up_says_of_the_verdict(earlier, said):
    assert report().change_of_verdict(earlier) == said
