"""From the payload of a GitLab webhook to a request.

Whoever holds the trigger token can write any payload. So it only says where to look: who asked, and for what, is
fetched from GitLab.
"""

import re
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from git_bob.core.environ import env
from git_bob.core.errors import BobError
from git_bob.core.marker import is_marked
from git_bob.core.threads import Command, Post, Request
from git_bob.forges.choice import open_gitlab
from git_bob.forges.gitlab_json import Json, login, thread_path
from git_bob.intake.events import Ignored, command_in

if TYPE_CHECKING:
    from git_bob.forges.gitlab import GitLab

_EDITED = "(This text was edited after the request was made, so it is left out. Say so, and ask for a new request.)"


def request_from(payload: dict[str, Any], repository: str, dry_run: bool) -> Request:
    """The request in a webhook's payload. The pipeline says which project it is about."""
    repository = env("CI_PROJECT_PATH") or repository
    if not repository:
        raise BobError("`CI_PROJECT_PATH` is not set. Name the project: `git-bob github-action group/name`.")
    try:
        kind, about = payload.get("object_kind"), payload.get("object_attributes") or {}
        if (payload.get("project") or {}).get("path_with_namespace", repository).lower() != repository.lower():
            raise Ignored(f"the event is not about {repository}")
        if kind == "note" and about.get("action", "create") == "create":
            return _in_note(payload, repository, dry_run)
        if kind in ("issue", "merge_request"):
            return _in_thread(payload, repository, dry_run)
    except (KeyError, TypeError, ValueError, AttributeError) as error:
        raise BobError(f"`TRIGGER_PAYLOAD` does not hold an event of GitLab's ({error!r}).") from error
    raise Ignored(f"git-bob does not serve the event {kind} ({about.get('action', 'no action')})")


def push_in(payload: dict[str, Any], repository: str, dry_run: bool) -> Request | None:
    """The request to prove a merge request, if the payload says that it has new code."""
    repository = env("CI_PROJECT_PATH") or repository
    about, project = payload.get("object_attributes"), payload.get("project")
    if payload.get("object_kind") != "merge_request" or not (repository and isinstance(about, dict)):
        return None
    if isinstance(project, dict) and str(project.get("path_with_namespace", repository)).lower() != repository.lower():
        return None
    if not isinstance(about.get("iid"), int) or not (about.get("action") in ("open", "reopen") or about.get("oldrev")):
        return None
    forge = open_gitlab(repository, dry_run)
    data = forge.thread(-about["iid"])
    # The bot's own merge request opens with its verdict.
    if data["state"] != "opened" or (about.get("action") == "open" and forge.is_me(login(data))):
        return None
    return Request(
        id=f"prove-{data['sha'][:12]}",
        repository=repository,
        default_branch=forge.default_branch(),
        issue=forge.reader.issue(data),
        post=Post("comment", 0, login(data), "outsider", ""),
        command=Command("prove"),
        head_commit=data["sha"],
        automatic=True,
    )


def _claimed_command(text: str | None) -> Command:
    """A text without a command costs no request."""
    return command_in(Post("comment", 0, "", "outsider", text or ""))


def _in_note(payload: Json, repository: str, dry_run: bool) -> Request:
    about = payload["object_attributes"]
    _claimed_command(about["note"])
    key = {"Issue": "issue", "MergeRequest": "merge_request"}.get(about["noteable_type"])
    if not key:
        raise Ignored("the comment is on neither an issue nor a merge request")
    number = int(payload[key]["iid"]) * (1 if key == "issue" else -1)
    forge = open_gitlab(repository, dry_run)
    issue = forge.issue(number)
    for notes in forge.notes(number).discussions().values():
        for note in notes:
            if note["id"] == about["id"]:
                post, inline = forge.reader.post(note), notes[0]["id"] if notes[0].get("position") else None
                # The maintainer vouched for the text that they saw, not for what its author made of it later.
                if issue.role == "outsider" and not _unchanged(payload[key], issue.title, issue.body):
                    issue = replace(issue, title="(edited)", body=_EDITED)
                command = command_in(post)
                return Request(
                    f"{post.kind}-{post.id}", repository, forge.default_branch(), issue, post, command, inline
                )
    raise Ignored("GitLab has no such comment, or it is an internal one")


def _unchanged(claimed: Json, title: str, body: str) -> bool:
    def words(text: str) -> list[str]:
        # A payload gives pictures their full address.
        return re.sub(r"""(\]\(|src=["'])[^\s)"']*""", r"\1", text).split()

    return claimed.get("title") == title and words(claimed.get("description") or "") == words(body)


def _in_thread(payload: Json, repository: str, dry_run: bool) -> Request:
    about, is_pull = payload["object_attributes"], payload["object_kind"] == "merge_request"
    number, action = int(about["iid"]) * (-1 if is_pull else 1), about.get("action")
    try:
        if action != "open":
            raise Ignored(f"git-bob does not serve the event {payload['object_kind']} ({action})")
        _claimed_command(about["description"])
    except Ignored:
        changes = payload.get("changes") or {}
        new_code = action in ("open", "reopen") or about.get("oldrev") or "draft" in changes
        asked = _new_reviewers(changes)
        if not (is_pull and (new_code or asked)) or (action == "open" and is_marked(about["description"] or "")):
            raise
        return _invited(open_gitlab(repository, dry_run), number, "" if new_code else asked[0])
    forge = open_gitlab(repository, dry_run)
    issue = forge.issue(number)
    # Others than its author can edit a description.
    if not _unchanged(about, issue.title, issue.body):
        raise Ignored("the description is not the one in the event")
    post = Post("issue", issue.id, issue.author, issue.role, issue.body)
    head = forge.pull_request(number).head_commit if is_pull else ""
    return Request(f"issue-{post.id}", repository, forge.default_branch(), issue, post, command_in(post), None, head)


def _new_reviewers(changes: Json) -> list[str]:
    before, now = (
        [user["username"] for user in changes.get("reviewers", {}).get(when) or []] for when in ("previous", "current")
    )
    return [name for name in now if name not in before]


def _invited(forge: "GitLab", number: int, reviewer: str) -> Request:
    """A review that the settings may want. Its author is the merge request's, or whoever asked for the review."""
    data = forge.thread(number)
    author, name = login(data), f"review-{data['sha'][:12]}"
    if reviewer:
        notes = forge.api.get("list the comments", f"{thread_path(number)}/notes", per_page=100)
        asking = re.compile(rf"requested review from (?:(?!removed).)*@{re.escape(reviewer)}(?![\w.-])")
        note = next((note for note in notes if note["system"] and asking.match(note["body"])), None)
        if not note:
            raise Ignored(f"GitLab does not show that {reviewer} was asked for a review")
        author, name = login(note), f"{name}-{reviewer}-{note['id']}"
    elif data.get("draft"):
        raise Ignored("the merge request is a draft")
    if forge.is_me(author) or data["state"] != "opened":
        raise Ignored("the bot caused this event, or the merge request is closed")
    return Request(
        id=name,
        repository=forge.repository,
        default_branch=forge.default_branch(),
        issue=forge.reader.issue(data),
        post=Post("comment", 0, author, "maintainer", "Review this merge request."),
        command=Command("review"),
        head_commit=data["sha"],
        automatic=not reviewer,
        reviewer=reviewer,
    )
