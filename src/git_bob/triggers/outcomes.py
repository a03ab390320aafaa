"""How a change's story ends in the thread."""

from typing import Any

from git_bob.core.environ import agent_name
from git_bob.core.job import Job, OutcomeKind
from git_bob.core.markdown import quoted
from git_bob.core.text import paragraphs
from git_bob.publish import posts, proof, report
from git_bob.publish.lead import lead
from git_bob.publish.sanitise import safe, safe_line
from git_bob.publish.work import Work


def conclude(job: Job, work: Work, outcome: OutcomeKind, text: str, **facts: Any) -> None:
    """Report finished work as done, and other work as paused, with what `continue` needs to find it."""
    if outcome != "unchanged":
        job.outcome.verdict = work.verdict
    if work.finished:
        posts.conclude(job, outcome, text, **facts)
    elif work.halted:
        posts.conclude(job, "stopped", text, "paused", **facts)
    else:
        # In a comment of its own, because an edit notifies nobody.
        posts.conclude(job, "question", text, "paused", **facts)
        in_thread = f"Answer below, and add `{agent_name()} continue`."
        asking = in_thread if job.request.issue.number else "Solve again, with the answer in the task."
        posts.add(
            job, paragraphs("**A question before I go on:**", quoted(safe(work.question)), asking), "done", **facts
        )
        job.outcome.report = paragraphs(text, quoted(safe(work.question)))


def why_unfinished(work: Work) -> str:
    """One line for a thread whose pull request has the details."""
    if work.finished:
        return ""
    return f"**Stopped.** {safe_line(work.halted, 1000)}" if work.halted else "**Paused** for a question."


def nothing_changed(job: Job, work: Work, **facts: Any) -> None:
    """Say that there is no commit, whatever the model claims."""
    first = f"{why_unfinished(work)} No file was changed, so there is no new branch or commit.".strip()
    said = paragraphs("The model says:", report.summary(work)) if work.summary.strip() else ""
    ran = ""
    if work.finished and work.evidence.checks:
        ran = paragraphs(lead(work.evidence), proof.section(work.evidence))
    conclude(job, work, "unchanged", paragraphs(first, said, ran, report.remarks(job, work)), **facts)
