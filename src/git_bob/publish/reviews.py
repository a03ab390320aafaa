"""A review as posts, and as JSON."""

import re
from collections.abc import Callable
from dataclasses import asdict
from typing import Any

from git_bob.core.environ import agent_name
from git_bob.core.errors import ForgeError
from git_bob.core.job import Job, OutcomeKind
from git_bob.core.log import log
from git_bob.core.markdown import code, fenced, folded, quoted
from git_bob.core.marker import Marker
from git_bob.core.redact import redact
from git_bob.core.review import Coverage, Finding, NewReview, Reproduction, Review
from git_bob.core.text import by_value, clip, count, paragraphs, printable, some
from git_bob.publish import posts
from git_bob.publish.sanitise import safe, safe_line

MAX_COMMENT_LENGTH = 2500
# What is left of a body's limit is for the marker, which remembers findings and unread files.
MAX_FINDINGS_LENGTH = 16_000


def assessment(review: Review) -> str:
    """The overall judgement. The program makes it, from the findings that survived their checks."""
    severities = {finding.severity for finding in review.findings}
    if severities:
        return "Needs changes" if "high" in severities else "Worth a look" if "medium" in severities else "Minor points"
    if not (review.coverage.reviewed or review.coverage.unread):
        return "Nothing to review"
    return (
        "No problems found in what was read"
        if review.coverage.unread
        else f"No {'new ' * bool(review.coverage.since)}problems found"
    )


def _check(finding: Finding) -> str:
    ran = finding.reproduction
    if ran and ran.reproduced and ran.lacking:
        return f"It was **reproduced**: its command fails with this change, in the new {code(redact(ran.lacking))}."
    if finding.status == "reproduced":
        return "It was **reproduced**: its command fails with this change, and passes without it."
    attempt = ""
    if ran:
        attempt = f"It was not reproduced: its command {safe_line(ran.outcome)}. "
    elif finding.reproduce:
        attempt = "It was not reproduced: its command could not be run. "
    return attempt + (
        "Checked by reading: a second pass did not refute it." if finding.survived else "It is **unchecked**."
    )


def _applicable(finding: Finding) -> str | None:
    """The replacement, if it survives being posted unchanged."""
    text = finding.replacement
    return text if text is not None and redact(printable(text)) == text and len(text) < 20_000 else None


def _finding(finding: Finding, inline: bool) -> str:
    # Only the program makes suggestions, since only it has checked that they fit.
    words = re.sub(r"(?i)(```|~~~)[ \t]*suggestion\S*", r"\1", clip(finding.comment, MAX_COMMENT_LENGTH))
    parts = [f"**{finding.severity.capitalize()}**", quoted(safe(words, beside_evidence=True))]
    if not inline:
        parts[:1] = [
            f"{_where(finding)} · {parts[0]}",
            fenced(printable(clip(finding.quote, 600))) if finding.quote else "",
        ]
    if inline and (replacement := _applicable(finding)) is not None:
        parts.append(fenced(f"{replacement}\n", "suggestion"))
    elif finding.suggestion.strip():
        parts += ["Suggested:", fenced(printable(clip(finding.suggestion, 1500)))]
    parts.append(_check(finding))
    if ran := finding.reproduction:
        shown = printable(f"$ {clip(finding.reproduce, 1500)}\n{clip(ran.output, 3000 if inline else 800).rstrip()}")
        parts.append(folded("The command, and its output with this change", fenced(shown, "text")))
    return paragraphs(*parts)


def _where(finding: Finding) -> str:
    anchor = finding.anchor
    return code(f"{finding.path}:{anchor.first}") + " (deleted)" * anchor.deleted if anchor else code(finding.path)


def _coverage(coverage: Coverage) -> tuple[str, str]:
    """A sentence on what was covered, and a list of what was not."""
    total = len(coverage.reviewed) + len(coverage.skipped) + len(coverage.unread)
    share = "" if len(coverage.reviewed) == total else f"{len(coverage.reviewed):,} of "
    since = f" since {coverage.since[:12]}" if coverage.since else ""
    sentence = f"Read {share}{count(total, 'changed file')}{since}, at {coverage.commit[:12]}."
    by_reason = by_value(coverage.skipped)
    lines = [
        f"- Skipped ({reason}): {some((code(path, 80) for path in paths), 8)}" for reason, paths in by_reason.items()
    ]
    if coverage.unread:
        names = some(
            (code(path, 80) + " (only in part)" * (path in coverage.partly_read) for path in coverage.unread), 20
        )
        lines.insert(
            0, f"- **Not read** ({len(coverage.unread):,}): {names}. `{agent_name()} review` goes on with them."
        )
    return sentence, "\n".join(lines)


def _body(job: Job, review: Review, in_text: list[Finding]) -> str:
    covered, gaps = _coverage(review.coverage)
    found = f" {count(len(review.findings) + len(review.more), 'finding')}." if review.findings else ""
    still = f" {count(review.still_open, 'earlier finding')} still open." if review.still_open else ""
    texts, size, rest = [], 0, []
    for finding in in_text:
        text = _finding(finding, inline=False)
        if (size := size + len(text)) <= MAX_FINDINGS_LENGTH:
            texts.append(text)
        else:
            rest.append(finding)
    rest += review.more
    brief = [f"- {_where(item)} ({item.severity}, {item.status}): {safe_line(item.comment, 100)}" for item in rest[:30]]
    fixed = [f"- {what} ({how})" for what, how in list(review.fixed.items())[:20]]
    return paragraphs(
        f"**{assessment(review)}.**{found}{still} {covered}",
        f"**Stopped early.** {safe_line(review.halted, 600)}" if review.halted else "",
        quoted(safe(clip(review.summary, 2000), beside_evidence=True)) if review.findings and review.summary else "",
        "\n\n---\n\n".join(texts),
        folded(f"{len(rest)} more, beyond the limit of this review", "\n".join(brief)) if rest else "",
        "\n".join(["Fixed since the last review:", *fixed]) if fixed else "",
        "\n".join(filter(None, (gaps, posts.notes(job)))),
    )


def publish(job: Job, review: Review, facts_of: Callable[[Finding], dict[str, Any]], facts: dict[str, Any]) -> None:
    """Post one review. If the forge refuses its inline comments, or the review itself, all of it is posted as text."""
    request, coverage = job.request, review.coverage
    job.outcome.data = as_json(review)
    outcome: OutcomeKind = "stopped" if review.halted else "reviewed"
    comments = []
    for finding in review.findings:
        if finding.anchor and finding.anchor.inline:
            marker = Marker(request.issue.number, request.id, "note", {"findings": [facts_of(finding)]})
            text = paragraphs(redact(_finding(finding, inline=True)), "<sub>AI-generated</sub>", marker.line())
            comments.append((finding.anchor, text))
    as_text = _body(job, review, review.findings)
    if job.pull:
        rest = [finding for finding in review.findings if not (finding.anchor and finding.anchor.inline)]
        for body, inline in [(_body(job, review, rest), comments), (as_text, [])][not comments :]:
            try:
                new = NewReview(coverage.commit, coverage.base, posts.signed(job, body, "done", **facts), inline)
                job.forge.create_review(request.issue.number, new)
                job.outcome.kind, job.outcome.report = outcome, as_text
                return
            except ForgeError as error:
                log.warning("%s", error)
    posts.conclude(job, outcome, as_text, **facts)


def _reproduction(ran: Reproduction) -> dict[str, Any]:
    """`lacking` and `doubt` are there only where they say something."""
    return {name: value for name, value in asdict(ran).items() if value or name not in ("lacking", "doubt")}


def as_json(review: Review) -> dict[str, Any]:
    """The result for `--json`. docs/reviews.md describes it."""
    everything = [*review.findings, *review.more]
    suggestions = [
        _place(finding) | {"replacement": finding.replacement}
        for finding in everything
        if finding.replacement is not None
    ]
    findings = [
        _place(finding)
        | {
            name: getattr(finding, name)
            for name in ("severity", "status", "comment", "quote", "suggestion", "reproduce")
        }
        | {"reproduction": finding.reproduction and _reproduction(finding.reproduction)}
        for finding in everything
    ]
    return {
        "summary": review.summary,
        "findings": findings,
        "suggestions": suggestions,
        "assessment": assessment(review),
        "coverage": asdict(review.coverage),
    }


def _place(finding: Finding) -> dict[str, Any]:
    anchor = finding.anchor
    first, last, deleted = (anchor.first, anchor.last, anchor.deleted) if anchor else (None, None, False)
    return {"path": finding.path, "start_line": first, "line": last, "deleted": deleted}
