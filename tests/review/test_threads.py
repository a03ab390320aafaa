"""Answering review threads, and what becomes of the bot's own findings."""

from support.harness import BUGGY, FIX, FIXED
from support.model import call, finish, say

FINDING = call("report_finding", path="gcd.py", quote="return b", severity="high", comment="It returns early.")


def answers(repo, first):
    return [item["body"] for item in repo.github.review_comments if item.get("in_reply_to_id") == first["id"]]


def test_each_open_thread_gets_an_answer_and_none_is_resolved(repo):
    pull = repo.pull_request({"a.txt": "a\n"})
    bug, name, old = (
        repo.github.add_review_comment(2, text, path, 1)
        for text, path in (("Wrong.", "gcd.py"), ("Rename.", "a.txt"), ("Old.", "a.txt"))
    )
    repo.github.resolved.add(old["id"])
    first = FIX + call("reply_to_thread", id=bug["id"], text="Removed it, @maintainer.")
    settled = call("reply_to_thread", id=old["id"], text="Again.")
    second = call("reply_to_thread", id=name["id"], text="I renamed it.")
    run = repo.comment("git-bob address the review", first, settled, finish(), second, finish(), on=pull)
    assert f'id="{bug["id"]}"' in run.model[0].prompts[0]
    assert f"These review threads have no answer yet: {name['id']} (a.txt)." in run.model[3].results[-1]
    commit = repo.git.tip("feature")[:12]
    assert answers(repo, bug)[0].startswith(f"{commit} changes `gcd.py`.\n\n> Removed it, @\u2060maintainer.")
    assert answers(repo, name)[0].startswith(f"{commit} leaves `a.txt` as it is.\n\n> I renamed it.")
    assert (answers(repo, old), repo.github.resolved) == ([], {old["id"]})


def test_a_thread_without_an_answer_is_named(repo):
    pull = repo.pull_request({"a.txt": "a\n"})
    repo.github.add_review_comment(2, "Rename.", "a.txt", 1)
    repo.comment("@git-bob please address my comments", FIX, finish(), finish(), on=pull)
    assert "Review threads without an answer: `a.txt`." in repo.posts[0]


def test_a_high_finding_leads_until_it_is_fixed_and_is_then_resolved(repo):
    repo.commit({"gcd.py": FIXED})
    pull = repo.pull_request({"gcd.py": BUGGY})
    repo.comment("git-bob review", FINDING, finish(), finish(), on=pull)
    (finding,) = repo.github.review_comments
    theirs = repo.github.add_review_comment(2, "Why?", "gcd.py", 4)
    link = f"[Still open]({pull['html_url']}#discussion_r{finding['id']}), high: `gcd.py`: It returns early."

    repo.commit({"a.txt": "a\n"}, "feature")
    repo.comment("git-bob review", finish(), on=pull)
    body = repo.github.reviews[-1]["body"]
    assert (body.startswith("**Needs changes.**"), link in body, repo.github.resolved) == (True, True, set())
    repo.comment("git-bob review", on=pull)
    assert link in repo.posts[-1]

    repo.commit({"gcd.py": f"{FIXED}# Euclid\n"}, "feature")
    repo.comment("git-bob review", call("mark_fixed", number=1), finish(), on=pull)
    assert repo.github.reviews[-1]["body"].startswith("**No new problems found.**")
    assert (finding["id"] in repo.github.resolved, theirs["id"] in repo.github.resolved) == (True, False)


def test_a_high_finding_is_not_resolved_because_its_line_has_changed(repo):
    repo.commit({"gcd.py": FIXED})
    pull = repo.pull_request({"gcd.py": BUGGY})
    repo.comment("git-bob review", FINDING, finish(), finish(), on=pull)
    repo.commit({"gcd.py": BUGGY.replace("return b", "return +b")}, "feature")
    repo.comment("git-bob review", finish(), on=pull)
    assert (repo.github.reviews[-1]["body"][:17], repo.github.resolved) == ("**Worth a look.**", set())
    repo.comment("git-bob review all", finish(), on=pull)
    assert "[Still open](" in repo.github.reviews[-1]["body"]


def test_answers_are_posted_also_where_the_model_ends_with_text(repo):
    pull = repo.pull_request({"a.txt": "a\n"})
    remark = repo.github.add_review_comment(2, "Rename.", "a.txt", 1)
    reply = call("reply_to_thread", id=remark["id"], text="The name is public.")
    repo.comment("@git-bob can you go through the review?", reply, say("Nothing needs to change."), on=pull)
    assert answers(repo, remark)[0].startswith("Nothing was pushed.\n\n> The name is public.")
