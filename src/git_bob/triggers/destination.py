"""Finding the commit that a request is about, and the branch that its result belongs on."""

import re
import unicodedata
from dataclasses import replace

from git_bob.core.errors import BobError
from git_bob.core.job import Job
from git_bob.core.threads import PullRequest
from git_bob.publish.branches import PREFIX, branch_family
from git_bob.publish.work import Destination
from git_bob.workspace.job_store import store_of

_HOLDS_A_FORK = re.compile(rf"{PREFIX}[/-]fork-")


def head_of(job: Job, pull: PullRequest) -> str:
    """The commit of a pull request that the request is about, fetched."""
    store, asked = store_of(job), job.request.post.created
    if not pull.fork:
        return store.fetch(f"refs/heads/{pull.head_branch}" if pull.open else job.forge.pull_ref(pull.number))
    # The maintainer vouched for the code that they saw, not for what its author pushed a moment later.
    pinned = job.request.head_commit
    if not pinned and asked and pull.pushed and pull.pushed > asked:
        raise BobError("The fork was pushed to after this request. Look at what changed, and then ask again.")
    store.fetch(job.forge.pull_ref(pull.number))
    return store.pin(pinned or pull.head_commit)


def is_foreign(pull: PullRequest) -> bool:
    """Whether a pull request holds an outsider's code: a fork's, or the bot's companion to one."""
    return pull.fork or _HOLDS_A_FORK.match(pull.head_branch) is not None


def base_of(job: Job, branch: str) -> str:
    """The tip of a branch that pull requests go into."""
    is_default = branch == job.request.default_branch
    return job.rules.commit if is_default else store_of(job).fetch(f"refs/heads/{branch}")


def starting_point(job: Job) -> Destination:
    """The code that the thread is about, with a new branch as the destination."""
    pull, number = job.pull, abs(job.request.issue.number)
    if not pull:
        title = unicodedata.normalize("NFKD", job.request.issue.title.casefold())
        words = re.findall(r"[a-z0-9]+", re.sub("[\u0300-\u036f]", "", title))
        stem = f"issue-{number}" if number else "-".join(words[:6])[:50] or "task"
        return Destination(job.rules.commit, job.rules.commit, stem, job.request.default_branch)
    head = head_of(job, pull)
    if is_foreign(pull):
        return Destination(head, head, f"fork-{number}", pull.base_branch, trusted=job.rules.commit)
    return Destination(head, head, f"pr-{number}", pull.head_branch if pull.open else pull.base_branch)


def on_branch(job: Job, point: Destination, branch: str, pull: PullRequest | None) -> Destination:
    """Go on with one of the bot's own branches. Its evidence is about all of it, not only the next commit."""
    store = store_of(job)
    tip, into = store.fetch(f"refs/heads/{branch}"), pull.base_branch if pull else point.into
    before = point.start if job.pull and job.pull.fork else base_of(job, into)
    return replace(point, start=tip, base=store.merge_base(before, tip), into=into, branch=branch, pull=pull)


def left_at(job: Job, branch: str, without_pull: bool = True) -> Destination | None:
    """The bot's branch on which an earlier run left its work, if that is still there and is not the thread's own."""
    if not branch.startswith(PREFIX) or branch not in store_of(job).branches(branch):
        return None
    pull = job.forge.open_pull_request_from(branch)
    usable = pull.number != job.request.issue.number if pull else without_pull
    return on_branch(job, starting_point(job), branch, pull) if usable else None


def for_solving(job: Job) -> Destination:
    """The thread's own pull request, or the bot's open one for this thread, or a new one."""
    point, pull = starting_point(job), job.pull
    if pull and pull.open and not pull.fork:
        if job.forge.is_me(pull.author) and pull.head_branch.startswith(PREFIX):
            return on_branch(job, point, pull.head_branch, pull)
        return replace(point, branch=pull.head_branch, into=pull.base_branch, pull=pull, own=False)
    for branch in reversed(branch_family(store_of(job), point.stem)[0][-3:]):
        earlier = job.forge.open_pull_request_from(branch)
        if earlier and job.forge.is_me(earlier.author):
            destination = on_branch(job, point, branch, earlier)
            if not (pull and pull.fork) or destination.base == point.start:
                return destination
            made = job.forge.reference(earlier.number)
            job.note(f"The fork has changed since {made} was made from it, so this starts afresh.")
            break
    return point
