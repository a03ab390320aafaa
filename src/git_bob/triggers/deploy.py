"""`git-bob deploy`."""

import os
import sys
import zipfile
from dataclasses import replace
from email.parser import BytesHeaderParser
from importlib.util import find_spec
from pathlib import Path

from git_bob.core.environ import env, how_to_add
from git_bob.core.errors import BobError, lacks_extra
from git_bob.core.markdown import code, fenced
from git_bob.core.text import clip, paragraphs, printable
from git_bob.environment.distributions import build
from git_bob.sandbox import host, process
from git_bob.triggers.job import Job
from git_bob.workbench import Revision, Workbench

UPLOAD_SECONDS = 600


def deploy(job: Job) -> None:
    """Build the default branch as a Python package and upload it. For administrators only."""
    if job.forge.reader.permission(job.author) != "admin":
        job.conclude("refused", "Only administrators of this repository can deploy.")
        return
    if not env("TWINE_PASSWORD"):
        raise BobError(
            f"Nothing was built: the index's password is missing. {how_to_add('`TWINE_PASSWORD`')} "
            "Unless it is an API token, add `TWINE_USERNAME` too."
        )
    if not find_spec("twine"):
        raise BobError(f"Nothing was built. {lacks_extra('The upload', 'deploy')}")

    job.poster.set_status("Building the package.")
    files = _build(job)
    name, version = _identity(files)
    job.interrupts.hold()
    _upload(files, f"{code(name)} {code(version)}")
    listing = "\n".join(f"- {code(file.name)} ({file.stat().st_size:,} bytes)" for file in files)
    lead = f"Uploaded {code(name)} {code(version)}, built from {job.repository.rules.commit[:12]}:"
    job.conclude("deployed", paragraphs(lead, listing, job.notes_text()))


def _build(job: Job) -> list[Path]:
    """Build from all of the default branch: no model is at work, so nothing is hidden."""
    rules = replace(job.repository.rules, hidden="")
    bench = Workbench(
        replace(job.repository, rules=rules),
        Revision(rules.commit),
        job.notes,
        job.meter.budget.clock,
        ask=job.ask_person,
        private=[job.transcript],
        whole_history=True,
    )
    job.cleanup.callback(bench.close)
    return build(bench.shell, bench.preparer)


def _identity(files: list[Path]) -> tuple[str, str]:
    with zipfile.ZipFile(next(file for file in files if file.suffix == ".whl")) as wheel:
        metadata = next(name for name in wheel.namelist() if name.endswith(".dist-info/METADATA"))
        fields = BytesHeaderParser().parsebytes(wheel.read(metadata))
    return fields["Name"], fields["Version"]


def _upload(files: list[Path], release: str) -> None:
    """twine alone gets `TWINE_*`, and no other secret. It runs isolated, away from the repository's files."""
    credentials = {name: env(name) for name in os.environ if name.startswith("TWINE_") and env(name)}
    folder = files[0].parent
    environment = host.variables(network=True) | {"TWINE_USERNAME": "__token__", "HOME": str(folder)} | credentials
    command = [
        sys.executable,
        "-I",
        "-m",
        "twine",
        "upload",
        "--non-interactive",
        "--disable-progress-bar",
        "--verbose",
    ]
    ran = process.run([*command, "--", *map(str, files)], folder, environment | {"COLUMNS": "300"}, UPLOAD_SECONDS)
    if ran.passed:
        return
    said = fenced(clip(printable(ran.output), 3000), "text")
    if "already exist" in ran.output.lower() or "409 Conflict" in ran.output:
        raise BobError(f"{release} is on the index already. Raise the version, and ask again.")
    if "403 Forbidden" in ran.output or "401 Unauthorized" in ran.output:
        raise BobError(paragraphs("The index refused the login. Check `TWINE_USERNAME` and `TWINE_PASSWORD`.", said))
    raise BobError(paragraphs(f"{release} was built, but the upload failed:", said))
