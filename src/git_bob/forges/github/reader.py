"""GitHub and GitHub Enterprise Server."""

import contextlib
import re
from functools import cached_property
from typing import cast
from urllib.parse import quote

from github import Auth

from git_bob.core.environ import env
from git_bob.core.errors import BobError, ForgeError
from git_bob.core.forge import PAGE_SIZE, NewCommit, Remote
from git_bob.core.review import Anchor, NewReview
from git_bob.core.threads import FailedJob, Issue, Link, Permission, Post, PullRequest, ReviewThread
from git_bob.forges import github_commits, github_jobs
from git_bob.forges.github_api import Api
from git_bob.forges.github_auth import login_from_env
from git_bob.forges.github_json import DRAFT_PREFIX, Json, login, to_issue, to_post, to_pull_request
from git_bob.forges.github_links import Links
from git_bob.forges.rest import git_remote, if_found

_RESOLVED = """
query($owner: String!, $name: String!, $number: Int!, $after: String) {
  repository(owner: $owner, name: $name) { pullRequest(number: $number) { reviewThreads(first: 100, after: $after) {
    nodes { isResolved comments(first: 1) { nodes { fullDatabaseId } } }
    pageInfo { hasNextPage endCursor }
  } } }
}"""


def addresses() -> tuple[str, str]:
    """The addresses of the web server and of its API. Neither is the public one if the other is not."""
    server, api = env("GITHUB_SERVER_URL", "GIT_SERVER_URL").rstrip("/"), env("GITHUB_API_URL").rstrip("/")
    server = server or api.removesuffix("/api/v3").replace("://api.", "://") or "https://github.com"
    return server, api or ("https://api.github.com" if server == "https://github.com" else f"{server}/api/v3")


class GitHub:
    """One repository. The methods are those of `Forge`."""

    def __init__(self, repository: str, auth: Auth.Auth | None) -> None:
        self.repository, self._auth = repository, auth
        self.server, api = addresses()
        self.api = Api(api, repository, auth)
        self.links = Links(self.api, self.server, api)
        self._me = ""
        self._posted: set[int] = set()

    @classmethod
    def from_env(cls, repository: str, login_optional: bool = False) -> "GitHub":
        """With the App or the token that the environment has."""
        if not re.fullmatch(r"[\w.-]+/[\w.-]+", repository):
            raise BobError(f"`{repository}` is not a repository. Write it as `owner/name`.")
        auth = login_from_env(addresses()[1], repository)
        if not (auth or login_optional):
            raise BobError("There is no token for GitHub. Set `GITHUB_TOKEN` or `GITHUB_API_KEY`.")
        return cls(repository, auth)

    @property
    def token(self) -> str:
        """The token that is valid now."""
        auth = self._auth
        return self.api.guarded("issue a token for the App", lambda: auth.token) if auth else ""

    def remote(self) -> Remote:
        return git_remote(self.server, self.repository, self.token)

    def reference(self, number: int) -> str:
        return f"#{number}"

    def pull_ref(self, number: int) -> str:
        return f"refs/pull/{number}/head"

    def compare_url(self, base: str, branch: str) -> str:
        return f"{self.server}/{self.repository}/compare/{quote(base)}...{quote(branch)}"

    def file_url(self, commit: str, path: str) -> str:
        return f"{self.server}/{self.repository}/blob/{commit}/{quote(path, errors='surrogateescape')}?raw=true"

    def link(self, url: str) -> Link | None:
        return self.links.parse(url)

    def attachment(self, link: Link, number: int) -> bytes:
        return self.links.attachment(link, number, self.token)

    def public_neighbour(self, repository: str) -> "GitHub":
        other = GitHub(repository, Auth.Token(self.token) if self.token else None)
        if other.api.get(f"show {repository}", "")["private"]:
            raise ForgeError(f"{repository} is private, and other private repositories are not read.", 403)
        return other

    def file(self, ref: str, path: str) -> bytes | None:
        return if_found(lambda: self.links.file(self.repository, ref, path, self.token))

    def is_me(self, login: str) -> bool:
        # An installation's token cannot ask for its own name, but a reaction shows it. Until then, any App counts:
        # only an administrator can install one.
        me = self._me or self._user
        return login == me if me else login.endswith("[bot]")

    @cached_property
    def _user(self) -> str:
        if not self.token or self.token.startswith("ghs_"):
            return ""
        try:
            return str(self.api.get("name the token's account", "/user")["login"])
        except ForgeError as error:
            if error.status != 403:
                raise
            return ""

    def check_token(self) -> str:
        self.default_branch()
        # GitHub checks the permission before the body, so an empty body gets 422 or 403, and creates nothing.
        missing = []
        for permission, path in (("contents", "git/refs"), ("issues", "issues"), ("pull-requests", "pulls")):
            try:
                self.api.write("check the token", "POST", path, {})
            except ForgeError as error:
                if error.status not in (403, 404, 410, 422):
                    raise
                missing += [f"`{permission}: write`"] * (error.status != 422)
        if missing:
            raise ForgeError(
                f"The token lacks {', '.join(missing)} on {self.repository}. "
                "Grant that under `permissions` in the workflow, or in the token's settings.",
                403,
            )
        return f"It may write contents, issues and pull requests in {self.repository}."

    def permission(self, login: str) -> Permission:
        path = f"collaborators/{quote(login, safe='')}/permission"
        found = if_found(lambda: self.api.get("look up a permission", path))
        return cast(Permission, found["permission"]) if found else "none"

    def default_branch(self) -> str:
        return str(self.api.get(f"show {self.repository}|contents: read", "")["default_branch"])

    def issue(self, number: int) -> Issue:
        return to_issue(self.api.get(f"show #{number}|issues: read", f"issues/{number}"))

    def issues(self, state: str) -> list[Issue]:
        return [to_issue(item) for item in self.api.pages("list the issues|issues: read", "issues", state=state)]

    def find_issues(self, words: str, state: str, page: int) -> list[Issue]:
        doing = "search the issues|issues: read"
        if not words.strip():
            return [
                to_issue(item) for item in self.api.get(doing, "issues", state=state, per_page=PAGE_SIZE, page=page)
            ]
        # GitHub searches one kind at a time, so each gets half of the page.
        terms = self.search_terms(words) + f" state:{state}" * (state != "all")
        found = (
            self.api.get(doing, "/search/issues", q=f"{terms} is:{kind}", per_page=PAGE_SIZE // 2, page=page)["items"]
            for kind in ("issue", "pull-request")
        )
        return [to_issue(item) for items in found for item in items]

    def search_terms(self, words: str) -> str:
        """A query for this repository alone. Each word is quoted, or `repo:` or `OR` in it would widen the search."""
        quoted = (f'"{word}"' for word in re.sub(r'["\\]', " ", words[:200]).split())
        return " ".join([f"repo:{self.repository}", *quoted])

    def comments(self, number: int) -> list[Post]:
        listed = self.api.pages("list the comments|issues: read", f"issues/{number}/comments")
        self._posted.update(item["id"] for item in listed)
        return [to_post("comment", item) for item in listed]

    def pull_request(self, number: int) -> PullRequest:
        return to_pull_request(self.api.get(f"show #{number}|pull-requests: read", f"pulls/{number}"))

    def open_pull_request_from(self, branch: str) -> PullRequest | None:
        found = self._open_from(branch)
        return to_pull_request(found) if found else None

    def _open_from(self, branch: str) -> Json | None:
        head = f"{self.repository.partition('/')[0]}:{branch}"
        return next(iter(self.api.get("list pull requests|pull-requests: read", "pulls", head=head)), None)

    def reviews(self, number: int) -> list[Post]:
        listed = self.api.pages("list the reviews|pull-requests: read", f"pulls/{number}/reviews")
        return [to_post("review", item) for item in listed if item["body"] and item["state"] != "PENDING"]

    def review_threads(self, number: int) -> list[ReviewThread]:
        listed = self.api.pages("list the review comments|pull-requests: read", f"pulls/{number}/comments")
        self._posted.update(item["id"] for item in listed)
        threads: dict[int, list[Json]] = {}
        for item in listed:
            threads.setdefault(item.get("in_reply_to_id") or item["id"], []).append(item)
        resolved = self._resolved(number) if threads and self.token else set()
        return [
            ReviewThread(
                items[0]["path"],
                items[0].get("line"),
                items[0]["diff_hunk"],
                first in resolved,
                tuple(to_post("review-comment", item) for item in items),
            )
            for first, items in threads.items()
        ]

    def _resolved(self, number: int) -> set[int]:
        """The first comments of resolved threads. Only GraphQL knows them."""
        owner, _, name = self.repository.partition("/")
        resolved: set[int] = set()
        after = None
        while True:
            data = self.api.graphql(
                "list review threads", _RESOLVED, owner=owner, name=name, number=number, after=after
            )
            page = data["repository"]["pullRequest"]["reviewThreads"]
            firsts = (
                first for thread in page["nodes"] if thread["isResolved"] for first in thread["comments"]["nodes"]
            )
            resolved.update(int(first["fullDatabaseId"]) for first in firsts)
            if not page["pageInfo"]["hasNextPage"]:
                return resolved
            after = page["pageInfo"]["endCursor"]

    def failed_jobs(self, commit: str) -> list[FailedJob]:
        return github_jobs.failed_jobs(self.api, commit)

    def react(self, number: int, post: Post | None, reaction: str) -> None:
        # The REST API has no reactions on a review, so those go to the pull request.
        target = _comment_path(post) if post and post.kind.endswith("comment") else f"issues/{number}"
        self._me = login(self.api.write("react|issues: write", "POST", f"{target}/reactions", {"content": reaction}))

    def comment(self, number: int, body: str, review_thread: int | None = None) -> Post:
        listing = f"pulls/{number}/comments" if review_thread else f"issues/{number}/comments"

        def applied() -> Json | None:
            listed = self.api.pages("list the comments", listing)
            return next((item for item in listed if item["body"] == body and item["id"] not in self._posted), None)

        path = f"{listing}/{review_thread}/replies" if review_thread else listing
        made = self.api.write("comment|issues: write` and `pull-requests: write", "POST", path, {"body": body}, applied)
        self._posted.add(made["id"])
        return to_post("review-comment" if review_thread else "comment", made)

    def edit_comment(self, number: int, post: Post, body: str) -> None:
        self.api.write("edit a comment|issues: write", "PATCH", _comment_path(post), {"body": body})

    def commit(self, commit: NewCommit) -> str:
        return github_commits.publish(self.api, commit)

    def create_branch(self, branch: str, commit: str) -> None:
        github_commits.point(self.api, branch, commit, new=True)

    def create_pull_request(self, branch: str, base: str, title: str, body: str, draft: bool) -> PullRequest:
        fields = {"head": branch, "base": base, "title": title, "body": body, "draft": draft}
        doing = "open the pull request|pull-requests: write"
        try:
            return to_pull_request(self.api.write(doing, "POST", "pulls", fields, lambda: self._open_from(branch)))
        except ForgeError as error:
            # Not every plan has drafts in private repositories.
            if not (draft and error.status == 422 and "draft" in str(error).lower()):
                raise
            return self.create_pull_request(branch, base, DRAFT_PREFIX + title, body, draft=False)

    def update_pull_request(self, pull: PullRequest, title: str, body: str, draft: bool) -> None:
        doing = "update the pull request|pull-requests: write"
        title, is_draft = title.removeprefix(DRAFT_PREFIX), pull.draft and not pull.title.startswith(DRAFT_PREFIX)
        if draft != is_draft:
            mutation = "convertPullRequestToDraft" if draft else "markPullRequestReadyForReview"
            query = f"mutation($id: ID!) {{ {mutation}(input: {{pullRequestId: $id}}) {{ clientMutationId }} }}"
            with contextlib.suppress(ForgeError):
                self.api.graphql(doing, query, id=pull.node)
                is_draft = draft
        title = DRAFT_PREFIX + title if draft and not is_draft else title
        self.api.write(doing, "PATCH", f"pulls/{pull.number}", {"title": title, "body": body})

    def create_review(self, number: int, review: NewReview) -> None:
        path = f"pulls/{number}/reviews"

        def applied() -> Json | None:
            return next(
                (item for item in self.api.pages("list the reviews", path) if item["body"] == review.body), None
            )

        comments = [_position(anchor) | {"body": body} for anchor, body in review.comments]
        fields = {"commit_id": review.commit, "event": "COMMENT", "body": review.body, "comments": comments}
        self.api.write("post the review|pull-requests: write", "POST", path, fields, applied)

    def request_review(self, number: int, login: str) -> None:
        path = f"pulls/{number}/requested_reviewers"
        self.api.write(f"ask {login} for a review|pull-requests: write", "POST", path, {"reviewers": [login]})

    def create_issue(self, title: str, body: str) -> Issue:
        def applied() -> Json | None:
            newest = self.api.get("list the issues", "issues", state="all")
            return next((item for item in newest if (item["title"], item["body"]) == (title, body)), None)

        fields = {"title": title, "body": body}
        return to_issue(self.api.write("open an issue|issues: write", "POST", "issues", fields, applied))

    def add_sub_issue(self, parent: int, child: Issue) -> None:
        path = f"issues/{parent}/sub_issues"

        def applied() -> Json | None:
            return next((item for item in self.api.pages("list sub-issues", path) if item["id"] == child.id), None)

        self.api.write("link a sub-issue|issues: write", "POST", path, {"sub_issue_id": child.id}, applied)

    def close_issue(self, number: int) -> None:
        self.api.write(f"close #{number}|issues: write", "PATCH", f"issues/{number}", {"state": "closed"})


def _position(anchor: Anchor) -> Json:
    side = "LEFT" if anchor.deleted else "RIGHT"
    start = {"start_line": anchor.first, "start_side": side} if anchor.first < anchor.last else {}
    return {"path": anchor.path, "line": anchor.last, "side": side, **start}


def _comment_path(post: Post) -> str:
    return f"{'pulls' if post.kind == 'review-comment' else 'issues'}/comments/{post.id}"
