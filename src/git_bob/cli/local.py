"""`git-bob solve "<task>"`: work on a repository on this machine, with no forge."""

import argparse
import os
from dataclasses import replace
from pathlib import Path

from git_bob.agent.briefing import untrusted
from git_bob.checks.verdict import Verdict
from git_bob.cli.serve import serve
from git_bob.cli.wiring import checkout_around, new_job
from git_bob.core.errors import BobError
from git_bob.core.job import Job, Outcome, Rules
from git_bob.core.log import inert, log
from git_bob.core.settings import SETTINGS_FILE
from git_bob.core.terminal import print_json, prompter
from git_bob.core.text import one_line, some
from git_bob.core.threads import Command, Issue, Post, Request
from git_bob.forges.terminal import Local, show
from git_bob.git.command import ask_checkout
from git_bob.workspace.gate import HIDDEN_FILE
from git_bob.workspace.job_store import store_of
from git_bob.workspace.readable import readable_diff
from git_bob.workspace.rules import read_rules


def this_checkout() -> Path:
    """The repository around the working folder."""
    checkout = checkout_around(Path.cwd())
    if checkout is None:
        raise BobError("This folder is not in a git repository. Run `git init` and commit your files first.")
    return checkout


def working_rules(checkout: Path, commit: str = "") -> Rules:
    """On a person's own machine, the files count as they are, committed or not."""
    return read_rules(
        commit,
        lambda name: _working_file(checkout, name),
        lambda name: _target(checkout, name),
        _working_paths(checkout),
    )


def _working_paths(checkout: Path) -> list[str]:
    return ask_checkout(checkout, "ls-files", "-z", "--cached", "--others", "--exclude-standard").split("\0")


def _target(checkout: Path, name: str) -> list[str]:
    return [Path(os.path.relpath((checkout / name).resolve(), checkout)).as_posix()]


def _working_file(checkout: Path, name: str) -> bytes | None:
    return (checkout / name).read_bytes() if (checkout / name).is_file() else None


def local_request(checkout: Path, trigger: str, text: str) -> Request:
    """A request that comes from no thread."""
    if not ask_checkout(checkout, "rev-parse", "--verify", "--quiet", "HEAD"):
        raise BobError("This repository has no commit yet. Commit your files first.")
    if ask_checkout(checkout, "--no-optional-locks", "status", "--porcelain", "--untracked-files=no"):
        log.warning("You have uncommitted changes. They stay as they are, and the work starts from the last commit.")
    others = ask_checkout(
        checkout, "ls-files", "-z", "--others", "--exclude-standard", "--directory", "--no-empty-directory"
    ).split("\0")
    if unseen := [name for name in others if name not in ("", ".env", SETTINGS_FILE, HIDDEN_FILE)]:
        log.warning("The work does not include what git does not track: %s.", some(unseen, 5))
    branch = ask_checkout(checkout, "branch", "--show-current") or "HEAD"
    post = Post("comment", 0, "user", "maintainer", text)
    return Request(
        "local", checkout.name, branch, Issue(0, one_line(text, 80), "", "user"), post, Command(trigger, "", text)
    )


def solve(arguments: argparse.Namespace) -> int:
    """Do a task on a new branch, and show its diff."""
    task = " ".join(arguments.task).strip()
    if not task:
        raise BobError('Say what to do, as in `git-bob solve "make gcd handle zero"`.')
    return solve_in(this_checkout(), task)


def solve_in(checkout: Path, task: str) -> int:
    """The checkout's files and its current branch stay as they are."""
    request = local_request(checkout, "try", task)

    def rules(job: Job) -> Rules:
        return replace(working_rules(checkout), commit=store_of(job).pin(ask_checkout(checkout, "rev-parse", "HEAD")))

    with new_job(request, Local(checkout), checkout, rules) as job:
        job.ask_person = prompter()
        code = serve(job)
        if branch := job.outcome.branch:
            store = store_of(job)
            diff = readable_diff(store, job.rules.commit, store.fetch(f"refs/heads/{branch}"))
            print(inert(f"\n{diff}"))
            show("", f"{job.outcome.lead}\nTo take it: git merge {branch}")
    return code


def review(arguments: argparse.Namespace) -> int:
    """Review the commits of the current branch."""
    return _about_the_branch("review", arguments).exit_code


def prove(arguments: argparse.Namespace) -> int:
    """Give the verdict on the commits of the current branch."""
    outcome = _about_the_branch("prove", arguments)
    return 1 if outcome.verdict == Verdict.FAILS else outcome.exit_code


def _about_the_branch(trigger: str, arguments: argparse.Namespace) -> Outcome:
    checkout = this_checkout()
    request = local_request(checkout, trigger, f"{trigger.capitalize()} this branch.")
    head, base = ask_checkout(checkout, "rev-parse", "HEAD"), _base(checkout, arguments.base, trigger)
    if not ask_checkout(checkout, "rev-list", "--max-count=1", f"{base}..{head}"):
        raise BobError("This branch has no commit that its base lacks. Commit your work, or name another base.")
    subjects = ask_checkout(checkout, "log", "--max-count=50", "--format=%B", f"{base}..{head}")
    post = replace(request.post, body=f"{request.post.body} Its commit messages:\n\n{untrusted(subjects)}")
    request = replace(request, post=post, command=Command(trigger), head_commit=head)

    def rules(job: Job) -> Rules:
        store = store_of(job)
        # The branch may be somebody else's, so what it changes of the settings does not count.
        changed = {change.path for change in store.changes(store.pin(base), store.pin(head))}
        return read_rules(
            base,
            lambda name: store.read(base, name) if name in changed else _working_file(checkout, name),
            lambda name: store.same_files(base, name),
            {*store.paths(base), *_working_paths(checkout)},
        )

    with new_job(request, Local(checkout, quiet=arguments.json), checkout, rules) as job:
        job.ask_person = prompter()
        serve(job)
    if arguments.json:
        print_json(job.outcome.data)
    return job.outcome


def _base(checkout: Path, given: str | None, trigger: str) -> str:
    for name in [given] if given else ["origin/HEAD", "main", "master", "origin/main", "origin/master"]:
        if commit := ask_checkout(
            checkout, "rev-parse", "--verify", "--quiet", "--end-of-options", f"{name}^{{commit}}"
        ):
            return commit
    if given:
        raise BobError(f"There is no branch or commit `{given}`.")
    raise BobError(f"Name the base: `git-bob {trigger} <base>`.")
