"""`git-bob init`: write the workflow, and say what is left to do."""

import argparse
import json
import os
import re
from importlib.metadata import distribution
from pathlib import Path
from urllib.parse import urlparse
from urllib.request import url2pathname

from git_bob.cli import init_forges
from git_bob.cli.local import this_checkout, working_rules
from git_bob.cli.remotes import forge_of, remote_of, split_remote
from git_bob.core.errors import BobError
from git_bob.core.terminal import prompter
from git_bob.git.command import ask_checkout
from git_bob.models.choice import handler_for
from git_bob.models.providers import PROVIDERS, Provider

WORKFLOW = ".github/workflows/git-bob.yml"
BACKLOG = ".github/workflows/git-bob-backlog.yml"
PROVE = ".github/workflows/git-bob-prove.yml"

_PINNED_CHECKOUT = "actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1"
_PROVE_STEPS = """\
Wrote {path}. Commit it, and push it to the default branch. It needs no secret and no model.

Each push to a pull request then gets a verdict, in one comment. For a fork it stands in the job's summary.
A fork can edit the workflow that judges it, so take that verdict as advice."""
_USUAL_KEYS = [provider.keys[0] for provider in PROVIDERS[:3]]
_LAST_STEP = (
    "Write `git-bob solve` under an issue.",
    'Give some issues the label `git-bob`, and start "git-bob backlog" under Actions.',
)
_STEPS = """\
Wrote {path}. What is left:

1. Add {secrets} under Settings > Secrets and variables > Actions.
2. Under Settings > Actions > General, turn on "Allow GitHub Actions to create and approve pull requests".
3. Commit the file, and push it to the default branch.
4. {last}

Threads and the files that the model reads go to the model's provider, under that provider's terms.
Each use costs money: `limits` in .git-bob.yml caps it. The bot can be wrong, so check its results."""


def run(arguments: argparse.Namespace) -> int:
    """An existing file is only replaced with `--force`."""
    checkout = this_checkout()
    if arguments.prove:
        return _write_prove(checkout, arguments)
    # The job will read the settings file, but not this shell.
    os.environ.pop("GIT_BOB_LLM_NAME", None)
    variables, secrets = _secrets(arguments.model or working_rules(checkout).settings.model)
    if (kind := arguments.forge or forge_of(checkout)) != "github":
        if arguments.backlog:
            raise BobError("`--backlog` writes a workflow for GitHub, and this repository is on another forge.")
        steps = init_forges.set_up(kind, checkout, arguments, (variables, secrets), _installed_from())
        print(steps, _STEPS.rpartition("\n\n")[2], sep="\n\n")
        return 0
    name, template = (BACKLOG, "backlog.yml") if arguments.backlog else (WORKFLOW, "workflow.yml")
    action = _action(arguments.action or _origin(checkout))
    values = {"action": action, "settings": _settings(arguments.model, variables, arguments.backlog)}
    init_forges.write_template(checkout, name, template, values, arguments.force)
    print(_STEPS.format(path=name, secrets=secrets, last=_LAST_STEP[arguments.backlog]))
    return 0


def _write_prove(checkout: Path, arguments: argparse.Namespace) -> int:
    if arguments.model:
        raise BobError("`prove` asks no model. Leave out `--model`.")
    kind = arguments.forge or forge_of(checkout)
    if kind == "gitlab":
        raise BobError(
            "On GitLab the bot's one pipeline also proves: run `git-bob init`, and set `prove: {automatic: true}` in "
            "`.git-bob.yml`. It needs no model's key for that."
        )
    if kind == "github":
        path = PROVE
        values = {"action": _action(arguments.action or _origin(checkout)), "runner": "ubuntu-latest"}
        values["checkout"] = _PINNED_CHECKOUT
    else:
        path = f"{init_forges.workflow_folder(kind, checkout)}/git-bob-prove.yml"
        source = init_forges.source_of(arguments.action, _installed_from())
        values = {"action": f"{source['url']}@{source['ref']}", "runner": init_forges.runner_of(kind)}
        values["checkout"] = "actions/checkout@v4"
    init_forges.write_template(checkout, path, "prove.yml", values, arguments.force)
    print(_PROVE_STEPS.format(path=path))
    return 0


def _settings(model: str, variables: list[str], backlog: bool) -> str:
    """The `with` and `env` of the action's step."""
    inputs = [f"  model: {json.dumps(model)}"] * bool(model)
    inputs += [
        "  command: solve-issue ${{ github.repository }} ${{ matrix.issue }} --cost ${{ matrix.cost }}",
        "    --label ${{ toJSON(inputs.label) }}",
    ] * backlog
    lines = ["with:", *inputs] if inputs else []
    if variables:
        lines += ["env: # one of these is enough" if variables == _USUAL_KEYS else "env:"]
        lines += [f"  {name}: ${{{{ secrets.{name} }}}}" for name in variables]
    return "\n".join(f"        {line}" for line in lines)


def _secrets(model: str) -> tuple[list[str], str]:
    """The variables that the job needs for a model, and the same in words."""
    if not model:
        return _USUAL_KEYS, f"one of {', '.join(_USUAL_KEYS)}"
    if not re.fullmatch(r"[\w./:@+-]+", model):
        raise BobError(f"`{model}` is not the name of a model.")
    handler = handler_for(model).load()
    if not isinstance(handler, Provider):
        return [], "the key that your model's plugin needs (a workflow must also pass it through `env`)"
    key, address = handler.keys[0], handler.url_variable
    if handler.key_optional:
        return [key, address], f"the secret {address} (and {key}, if that server asks for a key)"
    return ([key], f"the secret {key}") if handler.url else ([key, address], f"the secrets {key} and {address}")


def _action(action: str) -> str:
    if not action and (ask := prompter()):
        action = ask("Which repository holds the git-bob action? Write owner/repo@ref.")
    if not action:
        raise BobError(
            "The workflow gets git-bob from a repository on GitHub, and this installation is not known to come from "
            "one. Push git-bob's code there, if nobody has, and name it: `--action owner/repo@ref`."
        )
    if not re.fullmatch(r"\./[\w./-]*|[\w.-]+/[\w./-]+@[\w./+-]+", action):
        raise BobError(f"`{action}` is not an action. Write it as `owner/repo@ref`.")
    return action


def _installed_from() -> tuple[str, str]:
    """The address and commit that pip or uv recorded for this installation."""
    recorded = json.loads(distribution("git-bob").read_text("direct_url.json") or "{}")
    url, commit = recorded.get("url", ""), recorded.get("vcs_info", {}).get("commit_id", "")
    if url.startswith("file:") and (folder := Path(url2pathname(urlparse(url).path))).is_dir():
        url = ask_checkout(folder, "remote", "get-url", "origin")
        commit = commit or ask_checkout(folder, "rev-parse", "HEAD")
    return url, commit


def _origin(checkout: Path) -> str:
    """This installation as an action, if it came from a server on which the workflow would look for it."""
    url, commit = _installed_from()
    server, repository = split_remote(url)
    reachable = server in ("https://github.com", remote_of(checkout)[0])
    return f"{repository}@{commit}" if repository and commit and reachable else ""
