"""Gitea, and Forgejo, which has the same API."""

import re
from functools import cached_property
from urllib.parse import quote, unquote, urlsplit

from git_bob.core.errors import ForgeError
from git_bob.core.forge import PAGE_SIZE, NewCommit, Remote
from git_bob.core.review import NewReview
from git_bob.core.threads import FailedJob, Issue, Link, Permission, Post, PullRequest, ReviewThread
from git_bob.forges import gitea_jobs
from git_bob.forges.downloads import download, origin, path_of
from git_bob.forges.gitea_access import Access
from git_bob.forges.gitea_api import Api
from git_bob.forges.gitea_json import DRAFT_PREFIX, WORKFLOW_ACCOUNTS, Reader, to_pull_request
from git_bob.forges.gitea_reviews import Reviews
from git_bob.forges.github_json import login as author_of
from git_bob.forges.rest import Json, git_remote, with_text

_REPOSITORY = r"/(?P<repository>[\w.-]+/[\w.-]+)"
_ATTACHMENT = re.compile(rf"(?:{_REPOSITORY})?/attachments/[0-9a-f-]{{36}}")
_THREAD = re.compile(rf"{_REPOSITORY}/(?:issues|pulls)/(?P<rest>\d+)(?:/\w*)?")
_FILE = re.compile(rf"{_REPOSITORY}/(?:src|raw|media)/(?:branch|tag|commit)/(?P<rest>.+/.+)")


class Gitea:
    """One repository. The methods are those of `Forge`."""

    def __init__(self, server: str, repository: str, token: str) -> None:
        self.server, self.repository, self.token = server, repository, token
        self.api = Api(server, repository, token)
        self.access = Access(self.api, repository.partition("/")[0])
        self.reader = Reader(server, self.access.role)
        self._seen: set[int] = set()

    def remote(self) -> Remote:
        return git_remote(self.server, self.repository, self.token)

    def reference(self, number: int) -> str:
        return f"#{number}"

    def pull_ref(self, number: int) -> str:
        return f"refs/pull/{number}/head"

    def compare_url(self, base: str, branch: str) -> str:
        return f"{self.server}/{self.repository}/compare/{quote(base)}...{quote(branch)}"

    def file_url(self, commit: str, path: str) -> str:
        return f"{self.server}/{self.repository}/media/commit/{commit}/{quote(path, errors='surrogateescape')}"

    def _is_ours(self, address: str) -> bool:
        return address == origin(self.server)

    def link(self, url: str) -> Link | None:
        if not self._is_ours(origin(url)):
            return None
        path = path_of(url, self.server)
        if _ATTACHMENT.fullmatch(path):
            return Link("attachment", url)
        if thread := _THREAD.fullmatch(path):
            return Link("thread", url, thread["repository"], thread["rest"])
        file = _FILE.fullmatch(path)
        return Link("file", url, file["repository"], unquote(file["rest"])) if file else None

    def attachment(self, link: Link, number: int) -> bytes:
        # The token would also open the uploads of other private repositories, so it only serves this thread's.
        name = urlsplit(link.url).path.rpartition("/")[2]
        posts = [self.api.get(f"show #{number}", f"issues/{number}"), *self._comments(number)]
        here = any(asset["uuid"] == name for post in posts for asset in post.get("assets") or [])
        return download(f"{self.server}/attachments/{name}", self._is_ours, self.api.headers if here else None)

    def public_neighbour(self, repository: str) -> "Gitea":
        other = Gitea(self.server, repository, self.token)
        about = other.api.get(f"show {repository}", "")
        if about["private"] or about["owner"].get("visibility") != "public":
            raise ForgeError(f"{repository} is private, and other private repositories are not read.", 403)
        return other

    def file(self, ref: str, path: str) -> bytes | None:
        # For a ref that does not exist, `raw` alone would give the default branch's file.
        found = self.api.find(f"show {path}", f"contents/{quote(path)}", ref=ref)
        if not isinstance(found, dict):
            return None
        url = self.api.url + self.api.path(f"raw/{quote(path)}?ref={quote(ref, safe='')}")
        return download(url, self._is_ours, self.api.headers)

    def is_me(self, login: str) -> bool:
        return bool(self.token) and login == self._me

    @cached_property
    def _me(self) -> str:
        return str(self.api.get("name the token's account", "/user")["login"])

    def check_token(self) -> str:
        self.default_branch()
        # The permission is checked before the body, so an empty body gets 422 or 403, and creates nothing.
        for what, path in (("branches", "branches"), ("issues", "issues"), ("pull requests", "pulls")):
            try:
                self.api.write(f"let the token make {what}", "POST", path, {})
            except ForgeError as error:
                if error.status != 422:
                    raise
        return f"{self._me} may write contents, issues and pull requests in {self.repository}."

    def permission(self, login: str) -> Permission:
        return self.access.permission(login)

    def default_branch(self) -> str:
        return str(self.api.get(f"show {self.repository}", "")["default_branch"])

    def issue(self, number: int) -> Issue:
        return self.reader.issue(self.api.get(f"show #{number}", f"issues/{number}"))

    def issues(self, state: str) -> list[Issue]:
        return [self.reader.issue(item) for item in self.api.pages("list the issues", "issues", state=state)]

    def find_issues(self, words: str, state: str, page: int) -> list[Issue]:
        found = self.api.get("search the issues", "issues", q=words[:200], state=state, limit=PAGE_SIZE, page=page)
        return [self.reader.issue(item) for item in found]

    def _comments(self, number: int) -> list[Json]:
        return self.api.pages("list the comments", f"issues/{number}/comments")

    def comments(self, number: int) -> list[Post]:
        listed = self._comments(number)
        self._seen.update(item["id"] for item in listed)
        return [self.reader.post("comment", item) for item in listed]

    def pull_request(self, number: int) -> PullRequest:
        return to_pull_request(self.api.get(f"show #{number}", f"pulls/{number}"))

    def open_pull_request_from(self, branch: str) -> PullRequest | None:
        found = self._open_from(branch)
        return to_pull_request(found) if found else None

    def _open_from(self, branch: str) -> Json | None:
        # The list cannot be filtered by branch.
        listed = self.api.pages("list pull requests", "pulls", state="open")
        return next((item for item in listed if item["head"]["ref"] == branch and not to_pull_request(item).fork), None)

    def reviews(self, number: int) -> list[Post]:
        return [self.reader.post("review", item) for item in Reviews(self.api, number).submitted() if item["body"]]

    def review_threads(self, number: int) -> list[ReviewThread]:
        return [
            ReviewThread(
                items[0]["path"],
                items[0]["position"] or items[0]["original_position"] or None,
                items[0]["diff_hunk"],
                bool(items[0].get("resolver")),
                tuple(self.reader.post("review-comment", item) for item in items),
            )
            for items in Reviews(self.api, number).conversations()
        ]

    def find_review(self, number: int, login: str, body: str, place: int) -> list[Post]:
        """Somebody's review with this text, and then its inline comments. An event gives no more than that.

        It is the one at `place`, counted from 1, or else the last one: deleting a review shifts the places.
        """
        reviews = Reviews(self.api, number)
        submitted = reviews.submitted()
        theirs = (item for item in (*submitted[place - 1 : place], *reversed(submitted)) if author_of(item) == login)
        if not (found := with_text(theirs, "body", body)):
            return []
        inline = (self.reader.post("review-comment", item) for item in reviews.comments_of(found))
        return [self.reader.post("review", found), *inline]

    def failed_jobs(self, commit: str) -> list[FailedJob]:
        return gitea_jobs.failed_jobs(self.api, f"{self.server}/{self.repository}", commit)

    def react(self, number: int, post: Post | None, reaction: str) -> None:
        target = f"comments/{post.id}" if post and post.kind.endswith("comment") else number
        self.api.write("react", "POST", f"issues/{target}/reactions", {"content": reaction})

    def comment(self, number: int, body: str, review_thread: int | None = None) -> Post:
        if review_thread and (reply := Reviews(self.api, number).reply(review_thread, body)):
            return self.reader.post("review-comment", reply)

        def applied() -> Json | None:
            return with_text((item for item in self._comments(number) if item["id"] not in self._seen), "body", body)

        made = self.api.write("comment", "POST", f"issues/{number}/comments", {"body": body}, applied)
        self._seen.add(made["id"])
        return self.reader.post("comment", made)

    def edit_comment(self, number: int, post: Post, body: str) -> None:
        self.api.write("edit a comment", "PATCH", f"issues/comments/{post.id}", {"body": body})

    def commit(self, commit: NewCommit) -> str:
        return commit.push()

    def create_branch(self, branch: str, commit: str) -> None:
        def applied() -> Json | None:
            found = self.api.find("show a branch", f"branches/{quote(branch)}")
            return found if found and found["commit"]["id"] == commit else None

        fields = {"new_branch_name": branch, "old_ref_name": commit}
        self.api.write(f"make the branch {branch}", "POST", "branches", fields, applied)

    def create_pull_request(self, branch: str, base: str, title: str, body: str, draft: bool) -> PullRequest:
        fields = {"head": branch, "base": base, "title": DRAFT_PREFIX * draft + title, "body": body}
        try:
            made = self.api.write("open the pull request", "POST", "pulls", fields, lambda: self._open_from(branch))
        except ForgeError as error:
            if error.status not in (403, 404) or self._me not in WORKFLOW_ACCOUNTS:
                raise
            cure = "Add the token of an account for the bot as the secret `GIT_BOB_TOKEN`."
            raise ForgeError(f"The workflow's own token may not open pull requests here. {cure}", 403) from error
        return to_pull_request(made)

    def update_pull_request(self, pull: PullRequest, title: str, body: str, draft: bool) -> None:
        fields = {"title": DRAFT_PREFIX * draft + title, "body": body}
        self.api.write("update the pull request", "PATCH", f"pulls/{pull.number}", fields)

    def create_review(self, number: int, review: NewReview) -> None:
        Reviews(self.api, number).create(review)

    def request_review(self, number: int, login: str) -> None:
        path = f"pulls/{number}/requested_reviewers"
        self.api.write(f"ask {login} for a review", "POST", path, {"reviewers": [login]})

    def create_issue(self, title: str, body: str) -> Issue:
        def applied() -> Json | None:
            newest = self.api.get("list the issues", "issues", state="all", type="issues")
            return with_text((item for item in newest if item["title"] == title), "body", body)

        fields = {"title": title, "body": body}
        return self.reader.issue(self.api.write("open an issue", "POST", "issues", fields, applied))

    def add_sub_issue(self, parent: int, child: Issue) -> None:
        # There are no sub-issues. The nearest thing is an issue that waits for others.
        path, (owner, name) = f"issues/{parent}/dependencies", self.repository.split("/")

        def applied() -> Json | None:
            return next((item for item in self.api.pages("list dependencies", path) if item["id"] == child.id), None)

        if not applied():
            fields = {"owner": owner, "repo": name, "index": child.number}
            self.api.write("link a sub-issue", "POST", path, fields, applied)

    def close_issue(self, number: int) -> None:
        self.api.write(f"close #{number}", "PATCH", f"issues/{number}", {"state": "closed"})
