"""Commits through GitHub's Git Data API, so that GitHub signs them."""

import base64
from urllib.parse import quote

from github import InputGitTreeElement
from github.GitCommit import GitCommit
from github.GitTree import GitTree

from git_bob.core.forge import NewCommit
from git_bob.core.log import log
from git_bob.core.text import encodable
from git_bob.forges.github_api import Api
from git_bob.forges.github_json import Json
from git_bob.forges.rest import if_found

# Beyond these the API is slow, or costs a request a file, and `git push` carries the commit unsigned.
MAX_FILES = 300
MAX_BINARY_FILES = 3
MAX_BYTES = 5_000_000

_COMMITTING = "store the commit|contents: write"


def publish(api: Api, commit: NewCommit) -> str:
    """Make the commit, and move or make its branch."""
    elements = _elements(api, commit)
    if elements is None:
        return commit.push()
    repository, requester = api.client.get_repo(api.repository), api.client.requester
    # Made by hand, since PyGithub would fetch both only to read their ids.
    base = GitTree(requester, {}, {"sha": commit.parent_tree}, completed=True)
    parent = GitCommit(requester, {}, {"sha": commit.parent}, completed=True)
    tree = api.guarded(_COMMITTING, lambda: repository.create_git_tree(elements, base))
    # Equal ids prove that the published tree is the tested one.
    if tree.sha != commit.tree:
        log.warning("GitHub built the tree %s, not %s. Pushing with git instead.", tree.sha, commit.tree)
        return commit.push()
    made = api.guarded(_COMMITTING, lambda: repository.create_git_commit(commit.message, tree, [parent])).sha
    point(api, commit.branch, made, commit.new_branch)
    return made


def _elements(api: Api, commit: NewCommit) -> list[InputGitTreeElement] | None:
    """The changes as the API takes them, or None where it carries them badly."""
    changes = commit.changes
    odd = any("160000" in (change.mode, change.old_mode) or encodable(change.path) != change.path for change in changes)
    if odd or len(changes) > MAX_FILES or _swaps_file_and_folder(commit):
        return None
    contents: dict[str, bytes] = {}
    for change in changes:
        if not change.deleted:
            contents[change.path] = commit.read(change.blob)
            if sum(map(len, contents.values())) > MAX_BYTES:
                return None
    texts = {path: text for path, data in contents.items() if (text := _as_json_text(data)) is not None}
    if len(contents) - len(texts) > MAX_BINARY_FILES:
        return None
    elements = []
    for change in changes:
        if change.deleted:
            elements.append(InputGitTreeElement(change.path, change.old_mode, "blob", sha=None))
        elif change.path in texts:
            elements.append(InputGitTreeElement(change.path, change.mode, "blob", content=texts[change.path]))
        else:
            fields = {"content": base64.b64encode(contents[change.path]).decode(), "encoding": "base64"}
            blob = api.write(_COMMITTING, "POST", "git/blobs", fields)["sha"]
            elements.append(InputGitTreeElement(change.path, change.mode, "blob", sha=blob))
    return elements


def _swaps_file_and_folder(commit: NewCommit) -> bool:
    paths = [change.path for change in commit.changes]
    return any(other.startswith(f"{path}/") for path in paths for other in paths)


def _as_json_text(data: bytes) -> str | None:
    text = data.decode(errors="replace")
    return text if text.encode() == data and "\0" not in text else None


def point(api: Api, branch: str, made: str, new: bool) -> None:
    """Make a branch at a commit, or move it forward to there."""
    ref = f"heads/{quote(branch)}"

    def applied() -> Json | None:
        found: Json | None = if_found(lambda: api.get("read a branch", f"git/ref/{ref}"))
        return found if found and found["object"]["sha"] == made else None

    doing = f"push to `{branch}`|contents: write"
    if new:
        api.write(doing, "POST", "git/refs", {"ref": f"refs/heads/{branch}", "sha": made}, applied)
    else:
        api.write(doing, "PATCH", f"git/refs/{ref}", {"sha": made, "force": False}, applied)
