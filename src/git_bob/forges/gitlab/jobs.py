"""The failed CI jobs of a commit on GitLab."""

import re

from git_bob.core.errors import ForgeError
from git_bob.core.log import log
from git_bob.core.threads import FailedJob
from git_bob.forges.gitlab.api import Api
from git_bob.forges.payloads import Json
from git_bob.forges.rest import MAX_JOBS, if_found, is_own_job

_COLOURS_AND_SECTIONS = re.compile(r"\x1b\[[0-9;]*[A-Za-z]|section_(?:start|end):\d+:[^\r\n]*\r")


def failed_jobs(api: Api, commit: str) -> list[FailedJob]:
    """The first few failed jobs in the commit's newest pipeline of each kind, with their logs."""
    return [_to_failed_job(api, job) for job in _failed(api, commit)[:MAX_JOBS]]


def failed_job_names(api: Api, commit: str) -> set[str]:
    """The names of all such jobs."""
    return {job["name"] for job in _failed(api, commit)}


def newest_pipelines(api: Api, commit: str) -> list[Json]:
    """A commit's newest pipeline of each kind, oldest first."""
    pipelines = api.pages("list the pipelines", "pipelines", sha=commit)
    newest = {}
    for pipeline in sorted(pipelines, key=lambda item: item["id"]):
        # Triggered pipelines are the bot's own.
        if pipeline.get("source") != "trigger":
            newest[pipeline.get("source")] = pipeline
    return sorted(newest.values(), key=lambda item: item["id"])


def _failed(api: Api, commit: str) -> list[Json]:
    jobs: list[Json] = []
    pipelines = newest_pipelines(api, commit)
    for pipeline in pipelines:
        jobs += api.pages("list the CI jobs", f"pipelines/{pipeline['id']}/jobs", scope="failed")
    if pipelines:
        jobs += _failed_outside(api, commit)
    failed: dict[str, Json] = {}
    for job in jobs:
        if not job["allow_failure"] and not is_own_job(job["name"]):
            failed.setdefault(job["name"], job)
    return list(failed.values())


def _failed_outside(api: Api, commit: str) -> list[Json]:
    """The failed statuses. Those of an outside CI are in no list of jobs."""
    statuses = if_found(lambda: api.pages("list the statuses", f"repository/commits/{commit}/statuses")) or []
    return [status for status in statuses if status["status"] == "failed"]


def _to_failed_job(api: Api, job: Json) -> FailedJob:
    text = _log(api, job) or job.get("failure_reason") or job.get("description")
    return FailedJob(job["name"], text or "(no log)")


def _log(api: Api, job: Json) -> str:
    try:
        return _COLOURS_AND_SECTIONS.sub("", api.log(f"jobs/{job['id']}/trace"))
    except ForgeError as error:
        log.warning("The log of %s is not available: %s", job["name"], error)
        return ""
