"""GitLab's JSON as plain values. A merge request's number is negative, since issues have the same numbers."""

import re
from collections.abc import Callable
from datetime import datetime
from typing import Any

from git_bob.core.marker import is_marked
from git_bob.core.threads import Issue, Post, PullRequest

Json = dict[str, Any]

# A draft is a merge request whose title begins like this.
DRAFT_PREFIX = "Draft: "

_DRAFT = re.compile(r"(?i)^(?:(?:draft:|\[draft\]|\(draft\))\s*)+")
_RELATIVE_UPLOAD = re.compile(r"""(\]\(|src=["'])(?=/uploads/[0-9a-f]{32}/)""")


def thread_path(number: int) -> str:
    """Where the API has an issue or a merge request."""
    return f"merge_requests/{-number}" if number < 0 else f"issues/{number}"


def reference(number: int) -> str:
    """How a text names an issue or a merge request."""
    return f"!{-number}" if number < 0 else f"#{number}"


def login(data: Json) -> str:
    """Who wrote something."""
    return str((data.get("author") or {}).get("username", "ghost"))


def is_public(note: Json) -> bool:
    """Whether somebody wrote a note for all readers of the thread. An answer must not give away an internal one."""
    return not (note["system"] or note.get("internal") or note.get("confidential"))


class Reader:
    """Makes posts and issues. The JSON does not say how an author relates to the project, so `role_of` must."""

    def __init__(self, project_url: str, role_of: Callable[[Json], str]) -> None:
        self.project_url, self.role_of = project_url, role_of

    def post(self, note: Json) -> Post:
        """A note."""
        return Post(
            "review-comment" if note.get("position") else "comment",
            note["id"],
            login(note),
            self.role_of(note.get("author") or {}),
            self._text(note["body"]),
            datetime.fromisoformat(note["created_at"]),
        )

    def issue(self, data: Json) -> Issue:
        """An issue, or a merge request seen as one."""
        is_pull = "source_branch" in data
        return Issue(
            -data["iid"] if is_pull else data["iid"],
            data["title"],
            self._text(data["description"] or ""),
            login(data),
            self.role_of(data.get("author") or {}),
            is_pull,
            data["web_url"],
            data["id"],
            data["state"] == "opened",
        )

    def _text(self, body: str) -> str:
        return body if is_marked(body) else _RELATIVE_UPLOAD.sub(lambda found: found[1] + self.project_url, body)


def to_pull_request(data: Json) -> PullRequest:
    """A merge request, whose title is given without the draft's prefix."""
    return PullRequest(
        number=-data["iid"],
        base_commit=(data.get("diff_refs") or {}).get("base_sha") or "",
        title=_DRAFT.sub("", data["title"]),
        body=data["description"] or "",
        author=login(data),
        url=data["web_url"],
        head_branch=data["source_branch"],
        head_commit=data["sha"] or "",
        base_branch=data["target_branch"],
        open=data["state"] == "opened",
        draft=bool(data.get("draft")),
        fork=data["source_project_id"] != data["target_project_id"],
    )
