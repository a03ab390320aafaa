"""`git-bob github-action`: serve the event of a CI job."""

import argparse
from pathlib import Path

from git_bob.cli import runner
from git_bob.core.errors import BobError
from git_bob.core.log import log
from git_bob.core.threads import Request
from git_bob.forges import registry
from git_bob.forges.events import Ignored


def run(arguments: argparse.Namespace) -> int:
    """Serve the event. Nothing heavy is imported, and no request is made, before it is known to need the bot."""
    proof_code = None
    try:
        proof_code = _prove_a_push(arguments)
        if arguments.prove:
            raise Ignored("the event brings no new code to a pull request")
        code = _serve(_request(arguments), arguments.dry_run, after_a_proof=proof_code is not None)
        return max(proof_code or 0, code)
    except Ignored as reason:
        if proof_code is not None:
            return proof_code
        log.info("Nothing to do: %s.", reason)
        runner.tell("ignored", f"Nothing to do: {reason}.")
        return 0
    except BobError as error:
        runner.tell("failed", str(error))
        raise


def _prove_a_push(arguments: argparse.Namespace) -> int | None:
    """Give the verdict if the event is a push and one is wanted, and then the exit code."""
    request = registry.current().push(arguments.repository or "", arguments.dry_run)
    if request is None:
        return None
    from git_bob.checks.verdict import Verdict
    from git_bob.cli.admission import wants_a_proof
    from git_bob.cli.checkout import checkout_around
    from git_bob.cli.serve import serve
    from git_bob.cli.wiring import new_job

    forge = registry.open_forge(request.repository, arguments.dry_run)
    with new_job(request, forge, checkout_around(Path.cwd())) as job:
        if not (arguments.prove or wants_a_proof(job)):
            return None
        # Anybody's push is served: it asks no model, and an outsider's code stays in the sandbox.
        code = serve(job)
    if arguments.prove and job.outcome.verdict == Verdict.FAILS:
        return 1
    return code


def _request(arguments: argparse.Namespace) -> Request:
    platform = registry.current()
    request = platform.request(arguments.repository or "", arguments.dry_run)
    if request:
        return request
    if not arguments.number:
        variable = platform.event_variable
        raise BobError(f"There is no event: `{variable}` is not set. Outside CI, use `git-bob solve-issue`.")
    from git_bob.cli.thread import newest_request

    return newest_request(arguments.repository, arguments.number, arguments.dry_run)


def _serve(request: Request, dry_run: bool, after_a_proof: bool) -> int:
    from git_bob.cli.admission import why_not_invited
    from git_bob.cli.checkout import checkout_around
    from git_bob.cli.serve import serve
    from git_bob.cli.wiring import new_job

    forge = registry.open_forge(request.repository, dry_run)
    with new_job(request, forge, checkout_around(Path.cwd())) as job:
        # The outputs stay those of the proof.
        if after_a_proof and why_not_invited(job):
            return 0
        return serve(job, check_access=True)
