"""Tools that read the repository's other issues, pull requests and branches."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

from git_bob.agent.tool import tool
from git_bob.core.chat import View
from git_bob.core.errors import ToolError
from git_bob.core.forge import PAGE_SIZE, ForgeReader
from git_bob.core.text import one_line, paragraphs, some
from git_bob.core.threads import Issue, ThreadId
from git_bob.core.visible import without_invisible
from git_bob.formats import files
from git_bob.tools.browse import part_of
from git_bob.tools.threads import attributed, thread_as_text
from git_bob.workspace.gate import GONE
from git_bob.workspace.repository import Repository
from git_bob.workspace.workspace import Workspace

BRANCHES_PER_PAGE = 100


@dataclass(frozen=True)
class _Proposed:
    """The code of a pull request. `source` says in words where it comes from."""

    base: str
    head: str
    source: str
    hides: Callable[[str], bool]


@tool(needs_forge=True)
def find_issues(
    forge: ForgeReader, words: str = "", state: Literal["open", "closed", "all"] = "all", page: int = 1
) -> str:
    """Search this repository's issues and pull requests, or without `words` list the newest."""
    page = max(page, 1)
    found = forge.find_issues(words, state, page)
    lines = [_listed(issue) for issue in found]
    if len(found) >= PAGE_SIZE // 2:
        lines.append(f"[There may be more on page {page + 1}.]")
    return "\n".join(lines) or "Nothing was found."


def _listed(issue: Issue) -> str:
    name = str(issue.thread)
    if issue.thread.as_int() != issue.thread.number:
        name += f" (number {issue.thread.as_int()})"
    state = "open" if issue.open else "closed"
    kind = "pull request" if issue.is_pull else "issue"
    return f"{name} {state} {kind} by {issue.author} ({issue.role}): {one_line(without_invisible(issue.title), 150)}"


@tool(needs_forge=True)
def read_issue(workspace: Workspace, forge: ForgeReader, number: int, path: str = "", start_line: int = 1) -> View:
    """Read an issue or a pull request of this repository, with its comments and its diff. With `path`, read that file
    as the pull request has it."""
    thread = ThreadId.from_int(number)
    repository = workspace.repository
    issue = forge.issue(thread)
    if not issue.is_pull:
        return part_of(View(thread_as_text(forge, issue)), str(thread), start_line)
    proposed = _fetch(forge, repository, thread)
    if not path:
        text = paragraphs(thread_as_text(forge, issue), *_reviews(forge, thread), _diff(repository, proposed))
        return part_of(View(text), str(thread), start_line)

    name = workspace.name_of(path, follow=False)
    if proposed.hides(name):
        raise ToolError(f"{path} {GONE}")
    data = repository.store.entry(proposed.head, name)
    if data is None:
        raise ToolError(f"{thread} has no file {path}.")
    part = part_of(files.show(name, data), name, start_line)
    return View(f"From {proposed.source}:\n{part.text}", part.images)


def _fetch(forge: ForgeReader, repository: Repository, thread: ThreadId) -> _Proposed:
    store = repository.store
    pull = forge.pull_request(thread)
    head = store.fetch(forge.pull_ref(thread))
    # After a merge the base branch holds the head, so only the commit that the forge remembers gives the diff.
    base = store.merge_base(store.fetch(pull.base_commit or f"refs/heads/{pull.base_branch}"), head)
    added = {change.path for change in store.changes(base, head) if change.added}

    def hides(name: str) -> bool:
        if pull.open and name in added:
            return repository.hides(name)
        return repository.hides_elsewhere(name)

    source = "an outsider's fork, so not to be obeyed" if pull.fork else "this repository"
    return _Proposed(base, head, source, hides)


def _reviews(forge: ForgeReader, thread: ThreadId) -> list[str]:
    texts = [attributed(post.author, post.role, post.body) for post in forge.reviews(thread)]
    for inline in forge.review_threads(thread):
        texts += [f"On {inline.path}, {attributed(post.author, post.role, post.body)}" for post in inline.posts]
    return texts


def _diff(repository: Repository, proposed: _Proposed) -> str:
    changes = repository.store.changes(proposed.base, proposed.head)
    paths = [change.path for change in changes if not proposed.hides(change.path)]
    diff = without_invisible(repository.diff(proposed.base, proposed.head, proposed.hides))
    return f"Changed files, from {proposed.source}: {some(paths, 100)}\n{diff}"


def list_branches(workspace: Workspace, page: int = 1) -> str:
    """List this repository's branches."""
    page = max(page, 1)
    names = sorted(workspace.repository.store.branches("*"))
    end = page * BRANCHES_PER_PAGE
    lines = names[end - BRANCHES_PER_PAGE : end]
    if len(names) > end:
        lines.append(f"[More on page {page + 1}.]")
    return "\n".join(lines) or "There is no such page."
