"""The evidence of a change as Markdown. Only the program's own observations go in."""

import html
import re

from git_bob.core.markdown import code, fenced, folded, quoted
from git_bob.core.redact import redact
from git_bob.core.text import clip, duration, one_line, paragraphs, printable, some
from git_bob.publish.sanitise import JOINER, safe_line
from git_bob.sandbox.process import CommandResult
from git_bob.workspace.evidence import Evidence, Row

MOST_OUTPUTS = 5


def _proves(row: Row) -> bool:
    """Whether a command really failed before, and passes now."""
    return row.after.passed and row.before is not None and row.before.code not in (0, 126, 127) and not row.absent


def verdict(evidence: Evidence) -> str:
    """What the evidence shows, in one bold phrase and a sentence."""
    rows, failures = evidence.rows, evidence.failures
    if not rows:
        return f"**Not verified.** {safe_line(evidence.reason, 600) or 'No check could run.'}"
    if failures:
        return f"❌ **Checks fail.** {' '.join(map(_failure, failures[:3]))}"
    weakened = evidence.concerns.about_tests
    verify = next((row for row in rows if row.verify), None)
    # A suite also turns green when its failing test is removed or changed.
    if proof := next((row for row in rows if _proves(row) and (row.verify or not weakened)), None):
        is_test = not proof.verify or re.search("test|assert|spec|check", proof.command)
        return f"✅ **Failed before, passes now:** {code(proof.command)}" + " (the model's command, not a test)" * (
            not is_test
        )
    if verify and verify.before and verify.before.passed:
        return f"**Checks pass, but** {code(verify.command)} passes without the change too, so it **proves nothing**."
    if verify:
        return f"**Checks pass, but** {code(verify.command)} could not run before the change, so it **proves nothing**."
    if any(row.notebook for row in rows):
        return "✅ **Checks pass.** Each new or changed notebook runs from top to bottom."
    if weakened:
        return "**Checks pass, but** the change also alters the tests."
    return "**Checks pass.** No test shows the change itself at work."


def _failure(row: Row) -> str:
    if row.notebook:
        return f"{code(row.command)} fails."
    if row.before is None:
        return f"{code(row.command)} fails, and could not run before the change."
    earlier = "passed before the change" if row.before.passed else "failed before the change too"
    return f"{code(row.command)} fails, and {earlier}."


def _cell(ran: CommandResult | None) -> str:
    if ran is None:
        return "could not run"
    return "✅ passed" if ran.passed else "❌ timed out" if ran.code is None else f"❌ failed (exit {ran.code})"


def _before(row: Row) -> str:
    if row.notebook:
        return "not run"
    return "no tests yet" if row.no_tests_before else _cell(None if row.absent else row.before)


def _table(evidence: Evidence) -> str:
    lines = ["| Command | Before | After | Time |", "|---|---|---|--:|"]
    for row in evidence.rows:
        command = code(row.command).replace("|", "\\|") + " ¹" * row.verify
        lines.append(f"| {command} | {_before(row)} | {_cell(row.after)} | {duration(row.after.seconds)} |")
    chosen = "¹ Chosen by the model. Before: the old code with only the changed tests laid over it."
    return paragraphs("\n".join(lines), chosen * any(row.verify for row in evidence.rows))


def output(title: str, command: str, ran: CommandResult, limit: int = 5000) -> str:
    """A command's output, folded away."""
    # Escaped last: a joiner would break an entity such as `&#x27;`.
    label = html.escape(re.sub("[@#]", rf"\g<0>{JOINER}", one_line(redact(printable(command)), 100)), quote=False)
    text = f"$ {clip(command, 1000)}\n{clip(ran.output, limit).strip() or '(no output)'}"
    return folded(f"{title}: <code>{label}</code>", fenced(printable(text), "text"))


def _outputs(evidence: Evidence) -> list[str]:
    failing = [output("Output now", row.command, row.after) for row in evidence.failures]
    proofs = [row for row in evidence.rows if _proves(row)]
    earlier = [output("How it failed before", row.command, row.before, 2500) for row in proofs[:1] if row.before]
    return (failing + earlier)[:MOST_OUTPUTS]


def _warning(evidence: Evidence) -> str:
    concerns = evidence.concerns
    kinds = {
        "Existing tests were deleted": concerns.deleted,
        "Tests are now skipped in": concerns.skipped,
        "Existing tests were changed": concerns.changed,
        "How tests run was changed": concerns.settings,
        "Dependencies were touched": concerns.dependencies,
    }
    lines = [f"- {what}: {some(map(code, names))}" for what, names in kinds.items() if names]
    return quoted("\n".join(["[!WARNING]", *lines])) if lines else ""


def section(evidence: Evidence) -> str:
    """The verdict, the table, the warnings and the outputs."""
    unrun = [f"- {code(command)} could not run: {safe_line(why)}." for command, why in evidence.unrun.items()]
    table = _table(evidence) if evidence.rows else ""
    return paragraphs(
        "### Evidence", verdict(evidence), table, "\n".join(unrun), _warning(evidence), *_outputs(evidence)
    )
