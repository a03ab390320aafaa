"""From the payload of a Gitea or Forgejo Actions event to a request."""

import contextlib
from dataclasses import replace
from typing import Any

from git_bob.core.environ import agent_name
from git_bob.core.threads import Command, Post, Request
from git_bob.forges.choice import open_gitea
from git_bob.forges.gitea_json import to_pull_request
from git_bob.intake import events
from git_bob.intake.events import Ignored, command_in


def request_from(event: str, payload: dict[str, Any], dry_run: bool) -> Request:
    """The request in an event. Only a review costs an API call before it is known to be for the bot."""
    pull = to_pull_request(payload["pull_request"]) if payload.get("pull_request") else None
    if pull and pull.fork:
        raise _from_a_fork(payload["repository"]["full_name"], pull.number)
    if pull and payload.get("action") == "reviewed":
        return _in_review(payload, pull.number, dry_run)

    like_github = {key: value for key, value in payload.items() if key != "pull_request"}
    if pull and event == "pull_request":
        like_github["pull_request"] = payload["pull_request"] | {"draft": pull.draft}
        like_github["action"] = payload["action"].replace("synchronized", "synchronize")
        if payload["action"] != "review_requested":
            like_github["requested_reviewer"] = None
    request = events.request_from(event, like_github)

    forge = open_gitea(request.repository, dry_run)
    # Unlike on GitHub, this holds for comments too.
    needs_a_model = request.command.trigger != "prove"
    if needs_a_model and request.issue.is_pull and not pull and forge.pull_request(request.issue.number).fork:
        raise _from_a_fork(request.repository, request.issue.number)
    reader = forge.reader
    post = replace(request.post, role=reader.role_of(request.post.author))
    if event == "issue_comment":
        post = reader.post("comment", payload["comment"])
    return replace(request, issue=reader.issue(payload.get("issue") or payload["pull_request"]), post=post)


def _from_a_fork(repository: str, number: int) -> Ignored:
    return Ignored(
        "the events of a fork's pull request carry no secrets, so no model can be asked. A maintainer can run "
        f"`git-bob review-pull-request {repository} {number}` in a terminal"
    )


def _in_review(payload: dict[str, Any], number: int, dry_run: bool) -> Request:
    """The payload has neither the review's id nor its inline comments."""
    repository, pull = payload["repository"], payload["pull_request"]
    forge = open_gitea(repository["full_name"], dry_run)
    author, body = payload["sender"]["login"], payload["review"]["content"]
    # Despite its name, this counts the reviews that had been submitted.
    commands = _commands_in(forge.find_review(number, author, body, pull.get("review_comments") or 0))
    if not commands:
        raise Ignored(f"the review holds no command for {agent_name()}")
    post, command = commands[0]
    threads = forge.review_threads(number) if post.kind == "review-comment" else []
    # A review is one event, however many comments it has.
    rest = f"The review holds {len(commands)} commands, and only this one is served. Give the others one at a time."
    return Request(
        id=f"{post.kind}-{post.id}",
        repository=repository["full_name"],
        default_branch=repository["default_branch"],
        issue=forge.reader.issue(pull),
        post=post,
        command=command,
        review_thread=next((thread.posts[0].id for thread in threads if post in thread.posts), None),
        head_commit=pull["head"]["sha"],
        remark=rest if len(commands) > 1 else "",
    )


def _commands_in(posts: list[Post]) -> list[tuple[Post, Command]]:
    """In their order. An unknown word counts only where there is no command, and then gets a hint."""
    from git_bob.core import plugins

    found = []
    for post in posts:
        with contextlib.suppress(Ignored):
            found.append((post, command_in(post)))
    if len(found) < 2:
        return found
    triggers = plugins.available(plugins.TRIGGERS)
    return [(post, command) for post, command in found if command.trigger in triggers] or found[:1]
