"""From the payload of a GitHub Actions event to a request.

A request is built from the payload alone, so a later comment or edit cannot change it.
"""

from dataclasses import replace

from git_bob.core.environ import agent_name
from git_bob.core.marker import is_marked
from git_bob.core.threads import Command, Post, PostKind, Request
from git_bob.forges.events import ACTIONS_BOT, CiFailure, Ignored, command_in, handed_over, is_own_label
from git_bob.forges.github.parsing import author_of, to_issue, to_post, to_pull_request, to_time
from git_bob.forges.payloads import Json

# The events and actions that bring a new text: the key of that text in the payload, and what kind of post it is.
_NEW_TEXT: dict[tuple[str, str], tuple[str, PostKind]] = {
    ("issues", "opened"): ("issue", "issue"),
    ("issue_comment", "created"): ("comment", "comment"),
    ("pull_request", "opened"): ("pull_request", "issue"),
    ("pull_request_review", "submitted"): ("review", "review"),
    ("pull_request_review_comment", "created"): ("comment", "review-comment"),
}
# The actions on a pull request that bring new code, and those after which it may want a review.
_PUSHED = ("opened", "reopened", "synchronize")
_REVIEWABLE = (*_PUSHED, "ready_for_review")


def request_in(event: str, payload: Json) -> Request:
    """The request in an event: a command, or else a review that the settings may want. Raises `Ignored`."""
    try:
        request = _command_request(event, payload)
    except Ignored:
        if event != "pull_request" or payload.get("action") not in (*_REVIEWABLE, "review_requested"):
            raise
        request = _review_request(payload)
    from_a_fork = "pull_request" in payload and to_pull_request(payload["pull_request"]).fork
    if from_a_fork and request.command.trigger != "prove":
        raise Ignored(
            "the events of a fork's pull request carry no secrets, so no model can be asked. A maintainer can write "
            f"`{agent_name()} {request.command.trigger}` in the pull request's main conversation"
        )
    return request


def push_in(event: str, payload: Json) -> Request | None:
    """The request to prove a pull request, if the event brings new code to it, whoever pushed that."""
    if event != "pull_request" or payload.get("action") not in _PUSHED:
        return None
    pull = payload["pull_request"]
    # The bot's own pull request opens with its verdict.
    if _opened_with_marker(payload) and not to_pull_request(pull).fork:
        return None
    post = Post("comment", None, author_of(pull), "outsider", "")
    request = _build_request(payload, f"prove-{pull['head']['sha'][:12]}", post, Command("prove"))
    return replace(request, automatic=True)


def ci_failure_in(event: str, payload: Json) -> CiFailure | None:
    """The failure that an event of CI tells of, or None for another event. Raises `Ignored` if nothing has failed."""
    if event in ("workflow_run", "check_suite"):
        run = payload[event]
        has_failed = run.get("conclusion") in ("failure", "timed_out")
        commit = run["head_sha"]
        branches = [run.get("head_branch") or ""]
    elif event == "status":
        has_failed = payload["state"] in ("failure", "error")
        commit = payload["sha"]
        branches = [branch["name"] for branch in payload["branches"] if branch["commit"]["sha"] == commit]
    else:
        return None
    if not has_failed or not branches:
        raise Ignored("no CI has failed on the newest commit of a branch")
    repository = payload["repository"]
    return CiFailure(repository["full_name"], repository["default_branch"], branches[0], commit)


def _handover_request(payload: Json) -> Request:
    """The request in a new label or assignee. Only the forge can say whether that assignee is the bot."""
    assignee = ""
    if payload["action"] == "assigned":
        assignee = (payload.get("assignee") or {}).get("login", "")
        if not assignee or assignee.endswith("[bot]"):
            raise Ignored("somebody else was assigned")
    elif not is_own_label((payload.get("label") or {}).get("name", "")):
        raise Ignored(f"the label is not {agent_name()}")
    sender = payload["sender"]["login"]
    if sender.endswith("[bot]") and sender != ACTIONS_BOT:
        raise Ignored(f"{sender} is a bot")
    thread = payload.get("pull_request") or payload["issue"]
    if thread.get("state") == "closed":
        raise Ignored("the thread is closed")
    when = thread.get("updated_at")
    post, command = handed_over(sender, "pull_request" in payload, to_time(when))
    # Without the action in it, a label and an assignee that are set together are one request.
    return replace(_build_request(payload, f"handover-{when}", post, command), assignee=assignee)


def _command_request(event: str, payload: Json) -> Request:
    action = payload.get("action", "no action")
    if event in ("issues", "pull_request") and action in ("labeled", "assigned"):
        return _handover_request(payload)
    if (event, action) not in _NEW_TEXT:
        raise Ignored(f"git-bob does not serve the event {event} ({action})")
    key, kind = _NEW_TEXT[event, action]
    post = to_post(kind, payload[key])
    return _build_request(payload, f"{kind}-{post.id}", post, command_in(post))


def _review_request(payload: Json) -> Request:
    """A review that the settings may want. Its author is whoever pushed, or asked for it."""
    pull = payload["pull_request"]
    sender = payload["sender"]["login"]
    reviewer = _requested_reviewer(payload)
    if sender.endswith("[bot]") or _opened_with_marker(payload):
        raise Ignored("a bot caused this event")
    if not reviewer and (pull.get("draft") or payload["action"] not in _REVIEWABLE):
        raise Ignored("the pull request is a draft")
    request_id = f"review-{pull['head']['sha'][:12]}"
    if reviewer:
        request_id += f"-{reviewer}-{pull.get('updated_at')}"
    post = Post("comment", None, sender, "maintainer", "Review this pull request.")
    request = _build_request(payload, request_id, post, Command("review"))
    return replace(request, automatic=not reviewer, reviewer=reviewer)


def _requested_reviewer(payload: Json) -> str:
    person = payload.get("requested_reviewer") or {}
    team = payload.get("requested_team") or {}
    return str(person.get("login") or team.get("slug") or "")


def _opened_with_marker(payload: Json) -> bool:
    return payload["action"] == "opened" and is_marked(payload["pull_request"]["body"] or "")


def _build_request(payload: Json, request_id: str, post: Post, command: Command) -> Request:
    pull = payload.get("pull_request")
    review_thread = None
    if post.kind == "review-comment":
        review_thread = payload["comment"].get("in_reply_to_id") or payload["comment"]["id"]
    return Request(
        id=request_id,
        repository=payload["repository"]["full_name"],
        default_branch=payload["repository"]["default_branch"],
        issue=to_issue(pull or payload["issue"]),
        post=post,
        command=command,
        review_thread=review_thread,
        head_commit=pull["head"]["sha"] if pull else "",
    )
