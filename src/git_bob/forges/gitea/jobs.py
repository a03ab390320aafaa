"""The failed CI jobs of a commit on Gitea or Forgejo."""

import re

from git_bob.core.errors import ForgeError
from git_bob.core.log import log
from git_bob.core.threads import FailedJob
from git_bob.forges.downloads import download, origin
from git_bob.forges.gitea.api import Api
from git_bob.forges.payloads import Json, find_item
from git_bob.forges.rest import MAX_JOBS, MAX_LOG_BYTES, is_own_job

_EVENT = re.compile(r" \((?:push|pull_request\w*)\)$")
_JOB_PAGE = re.compile(r"/actions/runs/(?P<run>\d+)/jobs/\d+$")


def failed_jobs(api: Api, repository_url: str, commit: str) -> list[FailedJob]:
    """The first few failed statuses, which any CI reports, with the logs of those that Actions ran."""
    jobs = []
    for status in list(_failed(api, commit).values())[:MAX_JOBS]:
        text = _log(api, repository_url, commit, status) or status["description"]
        jobs.append(FailedJob(status["context"], text))
    return jobs


def failed_job_names(api: Api, commit: str) -> set[str]:
    """The names of all failed statuses, without the event that Actions adds."""
    return set(_failed(api, commit))


def _failed(api: Api, commit: str) -> dict[str, Json]:
    """One status of each name: a workflow for both pushes and pull requests runs twice."""
    statuses = api.pages("list the CI jobs", f"commits/{commit}/statuses")
    statuses.sort(key=lambda status: status["id"])
    newest = {status["context"]: status for status in statuses}
    failed = {}
    for context, status in newest.items():
        if status["status"] in ("failure", "error") and not is_own_job(context):
            failed[_EVENT.sub("", context)] = status
    return failed


def _log(api: Api, repository_url: str, commit: str, status: Json) -> str:
    page = _JOB_PAGE.search(status["target_url"])
    if not page:
        return ""
    # The API shows logs to the repository's owner alone, but a public repository's pages show them to all.
    public_log = _log_from_page(repository_url + page[0])
    if public_log is not None:
        return public_log
    try:
        return _log_from_api(api, commit, page["run"], _job_name(status))
    except ForgeError as error:
        log.warning("The log of %s is not available (%d): it takes an owner's token.", status["context"], error.status)
        return ""


def _job_name(status: Json) -> str:
    """The job in a status that is named `workflow / job (event)`."""
    _, _, job_and_event = str(status["context"]).partition(" / ")
    return job_and_event.rpartition(" (")[0]


def _log_from_page(job_url: str) -> str | None:
    try:
        data = download(f"{job_url}/logs", lambda address: address == origin(job_url))
    except ForgeError:
        return None
    is_html = data.lstrip().startswith(b"<")
    if is_html:
        return None
    return data[-MAX_LOG_BYTES:].decode(errors="replace")


def _log_from_api(api: Api, commit: str, run_number: str, job_name: str) -> str:
    runs = api.get("list the CI runs", "actions/runs", head_sha=commit)["workflow_runs"]
    matching = [run for run in runs if run["html_url"].endswith(f"/{run_number}")]
    if not matching:
        return ""
    jobs = api.get("list the CI jobs", f"actions/runs/{matching[0]['id']}/jobs", status="failure")["jobs"]
    job = find_item(jobs, name=job_name)
    if not job:
        return ""
    return api.log(f"actions/jobs/{job['id']}/logs")
