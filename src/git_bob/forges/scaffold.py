"""The values that pass between `git-bob init` and a forge, and what the forges' templates share."""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from git_bob.core.errors import BobError
from git_bob.forges.remotes import Location
from git_bob.forges.workflows import Automatic

NO_BACKLOG = "`--backlog` writes a workflow for GitHub, and this repository is on another forge."
PROVE_STEPS = """\
Wrote {path}. Commit it, and push it to the default branch. It needs no secret and no model.

Each push to a pull request then gets a verdict, in one comment. For a fork it stands in the job's summary.
A fork can edit the workflow that judges it, so take that verdict as advice."""

_SOURCE = re.compile(r"(?P<server>https?://[\w.:-]+/)?(?P<repository>[\w.-]+(?:/[\w.-]+)+)@(?P<ref>\w[\w./+-]*)")


class UnknownSource(BobError):
    """git-bob was installed from a place that jobs cannot reach, and nobody has named another."""


@dataclass(frozen=True)
class Project:
    """The repository to set up, and where its jobs can get git-bob. What is not known is empty.

    `action` is what `--action` names. Without it, jobs use the repository and commit that git-bob was installed from.
    """

    checkout: Path
    remote: Location
    default_branch: str
    action: str
    installed_from: Location
    installed_commit: str
    automatic: Automatic = field(default_factory=Automatic)


@dataclass(frozen=True)
class ModelSetup:
    """The model that `--model` names, if any, and the variables that the job needs. `secrets` says those in words."""

    name: str
    variables: tuple[str, ...]
    secrets: str
    one_is_enough: bool = False


@dataclass(frozen=True)
class InitPlan:
    """The file that `init` writes, and the steps that it prints. `new_files` are further ones that do not exist yet."""

    path: str
    text: str
    steps: str
    new_files: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Source:
    """The full address of a repository that holds git-bob, and the ref to use."""

    url: str
    ref: str


def source_of(project: Project) -> Source:
    """Where a job gets git-bob, for the forges that need the full address."""
    source = project.action
    installed = project.installed_from
    if not source and installed.server and project.installed_commit:
        source = f"{installed.server}/{installed.repository}@{project.installed_commit}"
    if not source:
        raise UnknownSource
    found = _SOURCE.fullmatch(source)
    if not found:
        raise BobError("Name the repository that holds git-bob: `--action https://host/owner/repo@ref`.")
    server = found["server"] or "https://github.com/"
    return Source(server + found["repository"], found["ref"])


def render(template: Path, **values: str) -> str:
    """Fill in the `%(name)s` fields of a template."""
    return template.read_text(encoding="utf-8") % values


def secret_lines(model: ModelSetup) -> list[str]:
    """The entries of an Actions step's `env` that pass on the model's secrets."""
    return ["  " + name + ": ${{ secrets." + name + " }}" for name in model.variables]


def pull_request_types(automatic: Automatic, has_drafts: bool) -> str:
    """The actions on a pull request that a workflow listens to, as it lists them."""
    return ", ".join(["opened", "labeled", "assigned", *automatic.pull_request_types(has_drafts)])


def workflow_run_event(names: list[str]) -> str:
    """The lines of `on` for the end of some workflows, beginning with a line break. Nothing if there are none."""
    if not names:
        return ""
    return f"\n  workflow_run:\n    workflows: {json.dumps(names)}\n    types: [completed]"


def pull_request_conditions(automatic: Automatic, has_drafts: bool) -> list[str]:
    """The conditions under which the event of a pull request starts a runner."""
    conditions = ["(github.event.action == 'opened' && contains(github.event.pull_request.body, 'git-bob'))"]
    actions = automatic.pull_request_types(has_drafts)
    if automatic.review or automatic.prove:
        actions.insert(0, "opened")
    if actions:
        # Gitea's payload says `synchronized`, and `contains` finds a part of a text.
        listed = " ".join(actions).replace("synchronize", "synchronized")
        conditions.append(f"(github.event_name == 'pull_request' && contains('{listed}', github.event.action))")
    return conditions


def any_of(conditions: list[str]) -> str:
    """Join conditions as the lines of a job's `if`."""
    return " ||\n".join(f"      {condition}" for condition in conditions)


def step_settings(lines: list[str]) -> str:
    """Indent lines as the keys of an Actions step."""
    return "\n".join(f"        {line}" for line in lines)
