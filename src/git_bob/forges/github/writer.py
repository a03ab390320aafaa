"""Writing to a repository on GitHub."""

from git_bob.core.errors import ForgeError
from git_bob.core.forge import VERDICT_CHECK, CommitStatus, NewCommit
from git_bob.core.review import Anchor, NewReview
from git_bob.core.threads import Issue, Post, PostKind, PullRequest, ThreadId
from git_bob.forges.github import commits, review_threads
from git_bob.forges.github.api import WRITE_CONTENTS, WRITE_ISSUES, WRITE_PULLS, WRITE_STATUSES
from git_bob.forges.github.client import Client
from git_bob.forges.github.parsing import DRAFT_PREFIX, author_of, to_issue, to_post, to_pull_request
from git_bob.forges.payloads import Json, find_item

# For each permission that the bot needs, a path that takes a POST only with it.
_PERMISSION_PROBES = {WRITE_CONTENTS: "git/refs", WRITE_ISSUES: "issues", WRITE_PULLS: "pulls"}


class GitHubWriter:
    """The `ForgeWriter` of one repository."""

    def __init__(self, client: Client) -> None:
        self._client = client
        self._api = client.api

    def check_token(self) -> str:
        repository = self._client.repository
        # A wrong token or name fails here, with its own message.
        self._client.about()
        missing = [permission for permission, path in _PERMISSION_PROBES.items() if not self._may_post(path)]
        if missing:
            raise ForgeError(
                f"The token lacks {', '.join(missing)} on {repository}. "
                "Grant that under `permissions` in the workflow, or in the token's settings.",
                403,
            )
        return f"It may write contents, issues and pull requests in {repository}."

    def react(self, thread: ThreadId, post: Post | None, reaction: str) -> None:
        if post and post.kind in ("comment", "review-comment"):
            target = _comment_path(post)
        else:
            # The REST API has no reactions on a review, so those go to the pull request.
            target = f"issues/{thread.number}"
        created = self._api.write("react", "POST", f"{target}/reactions", {"content": reaction}, needs=WRITE_ISSUES)
        self._client.own_login = author_of(created)

    def comment(self, thread: ThreadId, body: str, review_thread: int | None = None) -> Post:
        kind: PostKind
        if review_thread:
            kind = "review-comment"
            list_path = f"pulls/{thread.number}/comments"
            post_path = f"{list_path}/{review_thread}/replies"
        else:
            kind = "comment"
            list_path = f"issues/{thread.number}/comments"
            post_path = list_path

        def applied() -> Json | None:
            comments = self._api.pages("list the comments", list_path)
            new = [item for item in comments if item["id"] not in self._client.known_comments]
            return find_item(new, body=body)

        needs = f"{WRITE_ISSUES} and {WRITE_PULLS}"
        created = self._api.write("comment", "POST", post_path, {"body": body}, applied, needs=needs)
        self._client.known_comments.add(created["id"])
        return to_post(kind, created)

    def edit_comment(self, thread: ThreadId, post: Post, body: str) -> None:
        self._api.write("edit a comment", "PATCH", _comment_path(post), {"body": body}, needs=WRITE_ISSUES)

    def commit(self, commit: NewCommit) -> str:
        return commits.publish(self._api, commit)

    def create_branch(self, branch: str, commit: str) -> None:
        commits.set_branch(self._api, branch, commit, new=True)

    def set_commit_status(self, status: CommitStatus) -> None:
        # A status, since only an App may make a check run.
        fields = {"context": VERDICT_CHECK, "state": status.state, "description": status.description}
        if status.url:
            fields["target_url"] = status.url
        self._api.write("set the commit's status", "POST", f"statuses/{status.commit}", fields, needs=WRITE_STATUSES)

    def create_pull_request(self, branch: str, base: str, title: str, body: str, draft: bool) -> PullRequest:
        def applied() -> Json | None:
            return self._client.open_pull_from(branch)

        fields = {"head": branch, "base": base, "title": title, "body": body, "draft": draft}
        try:
            created = self._api.write("open the pull request", "POST", "pulls", fields, applied, needs=WRITE_PULLS)
        except ForgeError as error:
            # Not every plan has drafts in private repositories.
            if draft and error.status == 422 and "draft" in str(error).lower():
                return self.create_pull_request(branch, base, DRAFT_PREFIX + title, body, draft=False)
            raise
        return to_pull_request(created)

    def update_pull_request(self, pull: PullRequest, title: str, body: str, draft: bool) -> None:
        is_real_draft = pull.draft and not pull.title.startswith(DRAFT_PREFIX)
        if draft != is_real_draft and self._set_draft(pull, draft):
            is_real_draft = draft
        title = title.removeprefix(DRAFT_PREFIX)
        if draft and not is_real_draft:
            title = DRAFT_PREFIX + title
        fields = {"title": title, "body": body}
        self._api.write("update the pull request", "PATCH", f"pulls/{pull.thread.number}", fields, needs=WRITE_PULLS)

    def create_review(self, thread: ThreadId, review: NewReview) -> None:
        path = f"pulls/{thread.number}/reviews"

        def applied() -> Json | None:
            return find_item(self._api.pages("list the reviews", path), body=review.body)

        comments = [_inline_comment(anchor, body) for anchor, body in review.comments]
        fields = {"commit_id": review.commit, "event": "COMMENT", "body": review.body, "comments": comments}
        self._api.write("post the review", "POST", path, fields, applied, needs=WRITE_PULLS)

    def resolve_review_thread(self, thread: ThreadId, review_thread: int) -> None:
        review_threads.resolve(self._api, thread, review_thread)

    def request_review(self, thread: ThreadId, login: str) -> None:
        path = f"pulls/{thread.number}/requested_reviewers"
        self._api.write(f"ask {login} for a review", "POST", path, {"reviewers": [login]}, needs=WRITE_PULLS)

    def create_issue(self, title: str, body: str) -> Issue:
        def applied() -> Json | None:
            newest = self._api.get("list the issues", "issues", state="all")
            return find_item(newest, title=title, body=body)

        fields = {"title": title, "body": body}
        return to_issue(self._api.write("open an issue", "POST", "issues", fields, applied, needs=WRITE_ISSUES))

    def add_sub_issue(self, parent: ThreadId, child: Issue) -> None:
        path = f"issues/{parent.number}/sub_issues"

        def applied() -> Json | None:
            return find_item(self._api.pages("list sub-issues", path), id=child.id)

        self._api.write("link a sub-issue", "POST", path, {"sub_issue_id": child.id}, applied, needs=WRITE_ISSUES)

    def close_issue(self, thread: ThreadId) -> None:
        self._api.write(f"close {thread}", "PATCH", f"issues/{thread.number}", {"state": "closed"}, needs=WRITE_ISSUES)

    def _may_post(self, path: str) -> bool:
        """Whether the token may post to a path. That is checked before the body, and an empty one creates nothing."""
        try:
            self._api.write("check the token", "POST", path, {})
        except ForgeError as error:
            if error.status in (403, 404, 410):
                return False
            if error.status != 422:
                raise
        return True

    def _set_draft(self, pull: PullRequest, draft: bool) -> bool:
        """Make a pull request a draft, or ready for review, and say whether GitHub did so."""
        mutation = "convertPullRequestToDraft" if draft else "markPullRequestReadyForReview"
        query = f"mutation($id: ID!) {{ {mutation}(input: {{pullRequestId: $id}}) {{ clientMutationId }} }}"
        try:
            self._api.graphql("update the pull request", query, needs=WRITE_PULLS, id=pull.node)
        except ForgeError:
            return False
        return True


def _inline_comment(anchor: Anchor, body: str) -> Json:
    side = "LEFT" if anchor.deleted else "RIGHT"
    comment = {"path": anchor.path, "line": anchor.last, "side": side}
    if anchor.first < anchor.last:
        comment["start_line"] = anchor.first
        comment["start_side"] = side
    comment["body"] = body
    return comment


def _comment_path(post: Post) -> str:
    if post.kind == "review-comment":
        return f"pulls/comments/{post.id}"
    return f"issues/comments/{post.id}"
