"""`git-bob solve-issue` and its siblings: what a comment would do, started from a terminal."""

import argparse
import contextlib
import uuid
from functools import partial
from pathlib import Path

from git_bob.cli.checkout import checkout_around
from git_bob.cli.serve import serve
from git_bob.cli.wiring import new_job
from git_bob.core.environ import agent_name, env
from git_bob.core.errors import BobError
from git_bob.core.forge import ForgeReader
from git_bob.core.terminal import print_json, prompter
from git_bob.core.threads import Command, Post, Request
from git_bob.forges import registry
from git_bob.forges.events import command_in
from git_bob.git.store import Store
from git_bob.workspace.rules import branch_rules


def run(arguments: argparse.Namespace) -> int:
    """Serve the command. Whoever holds the token may ask, so access is not checked."""
    forge = registry.open_forge(arguments.repository, arguments.dry_run, quiet=arguments.json)
    request = _request(forge.reader, arguments)
    if arguments.json and not request.issue.is_pull:
        raise BobError(f"{request.issue.thread} is an issue, and `--json` needs a pull request.")
    checkout = None if arguments.in_clone else checkout_around(Path.cwd())
    read_rules = partial(branch_rules, branch=request.default_branch, max_cost=arguments.cost)

    with new_job(request, forge, checkout, read_rules, prompter()) as job, contextlib.ExitStack() as stack:
        if checkout is None:
            clone = Store(job.checkout / ".git", forge.reader.remote)
            clone.create(job.checkout)
            clone.check_out(f"refs/heads/{request.default_branch}")
            stack.enter_context(contextlib.chdir(job.checkout))
        code = serve(job)
    if arguments.json:
        print_json(job.outcome.data)
    elif not arguments.dry_run:
        print(job.outcome.pull_request or request.issue.url)
    return code


def newest_request(repository: str, number: str, dry_run: bool) -> Request:
    """Read the request in a thread's newest post, for a CI that gives no event."""
    forge = registry.open_forge(repository, dry_run).reader
    issue = forge.issue(registry.current().thread_id(number))
    posts = [Post("issue", issue.id, issue.author, issue.role, issue.body), *forge.comments(issue.thread)]
    post = posts[-1]
    return Request(f"{post.kind}-{post.id}", repository, forge.default_branch(), issue, post, command_in(post))


def _request(forge: ForgeReader, arguments: argparse.Namespace) -> Request:
    command = Command(arguments.trigger, arguments=" ".join(arguments.text))
    issue = forge.issue(registry.current().thread_id(arguments.number, is_pull=arguments.trigger == "review"))
    asked = None
    if arguments.label:
        from git_bob.cli.backlog import labelled_at

        # The label is the command, so what outsiders have written since is left out.
        asked = labelled_at(arguments.repository, issue.thread.number, arguments.label)
    text = f"{agent_name()} {command.trigger} {command.arguments}".strip()
    post = Post("comment", None, "", "maintainer", text, asked)
    # In CI, a job that is run again is the same request.
    if env("GITHUB_RUN_ID"):
        name = f"{command.trigger}-run-{env('GITHUB_RUN_ID')}"
    else:
        name = f"cli-{uuid.uuid4().hex[:12]}"
    return Request(name, arguments.repository, forge.default_branch(), issue, post, command)
