"""`git-bob solve-issue` and its siblings: what a comment would do, started from a terminal."""

import argparse
import contextlib
import math
import uuid
from dataclasses import replace
from pathlib import Path

from git_bob.cli.serve import serve
from git_bob.cli.wiring import checkout_around, default_branch_rules, new_job, open_forge
from git_bob.core.environ import agent_name, env
from git_bob.core.errors import BobError
from git_bob.core.job import Job, Rules
from git_bob.core.terminal import print_json, prompter
from git_bob.core.threads import Command, Post, Request
from git_bob.forges.choice import thread_number
from git_bob.git.store import Store
from git_bob.intake.events import command_in


def run(arguments: argparse.Namespace) -> int:
    """Whoever holds the token may ask, so access is not checked."""
    forge = open_forge(arguments.repository, arguments.dry_run, quiet=arguments.json)
    command = Command(arguments.trigger, arguments=" ".join(arguments.text))
    post = Post("comment", 0, "", "maintainer", f"{agent_name()} {command.trigger} {command.arguments}".strip())
    issue = forge.issue(thread_number(arguments.number, is_pull=arguments.trigger == "review"))
    if arguments.label:
        from git_bob.cli.backlog import labelled_at

        # The label is the command, so what outsiders have written since is left out.
        post = replace(post, created=labelled_at(arguments.repository, issue.number, arguments.label))
    # In CI, a job that is run again is the same request.
    name = f"{command.trigger}-run-{env('GITHUB_RUN_ID')}" if env("GITHUB_RUN_ID") else f"cli-{uuid.uuid4().hex[:12]}"
    request = Request(name, arguments.repository, forge.default_branch(), issue, post, command)
    if arguments.json and not issue.is_pull:
        raise BobError(f"#{issue.number} is an issue, and `--json` needs a pull request.")
    checkout = None if arguments.in_clone else checkout_around(Path.cwd())
    with (
        new_job(request, forge, checkout, lambda job: _rules(job, arguments.cost)) as job,
        contextlib.ExitStack() as stack,
    ):
        if checkout is None:
            clone = Store(job.checkout / ".git", forge.remote)
            clone.create(job.checkout)
            clone.check_out(f"refs/heads/{request.default_branch}")
            stack.enter_context(contextlib.chdir(job.checkout))
        job.ask_person = prompter()
        code = serve(job)
    if arguments.json:
        print_json(job.outcome.data)
    elif not arguments.dry_run:
        print(job.outcome.pull_request or issue.url)
    return code


def _rules(job: Job, cost: float | None) -> Rules:
    rules = default_branch_rules(job)
    limits = rules.settings.limits
    if not cost or cost >= limits.cost:
        return rules
    # The tokens shrink with the cost, since they are the only bound where a model's price is unknown.
    limits = limits.model_copy(update={"cost": cost, "tokens": math.ceil(limits.tokens * cost / limits.cost)})
    return replace(rules, settings=rules.settings.model_copy(update={"limits": limits}))


def newest_request(repository: str, number: str, dry_run: bool) -> Request:
    """The request in a thread's newest post, for a CI that gives no event."""
    forge = open_forge(repository, dry_run)
    issue = forge.issue(thread_number(number))
    *_, post = Post("issue", issue.id, issue.author, issue.role, issue.body), *forge.comments(issue.number)
    return Request(f"{post.kind}-{post.id}", repository, forge.default_branch(), issue, post, command_in(post))
