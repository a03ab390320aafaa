"""`git-bob github-action`: serve the event of a CI job."""

import argparse
import json
from pathlib import Path
from typing import Any

from git_bob.cli import runner
from git_bob.core.environ import env
from git_bob.core.errors import BobError
from git_bob.core.log import log
from git_bob.core.threads import Request
from git_bob.forges import choice
from git_bob.intake import gitea_events, gitlab_events, pushes
from git_bob.intake.events import Ignored, request_from


def run(arguments: argparse.Namespace) -> int:
    """Nothing heavy is imported, and no request is made, before the event is known to be a push or for the bot."""
    proved = None
    try:
        proved = _prove_a_push(arguments)
        if arguments.prove:
            raise Ignored("the event brings no new code to a pull request")
        return max(proved or 0, _serve(_request(arguments), arguments.dry_run, after_a_proof=proved is not None))
    except Ignored as reason:
        if proved is not None:
            return proved
        log.info("Nothing to do: %s.", reason)
        runner.tell("ignored", f"Nothing to do: {reason}.")
        return 0
    except BobError as error:
        runner.tell("failed", str(error))
        raise


def _prove_a_push(arguments: argparse.Namespace) -> int | None:
    """Give the verdict if the event is a push and one is wanted, and then the exit code."""
    request = _push(arguments)
    if request is None:
        return None
    from git_bob.checks.verdict import Verdict
    from git_bob.cli.serve import serve
    from git_bob.cli.wiring import checkout_around, new_job, open_forge
    from git_bob.intake.invitations import wants_a_proof

    with new_job(request, open_forge(request.repository, arguments.dry_run), checkout_around(Path.cwd())) as job:
        if not (arguments.prove or wants_a_proof(job)):
            return None
        # Anybody's push is served: it asks no model, and an outsider's code stays in the sandbox.
        code = serve(job)
    return 1 if arguments.prove and job.outcome.verdict == Verdict.FAILS else code


def _push(arguments: argparse.Namespace) -> Request | None:
    if choice.kind() == "gitlab" and env("TRIGGER_PAYLOAD"):
        return gitlab_events.push_in(_payload("TRIGGER_PAYLOAD"), arguments.repository or "", arguments.dry_run)
    event = env("GITHUB_EVENT_NAME")
    return pushes.push_in(event, _payload()) if event else None


def _request(arguments: argparse.Namespace) -> Request:
    if choice.kind() == "gitlab" and env("TRIGGER_PAYLOAD"):
        return gitlab_events.request_from(_payload("TRIGGER_PAYLOAD"), arguments.repository or "", arguments.dry_run)
    if event := env("GITHUB_EVENT_NAME"):
        if choice.kind() == "gitea":
            return gitea_events.request_from(event, _payload(), arguments.dry_run)
        return request_from(event, _payload())
    if not arguments.number:
        variable = "TRIGGER_PAYLOAD" if choice.kind() == "gitlab" else "GITHUB_EVENT_NAME"
        raise BobError(f"There is no event: `{variable}` is not set. Outside CI, use `git-bob solve-issue`.")
    from git_bob.cli.thread import newest_request

    return newest_request(arguments.repository, arguments.number, arguments.dry_run)


def _payload(variable: str = "GITHUB_EVENT_PATH") -> dict[str, Any]:
    path = env(variable)
    try:
        return dict(json.loads(Path(path).read_bytes()))
    except (OSError, ValueError, TypeError) as error:
        raise BobError(f"`{variable}` (`{path}`) does not lead to an event's JSON: {error}") from error


def _serve(request: Request, dry_run: bool, after_a_proof: bool) -> int:
    from git_bob.cli.serve import serve
    from git_bob.cli.wiring import checkout_around, new_job, open_forge
    from git_bob.intake.invitations import why_not

    with new_job(request, open_forge(request.repository, dry_run), checkout_around(Path.cwd())) as job:
        # The outputs stay those of the proof.
        if after_a_proof and why_not(job):
            return 0
        return serve(job, check_access=True)
