"""`git-bob review`."""

import re

from git_bob.core.environ import agent_name
from git_bob.core.errors import BobError
from git_bob.core.job import Job
from git_bob.core.markdown import code
from git_bob.core.review import Coverage, Review
from git_bob.git.diffs import FileDiff, file_diffs
from git_bob.publish import posts, reviews
from git_bob.publish.sanitise import safe_line
from git_bob.triggers.comment import comment
from git_bob.triggers.context import subject_of
from git_bob.triggers.reviewing import checking, scope
from git_bob.triggers.reviewing.memory import Earlier, Memory, digest, to_remember
from git_bob.triggers.reviewing.reading import Reader
from git_bob.workspace.job_store import store_of
from git_bob.workspace.readable import readable_pair
from git_bob.workspace.workspace import Workspace

_FILLERS = {"all", "please", "this", "it", "again", "the", "pr", "pull", "request", "changes", "thanks"}


def review(job: Job) -> None:
    """Review the pull request, with inline findings. On an issue, answer."""
    if job.request.issue.number and not job.pull:
        comment(job)
        return
    workspace, base = subject_of(job)
    steered = not _FILLERS.issuperset(re.findall(r"\w+", job.text.lower()))
    memory = Memory() if re.match(r"(?i)all\W*?(\n|$|[,:;.])", job.text) else Memory.of(job)
    result = Review(Coverage(workspace.commit, base))
    whole = file_diffs(workspace.store, *readable_pair(workspace.store, base, workspace.commit))
    wanted = _new_since(job, memory, result.coverage, whole)
    if result.coverage.since and not wanted:
        if not steered:
            _nothing_new(job, memory)
            return
        wanted, result.coverage.since = whole, ""

    readable = scope.in_scope(workspace, wanted, result.coverage)
    reader = Reader(workspace, result, whole, memory.findings)
    job.budget.interrupts.hold()
    found = reader.read(scope.parts(readable, result.coverage.partly_read)) if readable else []
    if result.halted and not (found or result.coverage.reviewed):
        raise BobError(result.halted)
    checking.check(workspace, result, found, lambda paths: _first_part(readable, paths))
    fixed = _fixed(workspace, result, memory, reader.called_fixed)
    reviews.publish(
        job, result, lambda finding: Earlier.of(finding).facts(), to_remember(result, memory, fixed, steered)
    )


def _new_since(job: Job, memory: Memory, coverage: Coverage, whole: list[FileDiff]) -> list[FileDiff]:
    """What has changed since the last review, and what that one left unread."""
    if not memory.commit:
        return whole
    store = store_of(job)
    seen = memory.seen_tree(store, coverage.base)
    if seen is None:
        job.note("The branch was rewritten since the last review, so all of it was read again.")
        return whole
    coverage.since = memory.commit
    unread = [diff for diff in whole if digest(diff.path) in memory.unread]
    newer = file_diffs(store, *readable_pair(store, seen, coverage.commit))
    memory.follow(newer)
    changed = {diff.path for diff in newer}
    coverage.partly_read = {path: pieces for path, pieces in memory.partly_read.items() if path not in changed}
    return unread + [diff for diff in newer if digest(diff.path) not in memory.unread]


def _nothing_new(job: Job, memory: Memory) -> None:
    text = f"Nothing has changed since my review of {memory.commit[:12]}. `{agent_name()} review all` starts afresh."
    if job.request.automatic:
        job.outcome.kind, job.outcome.report = "unchanged", text
    else:
        posts.conclude(job, "unchanged", text)
    job.outcome.data = reviews.as_json(Review(Coverage(memory.commit, memory.base, memory.commit), text))


def _first_part(diffs: list[FileDiff], paths: set[str]) -> str:
    return "".join(part.text for part in scope.parts([diff for diff in diffs if diff.path in paths])[:1])


def _fixed(workspace: Workspace, result: Review, memory: Memory, called_fixed: list[Earlier]) -> list[Earlier]:
    """Enter the earlier findings that are fixed now, and count those that are still open."""
    fixed = []
    for earlier in memory.findings:
        if how := checking.how_fixed(workspace, earlier, earlier in called_fixed, may_run=not result.halted):
            fixed.append(earlier)
            result.fixed[f"{code(earlier.path)}: {safe_line(earlier.said)}"] = how
        else:
            result.still_open += not earlier.resolved
    return fixed
