"""Writing to a repository on Gitea or Forgejo."""

from urllib.parse import quote

from git_bob.core.errors import ForgeError
from git_bob.core.forge import VERDICT_CHECK, CommitStatus, NewCommit
from git_bob.core.review import NewReview
from git_bob.core.threads import Issue, Post, PullRequest, ThreadId
from git_bob.forges.gitea.client import Client
from git_bob.forges.gitea.parsing import DRAFT_PREFIX, WORKFLOW_ACCOUNTS, to_pull_request
from git_bob.forges.gitea.reviews import Reviews
from git_bob.forges.payloads import Json, find_item, find_text

# What the bot makes, and the path that takes a POST only with the permission for that.
_PERMISSION_PROBES = {"branches": "branches", "issues": "issues", "pull requests": "pulls"}


class GiteaWriter:
    """The `ForgeWriter` of one repository."""

    def __init__(self, client: Client) -> None:
        self._client = client
        self._api = client.api
        self._parser = client.parser

    def check_token(self) -> str:
        # A wrong token or name fails here, with its own message.
        self._client.about()
        # The permission is checked before the body, so an empty body gets 422 or 403, and creates nothing.
        for things, path in _PERMISSION_PROBES.items():
            try:
                self._api.write(f"let the token make {things}", "POST", path, {})
            except ForgeError as error:
                if error.status != 422:
                    raise
        return f"{self._client.own_login} may write contents, issues and pull requests in {self._client.repository}."

    def react(self, thread: ThreadId, post: Post | None, reaction: str) -> None:
        if post and post.kind in ("comment", "review-comment"):
            target = f"issues/comments/{post.id}"
        else:
            target = f"issues/{thread.number}"
        self._api.write("react", "POST", f"{target}/reactions", {"content": reaction})

    def comment(self, thread: ThreadId, body: str, review_thread: int | None = None) -> Post:
        if review_thread:
            reply = Reviews(self._api, thread).reply(review_thread, body)
            if reply:
                return self._parser.post("review-comment", reply)

        def applied() -> Json | None:
            new = [item for item in self._client.comments(thread) if item["id"] not in self._client.known_comments]
            return find_text(new, "body", body)

        created = self._api.write("comment", "POST", f"issues/{thread.number}/comments", {"body": body}, applied)
        self._client.known_comments.add(created["id"])
        return self._parser.post("comment", created)

    def edit_comment(self, thread: ThreadId, post: Post, body: str) -> None:
        self._api.write("edit a comment", "PATCH", f"issues/comments/{post.id}", {"body": body})

    def commit(self, commit: NewCommit) -> str:
        return commit.push()

    def create_branch(self, branch: str, commit: str) -> None:
        def applied() -> Json | None:
            found: Json | None = self._api.find("show a branch", f"branches/{quote(branch)}")
            if found and found["commit"]["id"] == commit:
                return found
            return None

        fields = {"new_branch_name": branch, "old_ref_name": commit}
        self._api.write(f"make the branch {branch}", "POST", "branches", fields, applied)

    def set_commit_status(self, status: CommitStatus) -> None:
        fields = {
            "context": VERDICT_CHECK,
            "state": status.state,
            "description": status.description,
            "target_url": status.url,
        }
        self._api.write("set the commit's status", "POST", f"statuses/{status.commit}", fields)

    def create_pull_request(self, branch: str, base: str, title: str, body: str, draft: bool) -> PullRequest:
        def applied() -> Json | None:
            return self._client.open_pull_from(branch)

        fields = {"head": branch, "base": base, "title": _title(title, draft), "body": body}
        try:
            created = self._api.write("open the pull request", "POST", "pulls", fields, applied)
        except ForgeError as error:
            if error.status in (403, 404) and self._client.own_login in WORKFLOW_ACCOUNTS:
                raise ForgeError(
                    "The workflow's own token may not open pull requests here. "
                    "Add the token of an account for the bot as the secret `GIT_BOB_TOKEN`.",
                    403,
                ) from error
            raise
        return to_pull_request(created)

    def update_pull_request(self, pull: PullRequest, title: str, body: str, draft: bool) -> None:
        fields = {"title": _title(title, draft), "body": body}
        self._api.write("update the pull request", "PATCH", f"pulls/{pull.thread.number}", fields)

    def create_review(self, thread: ThreadId, review: NewReview) -> None:
        Reviews(self._api, thread).create(review)

    def resolve_review_thread(self, thread: ThreadId, review_thread: int) -> None:
        # Gitea 1.25 and Forgejo lack this path, and refuse it with 404 or 405.
        self._api.write("resolve a conversation", "POST", f"pulls/comments/{review_thread}/resolve")

    def request_review(self, thread: ThreadId, login: str) -> None:
        path = f"pulls/{thread.number}/requested_reviewers"
        self._api.write(f"ask {login} for a review", "POST", path, {"reviewers": [login]})

    def create_issue(self, title: str, body: str) -> Issue:
        def applied() -> Json | None:
            newest = self._api.get("list the issues", "issues", state="all", type="issues")
            same_title = [item for item in newest if item["title"] == title]
            return find_text(same_title, "body", body)

        fields = {"title": title, "body": body}
        return self._parser.issue(self._api.write("open an issue", "POST", "issues", fields, applied))

    def add_sub_issue(self, parent: ThreadId, child: Issue) -> None:
        # There are no sub-issues. The nearest thing is an issue that waits for others.
        path = f"issues/{parent.number}/dependencies"

        def applied() -> Json | None:
            return find_item(self._api.pages("list dependencies", path), id=child.id)

        if applied():
            return
        owner, name = self._client.repository.split("/")
        fields = {"owner": owner, "repo": name, "index": child.thread.number}
        self._api.write("link a sub-issue", "POST", path, fields, applied)

    def close_issue(self, thread: ThreadId) -> None:
        self._api.write(f"close {thread}", "PATCH", f"issues/{thread.number}", {"state": "closed"})


def _title(title: str, draft: bool) -> str:
    if draft:
        return DRAFT_PREFIX + title
    return title
