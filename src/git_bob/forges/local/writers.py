"""Forges that publish nothing: a local repository, and a dry run. What would be posted is printed."""

import html
import re
from pathlib import Path
from typing import Any, NoReturn

from git_bob.core.errors import ForgeError
from git_bob.core.forge import Forge, NewCommit, Remote
from git_bob.core.log import inert
from git_bob.core.markdown import map_prose
from git_bob.core.marker import is_marked, read_marker
from git_bob.core.review import NewReview
from git_bob.core.threads import Issue, Post, PullRequest


def show(heading: str, body: str) -> None:
    """Print a post without what only a browser needs."""
    text = body.rstrip().rpartition("\n")[0] if is_marked(body) else body
    text = re.sub(r"(?m)^<summary>.*", lambda line: html.unescape(re.sub("<[^>]*>", "", line[0])), text)
    text = re.sub(r"(?m)^</?details>\n*|^<sub>|</sub>$|\u2060", "", text)
    text = map_prose(text, lambda prose: re.sub("&(lt|gt|amp);", lambda entity: html.unescape(entity[0]), prose))
    print(inert(f"\n{heading}\n\n{text.strip()}" if heading else f"\n{text.strip()}"), flush=True)


class _Printing:
    """The writes of `Forge`, printed. With `quiet`, standard output is left to the command."""

    prefix = ""

    def __init__(self, quiet: bool) -> None:
        self.quiet = quiet

    def _show(self, what: str, body: str = "") -> None:
        if not self.quiet:
            show(f"{self.prefix}{what}" if self.prefix else "", body)

    def reference(self, number: int) -> str:
        return f"#{number}"

    def file_url(self, commit: str, path: str) -> str:
        return ""

    def react(self, number: int, post: Post | None, reaction: str) -> None:
        """A terminal shows progress in the log instead."""

    def comment(self, number: int, body: str, review_thread: int | None = None) -> Post:
        post = Post("comment", 0, "", "bot", body)
        self.edit_comment(number, post, body)
        return post

    def edit_comment(self, number: int, post: Post, body: str) -> None:
        marker = read_marker(body)
        if not (marker and marker.state == "working"):
            self._show(f"comment on {self.reference(number)}:", body)


class DryRun(_Printing):
    """Reads from a real forge, and prints every write."""

    prefix = "Dry run. Would "
    _READS = frozenset(
        {"remote", "pull_ref", "compare_url", "is_me", "permission", "default_branch", "issue", "issues", "comments"}
        | {"pull_request", "open_pull_request_from", "reviews", "review_threads", "failed_jobs"}
        | {"find_issues", "link", "attachment", "public_neighbour", "file"}
    )

    def __init__(self, forge: Forge, quiet: bool = False) -> None:
        super().__init__(quiet)
        self._forge = forge

    def __getattr__(self, name: str) -> Any:
        if name not in self._READS:
            raise AttributeError(name)
        return getattr(self._forge, name)

    def reference(self, number: int) -> str:
        return self._forge.reference(number)

    def commit(self, commit: NewCommit) -> str:
        self._show(f"commit to {commit.branch}:", f"{commit.message}\n\n{commit.patch()}")
        return commit.parent

    def create_branch(self, branch: str, commit: str) -> None:
        self._show(f"make the branch {branch}.")

    def create_pull_request(self, branch: str, base: str, title: str, body: str, draft: bool) -> PullRequest:
        self._show(f"open a {'draft ' * draft}pull request into {base}: {title}", body)
        return PullRequest(0, title, body, "", "", branch, "", base, draft=draft)

    def update_pull_request(self, pull: PullRequest, title: str, body: str, draft: bool) -> None:
        self._show(f"update {self.reference(pull.number)}: {title}", body)

    def create_review(self, number: int, review: NewReview) -> None:
        self._show(f"review {self.reference(number)}:", review.body)
        for anchor, body in review.comments:
            self._show(f"comment on {anchor.path}:{anchor.first}:", body)

    def request_review(self, number: int, login: str) -> None:
        self._show(f"ask {login} for a review.")

    def create_issue(self, title: str, body: str) -> Issue:
        self._show(f"open an issue: {title}", body)
        return Issue(0, title, body, "")

    def add_sub_issue(self, parent: int, child: Issue) -> None:
        self._show(f"link it below {self.reference(parent)}.")

    def close_issue(self, number: int) -> None:
        self._show(f"close {self.reference(number)}.")


class Local(_Printing):
    """A repository on this machine. Its only write is a new branch."""

    def __init__(self, checkout: Path, quiet: bool = False) -> None:
        super().__init__(quiet)
        self.checkout = checkout

    def __getattr__(self, name: str) -> Any:
        def refuse(*_: object, **__: object) -> NoReturn:
            raise ForgeError(f"A local repository has no issues or pull requests, so `{name}` is not available.", 404)

        return refuse

    def remote(self) -> Remote:
        return Remote(str(self.checkout))

    def compare_url(self, base: str, branch: str) -> str:
        return ""

    def is_me(self, login: str) -> bool:
        return False

    def comments(self, number: int) -> list[Post]:
        return []

    def commit(self, commit: NewCommit) -> str:
        return commit.push()
