"""What a forge holds, and what people ask of the bot, as plain values."""

from dataclasses import dataclass
from datetime import datetime
from typing import Literal

Permission = Literal["admin", "write", "read", "none"]
PostKind = Literal["issue", "comment", "review", "review-comment"]


@dataclass(frozen=True)
class Post:
    """One text in a thread. `role` is its author's relation to the repository, in words."""

    kind: PostKind
    id: int
    author: str
    role: str
    body: str
    created: datetime | None = None
    updated: datetime | None = None


@dataclass(frozen=True)
class Issue:
    """An issue, or the conversation side of a pull request."""

    number: int
    title: str
    body: str
    author: str
    role: str = "outsider"
    is_pull: bool = False
    url: str = ""
    id: int = 0
    open: bool = True


@dataclass(frozen=True)
class PullRequest:
    """A pull request. `fork` says that its branch lives in another repository, last pushed to at `pushed`."""

    number: int
    title: str
    body: str
    author: str
    url: str
    head_branch: str
    head_commit: str
    base_branch: str
    open: bool = True
    draft: bool = False
    fork: bool = False
    pushed: datetime | None = None
    node: str = ""
    base_commit: str = ""


@dataclass(frozen=True)
class ReviewThread:
    """A conversation on some lines of a pull request. `line` is None once those lines have changed."""

    path: str
    line: int | None
    hunk: str
    resolved: bool
    posts: tuple[Post, ...]


@dataclass(frozen=True)
class FailedJob:
    """A CI job that failed, with its log or whatever else the forge says of it."""

    name: str
    log: str


@dataclass(frozen=True)
class Link:
    """An address on the forge. `rest` is a thread's number, or a file's ref and path."""

    kind: Literal["attachment", "thread", "file"]
    url: str
    repository: str = ""
    rest: str = ""


@dataclass(frozen=True)
class Command:
    """`git-bob [ask <model> to] <trigger> <arguments>`.

    A `doubtful` one cannot be undone and may be mere talk, so the bot only says how to ask for it.
    """

    trigger: str
    model: str = ""
    arguments: str = ""
    doubtful: bool = False


@dataclass(frozen=True)
class Request:
    """One thing that somebody asked for. `id` stays the same when an event runs again.

    A proof or a review can also be `automatic`, and a review can be requested from a `reviewer`, with no command.
    A `remark` on the event is posted before the work begins.
    """

    id: str
    repository: str
    default_branch: str
    issue: Issue
    post: Post
    command: Command
    review_thread: int | None = None
    head_commit: str = ""
    automatic: bool = False
    reviewer: str = ""
    remark: str = ""
