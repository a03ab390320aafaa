"""The workflows that `git-bob init` writes for Gitea and Forgejo. `forge` is the name of either."""

import json
from pathlib import Path

from git_bob.forges.scaffold import (
    PROVE_STEPS,
    InitPlan,
    ModelSetup,
    Project,
    any_of,
    pull_request_conditions,
    pull_request_types,
    render,
    secret_lines,
    source_of,
    step_settings,
    workflow_run_event,
)
from git_bob.forges.workflows import ci_names, read_workflows

_TEMPLATES = Path(__file__).parent / "templates"
_CONDITIONS = (
    "contains(github.event.comment.body, 'git-bob')",
    "github.event.action == 'reviewed'",
    "(github.event.action == 'opened' && contains(github.event.issue.body, 'git-bob'))",
    "(github.event.action == 'label_updated' &&"
    " contains(toJSON(github.event.issue.labels || github.event.pull_request.labels), '\"git-bob\"'))",
    "(github.event.action == 'assigned' &&"
    " contains(toJSON(github.event.issue.assignees || github.event.pull_request.assignees), 'git-bob'))",
)
_STEPS = """\
Wrote {path}. What is left:

1. Turn on Actions in the repository's settings, and see that a runner has the label `{runner}`.
2. Under Settings > Actions > Secrets, add {secrets}.
3. Make an account for the bot, and give it write access. Add its token as the secret GIT_BOB_TOKEN, with the scopes
   write:repository, write:issue, read:user and read:organization. If a team of your organisation may only read this
   repository, also make the bot its administrator, and a member of the teams that may write.
4. Commit the file, and push it to the default branch.
5. Write `git-bob solve` under an issue."""


def plan_workflow(project: Project, model: ModelSetup, forge: str, runner: str) -> InitPlan:
    """The workflow that serves comments."""
    folder = _workflow_folder(project.checkout, forge)
    path = f"{folder}/git-bob.yml"
    source = source_of(project)
    automatic = project.automatic
    conditions = [*_CONDITIONS, *pull_request_conditions(automatic, has_drafts=False)]
    names = []
    # Forgejo has no event for the end of a run.
    if automatic.repair and forge == "gitea":
        names = ci_names(read_workflows(project.checkout, (folder,)))
    if names:
        conditions.append("github.event.workflow_run.conclusion == 'failure'")
    text = render(
        _TEMPLATES / "workflow.yml",
        url=source.url,
        ref=source.ref,
        runner=runner,
        settings=_settings(model),
        pull_request_types=pull_request_types(automatic, has_drafts=False),
        ci_events=workflow_run_event(names),
        conditions=any_of(conditions),
    )
    return InitPlan(path, text, _STEPS.format(path=path, runner=runner, secrets=model.secrets))


def plan_prove(project: Project, forge: str, runner: str) -> InitPlan:
    """The workflow that only proves pull requests."""
    path = f"{_workflow_folder(project.checkout, forge)}/git-bob-prove.yml"
    source = source_of(project)
    text = render(_TEMPLATES / "prove.yml", action=f"{source.url}@{source.ref}", runner=runner)
    return InitPlan(path, text, PROVE_STEPS.format(path=path))


def _settings(model: ModelSetup) -> str:
    """The end of the `with` of the action's step, and its `env`."""
    lines = []
    if model.name:
        lines.append(f"  model: {json.dumps(model.name)}")
    if model.variables:
        lines.append("env:")
        lines.extend(secret_lines(model))
    return step_settings(lines)


def _workflow_folder(checkout: Path, forge: str) -> str:
    """Where the forge looks for workflows."""
    own_folder = f".{forge}/workflows"
    # It reads only the first of these that exists, so a new one would silence the workflows in a later one.
    for folder in (own_folder, ".gitea/workflows", ".github/workflows"):
        if (checkout / folder).is_dir():
            return folder
    return own_folder
