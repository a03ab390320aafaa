"""The first pass of a review: the model reads the diff, part by part, and reports what it finds."""

import re
from collections import Counter
from dataclasses import dataclass, replace
from pathlib import PurePosixPath
from typing import Annotated

from pydantic import Field

from git_bob.agent import briefing, pull_briefing
from git_bob.agent.attachments import attachments
from git_bob.agent.conversation import Conversation
from git_bob.agent.loop import Agent, Ending, Halted
from git_bob.core.chat import Prompt
from git_bob.core.errors import ForgeError, ToolError
from git_bob.core.log import log
from git_bob.core.review import Anchor, Finding, Review, Severity
from git_bob.core.text import paragraphs, some
from git_bob.core.threads import Post
from git_bob.core.visible import visible
from git_bob.formats import syntax
from git_bob.formats.files import is_document
from git_bob.formats.text import TextFile
from git_bob.git.diffs import FileDiff
from git_bob.tools.shell import check_command
from git_bob.tools.tool import Tool
from git_bob.tools.toolbox import toolbox
from git_bob.triggers.reviewing import anchors
from git_bob.triggers.reviewing.memory import Earlier
from git_bob.triggers.reviewing.scope import Part
from git_bob.workspace.readable import as_text
from git_bob.workspace.workspace import Workspace

MAX_PARTS = 20
MAX_FINDINGS = 200
# The rest of the budget is kept for checking the findings.
READING_SHARE = 0.75

Quote = Annotated[str, Field(description="The lines at fault, copied exactly and without numbers. As few as possible.")]
Comment = Annotated[
    str, Field(description="The problem in one sentence, then an input or sequence that makes it fail.")
]
Suggestion = Annotated[str, Field(description="Code that replaces exactly the quote, if that alone mends it.")]
Reproduce = Annotated[
    str,
    Field(
        description="A self-contained shell command that exits with 0 before this change and fails with it. "
        "It runs on fresh copies of both, so it cannot use files that you made."
    ),
]


@dataclass(frozen=True)
class _Read(Ending):
    summary: str


def _unless_it_breaks(text: str, anchor: Anchor, replacement: str | None) -> str | None:
    """One click applies a suggestion, so one that breaks its file's syntax is only shown."""
    lines = text.split("\n")
    changed = "\n".join([*lines[: anchor.first - 1], replacement or "", *lines[anchor.last :]])
    return None if syntax.breaks(PurePosixPath(anchor.path).suffix, text.encode(), changed.encode()) else replacement


class Reader:
    """Collects findings over all parts. `diffs` is the whole pull request, which decides what can be inline."""

    def __init__(self, workspace: Workspace, review: Review, diffs: list[FileDiff], earlier: list[Earlier]) -> None:
        self.workspace, self.job, self.review, self.earlier = workspace, workspace.job, review, earlier
        self.diffs = {diff.path: diff for diff in diffs}
        self.findings: dict[tuple[str, str], Finding] = {}
        self.called_fixed: list[Earlier] = []

    def read(self, parts: list[Part]) -> list[Finding]:
        """Read as many parts as the budget allows, and enter in the coverage which those were."""
        job, review = self.job, self.review
        system, context, summaries = briefing.system_prompt(job, "review"), self._context(), list[str]()
        tools = [*toolbox(self.workspace, may_change=False), Tool(self.report_finding), Tool(self.finish)]
        attached = attachments(self.workspace, paragraphs(context, briefing.request_text(job)))
        tools += [Tool(self.mark_fixed)] * bool(self.earlier)
        for number, part in enumerate(parts[:MAX_PARTS], 1):
            if number > 1 and job.budget.share_used() >= READING_SHARE:
                break
            log.info("Reviewing part %d of %d.", number, len(parts))
            which = f"This is part {number} of {len(parts)}. Others review the other parts." * (len(parts) > 1)
            first = Prompt(
                paragraphs(context, attached.text, which, part.text, briefing.request_text(job)), attached.images
            )
            ending = Agent(job, Conversation(job, system, first, self._state), tools).run()
            if isinstance(ending, Halted):
                review.halted = ending.reason
                break
            summaries.append(ending.summary if isinstance(ending, _Read) else "")
        unread = dict.fromkeys(path for part in parts[len(summaries) :] for path in part.paths)
        read = dict.fromkeys(path for part in parts[: len(summaries)] for path in part.paths if path not in unread)
        review.coverage.reviewed, review.coverage.unread = list(read), list(unread)
        begun = Counter(review.coverage.partly_read) + Counter(
            path for part in parts[: len(summaries)] for path in part.paths
        )
        review.coverage.partly_read = {path: pieces for path, pieces in begun.items() if path in unread}
        review.summary = paragraphs(*dict.fromkeys(summaries))
        return list(self.findings.values())

    def _state(self) -> str:
        return f"Reported so far: {some((finding.comment[:80] for finding in self.findings.values()), 30) or 'nothing'}"

    def _context(self) -> str:
        job, coverage = self.job, self.review.coverage
        shown = (path for path in self.diffs if not self.workspace.hides(path))
        facts = [f"The files are those of the change under review. It touches: {briefing.untrusted(some(shown, 60))}"]
        if coverage.since:
            facts.append("You have reviewed it before. The diffs show only what has changed, or went unread, since.")
        listed = (f"{number}. {item.path}: {item.said}" for number, item in enumerate(self.earlier, 1))
        known = "Reported before, so never report these again. Call mark_fixed for each that the code now mends:"
        return paragraphs(
            briefing.thread_text(job),
            self._linked_issues(),
            briefing.repository_text(self.workspace, facts),
            pull_briefing.review_threads_text(self.workspace, job.review_threads),
            "\n".join([known, briefing.untrusted("\n".join(listed))]) if self.earlier else "",
        )

    def _linked_issues(self) -> str:
        job, texts = self.job, []
        body = visible(job.request.issue.body)
        closed = re.findall(r"(?i)\b(?:close[sd]?|fix(?:e[sd])?|resolve[sd]?):? +#(\d+)", body)
        for number in list(dict.fromkeys(closed or re.findall(r"(?<![\w/])#(\d+)", body)))[:3]:
            try:
                issue = job.forge.issue(int(number))
            except ForgeError as error:
                log.info("%s", error)
                continue
            post = briefing.post_text(job, Post("issue", 0, issue.author, issue.role, f"{issue.title}\n\n{issue.body}"))
            texts.append(briefing.tagged("thread", post, kind="linked issue", number=number))
        return paragraphs(*texts)

    def report_finding(
        self,
        path: str,
        quote: Quote,
        severity: Severity,
        comment: Comment,
        suggestion: Suggestion = "",
        reproduce: Reproduce = "",
        line: Annotated[int | None, Field(description="Where the quote begins, if it occurs several times.")] = None,
    ) -> str:
        """Report one problem that this change introduces. Deleted lines can be quoted too."""
        check_command(reproduce)
        if not comment.strip() or len(self.findings) >= MAX_FINDINGS:
            raise ToolError("That is enough findings. Call finish." if comment.strip() else "The comment is empty.")
        path = self.workspace.gate.relative(self.workspace.gate.resolve(path, follow=False))
        path = next((diff.path for diff in self.diffs.values() if diff.old_path == path not in self.diffs), path)
        finding = Finding(path, quote, severity, comment.strip(), suggestion, reproduce.strip())
        remark = self._place(finding, line)
        if any(earlier.is_repeated_by(finding) for earlier in self.earlier):
            return "Not recorded: this was reported before."
        # The same words about the same file replace an earlier try that had no place.
        self.findings.pop((path, finding.comment), None)
        where = f"@{finding.anchor.first}" if finding.anchor else ""
        self.findings[path + where, finding.comment] = finding
        return remark

    def _place(self, finding: Finding, near: int | None) -> str:
        diff, coverage = self.diffs.get(finding.path), self.review.coverage
        head = self._file(coverage.commit, finding.path)
        base = self._file(coverage.base, diff.old_path) if diff else TextFile("")
        try:
            anchor, quote = anchors.locate(finding.path, finding.quote, head.text, base.text, diff, near)
        except anchors.Unplaced as reason:
            return f"Recorded, but without a place. {reason} To correct it, report it again with the same comment."
        # The lines of a document's text are not lines of its file.
        finding.anchor = anchor = replace(anchor, inline=False) if is_document(finding.path) else anchor
        # A forge writes a suggestion as UTF-8, and over the whole line, byte order mark included.
        if finding.suggestion.strip() and head.encoding == "utf-8" and not (head.bom and anchor.first == 1):
            finding.replacement = _unless_it_breaks(
                head.text, anchor, anchors.replacement(anchor, quote, finding.suggestion)
            )
        return f"Recorded at line {anchor.first}" + (
            "." if anchor.inline else ". No single hunk of a text file holds it, so it goes into the summary."
        )

    def _file(self, commit: str, path: str) -> TextFile:
        return as_text(path, self.workspace.store.entry(commit, path) or b"")

    def mark_fixed(self, number: int) -> str:
        """Say that an earlier finding, given by its number, is mended in the code as it is now."""
        if not 1 <= number <= len(self.earlier):
            raise ToolError(f"The earlier findings have the numbers 1 to {len(self.earlier)}.")
        self.called_fixed.append(self.earlier[number - 1])
        return "Noted."

    def finish(self, summary: str, title: str = "", verify: str = "") -> Ending:
        """End the review. The summary says in one or two sentences what the change does, and repeats no finding."""
        return _Read(summary)
