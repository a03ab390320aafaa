"""The failed CI jobs of a commit on GitHub."""

import requests

from git_bob.core.errors import ForgeError
from git_bob.core.log import log
from git_bob.core.threads import FailedJob
from git_bob.forges.github.api import READ_ACTIONS, READ_CHECKS, READ_STATUSES, Api
from git_bob.forges.payloads import Json
from git_bob.forges.rest import MAX_JOBS, TIMEOUT_SECONDS, is_own_job, log_tail

FAILED_CONCLUSIONS = ("failure", "timed_out", "action_required")
FAILED_STATES = ("failure", "error")


def failed_jobs(api: Api, commit: str) -> list[FailedJob]:
    """The first few failed check runs and statuses, with the logs of those that Actions ran."""
    jobs = []
    for run in _failed_runs(api, commit)[:MAX_JOBS]:
        jobs.append(FailedJob(run["name"], _log(api, run) or _summary(run)))
    for status in _failed_statuses(api, commit)[:MAX_JOBS]:
        jobs.append(FailedJob(status["context"], status["description"] or "(no log)"))
    return jobs


def failed_job_names(api: Api, commit: str) -> set[str]:
    """The names of all failed check runs and statuses."""
    names = {run["name"] for run in _failed_runs(api, commit)}
    return names | {status["context"] for status in _failed_statuses(api, commit)}


def _failed_runs(api: Api, commit: str) -> list[Json]:
    runs = api.pages("list the CI jobs", f"commits/{commit}/check-runs", needs=READ_CHECKS, key="check_runs")
    return [run for run in runs if run["conclusion"] in FAILED_CONCLUSIONS and not is_own_job(run["name"])]


def _failed_statuses(api: Api, commit: str) -> list[Json]:
    try:
        newest = api.pages("list the statuses", f"commits/{commit}/status", needs=READ_STATUSES, key="statuses")
    except ForgeError as error:
        # The check runs are still worth having.
        if error.status not in (403, 404):
            raise
        log.warning("%s", error)
        return []
    return [status for status in newest if status["state"] in FAILED_STATES and not is_own_job(status["context"])]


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
        log.warning("The log of %s is not available.", run["name"])
    return ""
