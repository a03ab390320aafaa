"""From each forge's events to requests."""

import json

import pytest

from git_bob.core.errors import BobError
from git_bob.core.marker import Marker
from git_bob.core.threads import ThreadId
from git_bob.forges import registry
from git_bob.forges.events import Ignored
from support.gitlab import NAME, TOKEN
from support.harness import NO_WAY_OUT

MARKED = "git-bob solve\n" + Marker(1, "comment-1", "done").line()
HEAD = "a" * 40


@pytest.fixture
def deliver(tmp_path, monkeypatch):
    """Puts an event where a forge's runner would, and gives that forge."""

    def put(forge, event, payload, **variables):
        path = tmp_path / "event.json"
        path.write_text(json.dumps(payload))
        if forge == "gitlab":
            variables |= {"TRIGGER_PAYLOAD": str(path), "CI_PROJECT_PATH": NAME}
        else:
            variables |= {"GITHUB_EVENT_NAME": event, "GITHUB_EVENT_PATH": str(path)}
        proxies = {name.lower(): value for name, value in NO_WAY_OUT.items()}
        monkeypatch.setattr("os.environ", variables | proxies)
        return registry.named(forge)

    return put


def text(body, author="maintainer", **fields):
    return {"id": 7, "body": body, "user": {"login": author}, **fields}


def issue(body=""):
    return text(body, number=3, title="Title", html_url="", state="open")


def pull(body="", fork=False, **fields):
    """A pull request with the fields of both GitHub and Gitea."""
    source = 2 if fork else 1
    head = {"ref": "topic", "label": "topic", "sha": HEAD, "repo": {"id": source}, "repo_id": source}
    return issue(body) | {"head": head, "base": {"ref": "main", "repo": {"id": 1}, "repo_id": 1}} | fields


def event(action, sender="maintainer", **fields):
    repository = {"full_name": "octo/widgets", "default_branch": "main"}
    return {"action": action, "repository": repository, "sender": {"login": sender}, **fields}


def comment(body, author="maintainer"):
    return event("created", issue=issue(), comment=text(body, author))


@pytest.mark.parametrize("name", registry.NAMES)
def test_without_an_event_there_is_no_request(name, monkeypatch):
    monkeypatch.setattr("os.environ", {})
    platform = registry.named(name)
    assert platform.request("a/b", False) is None
    assert platform.push("a/b", False) is None


@pytest.mark.parametrize("name", registry.NAMES)
def test_a_payload_that_is_no_object_is_explained(name, deliver):
    with pytest.raises(BobError, match="does not lead to an event's JSON"):
        deliver(name, "issues", 1).request("", False)


@pytest.mark.parametrize(
    ("name", "payload", "request_id", "trigger"),
    [
        ("issue_comment", comment("git-bob solve"), "comment-7", "solve"),
        ("issues", event("opened", issue=issue("git-bob comment")), "issue-7", "comment"),
        ("pull_request", event("opened", pull_request=pull("git-bob prove", fork=True)), "issue-7", "prove"),
        ("pull_request", event("synchronize", pull_request=pull()), f"review-{HEAD[:12]}", "review"),
        (
            "pull_request",
            event("review_requested", pull_request=pull(updated_at="2026-01-01"), requested_team={"slug": "bots"}),
            f"review-{HEAD[:12]}-bots-2026-01-01",
            "review",
        ),
        (
            "pull_request_review",
            event("submitted", pull_request=pull(), review=text("git-bob solve")),
            "review-7",
            "solve",
        ),
    ],
)
def test_requests_on_github(name, payload, request_id, trigger, deliver):
    request = deliver("github", name, payload).request("", False)
    assert (request.id, request.command.trigger) == (request_id, trigger)
    assert (request.repository, request.issue.thread) == ("octo/widgets", ThreadId(3))


def test_an_inline_reply_on_github_names_its_conversation(deliver):
    payload = event("created", pull_request=pull(), comment=text("git-bob solve", in_reply_to_id=5))
    request = deliver("github", "pull_request_review_comment", payload).request("", False)
    assert (request.review_thread, request.head_commit) == (5, HEAD)


@pytest.mark.parametrize("forge", ["github", "gitea"])
@pytest.mark.parametrize(
    ("name", "payload", "reason"),
    [
        ("push", {}, r"does not serve the event push \(no action\)"),
        ("issue_comment", comment("git-bob solve") | {"action": "edited"}, "does not serve"),
        ("issue_comment", comment("Thanks!"), "does not name git-bob"),
        ("issue_comment", comment("> git-bob solve"), "holds no command"),
        ("issue_comment", comment(MARKED), "wrote this text itself"),
        ("issue_comment", comment("git-bob solve", "other[bot]"), "is a bot"),
        ("pull_request", event("opened", pull_request=pull(MARKED)), "a bot caused"),
        ("pull_request", event("reopened", "other[bot]", pull_request=pull()), "a bot caused"),
        ("pull_request", event("opened", pull_request=pull(draft=True)), "is a draft"),
        ("pull_request", event("opened", pull_request=pull("git-bob solve", fork=True)), "carry no secrets"),
    ],
)
def test_ignored_events_of_actions(forge, name, payload, reason, deliver):
    with pytest.raises(Ignored, match=reason):
        deliver(forge, name, payload).request("", False)


def test_on_gitea_the_title_makes_a_draft(deliver):
    payload = event("synchronized", pull_request=pull(title="WIP: Title"), requested_reviewer={"login": "earlier"})
    with pytest.raises(Ignored, match="is a draft"):
        deliver("gitea", "pull_request", payload).request("", False)


@pytest.mark.parametrize(
    ("forge", "payload", "is_push"),
    [
        ("github", event("synchronize", pull_request=pull(fork=True)), True),
        ("gitea", event("synchronized", pull_request=pull()), True),
        ("github", event("ready_for_review", pull_request=pull()), False),
        ("github", event("opened", pull_request=pull(MARKED)), False),
        ("github", event("opened", pull_request=pull(MARKED, fork=True)), True),
    ],
)
def test_pushes_in_actions(forge, payload, is_push, deliver):
    request = deliver(forge, "pull_request", payload).push("", False)
    assert (request is not None) == is_push
    if is_push:
        assert (request.id, request.automatic, request.post.id) == (f"prove-{HEAD[:12]}", True, None)


def webhook(kind, **attributes):
    return {"object_kind": kind, "project": {"path_with_namespace": NAME}, "object_attributes": attributes}


@pytest.mark.parametrize(
    ("payload", "reason"),
    [
        (webhook("push"), r"does not serve the event push \(no action\)"),
        (webhook("note", note="Thanks!"), "does not name git-bob"),
        (webhook("note", note="git-bob solve", action="update"), "does not serve"),
        (webhook("note", note="git-bob solve", noteable_type="Commit"), "neither an issue nor a merge request"),
        (webhook("note") | {"project": {"path_with_namespace": "other/project"}}, f"is not about {NAME}"),
        (webhook("issue", iid=1, action="close"), "does not serve"),
        (webhook("merge_request", iid=1, action="update"), "does not serve"),
    ],
)
def test_ignored_events_of_gitlab_need_no_token(payload, reason, deliver):
    platform = deliver("gitlab", "", payload)
    assert platform.push("", False) is None
    with pytest.raises(Ignored, match=reason):
        platform.request("", False)


@pytest.fixture
def on_gitlab(gitlab, deliver):
    return lambda payload: deliver("gitlab", "", payload, GITLAB_API_KEY=TOKEN, GIT_SERVER_URL=gitlab.url)


@pytest.mark.parametrize(("claimed_title", "title"), [("Title", "Title"), ("Before an edit", "(edited)")])
def test_on_gitlab_a_comment_is_read_from_the_server(claimed_title, title, gitlab, on_gitlab):
    note = gitlab.add_note(gitlab.add_issue("Title", "Text"), "git-bob comment", "reporter")
    payload = webhook("note", id=note["id"], note="git-bob solve", noteable_type="Issue")
    payload["issue"] = {"iid": 1, "title": claimed_title, "description": "Text"}
    request = on_gitlab(payload).request("", False)
    assert (request.post.author, request.command.trigger) == ("reporter", "comment")
    assert (request.issue.thread, request.issue.title) == (ThreadId(1), title)


def test_on_gitlab_a_merge_request_asks_for_a_proof_a_review_or_its_command(gitlab, on_gitlab):
    gitlab.repo.commit("main", {"a.txt": "a"})
    head = gitlab.repo.commit("topic", {"a.txt": "b"}, parent="main")
    merge = gitlab.add_merge_request("topic", "Title", "git-bob solve")

    pushed = on_gitlab(webhook("merge_request", iid=1, action="update", oldrev=HEAD))
    assert pushed.push("", False).id == f"prove-{head[:12]}"
    review = pushed.request("", False)
    assert (review.id, review.automatic, review.issue.thread) == (f"review-{head[:12]}", True, ThreadId(1, "!"))

    changes = {"reviewers": {"previous": [], "current": [{"username": "owner"}]}}
    asked = on_gitlab(webhook("merge_request", iid=1, action="update") | {"changes": changes})
    with pytest.raises(Ignored, match="does not show that owner was asked"):
        asked.request("", False)
    gitlab.add_note(merge, "requested review from @owner", system=True)
    assert asked.request("", False).reviewer == "owner"

    opened = on_gitlab(webhook("merge_request", iid=1, action="open", title="Title", description="git-bob solve"))
    request = opened.request("", False)
    assert (request.command.trigger, request.head_commit) == ("solve", head)
