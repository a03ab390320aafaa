"""GitHub's JSON as plain values. Webhook payloads and API replies share these shapes."""

from datetime import UTC, datetime
from typing import Any

from git_bob.core.threads import Issue, Post, PostKind, PullRequest

Json = dict[str, Any]

# Stands for the draft state where a repository's plan has none.
DRAFT_PREFIX = "[Draft] "

_ROLES = {"OWNER": "owner", "MEMBER": "member", "COLLABORATOR": "collaborator", "CONTRIBUTOR": "past contributor"}


def login(data: Json) -> str:
    """Who wrote something. A deleted account has no user."""
    return str((data.get("user") or {}).get("login", "ghost"))


def _role(data: Json) -> str:
    return "bot" if login(data).endswith("[bot]") else _ROLES.get(data.get("author_association", ""), "outsider")


def moment(value: str | int | None) -> datetime | None:
    """A time. Some payloads give it in seconds."""
    if not value:
        return None
    return datetime.fromtimestamp(value, UTC) if isinstance(value, int) else datetime.fromisoformat(value)


def to_post(kind: PostKind, data: Json) -> Post:
    """A comment, a review, or an issue's opening text."""
    created = moment(data.get("created_at") or data.get("submitted_at"))
    return Post(
        kind, data["id"], login(data), _role(data), data.get("body") or "", created, moment(data.get("updated_at"))
    )


def to_issue(data: Json) -> Issue:
    """An issue, or a pull request seen as one."""
    is_pull = bool(data.get("pull_request")) or "head" in data
    body = data.get("body") or ""
    return Issue(
        data["number"],
        data["title"],
        body,
        login(data),
        _role(data),
        is_pull,
        data["html_url"],
        data["id"],
        data.get("state") != "closed",
    )


def to_pull_request(data: Json) -> PullRequest:
    """A pull request. One whose fork was deleted has no head repository."""
    source = data["head"].get("repo") or {}
    return PullRequest(
        number=data["number"],
        title=data["title"],
        body=data.get("body") or "",
        author=login(data),
        url=data["html_url"],
        head_branch=data["head"]["ref"],
        head_commit=data["head"]["sha"],
        base_branch=data["base"]["ref"],
        open=data["state"] == "open",
        draft=bool(data.get("draft")) or data["title"].startswith(DRAFT_PREFIX),
        fork=source.get("id") != data["base"]["repo"]["id"],
        pushed=moment(source.get("pushed_at")),
        base_commit=data["base"].get("sha") or "",
        node=data.get("node_id", ""),
    )
