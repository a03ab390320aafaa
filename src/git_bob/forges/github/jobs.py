"""The failed CI jobs of a commit on GitHub."""

import requests

from git_bob.core.errors import ForgeError
from git_bob.core.log import log
from git_bob.core.threads import FailedJob
from git_bob.forges.github_api import Api
from git_bob.forges.github_json import Json
from git_bob.forges.rest import MAX_JOBS, TIMEOUT_SECONDS, log_tail


def failed_jobs(api: Api, commit: str) -> list[FailedJob]:
    """The first few failed check runs, with the logs of those that Actions ran."""
    runs = api.pages("list the CI jobs|checks: read", f"commits/{commit}/check-runs", key="check_runs")
    failed = [run for run in runs if run["conclusion"] in ("failure", "timed_out")]
    return [FailedJob(run["name"], _log(api, run) or _summary(run)) for run in failed[:MAX_JOBS]]


def _summary(run: Json) -> str:
    return "\n".join(filter(None, (run["output"].get(key) for key in ("title", "summary", "text")))) or "(no log)"


def _log(api: Api, run: Json) -> str:
    if (run.get("app") or {}).get("slug") != "github-actions":
        return ""
    # An Actions job has the id of its check run.
    path = f"/repos/{api.repository}/actions/jobs/{run['id']}/logs"
    try:
        headers, _ = api.guarded(
            "show a job's log|actions: read", lambda: api.client.requester.requestJsonAndCheck("GET", path)
        )
        # The link is signed and leads to another host, which must not get the token.
        with requests.get(headers["location"], timeout=TIMEOUT_SECONDS, stream=True) as response:
            response.raise_for_status()
            return log_tail(response)
    except (ForgeError, requests.RequestException) as error:
        log.warning("The log of %s is not available: %s", run["name"], error if isinstance(error, ForgeError) else "")
        return ""
