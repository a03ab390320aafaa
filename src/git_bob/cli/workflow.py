"""Whether the workflow and the settings agree."""

from dataclasses import dataclass, replace
from pathlib import Path

from git_bob.cli.remotes import platform_of
from git_bob.core.settings import Settings
from git_bob.forges import registry
from git_bob.forges.workflows import Automatic, Workflow, ci_names, read_workflows

_OPTIONAL_TYPES = ("reopened", "synchronize", "ready_for_review", "review_requested")


@dataclass(frozen=True)
class Agreement:
    """What the settings want and the workflow at `path` never starts, and the events that it serves to no purpose."""

    path: str
    missing: list[str]
    needless: list[str]


def automatic_work(settings: Settings) -> Automatic:
    """Say what the settings turn on."""
    return Automatic(
        review=settings.review.automatic,
        requested_review=bool(settings.review.reviewer),
        prove=settings.prove.automatic,
        repair=settings.pull_requests.repair_ci > 0,
    )


def compare(checkout: Path, settings: Settings) -> Agreement | None:
    """Compare the workflow that serves comments with the settings, if there is one."""
    workflows = read_workflows(checkout)
    ours = next((item for item in workflows if "issue_comment" in item.events and "git-bob" in item.text), None)
    if ours is None:
        return None
    automatic = automatic_work(settings)
    is_github = platform_of(checkout) is registry.DEFAULT and ours.path.startswith(".github/")
    usable = automatic.pull_request_types(has_drafts=is_github)
    if any("github-action --prove" in workflow.text for workflow in workflows):
        automatic = replace(automatic, prove=False)

    missing = []
    needless = []
    for action in automatic.pull_request_types(has_drafts=is_github):
        if action not in ours.pull_request_types:
            missing.append(f"`pull_request: {action}`")
    for action in ours.pull_request_types:
        if action in _OPTIONAL_TYPES and action not in usable:
            needless.append(f"`pull_request: {action}`")
    if automatic.repair:
        missing += _missing_ci_events(ours, workflows)
    elif "workflow_run" in ours.events:
        needless.append("`workflow_run`")
    return Agreement(ours.path, missing, needless)


def _missing_ci_events(ours: Workflow, workflows: list[Workflow]) -> list[str]:
    others = [workflow for workflow in workflows if Path(workflow.path).parent == Path(ours.path).parent]
    names = ci_names([workflow for workflow in others if workflow is not ours])
    if not names:
        return [] if "status" in ours.events else ["the end of any CI"]
    watched = (ours.events.get("workflow_run") or {}).get("workflows") or []
    return [f"the end of the workflow `{name}`" for name in names if name not in watched]
