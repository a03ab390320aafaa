"""The CI jobs that failed on Gitea or Forgejo."""

import contextlib
import re

from git_bob.core.errors import ForgeError
from git_bob.core.log import log
from git_bob.core.threads import FailedJob
from git_bob.forges.downloads import download, origin
from git_bob.forges.gitea_api import Api
from git_bob.forges.rest import KEPT_LOG_BYTES, MAX_JOBS, Json


def failed_jobs(api: Api, page: str, commit: str) -> list[FailedJob]:
    """The first few failed statuses, which any CI reports, with the logs of Actions. `page` is the repository's."""
    statuses = sorted(api.pages("list the CI jobs", f"commits/{commit}/statuses"), key=lambda item: item["id"])
    newest = {item["context"]: item for item in statuses}
    failed = [item for item in newest.values() if item["status"] in ("failure", "error")][:MAX_JOBS]
    return [FailedJob(item["context"], _log(api, page, commit, item) or item["description"]) for item in failed]


def _log(api: Api, page: str, commit: str, status: Json) -> str:
    place = re.search(r"/actions/runs/(\d+)/jobs/\d+$", status["target_url"])
    if not place:
        return ""
    # The API shows logs to the repository's owner alone, but a public repository's pages show them to all.
    with contextlib.suppress(ForgeError):
        data = download(f"{page}{place[0]}/logs", lambda address: address == origin(page))
        if not data.lstrip().startswith(b"<"):
            return data[-KEPT_LOG_BYTES:].decode(errors="replace")
    try:
        # A status is named `workflow / job (event)`.
        return _through_api(api, commit, place[1], status["context"].partition(" / ")[2].rpartition(" (")[0])
    except ForgeError as error:
        log.warning("The log of %s is not available (%d): it takes an owner's token.", status["context"], error.status)
        return ""


def _through_api(api: Api, commit: str, run_number: str, name: str) -> str:
    for run in api.get("list the CI runs", "actions/runs", head_sha=commit)["workflow_runs"]:
        if run["html_url"].endswith(f"/{run_number}"):
            jobs = api.get("list the CI jobs", f"actions/runs/{run['id']}/jobs", status="failure")["jobs"]
            return next((api.log(f"actions/jobs/{job['id']}/logs") for job in jobs if job["name"] == name), "")
    return ""
