"""Getting a piece of work onto a branch: never by force, and never without a way to keep it."""

from dataclasses import replace
from itertools import count

from git_bob.checks.evidence import Evidence
from git_bob.core.errors import BobError, ForgeError, Stopped
from git_bob.core.forge import NewCommit
from git_bob.core.job import Job
from git_bob.core.markdown import code
from git_bob.core.text import some
from git_bob.git.command import GitError, ask_checkout
from git_bob.git.store import BOT, Identity, Store
from git_bob.publish import report
from git_bob.publish.gallery import gallery
from git_bob.publish.patches import keep_patch
from git_bob.publish.work import Destination, Work
from git_bob.workspace.gate import is_protected
from git_bob.workspace.job_store import store_of
from git_bob.workspace.large_files import pointers
from git_bob.workspace.readable import readable_diff

PREFIX = "git-bob"
MAX_TRIES = 3


def branch_family(store: Store, stem: str) -> tuple[list[str], str]:
    """The bot's branches with a stem, oldest first, and the next free name."""
    taken = store.branches(f"{PREFIX}*")
    # git cannot have both a branch `git-bob` and branches below it.
    first = f"{PREFIX}{'-' if PREFIX in taken else '/'}{stem}"
    numbered = [name for name in taken if name.removeprefix(f"{first}-").isdecimal()]
    family = [first] * (first in taken) + sorted(numbered, key=lambda name: (len(name), name))
    names = (first if number == 1 else f"{first}-{number}" for number in count(1))
    return family, next(name for name in names if name not in taken)


def push(job: Job, destination: Destination, work: Work) -> tuple[Destination, str]:
    """Commit the work. Gives where it really went, and the commit. If it cannot go anywhere, its patch is posted."""
    try:
        return _push(job, destination, work)
    except BobError as error:
        raise BobError(f"The change could not be pushed. {error} {keep_patch(job, work)}") from error


def _push(job: Job, destination: Destination, work: Work) -> tuple[Destination, str]:
    store = work.workspace.store
    if destination.branch and not (destination.own or work.finished):
        destination = _aside(destination)
    parent, tree = destination.start, work.frozen.tree
    for tries_left in reversed(range(MAX_TRIES)):
        branch = destination.branch or branch_family(store, destination.stem)[1]
        _check_range(work, destination, tree)
        # An outsider's code must not start CI from a branch of this repository, where it would have the secrets.
        message = report.commit_message(job, work, skip_ci=bool(destination.trusted))
        changed = [change.path for change in store.changes(parent, tree) if not change.deleted]
        store.large_files.upload(pointers(store, tree, changed).values())
        try:
            made = job.forge.commit(new_commit(job, branch, not destination.branch, parent, tree, message))
            job.outcome.branch = branch
            work.gallery = gallery(work.workspace, destination.base, tree, made)
            return replace(destination, branch=branch), made
        except (ForgeError, GitError):
            tip = store.branches(branch).get(branch, "")
            # With the branch as we expected it, a rule or a permission is the cause, and trying again cannot help.
            if tip == (parent if destination.branch else "") or not tries_left:
                raise
        if not destination.branch:
            continue
        rebased = store.rebased(destination.start, work.frozen.tree, store.pin(tip)) if tip and tries_left > 1 else None
        if rebased and store.merge_base(destination.start, tip) == destination.start:
            job.note(f"`{branch}` moved during the work, so the change was rebased and checked again.")
            destination = destination if destination.own else replace(destination, base=tip)
            parent, tree = tip, rebased
        else:
            job.note(f"`{branch}` moved during the work and the change no longer fits it, so it has its own branch.")
            destination = _aside(destination) if tip else replace(destination, branch="", pull=None, own=True)
            parent, tree = destination.start, work.frozen.tree
        _check_again(job, work, destination.base, tree)
    raise AssertionError("the last try returns or raises")


def _aside(destination: Destination) -> Destination:
    """A new branch, whose pull request asks to be merged into the one that the work was meant for."""
    return replace(destination, base=destination.start, branch="", into=destination.branch, pull=None, own=True)


def _check_again(job: Job, work: Work, base: str, tree: str) -> None:
    if work.finished:
        try:
            with job.budget.interrupts.allowed():
                work.evidence = work.checker.gather(base, tree, work.verify)
        except Stopped as stopped:
            work.halted, work.evidence = str(stopped), Evidence(reason="The checks were interrupted.")


def _check_range(work: Work, destination: Destination, tree: str) -> None:
    """A fork's own commits travel with ours, and must not bring CI definitions into the repository."""
    if destination.trusted and not destination.branch:
        store = work.workspace.store
        parted = store.merge_base(store.fetch(f"refs/heads/{destination.into}"), destination.start)
        touched = {change.path for change in store.changes(parted, tree)}
        if protected := sorted(filter(is_protected, touched)):
            raise BobError(f"The fork changes {some(map(code, protected))}, which the bot never pushes.")


def new_commit(job: Job, branch: str, new_branch: bool, parent: str, tree: str, message: str) -> NewCommit:
    """A commit as a forge takes it."""
    store = store_of(job)

    def with_git() -> str:
        made = store.commit(tree, parent, message, _author(job))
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
    )


def _author(job: Job) -> Identity:
    """In a local repository the person, where git knows them. Otherwise the bot."""
    if not job.request.issue.number:
        name, email = (ask_checkout(job.checkout, "config", key) for key in ("user.name", "user.email"))
        if name and email:
            return Identity(name, email)
    return BOT
