"""The git directory of a job."""

from git_bob.core.job import Job
from git_bob.git.store import Store


def store_of(job: Job) -> Store:
    """The store of a job, which is made on first use."""
    store = Store(job.scratch / "git", job.forge.remote)
    if not store.path.exists():
        store.create(job.checkout)
    return store
