"""What a CI runner is told: outputs, and the job's summary."""

from pathlib import Path
from typing import TYPE_CHECKING

from git_bob.core.environ import env
from git_bob.core.redact import redact
from git_bob.core.text import encodable, paragraphs

if TYPE_CHECKING:
    from git_bob.triggers.outcome import Outcome


def tell(outcome: str, summary: str, outputs: dict[str, str] | None = None) -> None:
    """Write the outputs and the summary. Outside CI this does nothing."""
    values = {"outcome": outcome, "branch": "", "pull-request": ""} | (outputs or {})
    files = {
        "GITHUB_OUTPUT": "".join(f"{name}={' '.join(value.splitlines())}\n" for name, value in values.items()),
        "GITHUB_STEP_SUMMARY": f"## git-bob: {outcome}\n\n{summary}\n",
    }
    for variable, text in files.items():
        if env(variable):
            with Path(env(variable)).open("a", encoding="utf-8") as file:
                file.write(redact(encodable(text)))


def tell_outcome(outcome: "Outcome", transcript: Path) -> None:
    """Tell how a job ended, its steps, and the files that the action uploads."""
    from git_bob.publish.steps import overview

    if not env("GITHUB_OUTPUT", "GITHUB_STEP_SUMMARY"):
        return
    outputs = {"branch": outcome.branch, "pull-request": outcome.pull_request}
    if outcome.verdict:
        outputs["verdict"] = outcome.verdict
    if transcript.exists():
        outputs |= {"record": str(transcript.with_suffix(".*")), "record-name": f"git-bob-{transcript.stem}"}
    tell(outcome.kind, paragraphs(outcome.report, outcome.pull_request, overview(transcript)), outputs)
