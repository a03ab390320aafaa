"""The texts about a piece of work: the commit message, the pull request and the handover note."""

import textwrap

from git_bob.checks.rules import Kind
from git_bob.core.environ import agent_name
from git_bob.core.job import Job
from git_bob.core.markdown import code, fenced, folded, quoted
from git_bob.core.text import by_value, clip, one_line, paragraphs, printable, some
from git_bob.publish import posts, proof
from git_bob.publish.lead import lead, names, shown, verdict_in
from git_bob.publish.sanitise import plain, safe, safe_line
from git_bob.publish.work import Work
from git_bob.workspace.prepare import Preparer

MAX_SUMMARY_LENGTH = 6000
MAX_DIFF_LENGTH = 15_000
UNFINISHED = "Unfinished: "


def title(job: Job, work: Work) -> str:
    """The title of the commit and of the pull request."""
    fallback = f"{'Work on: ' if work.finished else UNFINISHED}{job.request.issue.title}"
    return one_line(plain(work.title or fallback), 100)


def commit_message(job: Job, work: Work, skip_ci: bool) -> str:
    """A subject, the summary in wrapped lines, and where the commit comes from."""
    summary = plain(clip(work.summary, MAX_SUMMARY_LENGTH) if work.finished else work.halted or "Waits for an answer.")
    body = "\n".join(
        textwrap.fill(line, 72, break_long_words=False, break_on_hyphens=False) for line in summary.split("\n")
    )
    number = job.request.issue.number
    origin = f"Written by {agent_name()} with {plain(job.model_name)}" + (
        f", as asked in {job.forge.reference(number)}." if number else "."
    )
    return paragraphs(title(job, work) + " [skip ci]" * skip_ci, plain(body), origin) + "\n"


def summary(work: Work) -> str:
    """The model's own words, set apart from the program's."""
    text = safe(clip(work.summary, MAX_SUMMARY_LENGTH), beside_evidence=True)
    return quoted(text) if text else ""


def handover(job: Job, work: Work) -> str:
    """What somebody needs to know to go on with unfinished work."""
    if work.finished:
        return ""
    why = safe_line(work.halted, 1000) or "It waits for the answer to a question."
    changed = some((code(change.path) for change in work.frozen.changes), 20)
    how = f"Write `{agent_name()} continue`" if job.request.issue.number else "Switch to its branch and solve again"
    lines = [
        f"**This work is unfinished.** {why} {how} to go on from here.",
        f"Changed in this run: {changed}" if changed else "",
        folded("The last steps", fenced(printable("\n".join(work.steps[-15:])), "text")) if work.steps else "",
    ]
    return paragraphs("### Handover", *lines)


def left_out(work: Work) -> str:
    """The changes that were not committed, and the diff of those that a person may want to apply."""
    frozen, workspace = work.frozen, work.workspace
    by_reason = by_value(frozen.withheld)
    lines = [f"- Not committed, because {reason}: {some(map(code, paths))}" for reason, paths in by_reason.items()]
    if not frozen.protected:
        return "\n".join(lines)
    diff = workspace.diff(workspace.commit, workspace.store.with_changes(workspace.commit, frozen.protected))
    shown = fenced(printable(clip(diff, MAX_DIFF_LENGTH)), "diff")
    return paragraphs("\n".join(lines), folded("That change, for you to review and apply", shown))


def remarks(job: Job, work: Work) -> str:
    """What else happened."""
    packages = work.workspace.environment.packages
    installed = f"- Installed for this run only: {some(map(code, packages), 30)}" if packages else ""
    return paragraphs("\n".join(filter(None, [installed, posts.notes(job)])), _mended(work), left_out(work))


def _mended(work: Work) -> str:
    recipe = work.workspace.helper(Preparer).recipe
    if not recipe:
        return ""
    worked = "The model mended the set-up with these lines. Add them to `.git-bob.yml` to keep them:"
    return paragraphs(worked, fenced(printable(recipe.as_settings()), "yaml"))


def observations(job: Job, work: Work, earlier: str = "") -> str:
    """The program's part of a report, without the logs of the `earlier` one. It leaves room for a summary."""
    evidence = paragraphs(handover(job, work), proof.section(work.evidence, earlier))
    text = paragraphs(evidence, work.gallery, remarks(job, work))
    return text if len(text) <= 50_000 else evidence


def account(job: Job, work: Work, earlier: str = "") -> str:
    """The whole story of a change."""
    return paragraphs(lead(work.evidence), summary(work), observations(job, work, earlier))


def commit_in_brief(job: Job, work: Work) -> str:
    """What one commit does."""
    files = some((code(change.path) for change in work.frozen.changes), 5)
    return f"{safe_line(title(job, work)).rstrip('.')}. It changes {files}."


def change_of_verdict(work: Work, earlier: str) -> str:
    """What a follow-up makes of the verdict that the `earlier` report gave."""
    before = verdict_in(earlier)
    if before is None:
        return ""
    if before is not work.verdict:
        return f"The verdict was `{before}`, and is now `{work.verdict}`."
    added = [
        finding for finding in work.evidence.of(Kind.PROVES)[: proof.MAX_NAMES] if shown(finding.name) not in earlier
    ]
    more = f" New among the tests that prove it: {names(added)}." if added else ""
    return f"The verdict stays `{before}`.{more}"
