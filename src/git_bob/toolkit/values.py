"""What the toolkit's methods return: plain dictionaries, which any framework can hand to a model."""

from typing_extensions import TypedDict

from git_bob.core.threads import Issue, Post
from git_bob.core.visible import visible, without_invisible


class Summary(TypedDict):
    """An issue or a pull request in a list."""

    number: int
    title: str
    author: str
    state: str
    url: str


class Comment(TypedDict):
    """A comment. `role` is its author's relation to the repository."""

    author: str
    role: str
    body: str


class Thread(Summary):
    """An issue with its comments."""

    role: str
    body: str
    comments: list[Comment]


class Commit(TypedDict):
    """A commit of a pull request."""

    id: str
    message: str


class PullRequest(Thread):
    """A pull request with all its comments and its commits."""

    branch: str
    base: str
    commits: list[Commit]


class ChangedFile(TypedDict):
    """A file of a pull request. `content` is None if it was deleted, is binary or is too large."""

    path: str
    status: str
    content: str | None


def summary(issue: Issue) -> Summary:
    """An issue as a list shows it."""
    return Summary(
        number=issue.thread.number,
        title=without_invisible(issue.title),
        author=issue.author,
        state="open" if issue.open else "closed",
        url=issue.url,
    )


def thread(issue: Issue, posts: list[Post]) -> Thread:
    """An issue with its posts, without the text that readers cannot see."""
    comments = [Comment(author=post.author, role=post.role, body=visible(post.body)) for post in posts]
    return {**summary(issue), "role": issue.role, "body": visible(issue.body), "comments": comments}
