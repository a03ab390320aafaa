"""`git-bob try`."""

from dataclasses import replace

from git_bob.core.job import Job
from git_bob.core.markdown import code
from git_bob.core.text import paragraphs
from git_bob.publish import posts, report
from git_bob.publish.branches import push
from git_bob.publish.lead import lead
from git_bob.publish.work import Destination
from git_bob.triggers import outcomes
from git_bob.triggers.attempt import Attempt
from git_bob.triggers.destination import starting_point


def try_out(job: Job) -> None:
    """Make the change on a branch and report on it, without a pull request."""
    posts.set_status(job, "Working on it.")
    try_at(job, trial_point(job))


def trial_point(job: Job) -> Destination:
    """Trials have branches of their own, so that `solve` never takes one for its pull request's."""
    point = starting_point(job)
    return replace(point, stem=f"{point.stem}-try") if job.request.issue.number else point


def try_at(job: Job, destination: Destination) -> None:
    """Work at a destination, and report in the thread."""
    work = Attempt(job, destination).run()
    if work.frozen.changes:
        destination, _ = push(job, destination, work)
    elif not (destination.branch and work.finished):
        outcomes.nothing_changed(job, work, trigger="try", branch=destination.branch)
        return
    job.outcome.lead = lead(work.evidence)
    link = job.forge.compare_url(destination.into, destination.branch)
    where = f"The change is on the branch {code(destination.branch)}" + (f": [compare]({link})." if link else ".")
    text = paragraphs(where, report.account(job, work))
    outcomes.conclude(job, work, "branch", text, trigger="try", branch=destination.branch)
