"""`git-bob solve`."""

from git_bob.core.environ import agent_name
from git_bob.core.errors import ForgeError
from git_bob.core.job import Job
from git_bob.core.log import log
from git_bob.core.markdown import code, folded, quoted
from git_bob.core.text import paragraphs
from git_bob.core.threads import PullRequest
from git_bob.publish import posts, report
from git_bob.publish.branches import push
from git_bob.publish.lead import lead, verdict_in
from git_bob.publish.pull_requests import open_pull_request, update_pull_request
from git_bob.publish.sanitise import safe, safe_line
from git_bob.publish.work import Destination, Work
from git_bob.triggers import outcomes
from git_bob.triggers.attempt import Attempt
from git_bob.triggers.destination import for_solving, left_at


def solve(job: Job) -> None:
    """Make the change and open a pull request. On a pull request, commit to it."""
    posts.set_status(job, "Working on it.")
    # An event that is run again goes on where its earlier run stopped.
    earlier = [marker for _, marker in job.own_posts() if marker.request == job.request.id]
    solve_at(job, left_at(job, earlier[-1].facts.get("branch", "") if earlier else "") or for_solving(job))


def solve_at(job: Job, destination: Destination) -> None:
    """Work at a destination, and deliver there."""
    earlier = job.marker_of(destination.pull) if destination.pull else None
    if destination.pull and earlier and (earlier.request, earlier.state) == (job.request.id, "done"):
        # An earlier run of this event was killed between opening the pull request and saying so.
        job.outcome.branch, job.outcome.pull_request = destination.branch, destination.pull.url
        job.outcome.verdict = verdict_in(destination.pull.body) or ""
        posts.conclude(job, "pull-request", f"Opened {job.forge.reference(destination.pull.number)}.")
        return

    work = Attempt(job, destination).run()
    commit = ""
    if work.frozen.changes:
        destination, commit = push(job, destination, work)
    elif not _completes_a_draft(destination, work):
        outcomes.nothing_changed(job, work, trigger="solve", branch=destination.branch * destination.own)
        return
    if destination.pull:
        _report_commit(job, destination, work, destination.pull, commit)
        return
    try:
        pull = open_pull_request(job, destination, work)
    except ForgeError as error:
        _report_refusal(job, destination, work, error)
    else:
        _report_opened(job, destination, work, pull)


def _report_refusal(job: Job, destination: Destination, work: Work, error: ForgeError) -> None:
    log.error("%s", error)
    link = job.forge.compare_url(destination.into, destination.branch)
    refusal = (
        f"**No pull request could be opened.** {safe_line(str(error), 800)} The work is safe on "
        f"{code(destination.branch)}: [open one yourself]({link}), or mend that and write `{agent_name()} continue`."
    )
    text = paragraphs(refusal, report.account(job, work), quoted(safe(work.question)) if work.question else "")
    job.outcome.verdict = work.verdict
    posts.conclude(job, "failed", text, "paused", trigger="solve", branch=destination.branch)


def _completes_a_draft(destination: Destination, work: Work) -> bool:
    """Whether earlier work that stopped before `finish` turns out to need nothing more."""
    waiting = destination.pull is None or destination.pull.draft
    return work.finished and destination.own and destination.start != destination.base and waiting


def _report_opened(job: Job, destination: Destination, work: Work, pull: PullRequest) -> None:
    link = job.forge.reference(pull.number)
    sentences = [outcomes.why_unfinished(work), f"Opened the draft {link}." if work.draft else f"Opened {link}."]
    if work.finished:
        sentences.append(lead(work.evidence))
    elif work.halted:
        sentences.append(f"Write `{agent_name()} continue` to go on from there.")
    cautions = work.evidence.cautions
    if cautions.deleted or cautions.skipped or cautions.changed or cautions.settings:
        sentences.append("Existing tests were touched: see its warning.")
    text = " ".join(filter(None, sentences))
    outcomes.conclude(
        job, work, "draft" if work.draft else "pull-request", text, trigger="solve", branch=destination.branch
    )


def _report_commit(job: Job, destination: Destination, work: Work, pull: PullRequest, commit: str) -> None:
    job.outcome.branch, job.outcome.pull_request = destination.branch, pull.url
    where = code(destination.branch) if pull.number == job.request.issue.number else job.forge.reference(pull.number)
    pushed = f"{where} needed no further change."
    if commit:
        pushed = f"Pushed {commit[:12]} to {where}. {report.commit_in_brief(job, work)}"
    earlier = ""
    if destination.own:
        earlier = pull.body
        update_pull_request(job, destination, pull, work)
    details = report.observations(job, work, earlier)
    if job.request.review_thread and work.finished:
        # An inline thread is narrow.
        details = folded("Details", details)
    verdict = paragraphs(lead(work.evidence), report.change_of_verdict(work, earlier))
    text = paragraphs(pushed, verdict, report.summary(work), details)
    outcomes.conclude(job, work, "committed", text, trigger="solve", branch=destination.branch)
