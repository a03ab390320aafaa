"""Files that tools make for themselves."""

_CACHES = frozenset(
    {"__pycache__", ".pytest_cache", ".mypy_cache", ".ruff_cache", ".ipynb_checkpoints", ".hypothesis", ".tox"}
    | {".nox", ".coverage", ".DS_Store", ".eslintcache", ".nyc_output", ".Rhistory", ".virtual_documents"}
    | {".gradle"}
)
DEPENDENCY_FOLDERS = frozenset({".venv", "node_modules"})


def is_cache(path: str) -> bool:
    """Whether this path is something that a tool keeps for itself."""
    return path.endswith(".pyc") or not _CACHES.isdisjoint(path.split("/"))


def is_artifact(path: str) -> bool:
    """Whether a new file is a cache or an installed dependency, and so never committed."""
    return is_cache(path) or any(part in DEPENDENCY_FOLDERS or part.endswith(".egg-info") for part in path.split("/"))
