"""The failed CI jobs of a commit on GitHub."""

import requests

from git_bob.core.errors import ForgeError
from git_bob.core.log import log
from git_bob.core.threads import FailedJob
from git_bob.forges.github.api import READ_ACTIONS, READ_CHECKS, Api
from git_bob.forges.payloads import Json
from git_bob.forges.rest import MAX_JOBS, TIMEOUT_SECONDS, log_tail


def failed_jobs(api: Api, commit: str) -> list[FailedJob]:
    """The first few failed check runs, with the logs of those that Actions ran."""
    runs = api.pages("list the CI jobs", f"commits/{commit}/check-runs", needs=READ_CHECKS, key="check_runs")
    failed = [run for run in runs if run["conclusion"] in ("failure", "timed_out")]
    return [FailedJob(run["name"], _log(api, run) or _summary(run)) for run in failed[:MAX_JOBS]]


def _summary(run: Json) -> str:
    output = run["output"]
    parts = [output.get("title"), output.get("summary"), output.get("text")]
    return "\n".join(filter(None, parts)) or "(no log)"


def _log(api: Api, run: Json) -> str:
    app = run.get("app") or {}
    if app.get("slug") != "github-actions":
        return ""
    try:
        # An Actions job has the id of its check run.
        url = api.location("show a job's log", f"actions/jobs/{run['id']}/logs", needs=READ_ACTIONS)
        # The address is signed and leads to another host, which must not get the token.
        with requests.get(url, timeout=TIMEOUT_SECONDS, stream=True) as response:
            response.raise_for_status()
            return log_tail(response)
    except ForgeError as error:
        log.warning("The log of %s is not available: %s", run["name"], error)
    except requests.RequestException:
        # This error's text would give away the signed address.
        log.warning("The log of %s is not available: ", run["name"])
    return ""
