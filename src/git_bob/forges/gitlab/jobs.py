"""The CI jobs that failed on GitLab."""

import re

from git_bob.core.errors import ForgeError
from git_bob.core.log import log
from git_bob.core.threads import FailedJob
from git_bob.forges.gitlab_api import Api
from git_bob.forges.rest import MAX_JOBS, Json

_MARKUP = re.compile(r"\x1b\[[0-9;]*[A-Za-z]|section_(?:start|end):\d+:[^\r\n]*\r")


def failed_jobs(api: Api, commit: str) -> list[FailedJob]:
    """The first few failed jobs in the commit's newest pipeline of each kind, with their logs."""
    pipelines = sorted(api.pages("list the pipelines", "pipelines", sha=commit), key=lambda item: item["id"])
    # Triggered pipelines are the bot's own.
    newest = {item.get("source"): item["id"] for item in pipelines if item.get("source") != "trigger"}
    jobs = (
        job for key in newest.values() for job in api.pages("list the CI jobs", f"pipelines/{key}/jobs", scope="failed")
    )
    failed = [job for job in jobs if not job["allow_failure"]]
    return [
        FailedJob(job["name"], _log(api, job) or job.get("failure_reason") or "(no log)") for job in failed[:MAX_JOBS]
    ]


def _log(api: Api, job: Json) -> str:
    try:
        return _MARKUP.sub("", api.log(f"jobs/{job['id']}/trace"))
    except ForgeError as error:
        log.warning("The log of %s is not available: %s", job["name"], error)
        return ""
