"""Checking findings before anybody has to read them: by running them, or else by trying to refute them."""

from collections.abc import Callable

from git_bob.agent import briefing
from git_bob.agent.conversation import Conversation
from git_bob.agent.loop import Agent, Ending, Halted
from git_bob.core.chat import Prompt
from git_bob.core.errors import Stopped, ToolError
from git_bob.core.log import log
from git_bob.core.review import Finding, Review
from git_bob.core.text import paragraphs
from git_bob.tools.tool import Tool
from git_bob.tools.toolbox import toolbox
from git_bob.triggers.reviewing.memory import Earlier
from git_bob.workspace.checking import Checking
from git_bob.workspace.readable import as_text
from git_bob.workspace.workspace import Workspace

REPRODUCTION_SECONDS = 120


def check(workspace: Workspace, review: Review, found: list[Finding], diff_of: Callable[[set[str]], str]) -> None:
    """Fill in the review's findings: checked, ranked and capped."""
    most = workspace.job.settings.review.max_findings
    ranked = sorted(found, key=lambda finding: finding.rank)
    # Twice the cap, so that refuted findings can be made up for.
    candidates = ranked[: 2 * most]
    if not review.halted:
        _reproduce(workspace, review, candidates)
    doubtful = [finding for finding in candidates if finding.status != "reproduced"]
    refuted = _refute(workspace, doubtful, diff_of) if doubtful and not review.halted else []
    kept = sorted((finding for finding in candidates if finding not in refuted), key=lambda finding: finding.rank)
    review.findings, review.more = kept[:most], kept[most:] + ranked[2 * most :]


def _reproduce(workspace: Workspace, review: Review, findings: list[Finding]) -> None:
    checking = Checking(workspace, REPRODUCTION_SECONDS)
    try:
        with workspace.job.budget.interrupts.allowed():
            for finding in findings:
                if finding.reproduce and not workspace.no_sandbox:
                    finding.reproduction = checking.reproduce(review.coverage.base, finding.reproduce)
    except Stopped as stopped:
        review.halted = str(stopped)


def _claim(number: int, finding: Finding) -> str:
    lines = [f"Claim {number}, about {finding.path}" + (f":{finding.anchor.first}" if finding.anchor else "")]
    lines += [f"Code:\n{finding.quote}", f"Claim: {finding.comment}"]
    if ran := finding.reproduction:
        lines.append(f"The command that was to show it {ran.outcome}:\n$ {finding.reproduce}\n{ran.output}")
    return briefing.untrusted("\n".join(lines), 8000)


def _refute(workspace: Workspace, findings: list[Finding], diff_of: Callable[[set[str]], str]) -> list[Finding]:
    """A second pass, which knows the claims but nothing of the reasoning behind them."""
    job = workspace.job
    refuted: list[Finding] = []

    def refute(number: int, reason: str) -> str:
        """Drop a claim that you have shown to be wrong."""
        if not 1 <= number <= len(findings):
            raise ToolError(f"The claims have the numbers 1 to {len(findings)}.")
        log.info("Refuted: %s Because: %s", findings[number - 1].comment, reason)
        refuted.append(findings[number - 1])
        return "Dropped."

    def finish(summary: str = "", title: str = "") -> Ending:
        """End the check. Every claim that you have not refuted is posted."""
        return Ending()

    claims = [_claim(number, finding) for number, finding in enumerate(findings, 1)]
    diff = diff_of({finding.path for finding in findings})
    first = Prompt(paragraphs(briefing.repository_text(workspace), diff, *claims))
    conversation = Conversation(job, briefing.system_prompt(job, "refute"), first)
    ending = Agent(job, conversation, [*toolbox(workspace, may_change=False), Tool(refute), Tool(finish)]).run()
    if isinstance(ending, Halted):
        job.note(f"The second pass did not finish, so findings are marked as unchecked. {ending.reason}")
    for finding in findings:
        finding.survived = not isinstance(ending, Halted)
    return refuted


def how_fixed(workspace: Workspace, earlier: Earlier, called_fixed: bool, may_run: bool) -> str:
    """How an earlier finding is known to be fixed, if it is. A reproduction outranks what the model says."""
    if earlier.reproduce and may_run and not workspace.no_sandbox:
        passes = Checking(workspace, REPRODUCTION_SECONDS).passes(earlier.reproduce)
        return "its reproduction passes now" if passes else ""
    if called_fixed:
        return "as the model reads the code"
    text = as_text(earlier.path, workspace.store.entry(workspace.commit, earlier.path) or b"").text
    return "probably: its lines have changed" * earlier.lines_are_gone(text)
