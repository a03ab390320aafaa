"""The compilers' caches, which stay warm between the commands of one job."""

import shutil
from pathlib import Path, PurePosixPath

from git_bob.core.forge import Change
from git_bob.workspace.export import Export

_C_SOURCES = (".c", ".cc", ".cpp", ".cxx", ".pyx")


def cache_variables(files: Export, folder: Path) -> dict[str, str]:
    """What sends Go and ccache to their caches in `folder`. Both find their entries by content, so trees can share."""
    variables = {}
    if any(path.endswith("go.mod") for path in files.paths):
        variables["GOCACHE"] = str(folder / "go")
    if shutil.which("ccache") and any(path.endswith(_C_SOURCES) for path in files.paths):
        variables["CCACHE_DIR"] = str(folder / "ccache")
        variables["CMAKE_C_COMPILER_LAUNCHER"] = "ccache"
        variables["CMAKE_CXX_COMPILER_LAUNCHER"] = "ccache"
    return variables


def cargo_can_follow(change: Change) -> bool:
    """Whether cargo rebuilds all that a change bears on. It keeps the program of a deleted file, for one."""
    path = PurePosixPath(change.path)
    if path.suffix != ".rs" or path.name == "build.rs":
        return False
    return "tests" in path.parts or not (change.added or change.deleted)


def cargo_caches(files: Export) -> list[Path]:
    """Where cargo would keep what it has compiled. It goes by the times of files, so each export has its own."""
    manifests = [PurePosixPath(path) for path in files.paths if path.endswith("Cargo.toml")]
    targets = {manifest.with_name("target") for manifest in manifests}
    return [files.root / target / "debug" for target in targets if not files.tracks(str(target))]
