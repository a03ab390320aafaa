"""Putting a job together."""

import os
import tempfile
import time
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from git_bob.agent.briefing import thread_text
from git_bob.core.chat import Model
from git_bob.core.environ import env
from git_bob.core.files import remove
from git_bob.core.forge import Forge
from git_bob.core.job import Job, Rules
from git_bob.core.log import log
from git_bob.core.threads import Request
from git_bob.core.transcript import Transcript
from git_bob.forges import choice as forges
from git_bob.forges.terminal import DryRun
from git_bob.git.command import ask_checkout
from git_bob.models import choice
from git_bob.publish import posts
from git_bob.workspace.job_store import store_of
from git_bob.workspace.rules import read_rules


def open_forge(repository: str, dry_run: bool = False, quiet: bool = False) -> Forge:
    """The forge that holds a repository. Only a dry run does without a token."""
    if (kind := forges.kind()) != "github":
        other = forges.open_gitlab(repository, dry_run) if kind == "gitlab" else forges.open_gitea(repository, dry_run)
        return DryRun(other, quiet) if dry_run else other

    from git_bob.forges.github import GitHub

    forge = GitHub.from_env(repository, login_optional=dry_run)
    if forge.token:
        # Plugins written for git-bob 0.28 look for it under this name.
        os.environ["GITHUB_API_KEY"] = forge.token
    return DryRun(forge, quiet) if dry_run else forge


def checkout_around(folder: Path) -> Path | None:
    """The root of the git checkout that holds a folder."""
    root = ask_checkout(folder, "rev-parse", "--show-toplevel")
    return Path(root).resolve() if root else None


def default_branch_rules(job: Job) -> Rules:
    """From the default branch as it is now: a pull request must not choose its own checks."""
    store = store_of(job)
    commit = store.fetch(f"refs/heads/{job.request.default_branch}")
    return read_rules(
        commit, lambda path: store.read(commit, path), lambda path: store.same_files(commit, path), store.paths(commit)
    )


def _connect(job: Job) -> Model:
    return choice.connect(job.settings.model, job.request.command.model)


def _transcript() -> Transcript:
    if named := env("GIT_BOB_TRANSCRIPT"):
        return Transcript(Path(named).absolute())
    from platformdirs import user_state_path

    folder = Path(env("RUNNER_TEMP"), "git-bob") if env("RUNNER_TEMP") else user_state_path("git-bob")
    return Transcript(folder / f"{time.strftime('%Y%m%d-%H%M%S')}-{uuid.uuid4().hex[:6]}.jsonl")


@contextmanager
def new_job(
    request: Request, forge: Forge, checkout: Path | None, rules: Callable[[Job], Rules] = default_branch_rules
) -> Iterator[Job]:
    """A job, whose scratch folder lasts as long as the block. Without a checkout, all files are fetched."""
    scratch = Path(tempfile.mkdtemp(prefix="git-bob-")).resolve()
    try:
        if checkout is None:
            (checkout := scratch / "checkout").mkdir()
        (scratch / "job").mkdir()
        transcript = _transcript()
        job = Job(request, forge, checkout, scratch / "job", transcript, rules, _connect, thread_text, posts.reply)
        job.log_url = forges.log_url(request.repository)
        with job.cleanup:
            yield job
        if transcript.path.exists():
            log.info("Transcript: %s", transcript.path)
    finally:
        remove(scratch)
