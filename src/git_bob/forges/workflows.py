"""Which events a workflow of Actions must listen to, and whether an existing one does."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from git_bob.core.errors import BobError

FOLDERS = (".github/workflows", ".gitea/workflows", ".forgejo/workflows")


@dataclass(frozen=True)
class Automatic:
    """The work that the settings want without a command."""

    review: bool = False
    requested_review: bool = False
    prove: bool = False
    repair: bool = False

    def pull_request_types(self, has_drafts: bool) -> list[str]:
        """The actions on a pull request that need a job whatever its text says, apart from its opening."""
        types = []
        if self.review or self.prove:
            types += ["reopened", "synchronize"]
        if self.review and has_drafts:
            types.append("ready_for_review")
        if self.requested_review:
            types.append("review_requested")
        return types


@dataclass(frozen=True)
class Workflow:
    """A workflow file. `events` maps each event to its filters."""

    path: str
    name: str
    events: dict[str, Any]
    text: str

    @property
    def pull_request_types(self) -> list[str]:
        """The actions on a pull request that it listens to."""
        if "pull_request" not in self.events:
            return []
        types = (self.events["pull_request"] or {}).get("types") or ["opened", "reopened", "synchronize"]
        return [types] if isinstance(types, str) else list(types)


def read_workflows(checkout: Path, folders: tuple[str, ...] = FOLDERS) -> list[Workflow]:
    """Read the workflows in some folders of a checkout."""
    workflows = []
    for folder in folders:
        for file in sorted((checkout / folder).glob("*.y*ml")):
            workflows.append(_read(file, f"{folder}/{file.name}"))
    return workflows


def ci_names(workflows: list[Workflow]) -> list[str]:
    """The names of the workflows that test a branch, without the bot's own."""
    testing = [workflow for workflow in workflows if workflow.events.keys() & {"push", "pull_request"}]
    return [workflow.name for workflow in testing if not workflow.name.startswith("git-bob")]


def _read(file: Path, path: str) -> Workflow:
    # Every comment imports this module, and must not wait for the parser.
    import yaml

    try:
        data = yaml.safe_load(file.read_bytes())
    except yaml.YAMLError as error:
        raise BobError(f"`{path}` is not valid YAML: {error}") from error
    if not isinstance(data, dict):
        data = {}
    # To YAML 1.1, the key `on` is a truth value.
    events = data.get(True) or data.get("on") or {}
    if isinstance(events, str):
        events = [events]
    if isinstance(events, list):
        events = dict.fromkeys(events)
    # A workflow without a name goes by its path on GitHub, and by its file's name elsewhere.
    unnamed = path if path.startswith(".github/") else file.name
    return Workflow(path, str(data.get("name") or unnamed), events, file.read_text(errors="replace"))
