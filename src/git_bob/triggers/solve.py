"""`git-bob solve`."""

from git_bob.core.environ import agent_name
from git_bob.core.errors import ForgeError
from git_bob.core.log import log
from git_bob.core.markdown import code, folded
from git_bob.core.text import paragraphs
from git_bob.core.threads import PullRequest
from git_bob.publish.destination import Destination
from git_bob.publish.lead import verdict_in
from git_bob.publish.pictures import answer_with_pictures
from git_bob.publish.proposal import Proposal
from git_bob.publish.pull_requests import open_pull_request, update_pull_request
from git_bob.publish.replies import post_replies
from git_bob.publish.report import Report
from git_bob.publish.sanitise import safe_line
from git_bob.publish.status import set_verdict
from git_bob.triggers import endings
from git_bob.triggers.attempts import propose
from git_bob.triggers.commits import note_conflicts
from git_bob.triggers.delivery import Delivery, deliver
from git_bob.triggers.destination import after_a_kill, for_solving, left_at
from git_bob.triggers.job import Job
from git_bob.triggers.readiness import note_remaining_conflicts, whole_verdict


def solve(job: Job) -> None:
    """Make the change and open a pull request. On a pull request, commit to it."""
    # An answer must come as a new comment, because an edit notifies nobody.
    if not job.request.command.plain:
        job.poster.set_status("Working on it.")
    # An event that is run again goes on where its earlier run stopped.
    earlier = [marker for marker in job.discussion.own_markers() if marker.request == job.request.id]
    branch = earlier[-1].facts.get("branch", "") if earlier else ""
    solve_at(job, left_at(job, branch) or after_a_kill(job, for_solving(job), job.request.id))


def solve_at(job: Job, destination: Destination) -> None:
    """Work at a destination, and deliver there."""
    if destination.pull and _was_opened_for_this_request(job, destination.pull):
        _report_earlier_run(job, destination.branch, destination.pull)
        return

    solver, proposal = propose(job, destination)
    if proposal.is_answer:
        if job.discussion.pull:
            note_conflicts(job, job.discussion.pull, proposal.parent)
        report = Report(proposal, job.request, job.repository, job.notes)
        _reply(job, destination, report)
        answer = answer_with_pictures(job.forge, solver.bench.workspace, proposal.summary)
        job.conclude("answered", paragraphs(answer, job.notes_text(), report.mended_setup()))
        return
    delivery = deliver(job, solver, destination, proposal)
    note_remaining_conflicts(job, delivery)
    _reply(job, delivery.destination, delivery.report)
    if not delivery.commit and not _completes_a_draft(delivery.destination, proposal):
        branch = delivery.destination.branch if destination.own else ""
        endings.nothing_changed(job, delivery.report, trigger="solve", branch=branch)
        return
    verdict = whole_verdict(job, solver, delivery)
    if delivery.destination.pull:
        _report_commit(job, delivery, delivery.destination.pull)
    else:
        _open(job, delivery)
    # Last, because on GitLab it joins the newest pipeline, which the push or the merge request has only just started.
    if verdict:
        set_verdict(job.poster, delivery.tip, verdict)


def _reply(job: Job, destination: Destination, report: Report) -> None:
    """Answer the review threads, unless the work is unfinished or has gone to another branch."""
    if destination.pull and report.proposal.finished:
        post_replies(job.poster, destination.pull.thread, report)


def _was_opened_for_this_request(job: Job, pull: PullRequest) -> bool:
    marker = job.discussion.marker_of(pull)
    return marker is not None and marker.request == job.request.id and marker.state == "done"


def _report_earlier_run(job: Job, branch: str, pull: PullRequest) -> None:
    """Speak for a run of this event that was killed between opening the pull request and saying so."""
    job.outcome.branch = branch
    job.outcome.pull_request = pull.url
    job.outcome.verdict = verdict_in(pull.body) or ""
    job.conclude("pull-request", f"Opened {pull.thread}.")


def _completes_a_draft(destination: Destination, proposal: Proposal) -> bool:
    """Say whether earlier work that stopped before `finish` turns out to need nothing more."""
    is_waiting = destination.pull is None or destination.pull.draft
    return proposal.finished and destination.own and destination.start != destination.base and is_waiting


def _open(job: Job, delivery: Delivery) -> None:
    report = delivery.report
    proposal = report.proposal
    job.outcome.branch = delivery.destination.branch
    try:
        pull = open_pull_request(job.poster, delivery.destination, report)
    except ForgeError as error:
        _report_refusal(job, delivery, error)
        return
    job.outcome.pull_request = pull.url

    opened = f"Opened the draft {pull.thread}." if proposal.draft else f"Opened {pull.thread}."
    if proposal.finished:
        sentences = [opened, report.lead()]
    else:
        sentences = [report.why_unfinished(), opened]
    if proposal.halted:
        sentences.append(f"Write `{agent_name()} continue` to go on from there.")
    if proposal.race and proposal.race.contradictions:
        sentences.append("The attempts read the request in different ways: see which one it follows.")
    if proposal.second_look and proposal.second_look.concerns and not proposal.second_look.revised:
        sentences.append("A second look raised a concern.")
    cautions = proposal.evidence.cautions
    if cautions.deleted or cautions.skipped or cautions.changed or cautions.settings:
        sentences.append("Existing tests were touched: see its warning.")
    text = " ".join(sentences)
    branch = delivery.destination.branch
    endings.conclude(job, report, "draft" if proposal.draft else "pull-request", text, trigger="solve", branch=branch)


def _report_refusal(job: Job, delivery: Delivery, error: ForgeError) -> None:
    log.error("%s", error)
    report = delivery.report
    branch = delivery.destination.branch
    link = job.forge.reader.compare_url(delivery.destination.into, branch)
    refusal = (
        f"**No pull request could be opened.** {safe_line(str(error), 800)} The work is safe on "
        f"{code(branch)}: [open one yourself]({link}), or mend that and write `{agent_name()} continue`."
    )
    job.outcome.verdict = report.proposal.verdict
    text = paragraphs(refusal, report.account(), report.question())
    job.conclude("failed", text, "paused", trigger="solve", branch=branch)


def _report_commit(job: Job, delivery: Delivery, pull: PullRequest) -> None:
    report = delivery.report
    destination = delivery.destination
    job.outcome.branch = destination.branch
    job.outcome.pull_request = pull.url
    earlier = ""
    if destination.own:
        earlier = pull.body
        update_pull_request(job.poster, destination, report, job.discussion.marker_of(pull))

    where = code(destination.branch) if pull.thread == job.request.issue.thread else str(pull.thread)
    if delivery.commit:
        first = f"Pushed {delivery.commit[:12]} to {where}. {report.commit_in_brief()}"
    else:
        first = f"{where} needed no further change."
    details = report.observations(earlier)
    if job.request.review_thread and report.proposal.finished:
        # An inline thread is narrow.
        details = folded("Details", details)
    text = paragraphs(first, report.lead(), report.change_of_verdict(earlier), report.summary(), details)
    endings.conclude(
        job, report, "committed", text, trigger="solve", branch=destination.branch, commits=[delivery.commit[:12]]
    )
