"""From the payload of a Gitea or Forgejo Actions event to a request. Most are rewritten into GitHub's and read so."""

import contextlib
from dataclasses import replace
from datetime import datetime, timedelta
from typing import TYPE_CHECKING

from git_bob.core.environ import agent_name
from git_bob.core.threads import Command, Post, PullRequest, Request, ThreadId
from git_bob.forges.events import CiFailure, Ignored, command_in, handed_over, is_own_label, repair_request
from git_bob.forges.gitea.parsing import to_pull_request
from git_bob.forges.github import events as github_events
from git_bob.forges.github.parsing import author_of
from git_bob.forges.payloads import Json

if TYPE_CHECKING:
    from git_bob.forges.gitea.client import Client
    from git_bob.forges.gitea.reader import GiteaReader

# What the timeline shows within this time before an event belongs to that event.
_ONE_CHANGE = timedelta(seconds=10)


def request_in(event: str, payload: Json, dry_run: bool) -> Request:
    """The request in an event. Raises `Ignored`. A comment that is not for the bot costs no API call."""
    failure = github_events.ci_failure_in(event, payload)
    if failure:
        return _repair_request(failure, dry_run)
    pull = None
    if payload.get("pull_request"):
        pull = to_pull_request(payload["pull_request"])
        if pull.fork:
            raise _from_a_fork(payload["repository"]["full_name"], pull.thread)
        if payload.get("action") == "reviewed":
            return _request_in_review(payload, pull.thread, dry_run)
    if payload.get("action") in ("label_updated", "assigned"):
        return _handover_request(payload, dry_run)
    request = github_events.request_in(event, _as_github_payload(event, payload, pull))

    client, reader = _connect(request.repository, dry_run)
    thread = request.issue.thread
    # Unlike on GitHub, a comment on a fork's pull request gets no secrets either.
    needs_a_model = request.command.trigger != "prove"
    if needs_a_model and request.issue.is_pull and pull is None and reader.pull_request(thread).fork:
        raise _from_a_fork(request.repository, thread)
    if event == "issue_comment":
        post = client.parser.post("comment", payload["comment"])
    else:
        post = replace(request.post, role=client.access.role(request.post.author))
    issue = client.parser.issue(payload.get("issue") or payload["pull_request"])
    return replace(request, issue=issue, post=post)


def push_in(event: str, payload: Json) -> Request | None:
    """The request to prove a pull request, if the event brings new code to it, whoever pushed that."""
    return github_events.push_in(event, _with_github_action(payload))


def _connect(repository: str, dry_run: bool) -> tuple["Client", "GiteaReader"]:
    # Only an event that may be for the bot pays for these imports.
    from git_bob.forges.gitea.client import Client
    from git_bob.forges.gitea.reader import GiteaReader

    client = Client.from_env(repository, token_optional=dry_run)
    return client, GiteaReader(client)


def _repair_request(failure: CiFailure, dry_run: bool) -> Request:
    client, reader = _connect(failure.repository, dry_run)
    # The run of a pull request's event names no branch.
    pulls = map(to_pull_request, client.api.pages("list pull requests", "pulls", state="open"))
    failing = (pull for pull in pulls if pull.head_commit == failure.commit and not pull.fork)
    return repair_request(reader, failure, next(failing, None))


def _handover_request(payload: Json, dry_run: bool) -> Request:
    """The request in a new label or assignee. The payload does not say which is new, but the timeline does."""
    repository = payload["repository"]
    data = payload.get("pull_request") or payload["issue"]
    is_assignment = payload["action"] == "assigned"
    if data["state"] != "open":
        raise Ignored("the thread is closed")
    if not is_assignment and not any(is_own_label(label["name"]) for label in data.get("labels") or []):
        raise Ignored(f"the label is not {agent_name()}")

    client, reader = _connect(repository["full_name"], dry_run)
    since = datetime.fromisoformat(data["updated_at"]) - _ONE_CHANGE
    path = f"issues/{data['number']}/timeline"
    for entry in reversed(client.api.pages("read the timeline", path, since=since.isoformat())):
        if is_assignment:
            is_ours = _assigns_the_bot(entry, reader)
        else:
            is_ours = _sets_the_label(entry)
        if is_ours:
            issue = client.parser.issue(data)
            post, command = handed_over(author_of(entry), issue.is_pull, datetime.fromisoformat(entry["created_at"]))
            request_id = f"handover-{entry['created_at']}"
            return Request(request_id, repository["full_name"], repository["default_branch"], issue, post, command)
    raise Ignored(f"the change is not to the label or the account of {agent_name()}")


def _assigns_the_bot(entry: Json, reader: "GiteaReader") -> bool:
    if entry["type"] != "assignees" or entry["removed_assignee"]:
        return False
    assignee = entry["assignee"] or {}
    return reader.is_me(assignee.get("login", ""))


def _sets_the_label(entry: Json) -> bool:
    # The body of a label that was removed is empty.
    if entry["type"] != "label" or not entry["body"]:
        return False
    label = entry["label"] or {}
    return is_own_label(label.get("name", ""))


def _with_github_action(payload: Json) -> Json:
    if payload.get("action") == "synchronized":
        return payload | {"action": "synchronize"}
    return payload


def _as_github_payload(event: str, payload: Json, pull: PullRequest | None) -> Json:
    """The payload as GitHub would send it: with a pull request only in that event, and a reviewer only if asked."""
    if pull is None or event != "pull_request":
        return {key: value for key, value in payload.items() if key != "pull_request"}
    rewritten = dict(_with_github_action(payload))
    rewritten["pull_request"] = payload["pull_request"] | {"draft": pull.draft}
    if payload["action"] != "review_requested":
        rewritten["requested_reviewer"] = None
    return rewritten


def _from_a_fork(repository: str, thread: ThreadId) -> Ignored:
    return Ignored(
        "the events of a fork's pull request carry no secrets, so no model can be asked. A maintainer can run "
        f"`git-bob review-pull-request {repository} {thread.number}` in a terminal"
    )


def _request_in_review(payload: Json, thread: ThreadId, dry_run: bool) -> Request:
    """The first command in a review. The payload has neither the review's id nor its inline comments."""
    repository = payload["repository"]
    pull = payload["pull_request"]
    client, reader = _connect(repository["full_name"], dry_run)
    # Despite its name, this counts the reviews that had been submitted.
    place = pull.get("review_comments") or 0
    posts = reader.find_review(thread, payload["sender"]["login"], payload["review"]["content"], place)
    commands = _commands_in(posts)
    if not commands:
        raise Ignored(f"the review holds no command for {agent_name()}")
    post, command = commands[0]
    review_thread = _conversation_of(reader, thread, post)
    remark = ""
    # A review is one event, however many comments it has.
    if len(commands) > 1:
        remark = (
            f"The review holds {len(commands)} commands, and only this one is served. Give the others one at a time."
        )
    return Request(
        id=f"{post.kind}-{post.id}",
        repository=repository["full_name"],
        default_branch=repository["default_branch"],
        issue=client.parser.issue(pull),
        post=post,
        command=command,
        review_thread=review_thread,
        head_commit=pull["head"]["sha"],
        remark=remark,
    )


def _conversation_of(reader: "GiteaReader", thread: ThreadId, post: Post) -> int | None:
    """The id of the first comment in the inline conversation that holds a post."""
    if post.kind != "review-comment":
        return None
    for conversation in reader.review_threads(thread):
        if post in conversation.posts:
            return conversation.posts[0].id
    return None


def _commands_in(posts: list[Post]) -> list[tuple[Post, Command]]:
    """The posts with a command, in their order. An unknown word counts only where no known one is, and gets a hint."""
    from git_bob.core import plugins

    found = []
    for post in posts:
        with contextlib.suppress(Ignored):
            found.append((post, command_in(post)))
    if len(found) < 2:
        return found
    triggers = plugins.available(plugins.TRIGGERS)
    known = [(post, command) for post, command in found if command.trigger in triggers]
    return known or found[:1]
