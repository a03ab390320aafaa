"""Commits through GitHub's Git Data API, so that GitHub signs them."""

import base64
from collections.abc import Sequence
from urllib.parse import quote

from github import InputGitTreeElement
from github.GitCommit import GitCommit
from github.GitTree import GitTree

from git_bob.core.forge import Change, NewCommit
from git_bob.core.log import log
from git_bob.core.text import encodable
from git_bob.forges.github.api import WRITE_CONTENTS, Api
from git_bob.forges.payloads import Json
from git_bob.forges.rest import if_found

# Beyond these the API is slow, or costs a request a file, and `git push` carries the commit unsigned.
MAX_FILES = 300
MAX_BINARY_FILES = 3
MAX_BYTES = 5_000_000

_SUBMODULE_MODE = "160000"
_ACTION = "store the commit"


def publish(api: Api, commit: NewCommit) -> str:
    """Make the commit, move or make its branch, and give the commit's id."""
    contents = _contents_for_api(commit)
    if contents is None:
        return commit.push()
    elements = [_tree_element(api, change, contents) for change in commit.changes]
    repository = api.sdk.get_repo(api.repository)
    # Made by hand, since PyGithub would fetch both only to read their ids.
    base = GitTree(api.sdk.requester, {}, {"sha": commit.parent_tree}, completed=True)
    parent = GitCommit(api.sdk.requester, {}, {"sha": commit.parent}, completed=True)
    tree = api.call(_ACTION, lambda: repository.create_git_tree(elements, base), needs=WRITE_CONTENTS)
    # Equal ids prove that the published tree is the tested one.
    if tree.sha != commit.tree:
        log.warning("GitHub built the tree %s, not %s. Pushing with git instead.", tree.sha, commit.tree)
        return commit.push()
    made = api.call(_ACTION, lambda: repository.create_git_commit(commit.message, tree, [parent]), needs=WRITE_CONTENTS)
    set_branch(api, commit.branch, made.sha, new=commit.new_branch)
    return made.sha


def set_branch(api: Api, branch: str, commit: str, new: bool) -> None:
    """Make a `new` branch at a commit, or move an existing one forward to there."""
    ref = f"heads/{quote(branch)}"

    def applied() -> Json | None:
        found: Json | None = if_found(lambda: api.get("read a branch", f"git/ref/{ref}"))
        if found and found["object"]["sha"] == commit:
            return found
        return None

    action = f"push to `{branch}`"
    if new:
        fields = {"ref": f"refs/heads/{branch}", "sha": commit}
        api.write(action, "POST", "git/refs", fields, applied, needs=WRITE_CONTENTS)
    else:
        api.write(action, "PATCH", f"git/refs/{ref}", {"sha": commit, "force": False}, applied, needs=WRITE_CONTENTS)


def _contents_for_api(commit: NewCommit) -> dict[str, bytes] | None:
    """The new content of each changed path, or None where the API would carry the commit badly."""
    changes = commit.changes
    if commit.needs_git:
        return None
    if len(changes) > MAX_FILES or any(map(_needs_git, changes)) or _swaps_file_and_folder(changes):
        return None
    contents: dict[str, bytes] = {}
    size = 0
    for change in changes:
        if change.deleted:
            continue
        contents[change.path] = commit.read(change.blob)
        size += len(contents[change.path])
        if size > MAX_BYTES:
            return None
    binary = [path for path, data in contents.items() if not _is_text(data)]
    if len(binary) > MAX_BINARY_FILES:
        return None
    return contents


def _needs_git(change: Change) -> bool:
    """Whether a change is to a submodule, or to a path that JSON cannot hold."""
    return _SUBMODULE_MODE in (change.mode, change.old_mode) or encodable(change.path) != change.path


def _swaps_file_and_folder(changes: Sequence[Change]) -> bool:
    paths = [change.path for change in changes]
    return any(other.startswith(f"{path}/") for path in paths for other in paths)


def _is_text(data: bytes) -> bool:
    try:
        return "\0" not in data.decode()
    except UnicodeDecodeError:
        return False


def _tree_element(api: Api, change: Change, contents: dict[str, bytes]) -> InputGitTreeElement:
    """A change as the API takes it. Text travels inside the tree, and other content is uploaded first."""
    if change.deleted:
        return InputGitTreeElement(change.path, change.old_mode, "blob", sha=None)
    data = contents[change.path]
    if _is_text(data):
        return InputGitTreeElement(change.path, change.mode, "blob", content=data.decode())
    fields = {"content": base64.b64encode(data).decode(), "encoding": "base64"}
    blob = api.write(_ACTION, "POST", "git/blobs", fields, needs=WRITE_CONTENTS)
    return InputGitTreeElement(change.path, change.mode, "blob", sha=blob["sha"])
