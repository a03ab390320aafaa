"""The texts about a proposal: the commit message, the pull request and the handover note."""

import textwrap
from dataclasses import dataclass

from git_bob.checks.rules import Kind
from git_bob.core.environ import agent_name
from git_bob.core.markdown import code, fenced, folded, quoted
from git_bob.core.notes import Notes
from git_bob.core.text import by_value, clip, one_line, paragraphs, printable, some
from git_bob.core.threads import Request
from git_bob.publish import proof, race
from git_bob.publish.lead import lead, names, shown, verdict_in
from git_bob.publish.posts import notes_text
from git_bob.publish.proposal import Proposal
from git_bob.publish.sanitise import plain, quoted_words, safe, safe_line
from git_bob.workspace.repository import Repository

MAX_SUMMARY_LENGTH = 6000
MAX_CONCERNS_LENGTH = 3000
MAX_DIFF_LENGTH = 15_000
# What is left of a post is for the summary.
MAX_OBSERVATIONS_LENGTH = 50_000
UNFINISHED = "Unfinished: "


@dataclass(frozen=True)
class Report:
    """Writes about one proposal. Once it is pushed as `commit`, `gallery` shows its pictures."""

    proposal: Proposal
    request: Request
    repository: Repository
    notes: Notes
    gallery: str = ""
    commit: str = ""

    def title(self) -> str:
        """Write the title of the commit and of the pull request."""
        prefix = "Work on: " if self.proposal.finished else UNFINISHED
        return one_line(plain(self.proposal.title or prefix + self.request.issue.title), 100)

    def commit_message(self, model_name: str, skip_ci: bool) -> str:
        """Write a subject, the summary in wrapped lines, and where the commit comes from."""
        subject = self.title()
        if skip_ci:
            subject += " [skip ci]"
        summary = clip(self.proposal.summary, MAX_SUMMARY_LENGTH)
        if not self.proposal.finished:
            summary = paragraphs(summary, self.proposal.halted or "Waits for an answer.")
        lines = plain(summary).split("\n")
        body = "\n".join(textwrap.fill(line, 72, break_long_words=False, break_on_hyphens=False) for line in lines)
        origin = f"Written by {agent_name()}"
        if model_name:
            origin += f" with {plain(model_name)}"
        if self.request.is_repair:
            origin += f", after CI failed in {self.request.issue.thread}"
        elif not self.request.local:
            origin += f", as asked in {self.request.issue.thread}"
        return paragraphs(subject, plain(body), f"{origin}.") + "\n"

    def lead(self) -> str:
        """Write the line with the verdict."""
        return lead(self.proposal.evidence)

    def summary(self) -> str:
        """Quote the model's own words, set apart from the program's."""
        return quoted_words(self.proposal.summary, MAX_SUMMARY_LENGTH)

    def template(self) -> str:
        """Quote the filled-in template for pull requests."""
        return quoted_words(self.proposal.template, MAX_SUMMARY_LENGTH)

    def question(self) -> str:
        """Quote the model's question, if it has one."""
        return quoted(safe(self.proposal.question)) if self.proposal.question else ""

    def account(self) -> str:
        """Tell the whole story of the change."""
        return paragraphs(self.lead(), self.summary(), self.observations())

    def observations(self, earlier: str = "") -> str:
        """Write the program's part of a report, without the logs of the `earlier` one."""
        evidence = paragraphs(self._handover(), proof.section(self.proposal.evidence, earlier))
        text = paragraphs(evidence, self._second_look(), self.attempts(), self.gallery, self.remarks())
        return text if len(text) <= MAX_OBSERVATIONS_LENGTH else evidence

    def attempts(self) -> str:
        """Show the race from which the proposal came, if there was one."""
        return race.section(self.proposal.race) if self.proposal.race else ""

    def remarks(self) -> str:
        """Say what else happened."""
        lines = []
        if self.proposal.packages:
            lines.append(f"- Installed for this run only: {some(map(code, self.proposal.packages), 30)}")
        tidied = self.proposal.tidied
        if tidied.paths:
            lines.append(f"- Formatted with the project's own tools: {some(map(code, tidied.paths))}")
        if tidied.complaints:
            lines.append(f"- The project's linters still object: {some(map(code, tidied.complaints), 5)}")
        lines.append(notes_text(self.notes))
        return paragraphs("\n".join(lines), self.mended_setup(), self._left_out())

    def mended_setup(self) -> str:
        """Give the settings with which the model has mended the set-up, if it has."""
        if not self.proposal.mended_setup:
            return ""
        advice = "The model mended the set-up with these lines. Add them to `.git-bob.yml` to keep them:"
        return paragraphs(advice, fenced(printable(self.proposal.mended_setup), "yaml"))

    def why_unfinished(self) -> str:
        """Write one line for a thread whose pull request has the details."""
        if self.proposal.halted:
            return f"**Stopped.** {safe_line(self.proposal.halted, 1000)}"
        return "**Paused** for a question." if self.proposal.question else ""

    def commit_in_brief(self) -> str:
        """Say what this one commit does."""
        return f"{safe_line(self.title()).rstrip('.')}. It changes {self._changed_files(5)}."

    def change_of_verdict(self, earlier: str) -> str:
        """Say what a follow-up makes of the verdict that the `earlier` report gave."""
        before = verdict_in(earlier)
        if before is None:
            return ""
        if before is not self.proposal.verdict:
            return f"The verdict was `{before}`, and is now `{self.proposal.verdict}`."
        proving = self.proposal.evidence.of(Kind.PROVES)[: proof.MAX_NAMES]
        added = [finding for finding in proving if shown(finding.name) not in earlier]
        if added:
            return f"The verdict stays `{before}`. New among the tests that prove it: {names(added)}."
        return f"The verdict stays `{before}`."

    def _changed_files(self, limit: int) -> str:
        return some((code(change.path) for change in self.proposal.snapshot.changes), limit)

    def _handover(self) -> str:
        proposal = self.proposal
        if proposal.finished:
            return ""
        why = safe_line(proposal.halted, 1000) or "It waits for the answer to a question."
        how = "Switch to its branch and solve again" if self.request.local else f"Write `{agent_name()} continue`"
        parts = ["### Handover", f"**This work is unfinished.** {why} {how} to go on from here."]
        if proposal.snapshot.changes:
            parts.append(f"Changed in this run: {self._changed_files(20)}")
        if proposal.steps:
            parts.append(folded("The last steps", fenced(printable("\n".join(proposal.steps[-15:])), "text")))
        return paragraphs(*parts)

    def _second_look(self) -> str:
        look = self.proposal.second_look
        if look is None:
            return ""
        if not look.concerns and look.failure:
            return f"The second look was not completed. {safe_line(look.failure, 400)}"
        if not look.concerns:
            return "A second look by the model, in a fresh conversation, raised no concern."
        concerns = quoted_words(look.concerns, MAX_CONCERNS_LENGTH)
        if look.revised:
            after = "A second look by the model raised a concern. The change was then revised and checked again."
            if self.proposal.race:
                after += " The table of attempts shows it before that."
            return paragraphs(after, folded("What it said of the first version", concerns))
        why = (
            f"No revision came of it. {safe_line(look.failure, 400)}" if look.failure else "Nothing was changed for it."
        )
        return paragraphs("**A second look by the model raised a concern:**", concerns, why)

    def _left_out(self) -> str:
        """List the changes that were not committed, with the diff of those that a person may want to apply."""
        snapshot = self.proposal.snapshot
        by_reason = by_value(snapshot.withheld)
        lines = [f"- Not committed, because {reason}: {some(map(code, paths))}" for reason, paths in by_reason.items()]
        if not snapshot.protected:
            return "\n".join(lines)
        parent = self.proposal.parent
        diff = self.repository.diff(parent, self.repository.store.with_changes(parent, snapshot.protected))
        block = fenced(printable(clip(diff, MAX_DIFF_LENGTH)), "diff")
        return paragraphs("\n".join(lines), folded("That change, for you to review and apply", block))
