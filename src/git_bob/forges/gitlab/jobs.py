"""The failed CI jobs of a commit on GitLab."""

import re

from git_bob.core.errors import ForgeError
from git_bob.core.log import log
from git_bob.core.threads import FailedJob
from git_bob.forges.gitlab.api import Api
from git_bob.forges.payloads import Json
from git_bob.forges.rest import MAX_JOBS

_COLOURS_AND_SECTIONS = re.compile(r"\x1b\[[0-9;]*[A-Za-z]|section_(?:start|end):\d+:[^\r\n]*\r")


def failed_jobs(api: Api, commit: str) -> list[FailedJob]:
    """The first few failed jobs in the commit's newest pipeline of each kind, with their logs."""
    failed: list[Json] = []
    for pipeline_id in _newest_pipelines(api, commit):
        jobs = api.pages("list the CI jobs", f"pipelines/{pipeline_id}/jobs", scope="failed")
        failed += [job for job in jobs if not job["allow_failure"]]
    return [_to_failed_job(api, job) for job in failed[:MAX_JOBS]]


def _newest_pipelines(api: Api, commit: str) -> list[int]:
    pipelines = api.pages("list the pipelines", "pipelines", sha=commit)
    newest = {}
    for pipeline in sorted(pipelines, key=lambda item: item["id"]):
        # Triggered pipelines are the bot's own.
        if pipeline.get("source") != "trigger":
            newest[pipeline.get("source")] = pipeline["id"]
    return list(newest.values())


def _to_failed_job(api: Api, job: Json) -> FailedJob:
    return FailedJob(job["name"], _log(api, job) or job.get("failure_reason") or "(no log)")


def _log(api: Api, job: Json) -> str:
    try:
        return _COLOURS_AND_SECTIONS.sub("", api.log(f"jobs/{job['id']}/trace"))
    except ForgeError as error:
        log.warning("The log of %s is not available: %s", job["name"], error)
        return ""
