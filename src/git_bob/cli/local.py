"""`git-bob solve "<task>"`, `review` and `prove`: work on a repository on this machine, with no forge."""

import argparse
from dataclasses import replace
from functools import partial
from pathlib import Path

from git_bob.briefing.tags import untrusted
from git_bob.checks.verdict import Verdict
from git_bob.cli.checkout import this_checkout
from git_bob.cli.serve import serve
from git_bob.cli.wiring import new_job
from git_bob.core.errors import BobError
from git_bob.core.log import inert, log
from git_bob.core.settings import SETTINGS_FILE
from git_bob.core.terminal import print_json, print_post, prompter
from git_bob.core.text import one_line, some
from git_bob.core.threads import Command, Issue, Post, Request, ThreadId
from git_bob.forges.local import open_local
from git_bob.git.command import ask_checkout
from git_bob.git.store import Store
from git_bob.triggers.outcome import Outcome
from git_bob.workspace.gate import HIDDEN_FILE
from git_bob.workspace.readable import readable_diff
from git_bob.workspace.rules import Rules, rules_for_change, working_rules

_USUAL_BASES = ["origin/HEAD", "main", "master", "origin/main", "origin/master"]


def solve(arguments: argparse.Namespace) -> int:
    """Do a task on a new branch, and show its diff."""
    task = " ".join(arguments.task).strip()
    if not task:
        raise BobError('Say what to do, as in `git-bob solve "make gcd handle zero"`.')
    return solve_in(this_checkout(), task)


def solve_in(checkout: Path, task: str) -> int:
    """Do a task in a checkout, whose files and current branch stay as they are."""
    head = _last_commit(checkout)
    request = local_request(checkout, task, task, Command("try", arguments=task))

    def read_rules(store: Store) -> Rules:
        return working_rules(checkout, store.pin(head))

    with new_job(request, open_local(checkout), checkout, read_rules, prompter()) as job:
        # The terminal shows a failure as the job's post.
        code = serve(job, log_failure=False)
        branch = job.outcome.branch
        if branch:
            diff = readable_diff(job.store, head, job.store.fetch(f"refs/heads/{branch}"))
            print(inert(f"\n{diff}"))
            print_post(f"{job.outcome.lead}\nTo take it: git merge {branch}")
    return code


def review(arguments: argparse.Namespace) -> int:
    """Review the commits of the current branch."""
    return _about_the_branch("review", arguments).exit_code


def prove(arguments: argparse.Namespace) -> int:
    """Give the verdict on the commits of the current branch."""
    outcome = _about_the_branch("prove", arguments)
    return 1 if outcome.verdict == Verdict.FAILS else outcome.exit_code


def local_request(checkout: Path, title: str, text: str, command: Command) -> Request:
    """Make a request that comes from no forge."""
    branch = ask_checkout(checkout, "branch", "--show-current") or "HEAD"
    issue = Issue(ThreadId(1), one_line(title, 80), "", "user")
    post = Post("comment", None, "user", "maintainer", text)
    return Request("local", checkout.name, branch, issue, post, command, local=True)


def _about_the_branch(trigger: str, arguments: argparse.Namespace) -> Outcome:
    checkout = this_checkout()
    head = _last_commit(checkout)
    base = _base(checkout, arguments.base, trigger)
    if not ask_checkout(checkout, "rev-list", "--max-count=1", f"{base}..{head}"):
        raise BobError("This branch has no commit that its base lacks. Commit your work, or name another base.")
    messages = ask_checkout(checkout, "log", "--max-count=50", "--format=%B", f"{base}..{head}")
    title = f"{trigger.capitalize()} this branch."
    text = f"{title} Its commit messages:\n\n{untrusted(messages)}"
    request = replace(local_request(checkout, title, text, Command(trigger)), head_commit=head)

    forge = open_local(checkout, quiet=arguments.json)
    read_rules = partial(rules_for_change, checkout=checkout, base=base, head=head)
    with new_job(request, forge, checkout, read_rules, prompter()) as job:
        serve(job, log_failure=arguments.json)
    if arguments.json:
        print_json(job.outcome.data)
    return job.outcome


def _last_commit(checkout: Path) -> str:
    """Give the commit that work starts from, and warn of what it lacks."""
    head = ask_checkout(checkout, "rev-parse", "--verify", "--quiet", "HEAD")
    if not head:
        raise BobError("This repository has no commit yet. Commit your files first.")
    if ask_checkout(checkout, "--no-optional-locks", "status", "--porcelain", "--untracked-files=no"):
        log.warning("You have uncommitted changes. They stay as they are, and the work starts from the last commit.")
    options = ["--others", "--exclude-standard", "--directory", "--no-empty-directory"]
    untracked = ask_checkout(checkout, "ls-files", "-z", *options).split("\0")
    unseen = [name for name in untracked if name not in ("", ".env", SETTINGS_FILE, HIDDEN_FILE)]
    if unseen:
        log.warning("The work does not include what git does not track: %s.", some(unseen, 5))
    return head


def _base(checkout: Path, given: str | None, trigger: str) -> str:
    for name in [given] if given else _USUAL_BASES:
        commit = ask_checkout(checkout, "rev-parse", "--verify", "--quiet", "--end-of-options", f"{name}^{{commit}}")
        if commit:
            return commit
    if given:
        raise BobError(f"There is no branch or commit `{given}`.")
    raise BobError(f"Name the base: `git-bob {trigger} <base>`.")
