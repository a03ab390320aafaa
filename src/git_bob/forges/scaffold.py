"""`git-bob init` for GitLab, Gitea and Forgejo."""

import argparse
import json
import re
from pathlib import Path
from urllib.parse import quote

from git_bob.cli.remotes import remote_of, split_remote
from git_bob.core.errors import BobError
from git_bob.git.command import ask_checkout

PIPELINE = ".gitlab/ci/git-bob.yml"

_GITLAB_STEPS = """\
1. Make an access token with the scope `api` and the role Developer: the project's, or that of an account for the bot.
2. Under Settings > CI/CD > Variables, add it as GITLAB_API_KEY, and add {secrets}. Mask and protect them.
3. Under Settings > CI/CD > Pipeline trigger tokens, add a token. Keep it as secret as the keys.
4. Under Settings > Webhooks, add this address, with that token in place of TOKEN:
   {server}/api/v4/projects/{project}/ref/{branch}/trigger/pipeline?token=TOKEN
   Tick "Comments". For commands in descriptions and for automatic reviews, also tick the events of issues and
   merge requests.
5. {include}Commit, and push to the default branch.
6. Write `git-bob solve` under an issue."""

_INCLUDE = f"""\
Add `include: [{{local: {PIPELINE}}}]` to .gitlab-ci.yml, and keep `test` among its stages.
   Each comment starts a pipeline, so begin the `rules` of your other jobs with
   `{{if: $CI_PIPELINE_SOURCE == "trigger", when: never}}`, or they run too, deployments included.
   """

_GITEA_STEPS = """\
1. Turn on Actions in the repository's settings, and see that a runner has the label `{runner}`.
2. Under Settings > Actions > Secrets, add {secrets}.
3. Make an account for the bot, and give it write access. Add its token as the secret GIT_BOB_TOKEN, with the scopes
   write:repository, write:issue, read:user and read:organization. If a team of your organisation may only read this
   repository, also make the bot its administrator, and a member of the teams that may write.
4. Commit the file, and push it to the default branch.
5. Write `git-bob solve` under an issue."""


def set_up(
    kind: str, checkout: Path, arguments: argparse.Namespace, needs: tuple[list[str], str], origin: tuple[str, str]
) -> str:
    """Write the pipeline or the workflow, and say what is left.

    `needs` is the model's variables and the same in words. `origin` is this installation's address and commit.
    """
    values, model, (keys, secrets) = source_of(arguments.action, origin), arguments.model, needs
    if kind != "gitlab":
        path, runner = f"{workflow_folder(kind, checkout)}/git-bob.yml", runner_of(kind)
        lines = [f"  model: {json.dumps(model)}"] * bool(model) + ["env:"] * bool(keys)
        lines += [f"  {name}: ${{{{ secrets.{name} }}}}" for name in keys]
        values |= {"runner": runner, "settings": "\n".join(f"        {line}" for line in lines)}
        write_template(checkout, path, "gitea.yml", values, arguments.force)
        return f"Wrote {path}. What is left:\n\n{_GITEA_STEPS.format(runner=runner, secrets=secrets)}"

    values["settings"] = f"    GIT_BOB_LLM_NAME: {json.dumps(model)}" if model else ""
    write_template(checkout, PIPELINE, "gitlab.yml", values, arguments.force)
    main, written = checkout / ".gitlab-ci.yml", PIPELINE
    if not main.exists():
        main.write_bytes(f"include:\n  - local: {PIPELINE}\n".encode())
        written += " and .gitlab-ci.yml"
    server, project = remote_of(checkout)
    branch = ask_checkout(checkout, "symbolic-ref", "--short", "refs/remotes/origin/HEAD").removeprefix("origin/")
    steps = _GITLAB_STEPS.format(
        secrets=secrets,
        server=server or "https://SERVER",
        project=quote(project, safe="") or "PROJECT_ID",
        branch=quote(branch, safe="") or "DEFAULT_BRANCH",
        include=_INCLUDE * (PIPELINE.encode() not in main.read_bytes()),
    )
    return f"Wrote {written}. What is left:\n\n{steps}"


def workflow_folder(kind: str, checkout: Path) -> str:
    """Where Gitea or Forgejo looks for workflows."""
    # It reads only the first of these that exists, so a new one would silence the workflows in a later one.
    folders = [f".{name}/workflows" for name in (kind, "gitea", "github")]
    return next((name for name in folders if (checkout / name).is_dir()), folders[0])


def runner_of(kind: str) -> str:
    """The usual label of a runner on Gitea or Forgejo."""
    return "docker" if kind == "forgejo" else "ubuntu-latest"


def source_of(given: str | None, origin: tuple[str, str]) -> dict[str, str]:
    """Where the job gets git-bob. These forges need the whole address."""
    server, path = split_remote(origin[0])
    source = given or (f"{server}/{path}@{origin[1]}" if server and origin[1] else "")
    found = re.fullmatch(r"(https?://[\w.:-]+/)?([\w.-]+(?:/[\w.-]+)+)@(\w[\w./+-]*)", source)
    if not found:
        raise BobError("Name the repository that holds git-bob: `--action https://host/owner/repo@ref`.")
    return {"url": (found[1] or "https://github.com/") + found[2], "ref": found[3]}


def write_template(checkout: Path, name: str, template: str, values: dict[str, str], force: bool) -> None:
    """Fill in one of the files in `data`. A file that differs from that is only replaced with `force`."""
    text = (Path(__file__).parent / "data" / template).read_text(encoding="utf-8") % values
    path = checkout / name
    if path.exists() and path.read_bytes() != text.encode() and not force:
        raise BobError(f"{name} exists already, and differs. Add `--force` to replace it.")
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text.encode())
