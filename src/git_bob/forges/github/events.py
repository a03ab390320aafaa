"""From the payload of a GitHub Actions event to a request."""

from dataclasses import replace
from typing import Any

from git_bob.core.environ import agent_name, env
from git_bob.core.marker import is_marked
from git_bob.core.threads import Command, Post, PostKind, Request
from git_bob.forges.github_json import to_issue, to_post, to_pull_request

ACTIONS_BOT = "github-actions[bot]"

# For each event: the action that counts, the key of the text in its payload, and what that text is.
_EVENTS: dict[str, tuple[str, str, PostKind]] = {
    "issues": ("opened", "issue", "issue"),
    "issue_comment": ("created", "comment", "comment"),
    "pull_request": ("opened", "pull_request", "issue"),
    "pull_request_review": ("submitted", "review", "review"),
    "pull_request_review_comment": ("created", "comment", "review-comment"),
}
_NEW_CODE = ("opened", "reopened", "synchronize", "ready_for_review")


class Ignored(Exception):
    """The event is not for the bot. The message says why."""


def access_groups() -> set[str]:
    """Who may give commands: `members`, `bot`, or both."""
    return set((env("GIT_BOB_ACCESS_GROUPS") or "members").lower().replace(",", " ").split())


def command_in(post: Post) -> Command:
    """The command in a post. This is all that a comment which is not for the bot costs."""
    name = agent_name()
    if name.lower() not in post.body.lower():
        raise Ignored(f"the text does not name {name}")
    if is_marked(post.body):
        raise Ignored("the bot wrote this text itself")
    if post.role == "bot" and not (post.author == ACTIONS_BOT and "bot" in access_groups()):
        raise Ignored(f"{post.author} is a bot")

    from git_bob.core import plugins
    from git_bob.core.grammar import find_command

    command = find_command(post.body, name, plugins.available(plugins.TRIGGERS))
    if command is None:
        raise Ignored(f"the text names {name}, but holds no command outside quotes and code")
    return command


def request_from(event: str, payload: dict[str, Any]) -> Request:
    """The request in an event. It is built from the payload alone, so a later comment or edit cannot change it."""
    try:
        request = _commanded(event, payload)
    except Ignored:
        if event != "pull_request" or payload.get("action") not in (*_NEW_CODE, "review_requested"):
            raise
        request = _invited(payload)
    if (
        "pull_request" in payload
        and to_pull_request(payload["pull_request"]).fork
        and request.command.trigger != "prove"
    ):
        raise Ignored(
            "the events of a fork's pull request carry no secrets, so no model can be asked. A maintainer can write "
            f"`{agent_name()} {request.command.trigger}` in the pull request's main conversation"
        )
    return request


def _commanded(event: str, payload: dict[str, Any]) -> Request:
    action, key, kind = _EVENTS.get(event, ("", "", "issue"))
    if not action or payload.get("action") != action:
        raise Ignored(f"git-bob does not serve the event {event} ({payload.get('action', 'no action')})")
    post = to_post(kind, payload[key])
    return build_request(payload, f"{kind}-{post.id}", post, command_in(post))


def _invited(payload: dict[str, Any]) -> Request:
    """A review that the settings may want. Its author is whoever pushed, or asked for it."""
    pull, sender = payload["pull_request"], payload["sender"]["login"]
    reviewer = (payload.get("requested_reviewer") or {}).get("login") or (payload.get("requested_team") or {}).get(
        "slug"
    )
    if sender.endswith("[bot]") or (payload["action"] == "opened" and is_marked(pull["body"] or "")):
        raise Ignored("a bot caused this event")
    if not reviewer and (pull.get("draft") or payload["action"] not in _NEW_CODE):
        raise Ignored("the pull request is a draft")
    post = Post("comment", 0, sender, "maintainer", "Review this pull request.")
    name = f"review-{pull['head']['sha'][:12]}" + (f"-{reviewer}-{pull.get('updated_at')}" if reviewer else "")
    return replace(
        build_request(payload, name, post, Command("review")), automatic=not reviewer, reviewer=reviewer or ""
    )


def build_request(payload: dict[str, Any], name: str, post: Post, command: Command) -> Request:
    """A request about the thread of an event."""
    pull, repository = payload.get("pull_request"), payload["repository"]
    inline = payload["comment"] if post.kind == "review-comment" else None
    return Request(
        id=name,
        repository=repository["full_name"],
        default_branch=repository["default_branch"],
        issue=to_issue(pull or payload["issue"]),
        post=post,
        command=command,
        review_thread=(inline.get("in_reply_to_id") or inline["id"]) if inline else None,
        head_commit=pull["head"]["sha"] if pull else "",
    )
