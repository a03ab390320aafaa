"""The bot's branches, and commits to them. Nothing is ever pushed by force."""

from dataclasses import dataclass
from itertools import count

from git_bob.core.errors import BobError, ForgeError
from git_bob.core.forge import ForgeWriter, NewCommit
from git_bob.core.markdown import code
from git_bob.core.text import some
from git_bob.git.command import GitError, ask_checkout
from git_bob.git.store import BOT, Identity, Store
from git_bob.publish.destination import Destination
from git_bob.workspace.gate import is_protected
from git_bob.workspace.large_files import pointers
from git_bob.workspace.readable import readable_diff
from git_bob.workspace.repository import Repository

PREFIX = "git-bob"


@dataclass(frozen=True)
class Commit:
    """A commit that has no place yet. `merged` is its second parent, if it is a merge."""

    tree: str
    message: str
    author: Identity = BOT
    sign_off: bool = False
    merged: str = ""


class BranchMoved(BobError):
    """A commit was refused, and its branch is not where it was. Without a `tip`, it is gone."""

    def __init__(self, message: str, branch: str, tip: str) -> None:
        super().__init__(message)
        self.branch = branch
        self.tip = tip


def branch_family(store: Store, stem: str) -> tuple[list[str], str]:
    """Give the bot's branches with a stem, oldest first, and the next free name."""
    taken = store.branches(f"{PREFIX}*")
    # git cannot have both a branch `git-bob` and branches below it.
    first = f"{PREFIX}-{stem}" if PREFIX in taken else f"{PREFIX}/{stem}"
    family = [name for name in taken if name == first or name.removeprefix(f"{first}-").isdecimal()]
    family.sort(key=lambda name: (name != first, len(name), name))
    if first not in taken:
        return family, first
    numbered = (f"{first}-{number}" for number in count(2))
    return family, next(name for name in numbered if name not in taken)


def push(forge: ForgeWriter, store: Store, destination: Destination, commit: Commit) -> tuple[str, str]:
    """Commit on top of a destination's start, and give the branch and the commit."""
    parent = destination.start
    tree = commit.tree
    is_new = not destination.branch
    branch = destination.branch or branch_family(store, destination.stem)[1]
    if destination.foreign and is_new:
        _refuse_ci_from_a_fork(store, destination, tree)
    changed = {change.path for change in store.changes(parent, tree) if not change.deleted}
    if commit.merged:
        changed &= {change.path for change in store.changes(commit.merged, tree)}
    store.large_files.upload(pointers(store, tree, sorted(changed)).values())
    try:
        return branch, forge.commit(new_commit(store, branch, is_new, parent, commit))
    except (ForgeError, GitError) as error:
        tip = store.branches(branch).get(branch, "")
        expected = "" if is_new else parent
        # With the branch as we expected it, a rule or a permission is the cause, and trying again cannot help.
        if tip == expected:
            raise
        raise BranchMoved(str(error), branch, tip) from error


def _refuse_ci_from_a_fork(store: Store, destination: Destination, tree: str) -> None:
    """A fork's own commits travel with ours, and must not bring CI definitions into the repository."""
    parted = store.merge_base(store.fetch(f"refs/heads/{destination.into}"), destination.start)
    protected = sorted(change.path for change in store.changes(parted, tree) if is_protected(change.path))
    if protected:
        raise BobError(f"The fork changes {some(map(code, protected))}, which the bot never pushes.")


def new_commit(store: Store, branch: str, new_branch: bool, parent: str, commit: Commit) -> NewCommit:
    """Describe a commit as a forge takes it."""
    tree = commit.tree
    message = commit.message
    if commit.sign_off:
        message += f"\nSigned-off-by: {commit.author.name} <{commit.author.email}>\n"

    def with_git() -> str:
        made = store.commit(tree, parent, message, commit.author, commit.merged)
        store.push(made, f"refs/heads/{branch}")
        return made

    return NewCommit(
        branch=branch,
        new_branch=new_branch,
        parent=parent,
        parent_tree=store.tree_of(parent),
        tree=tree,
        message=message,
        changes=store.changes(parent, tree),
        read=store.blob,
        patch=lambda: readable_diff(store, parent, tree),
        push=with_git,
        needs_git=commit.sign_off or bool(commit.merged),
    )


def local_author(repository: Repository) -> Identity:
    """Give the person who owns a checkout, where git knows them, or else the bot."""
    name = ask_checkout(repository.checkout, "config", "user.name")
    email = ask_checkout(repository.checkout, "config", "user.email")
    return Identity(name, email) if name and email else BOT
