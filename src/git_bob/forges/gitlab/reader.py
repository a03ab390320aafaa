"""GitLab, on gitlab.com or self-hosted."""

import re
from dataclasses import replace
from datetime import datetime
from functools import cached_property
from urllib.parse import quote

from git_bob.core.errors import ForgeError
from git_bob.core.forge import PAGE_SIZE, NewCommit, Remote
from git_bob.core.review import NewReview
from git_bob.core.threads import FailedJob, Issue, Link, Permission, Post, PullRequest, ReviewThread
from git_bob.forges import gitlab_jobs
from git_bob.forges.gitlab_api import Api
from git_bob.forges.gitlab_json import DRAFT_PREFIX, Reader, reference, thread_path, to_pull_request
from git_bob.forges.gitlab_links import Links
from git_bob.forges.gitlab_notes import Notes
from git_bob.forges.gitlab_text import without_quick_actions
from git_bob.forges.rest import Json, git_remote, with_text

DEVELOPER, MAINTAINER = 30, 40

_TOKEN_ACCOUNT = re.compile(r"(?:project|group)_\d+_bot\w*")
_EMOJI = {"+1": "thumbsup", "-1": "thumbsdown", "laugh": "laughing", "hooray": "tada"}


class GitLab:
    """One project. The methods are those of `Forge`; merge request !12 has the number -12."""

    def __init__(self, server: str, repository: str, token: str) -> None:
        self.server, self.repository, self.token = server, repository, token
        self.api = Api(server, repository, token)
        self.links = Links(self.api, server)
        self.reader = Reader(f"{server}/{repository}", self._role)
        self._levels: dict[int, int] = {}
        self._threads: dict[int, Notes] = {}

    def remote(self) -> Remote:
        return git_remote(self.server, self.repository, self.token)

    def reference(self, number: int) -> str:
        return reference(number)

    def pull_ref(self, number: int) -> str:
        return f"refs/merge-requests/{abs(number)}/head"

    def compare_url(self, base: str, branch: str) -> str:
        return f"{self.server}/{self.repository}/-/compare/{quote(base)}...{quote(branch)}"

    def file_url(self, commit: str, path: str) -> str:
        return f"{self.server}/{self.repository}/-/raw/{commit}/{quote(path, errors='surrogateescape')}"

    def link(self, url: str) -> Link | None:
        return self.links.parse(url)

    def attachment(self, link: Link, number: int) -> bytes:
        return self.links.attachment(link)

    def public_neighbour(self, repository: str) -> "GitLab":
        other = GitLab(self.server, repository, self.token)
        about = other.api.get(f"show {repository}", "")
        # A public project can keep its code or its threads to its members.
        parts = (about.get(f"{part}_access_level") for part in ("repository", "issues", "merge_requests"))
        if about.get("visibility") != "public" or "private" in parts:
            raise ForgeError(f"{repository} is private, and other private repositories are not read.", 403)
        return other

    def file(self, ref: str, path: str) -> bytes | None:
        return self.links.file(ref, path)

    def is_me(self, login: str) -> bool:
        return bool(self.token) and login == self._me["username"]

    @cached_property
    def _me(self) -> Json:
        return dict(self.api.get("name the token's account", "/user"))

    def check_token(self) -> str:
        self.default_branch()
        about = self.api.find("show the token's scopes", "/personal_access_tokens/self")
        if self._level(self._me["id"]) < DEVELOPER or (about and "api" not in about["scopes"]):
            raise ForgeError(f"{self._me['username']} may not write to {self.repository}. {self.api.access_cure}", 403)
        return f"{self._me['username']} may write contents, issues and merge requests in {self.repository}."

    def _user(self, login: str) -> int | None:
        return next((user["id"] for user in self.api.get(f"look up {login}", "/users", username=login)), None)

    def _level(self, user: int) -> int:
        if user not in self._levels:
            # `all` counts what is inherited from the groups above.
            member = self.api.find("look up a permission", f"members/all/{user}")
            self._levels[user] = member["access_level"] if member and member["state"] == "active" else 0
        return self._levels[user]

    def _role(self, author: Json) -> str:
        if _TOKEN_ACCOUNT.fullmatch(author.get("username", "")):
            return "bot"
        return "member" if self.token and author and self._level(author["id"]) >= DEVELOPER else "outsider"

    def permission(self, login: str) -> Permission:
        level = self._level(user) if login and (user := self._user(login)) else 0
        return "admin" if level >= MAINTAINER else "write" if level >= DEVELOPER else "read" if level else "none"

    def default_branch(self) -> str:
        return str(self.api.get(f"show {self.repository}", "")["default_branch"])

    def thread(self, number: int) -> Json:
        """An issue or a merge request, as the API gives it."""
        data: Json = self.api.get(f"show {reference(number)}", thread_path(number))
        if data.get("confidential"):
            raise ForgeError(f"#{number} is confidential, and what the bot makes of it could be seen by others.", 403)
        return data

    def issue(self, number: int) -> Issue:
        return self.reader.issue(self.thread(number))

    def issues(self, state: str) -> list[Issue]:
        lists = (self.api.pages("list the issues", kind, **_state(state)) for kind in ("issues", "merge_requests"))
        return self._in_state([item for items in lists for item in items], state)

    def find_issues(self, words: str, state: str, page: int) -> list[Issue]:
        # Issues and merge requests are searched apart, so each gets half of the page.
        query = _state(state) | {"per_page": PAGE_SIZE // 2, "page": page} | ({"search": words[:200]} if words else {})
        lists = (self.api.get("search the issues", kind, **query) for kind in ("issues", "merge_requests"))
        return self._in_state([item for items in lists for item in items], state)

    def _in_state(self, items: list[Json], state: str) -> list[Issue]:
        wanted = (item for item in items if state == "all" or (item["state"] == "opened") == (state == "open"))
        newest = sorted(wanted, key=lambda item: item["created_at"], reverse=True)
        return [self.reader.issue(item) for item in newest if not item.get("confidential")]

    def notes(self, number: int) -> Notes:
        """The discussions of a thread."""
        return self._threads.setdefault(number, Notes(self.api, number))

    def comments(self, number: int) -> list[Post]:
        main = (notes for notes in self.notes(number).discussions().values() if not notes[0].get("position"))
        return sorted((self.reader.post(note) for notes in main for note in notes), key=lambda post: post.id)

    def pull_request(self, number: int) -> PullRequest:
        number = -abs(number)
        pull = to_pull_request(self.thread(number))
        # A version is dated by the server, and a commit by its author.
        versions = self.notes(number).versions() if pull.fork else []
        return replace(pull, pushed=datetime.fromisoformat(versions[0]["created_at"])) if versions else pull

    def open_pull_request_from(self, branch: str) -> PullRequest | None:
        found = self._open_from(branch)
        return to_pull_request(found) if found else None

    def _open_from(self, branch: str) -> Json | None:
        listed = self.api.pages("list merge requests", "merge_requests", state="opened", source_branch=branch)
        return next((item for item in listed if not to_pull_request(item).fork), None)

    def reviews(self, number: int) -> list[Post]:
        # A review's main text is a note like any other, so `comments` has it.
        return []

    def review_threads(self, number: int) -> list[ReviewThread]:
        inline = [notes for notes in self.notes(number).discussions().values() if notes[0].get("position")]
        head = self.thread(number)["sha"] if inline else ""
        threads = []
        for notes in inline:
            place = notes[0]["position"]
            # GitLab moves a position to each new head for as long as its line is unchanged.
            line = place.get("new_line") or place.get("old_line") if place["head_sha"] == head else None
            posts = tuple(replace(self.reader.post(note), kind="review-comment") for note in notes)
            threads.append(ReviewThread(place["new_path"], line, "", bool(notes[0].get("resolved")), posts))
        return threads

    def failed_jobs(self, commit: str) -> list[FailedJob]:
        return gitlab_jobs.failed_jobs(self.api, commit)

    def react(self, number: int, post: Post | None, reaction: str) -> None:
        note = f"/notes/{post.id}" if post and post.kind != "issue" else ""
        try:
            path = f"{thread_path(number)}{note}/award_emoji"
            self.api.write("react", "POST", path, {"name": _EMOJI.get(reaction, reaction)})
        except ForgeError as error:
            if "already been taken" not in str(error):
                raise

    def comment(self, number: int, body: str, review_thread: int | None = None) -> Post:
        return self.reader.post(self.notes(number).add(body, review_thread))

    def edit_comment(self, number: int, post: Post, body: str) -> None:
        self.notes(number).edit(post.id, body)

    def commit(self, commit: NewCommit) -> str:
        return commit.push()

    def create_branch(self, branch: str, commit: str) -> None:
        def applied() -> Json | None:
            found = self.api.find("show a branch", f"repository/branches/{quote(branch, safe='')}")
            return found if found and found["commit"]["id"] == commit else None

        fields = {"branch": branch, "ref": commit}
        self.api.write(f"make the branch {branch}", "POST", "repository/branches", fields, applied)

    def create_pull_request(self, branch: str, base: str, title: str, body: str, draft: bool) -> PullRequest:
        fields = {"source_branch": branch, "target_branch": base, **_texts(title, body, draft)}
        doing = "open the merge request"
        return to_pull_request(self.api.write(doing, "POST", "merge_requests", fields, lambda: self._open_from(branch)))

    def update_pull_request(self, pull: PullRequest, title: str, body: str, draft: bool) -> None:
        self.api.write("update the merge request", "PUT", thread_path(pull.number), _texts(title, body, draft))

    def create_review(self, number: int, review: NewReview) -> None:
        self.notes(number).review(review)

    def request_review(self, number: int, login: str) -> None:
        if not (user := self._user(login)):
            raise ForgeError(f"GitLab has no account named {login}.", 404)
        # The list is replaced as a whole. Where a plan allows one reviewer, the first stays.
        reviewers = [reviewer["id"] for reviewer in self.thread(number).get("reviewers") or []]
        if user not in reviewers:
            fields = {"reviewer_ids": [*reviewers, user]}
            self.api.write(f"ask {login} for a review", "PUT", thread_path(number), fields)

    def create_issue(self, title: str, body: str) -> Issue:
        fields = _texts(title, body, draft=False)

        def applied() -> Json | None:
            newest = self.api.get("list the issues", "issues")
            return with_text((item for item in newest if item["title"] == title), "description", fields["description"])

        return self.reader.issue(self.api.write("open an issue", "POST", "issues", fields, applied))

    def add_sub_issue(self, parent: int, child: Issue) -> None:
        if parent < 0:
            raise ForgeError("GitLab links issues only to issues.", 400)
        fields = {"target_project_id": self.repository, "target_issue_iid": child.number}
        try:
            self.api.write("link a sub-issue", "POST", f"issues/{parent}/links", fields)
        except ForgeError as error:
            # They are linked already.
            if error.status != 409:
                raise

    def close_issue(self, number: int) -> None:
        self.api.write(f"close {reference(number)}", "PUT", thread_path(number), {"state_event": "close"})


def _texts(title: str, body: str, draft: bool) -> Json:
    return {"title": DRAFT_PREFIX * draft + title, "description": without_quick_actions(body)}


def _state(state: str) -> Json:
    """GitLab's `closed` leaves out what was merged, so that state is filtered here."""
    return {"state": "opened"} if state == "open" else {}
