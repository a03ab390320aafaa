"""Writers that print what a forge would show. With `quiet`, they leave standard output to the command."""

from git_bob.core.forge import VERDICT_CHECK, CommitStatus, NewCommit
from git_bob.core.marker import read_marker
from git_bob.core.review import NewReview
from git_bob.core.terminal import print_post
from git_bob.core.threads import Issue, Post, PullRequest, ThreadId
from git_bob.forges.local.reader import not_available

# What a dry run opens gets no number from the forge, and is shown as #0.
_UNNUMBERED = ThreadId(0)


class DryRunWriter:
    """The `ForgeWriter` that prints every write and applies none."""

    def __init__(self, quiet: bool = False) -> None:
        self._quiet = quiet

    def check_token(self) -> str:
        return "A dry run writes nothing, so it needs no token."

    def react(self, thread: ThreadId, post: Post | None, reaction: str) -> None:
        """Do nothing: a terminal shows progress in the log."""

    def comment(self, thread: ThreadId, body: str, review_thread: int | None = None) -> Post:
        post = _unposted(body)
        self.edit_comment(thread, post, body)
        return post

    def edit_comment(self, thread: ThreadId, post: Post, body: str) -> None:
        if not _is_progress(body):
            self._would(f"comment on {thread}:", body)

    def commit(self, commit: NewCommit) -> str:
        self._would(f"commit to {commit.branch}:", f"{commit.message}\n\n{commit.patch()}")
        return commit.parent

    def create_branch(self, branch: str, commit: str) -> None:
        self._would(f"make the branch {branch}.")

    def set_commit_status(self, status: CommitStatus) -> None:
        self._would(f"set the check {VERDICT_CHECK} to {status.state}.")

    def create_pull_request(self, branch: str, base: str, title: str, body: str, draft: bool) -> PullRequest:
        kind = "draft pull request" if draft else "pull request"
        self._would(f"open a {kind} into {base}: {title}", body)
        return PullRequest(
            _UNNUMBERED,
            title,
            body,
            author="",
            url="",
            head_branch=branch,
            head_commit="",
            base_branch=base,
            draft=draft,
        )

    def update_pull_request(self, pull: PullRequest, title: str, body: str, draft: bool) -> None:
        self._would(f"update {pull.thread}: {title}", body)

    def create_review(self, thread: ThreadId, review: NewReview) -> None:
        self._would(f"review {thread}:", review.body)
        for anchor, body in review.comments:
            self._would(f"comment on {anchor.path}:{anchor.first}:", body)

    def resolve_review_thread(self, thread: ThreadId, review_thread: int) -> None:
        self._would(f"resolve a conversation in {thread}.")

    def request_review(self, thread: ThreadId, login: str) -> None:
        self._would(f"ask {login} for a review.")

    def create_issue(self, title: str, body: str) -> Issue:
        self._would(f"open an issue: {title}", body)
        return Issue(_UNNUMBERED, title, body, author="")

    def add_sub_issue(self, parent: ThreadId, child: Issue) -> None:
        self._would(f"link it below {parent}.")

    def close_issue(self, thread: ThreadId) -> None:
        self._would(f"close {thread}.")

    def _would(self, action: str, body: str = "") -> None:
        if not self._quiet:
            print_post(body, heading=f"Dry run. Would {action}")


class LocalWriter:
    """The `ForgeWriter` of a checkout. It prints comments, and its only real write is a commit on a new branch."""

    def __init__(self, quiet: bool = False) -> None:
        self._quiet = quiet

    def check_token(self) -> str:
        raise not_available("check_token")

    def react(self, thread: ThreadId, post: Post | None, reaction: str) -> None:
        """Do nothing: a terminal shows progress in the log."""

    def comment(self, thread: ThreadId, body: str, review_thread: int | None = None) -> Post:
        post = _unposted(body)
        self.edit_comment(thread, post, body)
        return post

    def edit_comment(self, thread: ThreadId, post: Post, body: str) -> None:
        if not self._quiet and not _is_progress(body):
            print_post(body)

    def commit(self, commit: NewCommit) -> str:
        return commit.push()

    def create_branch(self, branch: str, commit: str) -> None:
        raise not_available("create_branch")

    def set_commit_status(self, status: CommitStatus) -> None:
        """Do nothing: a terminal shows the verdict itself."""

    def create_pull_request(self, branch: str, base: str, title: str, body: str, draft: bool) -> PullRequest:
        raise not_available("create_pull_request")

    def update_pull_request(self, pull: PullRequest, title: str, body: str, draft: bool) -> None:
        raise not_available("update_pull_request")

    def create_review(self, thread: ThreadId, review: NewReview) -> None:
        raise not_available("create_review")

    def resolve_review_thread(self, thread: ThreadId, review_thread: int) -> None:
        raise not_available("resolve_review_thread")

    def request_review(self, thread: ThreadId, login: str) -> None:
        raise not_available("request_review")

    def create_issue(self, title: str, body: str) -> Issue:
        raise not_available("create_issue")

    def add_sub_issue(self, parent: ThreadId, child: Issue) -> None:
        raise not_available("add_sub_issue")

    def close_issue(self, thread: ThreadId) -> None:
        raise not_available("close_issue")


def _unposted(body: str) -> Post:
    return Post("comment", None, author="", role="bot", body=body)


def _is_progress(body: str) -> bool:
    """Whether a post only says that the bot is still working."""
    marker = read_marker(body)
    return marker is not None and marker.state == "working"
