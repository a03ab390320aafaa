"""The pipeline that `git-bob init` writes for GitLab."""

import json
from pathlib import Path
from urllib.parse import quote

from git_bob.forges.scaffold import InitPlan, ModelSetup, Project, render, source_of

PIPELINE = ".gitlab/ci/git-bob.yml"
MAIN_PIPELINE = ".gitlab-ci.yml"

_TEMPLATES = Path(__file__).parent / "templates"
_STEPS = """\
Wrote {written}. What is left:

1. Make an access token with the scope `api` and the role Developer: the project's, or that of an account for the bot.
2. Under Settings > CI/CD > Variables, add it as GITLAB_API_KEY, and add {secrets}. Mask and protect them.
3. Under Settings > CI/CD > Pipeline trigger tokens, add a token. Keep it as secret as the keys.
4. Under Settings > Webhooks, add this address, with that token in place of TOKEN:
   {trigger_url}?token=TOKEN
   Tick "Comments". For commands in descriptions and for automatic reviews, also tick the events of issues and
   merge requests.
5. {include_step}Commit, and push to the default branch.
6. Write `git-bob solve` under an issue."""
_INCLUDE_STEP = f"""\
Add `include: [{{local: {PIPELINE}}}]` to .gitlab-ci.yml, and keep `test` among its stages.
   Each comment starts a pipeline, so begin the `rules` of your other jobs with
   `{{if: $CI_PIPELINE_SOURCE == "trigger", when: never}}`, or they run too, deployments included.
   """


def plan_pipeline(project: Project, model: ModelSetup) -> InitPlan:
    """The bot's pipeline, and a main one that includes it. An existing main pipeline is left to its owner."""
    source = source_of(project)
    settings = ""
    if model.name:
        settings = f"    GIT_BOB_LLM_NAME: {json.dumps(model.name)}"
    text = render(_TEMPLATES / "pipeline.yml", url=source.url, ref=source.ref, settings=settings)

    main = project.checkout / MAIN_PIPELINE
    new_files = {}
    include_step = ""
    if not main.exists():
        new_files[MAIN_PIPELINE] = f"include:\n  - local: {PIPELINE}\n"
    elif PIPELINE.encode() not in main.read_bytes():
        include_step = _INCLUDE_STEP
    steps = _STEPS.format(
        written=" and ".join([PIPELINE, *new_files]),
        secrets=model.secrets,
        trigger_url=_trigger_url(project),
        include_step=include_step,
    )
    return InitPlan(PIPELINE, text, steps, new_files)


def _trigger_url(project: Project) -> str:
    """The address that starts a pipeline, with placeholders for what the checkout does not tell."""
    server = project.remote.server or "https://SERVER"
    name = quote(project.remote.repository, safe="") or "PROJECT_ID"
    branch = quote(project.default_branch, safe="") or "DEFAULT_BRANCH"
    return f"{server}/api/v4/projects/{name}/ref/{branch}/trigger/pipeline"
