"""Checking findings before anybody has to read them: by running them, or else by trying to refute them."""

from dataclasses import replace

from git_bob.agent.agent import Agent
from git_bob.agent.meter import Meter
from git_bob.agent.tool import tool
from git_bob.briefing.briefing import Briefing
from git_bob.briefing.tags import untrusted
from git_bob.core.chat import Model
from git_bob.core.errors import Stopped, ToolError
from git_bob.core.log import log
from git_bob.core.review import Finding, Review
from git_bob.core.text import paragraphs
from git_bob.git.diffs import FileDiff
from git_bob.review import scope
from git_bob.review.memory import Earlier
from git_bob.review.reading import Reading
from git_bob.tools.toolbox import Toolbox
from git_bob.workbench import Workbench
from git_bob.workspace.readable import as_text

REPRODUCTION_SECONDS = 120
PROBABLY = "probably: its lines have changed"


class FindingChecker:
    """Checks the findings of a first pass."""

    def __init__(self, model: Model, meter: Meter, toolbox: Toolbox, briefing: Briefing) -> None:
        self._model = model
        self._meter = meter
        self._toolbox = toolbox
        self._briefing = briefing
        self._bench = briefing.bench

    def check(self, reading: Reading, diffs: list[FileDiff]) -> Review:
        """Make a review of what was read, with the findings checked, ranked and capped."""
        limit = self._bench.repository.settings.review.max_findings
        ranked = _by_rank(reading.findings)
        # Twice the cap, so that refuted findings can be made up for.
        candidates = ranked[: 2 * limit]
        halted = reading.halted
        if not halted:
            candidates, halted = self._reproduce(candidates, reading.coverage.base)
        if not halted:
            candidates = self._refute(candidates, diffs)
        kept = _by_rank(candidates)
        more = kept[limit:] + ranked[2 * limit :]
        return Review(reading.coverage, reading.summary, kept[:limit], more, halted=halted)

    def _reproduce(self, findings: list[Finding], base: str) -> tuple[list[Finding], str]:
        """Run the findings' commands. Gives the findings, and why the runs were stopped, if they were."""
        tried = list(findings)
        try:
            with self._meter.budget.interrupts.allowed():
                for index, finding in enumerate(findings):
                    if finding.reproduce and not self._bench.confinement.obstacle:
                        reproduction = self._bench.checks.reproduce(base, finding.reproduce)
                        tried[index] = replace(finding, reproduction=reproduction)
        except Stopped as stopped:
            return tried, str(stopped)
        return tried, ""

    def _refute(self, findings: list[Finding], diffs: list[FileDiff]) -> list[Finding]:
        """Give the findings that survive a second pass, which knows the claims but not the reasoning behind them."""
        doubtful = [finding for finding in findings if finding.status != "reproduced"]
        if not doubtful:
            return findings
        claims = _Claims(doubtful)
        paths = {finding.path for finding in doubtful}
        parts = scope.parts([diff for diff in diffs if diff.path in paths])
        first_part = parts[0].text if parts else ""
        tools = self._toolbox.tools(may_write=False)
        system = self._briefing.system("refute")
        agent = Agent(self._model, system, [*tools, claims.refute, claims.finish], meter=self._meter)
        result = agent.run(paragraphs(self._briefing.repository(), first_part, *claims.texts()))

        kept = [finding for finding in findings if finding not in claims.refuted]
        if result.halted:
            self._bench.notes.add(
                f"The second pass did not finish, so findings are marked as unchecked. {result.halted}"
            )
            return kept
        return [replace(finding, survived=finding in doubtful) for finding in kept]


def how_fixed(bench: Workbench, earlier: Earlier, called_fixed: bool, may_run: bool) -> str:
    """Say how an earlier finding is known to be fixed, if it is. A reproduction outranks what the model says."""
    if earlier.reproduce and may_run and not bench.confinement.obstacle:
        return "its reproduction passes now" if bench.checks.passes(earlier.reproduce) else ""
    if called_fixed:
        return "as the model reads the code"
    text = as_text(earlier.path, bench.repository.store.entry(bench.commit, earlier.path) or b"").text
    return PROBABLY if earlier.lines_are_gone(text) else ""


class _Claims:
    """The findings of the second pass, and its tools."""

    def __init__(self, findings: list[Finding]) -> None:
        self.findings = findings
        self.refuted: list[Finding] = []

    def texts(self) -> list[str]:
        return [_claim(number, finding) for number, finding in enumerate(self.findings, 1)]

    def refute(self, number: int, reason: str) -> str:
        """Drop a claim that you have shown to be wrong."""
        if not 1 <= number <= len(self.findings):
            raise ToolError(f"The claims have the numbers 1 to {len(self.findings)}.")
        finding = self.findings[number - 1]
        log.info("Refuted: %s Because: %s", finding.comment, reason)
        self.refuted.append(finding)
        return "Dropped."

    @tool(ends=True, required=True)
    def finish(self, summary: str = "", title: str = "") -> None:
        """End the check. Every claim that you have not refuted is posted."""


def _claim(number: int, finding: Finding) -> str:
    place = f"{finding.path}:{finding.anchor.first}" if finding.anchor else finding.path
    lines = [f"Claim {number}, about {place}", f"Code:\n{finding.quote}", f"Claim: {finding.comment}"]
    tried = finding.reproduction
    if tried:
        lines.append(f"The command that was to show it {tried.outcome}:\n$ {finding.reproduce}\n{tried.output}")
    return untrusted("\n".join(lines), 8000)


def _by_rank(findings: list[Finding]) -> list[Finding]:
    return sorted(findings, key=lambda finding: finding.rank)
