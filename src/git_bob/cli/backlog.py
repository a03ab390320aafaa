"""`git-bob backlog`: the labelled issues that wait for the bot, as an Actions matrix."""

import argparse
import functools
import json
import math
from collections.abc import Callable
from datetime import datetime
from pathlib import Path

from git_bob.cli import runner
from git_bob.cli.remotes import remote_of
from git_bob.core.environ import env
from git_bob.core.errors import BobError
from git_bob.core.log import log
from git_bob.core.text import count
from git_bob.forges.github.backlog import labelled_issues
from git_bob.forges.github.client import Client
from git_bob.forges.github.reader import GitHubReader
from git_bob.publish.branches import PREFIX

# The most jobs that Actions makes from one matrix.
MATRIX_LIMIT = 256


def run(arguments: argparse.Namespace) -> int:
    """Print the matrix of the issues to solve."""
    repository = arguments.repository or env("GITHUB_REPOSITORY") or remote_of(Path.cwd()).repository
    if not repository:
        raise BobError("Name the repository: `git-bob backlog owner/name --label <name>`.")
    # By number, not by page: solved issues leave the list between two runs.
    waiting = [number for number in _waiting_issues(repository, arguments.label) if number > arguments.after]
    taken = waiting[:MATRIX_LIMIT]
    left = waiting[MATRIX_LIMIT:]

    summary = f"{count(len(taken), 'issue')} to solve."
    if left:
        summary += f" {len(left):,} more wait: run this again with `after` set to {taken[-1]}."
    log.info("%s", summary)
    matrix = _matrix(taken, arguments.cost)
    print(matrix)
    runner.tell("listed", summary, {"matrix": matrix if taken else ""})
    return 0


def labelled_at(repository: str, number: int, label: str) -> datetime | None:
    """When a writer set the label. Checked again in the issue's own job, which may have waited for hours."""
    client = Client.from_env(repository)
    may_write = _write_check(client)
    issue = next((issue for issue in labelled_issues(client.api, label) if issue.number == number), None)
    if issue is None or not all(map(may_write, issue.responsible)):
        raise BobError(f"#{number} has lost its label, or was edited by somebody without write access. Label it again.")
    return issue.labelled_at


def _waiting_issues(repository: str, label: str) -> list[int]:
    """The issues to solve, in order. A label counts as a command, so only if somebody with write access set it."""
    client = Client.from_env(repository)
    may_write = functools.cache(_write_check(client))
    waiting = []
    for issue in labelled_issues(client.api, label):
        if any(branch.startswith((f"{PREFIX}/", f"{PREFIX}-")) for branch in issue.branches):
            log.info("#%d has a pull request from the bot.", issue.number)
        elif not all(map(may_write, issue.responsible)):
            log.info("#%d was labelled, or edited since, by somebody without write access.", issue.number)
        else:
            waiting.append(issue.number)
    return sorted(waiting)


def _write_check(client: Client) -> Callable[[str], bool]:
    """A function that says whether an account has write access."""
    reader = GitHubReader(client)
    return lambda login: reader.permission(login) in ("admin", "write")


def _matrix(numbers: list[int], total_cost: float | None) -> str:
    """One job per issue, each with an equal share of the cost."""
    jobs = []
    for number in numbers:
        job: dict[str, float] = {"issue": number}
        if total_cost:
            # Rounded down, so that the shares never add up to more than the total.
            job["cost"] = math.floor(total_cost / len(numbers) * 1e6) / 1e6
        jobs.append(job)
    return json.dumps({"include": jobs})
