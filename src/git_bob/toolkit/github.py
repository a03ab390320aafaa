"""One GitHub repository as typed methods. No checkout is needed."""

import functools
import itertools
import posixpath
from collections.abc import Callable
from typing import Any

from git_bob.core.environ import env
from git_bob.core.errors import BobError, ForgeError, ToolError
from git_bob.core.redact import redact, redact_known
from git_bob.forges.github import GitHub
from git_bob.forges.github_contents import Contents
from git_bob.formats import files
from git_bob.toolkit import values
from git_bob.toolkit.values import ChangedFile, Commit, PullRequest, Summary, Thread

MAX_CONTENTS = 100


class GitHubToolkit:
    """Reads come from the active branch, and writes go to it. Every failure is a `BobError`."""

    def __init__(self, repository: str, branch: str = "", base_branch: str = "") -> None:
        self._forge = GitHub.from_env(repository)
        self._contents = Contents(self._forge)
        self._default_branch = self._forge.default_branch()
        self.base_branch = base_branch or self._default_branch
        self.active_branch = branch or self.base_branch

    @classmethod
    def from_env(cls) -> "GitHubToolkit":
        """The toolkit for `GITHUB_REPOSITORY`, `GITHUB_BRANCH` and `GITHUB_BASE_BRANCH`."""
        if not env("GITHUB_REPOSITORY"):
            raise BobError("Set `GITHUB_REPOSITORY` to `owner/name`.")
        return cls(env("GITHUB_REPOSITORY"), env("GITHUB_BRANCH"), env("GITHUB_BASE_BRANCH"))

    def get_tools(self) -> list[Callable[..., Any]]:
        """The methods below as plain functions, with their names, signatures and docstrings."""
        names = [name for name in vars(GitHubToolkit) if name[0] != "_" and name not in ("from_env", "get_tools")]
        return [_as_function(getattr(self, name)) for name in names]

    def get_issues(self) -> list[Summary]:
        """List the open issues."""
        return [values.summary(issue) for issue in self._forge.issues("open") if not issue.is_pull]

    def get_issue(self, number: int) -> Thread:
        """Read an issue with its comments."""
        return values.thread(self._forge.issue(number), self._forge.comments(number))

    def comment_on_issue(self, number: int, comment: str) -> str:
        """Comment on an issue or a pull request."""
        self._forge.comment(number, redact(comment))
        return f"Commented on #{number}."

    def list_pull_requests(self) -> list[Summary]:
        """List the open pull requests."""
        return [values.summary(issue) for issue in self._forge.issues("open") if issue.is_pull]

    def get_pull_request(self, number: int) -> PullRequest:
        """Read a pull request with its comments, reviews and commits."""
        forge, pull = self._forge, self._forge.pull_request(number)
        inline = [post for thread in forge.review_threads(number) for post in thread.posts]
        thread = values.thread(forge.issue(number), [*forge.comments(number), *forge.reviews(number), *inline])
        listed = forge.api.pages("list the commits|pull-requests: read", f"pulls/{number}/commits")
        commits = [Commit(id=item["sha"], message=item["commit"]["message"]) for item in listed]
        return {**thread, "branch": pull.head_branch, "base": pull.base_branch, "commits": commits}

    def get_pull_request_files(self, number: int) -> list[ChangedFile]:
        """List the files that a pull request changes, the first 100 with their new contents."""
        head = self._forge.pull_request(number).head_commit
        listed = self._forge.api.pages("list the files|pull-requests: read", f"pulls/{number}/files")
        return [
            ChangedFile(
                path=item["filename"],
                status=item["status"],
                content=self._text(head, item["filename"]) if index < MAX_CONTENTS else None,
            )
            for index, item in enumerate(listed)
        ]

    def create_pull_request(self, title: str, body: str) -> Summary:
        """Open a pull request from the active branch into the base branch."""
        pull = self._forge.create_pull_request(self._writable(), self.base_branch, redact(title), redact(body), False)
        return Summary(number=pull.number, title=pull.title, author=pull.author, state="open", url=pull.url)

    def create_file(self, path: str, content: str) -> str:
        """Commit a new file to the active branch."""
        branch, path = self._writable(), _inside(path)
        if self._forge.file(branch, path) is not None:
            raise BobError(f"{path} exists already. Change it with update_file.")
        self._contents.change(branch, path, None, files.write(path, None, redact_known(content)), f"Create {path}")
        return f"Created {path} on {branch}."

    def read_file(self, path: str) -> str:
        """Read a file of the active branch. A notebook or a document comes as text."""
        return files.show(path, self._existing(path)).text

    def update_file(self, path: str, old: str, new: str) -> str:
        """Commit a change to a file of the active branch: `old`, which must occur exactly once, becomes `new`."""
        branch, path, data = self._writable(), _inside(path), self._existing(path)
        self._contents.change(branch, path, data, files.edit(path, data, old, redact_known(new))[0], f"Update {path}")
        return f"Updated {path} on {branch}."

    def delete_file(self, path: str) -> str:
        """Commit the deletion of a file to the active branch."""
        branch, path = self._writable(), _inside(path)
        self._contents.change(branch, path, self._existing(path), None, f"Delete {path}")
        return f"Deleted {path} on {branch}."

    def list_base_files(self) -> list[str]:
        """List all files of the base branch."""
        return self._contents.paths(self._contents.tip(self.base_branch))

    def list_branch_files(self) -> list[str]:
        """List all files of the active branch."""
        return self._contents.paths(self._contents.tip(self.active_branch))

    def list_directory(self, path: str = "") -> list[str]:
        """List the files and folders in a folder of the active branch. A folder ends in a slash."""
        prefix = "" if path.strip("/") in ("", ".") else f"{_inside(path)}/"
        below = (
            name.removeprefix(prefix).partition("/") for name in self.list_branch_files() if name.startswith(prefix)
        )
        entries = sorted({prefix + name + slash for name, slash, _ in below})
        if prefix and not entries:
            raise BobError(f"There is no folder {path} on {self.active_branch}.")
        return entries

    def list_branches(self) -> list[str]:
        """List the branches."""
        return self._contents.branches()

    def set_active_branch(self, name: str) -> str:
        """Make an existing branch the one that is read and written."""
        if name not in self.list_branches():
            raise BobError(f"There is no branch {name}. Make it with create_branch.")
        self.active_branch = name
        return name

    def create_branch(self, name: str) -> str:
        """Make a branch from the base branch, and make it the active one. Gives its name: a taken one gets a suffix."""
        taken = set(self.list_branches())
        free = next(new for n in itertools.count(1) if (new := name if n == 1 else f"{name}-{n}") not in taken)
        self._forge.create_branch(free, self._contents.tip(self.base_branch))
        self.active_branch = free
        return free

    def search_issues(self, query: str) -> list[Summary]:
        """Find the issues and pull requests that best match some words."""
        return [values.summary(issue) for issue in self._forge.find_issues(redact(query), "all", 1)]

    def search_code(self, query: str) -> list[str]:
        """Find files with some words in them. GitHub searches only the default branch."""
        found = self._forge.api.get(
            "search the code|contents: read", "/search/code", q=self._forge.search_terms(redact(query))
        )
        return [item["path"] for item in found["items"]]

    def request_review(self, reviewer: str) -> str:
        """Ask somebody, by their login, to review the open pull request of the active branch."""
        pull = self._forge.open_pull_request_from(self.active_branch)
        if pull is None:
            raise BobError(f"{self.active_branch} has no open pull request. Open one with create_pull_request.")
        self._forge.request_review(pull.number, reviewer.removeprefix("@"))
        return f"Asked {reviewer} to review #{pull.number}."

    def _writable(self) -> str:
        # GitHub also takes `refs/heads/main` for `main`.
        if self.active_branch.removeprefix("refs/").removeprefix("heads/") in (self.base_branch, self._default_branch):
            raise BobError(
                f"{self.active_branch} is the base branch, and is never written to. Call create_branch first."
            )
        return self.active_branch

    def _existing(self, path: str) -> bytes:
        data = self._forge.file(self.active_branch, _inside(path))
        if data is None:
            raise BobError(f"There is no file {path} on {self.active_branch}.")
        return data

    def _text(self, commit: str, path: str) -> str | None:
        try:
            data = self._forge.file(commit, path)
            return None if data is None else files.show(path, data).text
        except (ToolError, ForgeError) as error:
            if isinstance(error, ForgeError) and error.status != 413:
                raise
            return None


def _inside(path: str) -> str:
    normal = posixpath.normpath(path.lstrip("/"))
    if normal.partition("/")[0] in (".", ".."):
        raise BobError(f"{path} is not a path inside the repository.")
    return normal


def _as_function(method: Callable[..., Any]) -> Callable[..., Any]:
    """Some frameworks take functions only, and no bound methods."""

    @functools.wraps(method)
    def function(*arguments: Any, **keywords: Any) -> Any:
        return method(*arguments, **keywords)

    return function
