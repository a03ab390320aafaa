"""`git-bob review`."""

from git_bob.core.environ import agent_name
from git_bob.core.review import Review
from git_bob.core.text import paragraphs
from git_bob.publish import reviews
from git_bob.review.assignment import Assignment, assign
from git_bob.review.checking import REPRODUCTION_SECONDS
from git_bob.review.reviewer import high_among, review_with, review_without_reading
from git_bob.triggers.comment import comment
from git_bob.triggers.commits import change_under_review
from git_bob.triggers.equipment import equip, workbench_for
from git_bob.triggers.job import Job
from git_bob.triggers.outcome import OutcomeKind


def review(job: Job) -> None:
    """Review the pull request, with inline findings. On an issue, answer."""
    if not job.request.local and not job.discussion.pull:
        comment(job)
        return
    revision, base = change_under_review(job)
    bench = workbench_for(job, revision, check_seconds=REPRODUCTION_SECONDS)
    assignment = assign(bench, job.discussion, base, job.text)
    if assignment.nothing_new:
        _say_nothing_new(job, assignment)
    elif assignment.diffs:
        toolbox, briefing = equip(job, bench)
        _publish(job, review_with(job.model, job.meter, toolbox, briefing, assignment))
    else:
        _publish(job, review_without_reading(bench, assignment))


def _publish(job: Job, result: Review) -> None:
    """Post one review, or a comment where the forge takes none."""
    job.interrupts.hold()
    job.outcome.data = reviews.as_json(result)
    kind: OutcomeKind = "stopped" if result.halted else "reviewed"
    text = reviews.as_text(result, job.notes)
    if job.discussion.pull and reviews.post_review(job.poster, result, job.notes):
        job.outcome.kind = kind
        job.outcome.report = text
    else:
        job.conclude(kind, text, **result.marker_facts)
    reviews.resolve_fixed(job.poster, result)


def _say_nothing_new(job: Job, assignment: Assignment) -> None:
    coverage = assignment.coverage
    open_high = high_among(assignment.memory.findings)
    commit = coverage.commit[:12]
    text = f"Nothing has changed since my review of {commit}. `{agent_name()} review all` starts afresh."
    text = paragraphs(text, reviews.open_findings(open_high), job.notes_text())
    job.outcome.data = reviews.as_json(Review(coverage, text, open_high=open_high))
    if job.request.automatic:
        job.outcome.kind = "unchanged"
        job.outcome.report = text
    else:
        job.conclude("unchanged", text)
