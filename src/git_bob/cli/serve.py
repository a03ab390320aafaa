"""From a request to a visible outcome."""

import tempfile
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

from git_bob._utilities import Config, GitUtilities
from git_bob.cli import runner
from git_bob.cli.wiring import open_forge
from git_bob.core import plugins
from git_bob.core.environ import agent_name, env
from git_bob.core.errors import BobError, ForgeError, Stopped, unexpected
from git_bob.core.job import Job
from git_bob.core.log import log
from git_bob.core.markdown import code
from git_bob.core.plugins import Plugin
from git_bob.core.text import paragraphs
from git_bob.core.threads import Issue
from git_bob.forges.terminal import DryRun, Local
from git_bob.intake.access import admit
from git_bob.intake.invitations import why_not
from git_bob.models import choice
from git_bob.publish import posts
from git_bob.publish.sanitise import safe


def serve(job: Job, check_access: bool = False) -> int:
    """Serve a request, and give the exit code. Every failure is explained in the thread, or else in the log."""
    job.budget.interrupts.listen()
    try:
        with job.budget.interrupts.allowed():
            _serve(job, check_access)
    except (BobError, Stopped) as error:
        _fail(job, str(error))
    except (Exception, SystemExit) as error:
        log.exception("The job failed.")
        _fail(job, unexpected(error))
    log.info("Outcome: %s", job.outcome.kind)
    runner.tell_outcome(job)
    return job.outcome.exit_code


def _serve(job: Job, check_access: bool) -> None:
    command = job.request.command
    plugin = None if command.doubtful else plugins.available(plugins.TRIGGERS).get(command.trigger)
    if reason := why_not(job):
        log.info("Nothing to do: %s.", reason)
        job.outcome.kind, job.outcome.report = "ignored", f"Nothing to do: {reason}."
        return
    # Whoever only mentions the bot, or only pushes, has asked for nothing that could be refused.
    if check_access and not admit(job, silent=plugin is None or job.request.automatic):
        return
    if plugin and job.request.post.id:
        _acknowledge(job)
    if plugin and plugin.built_in and plugin.name not in ("help", "deploy", "prove"):
        choice.warm_up(job.request.command.model or env("GIT_BOB_LLM_NAME"))
    if _served_before(job):
        return
    if job.request.remark and all(marker.request != job.request.id for _, marker in job.own_posts()):
        posts.add(job, job.request.remark)
    if plugin:
        job.tracer.start(job.cleanup)
        with job.tracer.span("invoke_agent", agent_name(), {"gen_ai.agent.name": agent_name()}):
            _call(job, plugin)
    else:
        from git_bob.triggers.help import hint

        hint(job)


def _acknowledge(job: Job) -> None:
    try:
        job.forge.react(job.request.issue.number, job.request.post, "eyes")
    except ForgeError as error:
        log.warning("%s", error)


def _served_before(job: Job) -> bool:
    """Whether an earlier run of this event got to its end. If it did not, this run takes over its status comment."""
    earlier = [(post, marker) for post, marker in job.own_posts() if marker.request == job.request.id]
    if any(marker.state == "done" for _, marker in earlier):
        log.info("This request was served before.")
        job.outcome.kind = "repeated"
        return True
    job.status = next((post for post, marker in earlier if marker.state in ("working", "paused", "failed")), None)
    return False


def _call(job: Job, plugin: Plugin) -> None:
    request = job.request
    Config.repository, Config.issue = request.repository, request.issue.number
    Config.git_utilities = GitUtilities(job, lambda repository: _elsewhere(job, repository))
    if plugin.entry.name not in ("help", "prove") or not plugin.built_in:
        Config.llm_name = request.command.model or job.settings.model or choice.first_configured()
        choice.place_action_key(job.settings.model)
    handler = plugin.load()
    offered: dict[str, Callable[[], object]] = {
        "job": lambda: job,
        "repository": lambda: request.repository,
        "issue": lambda: request.issue.number,
        "prompt_function": lambda: _prompt_function(job),
        "base_branch": lambda: job.pull.head_branch if job.pull else request.default_branch,
    }
    try:
        handler(**{name: value() for name, value in plugins.accepted(handler, offered).items()})
    except (Exception, SystemExit) as error:
        if plugin.built_in or isinstance(error, BobError):
            raise
        log.exception("The plugin failed.")
        problem = code(f"{type(error).__name__}: {error}", 300)
        raise BobError(f"The plugin `{plugin.name}` ({plugin.origin}) failed: {problem}. See the log.") from error
    if not job.outcome.report:
        posts.conclude(job, "done", paragraphs(f"{code(plugin.name)} is done.", job.outcome.pull_request))


def _prompt_function(job: Job) -> Callable[..., str]:
    def prompt(message: str, image: Any = None) -> str:
        from git_bob.models.plain import as_prompt

        return job.ask_about(as_prompt(message, image))

    return prompt


def _elsewhere(job: Job, repository: str) -> Job:
    """The same job, for a plugin that names another repository."""
    forge = open_forge(repository, dry_run=isinstance(job.forge, DryRun))
    request = replace(
        job.request, repository=repository, default_branch=forge.default_branch(), issue=Issue(0, "", "", "")
    )
    scratch = Path(tempfile.mkdtemp(dir=job.scratch))
    return replace(job, request=request, forge=forge, checkout=scratch, scratch=scratch, status=None)


def _fail(job: Job, reason: str) -> None:
    if not isinstance(job.forge, Local) or job.forge.quiet:
        log.error("%s", reason)
    try:
        posts.conclude(job, "failed", paragraphs("**That did not work.**", safe(reason), posts.notes(job)), "failed")
    except ForgeError as error:
        log.error("That could not be said in the thread either. %s", error)
