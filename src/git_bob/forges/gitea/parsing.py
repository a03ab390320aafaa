"""Gitea's JSON as plain values. Its shapes follow GitHub's, and this module mends where they do not."""

import re
from collections.abc import Callable
from dataclasses import replace

from git_bob.core.marker import is_marked
from git_bob.core.threads import Issue, Post, PostKind, PullRequest
from git_bob.forges import github_json
from git_bob.forges.github_json import Json, login, moment

WORKFLOW_ACCOUNTS = ("gitea-actions", "forgejo-actions")
# A draft is a pull request whose title begins like this.
DRAFT_PREFIX = "WIP: "

_DRAFT = re.compile(r"(?i)^(?:WIP:|\[WIP\])\s*")
_RELATIVE_UPLOAD = re.compile(r"""(\]\(|src=["'])/?(?=attachments/[0-9a-f-]{36})""")


class Reader:
    """Makes posts and issues. The JSON does not say how an author relates to the repository, so `role_of` must."""

    def __init__(self, server: str, role_of: Callable[[str], str]) -> None:
        self.server, self.role_of = server, role_of

    def post(self, kind: PostKind, data: Json) -> Post:
        """A comment, a review, or an issue's opening text."""
        return replace(github_json.to_post(kind, data), role=self.role_of(login(data)), body=self._body(data))

    def issue(self, data: Json) -> Issue:
        """An issue, or a pull request seen as one."""
        return replace(github_json.to_issue(data), role=self.role_of(login(data)), body=self._body(data))

    def _body(self, data: Json) -> str:
        """With the full address of every upload. The page also shows those that the text does not name."""
        body = str(data.get("body") or "")
        if is_marked(body):
            return body
        body = _RELATIVE_UPLOAD.sub(lambda found: f"{found[1]}{self.server}/", body)
        unnamed = (asset for asset in data.get("assets") or [] if asset["uuid"] not in body)
        return body + "".join(f"\n\n[{asset['name']}]({self.server}/attachments/{asset['uuid']})" for asset in unnamed)


def to_pull_request(data: Json) -> PullRequest:
    """A pull request, whose title is given without the draft's prefix."""
    head, is_open = data["head"], data["state"] == "open"
    # Through AGit, whoever may read can open a pull request that has neither a fork nor a branch.
    branchless = not head["label"] or (is_open and head["ref"].startswith("refs/pull/"))
    return PullRequest(
        number=data["number"],
        base_commit=data.get("merge_base") or "",
        title=_DRAFT.sub("", data["title"]),
        body=data.get("body") or "",
        author=login(data),
        url=data["html_url"],
        head_branch=head["label"] or head["ref"],
        head_commit=head["sha"],
        base_branch=data["base"]["ref"],
        open=is_open,
        draft=bool(data.get("draft") or _DRAFT.match(data["title"])),
        fork=branchless or head["repo_id"] != data["base"]["repo_id"],
        pushed=moment(data.get("updated_at") if branchless else (head.get("repo") or {}).get("updated_at")),
    )
