"""R packages, with testthat."""

import json
import re
import shlex
from pathlib import Path

from git_bob.ecosystems.base import Setup
from git_bob.ecosystems.project import Project, inside, join
from git_bob.ecosystems.toolchain import NeedsToolchain

_DEPENDENCY = re.compile(r"([A-Za-z][A-Za-z0-9.]*)\s*(?:\(\s*(?:>=?\s*(\d+(?:[.-]\d+)+))?[^)]*\))?")
# JunitReporter writes with xml2.
_TEST_TOOLS = ("testthat", "xml2")

# Prints those of `wanted` that are absent or too old.
_PRINT_MISSING = """
for (name in names(wanted)) {
  found <- tryCatch(packageVersion(name) >= wanted[[name]], error = function(error) FALSE)
  if (!found) writeLines(paste("missing", name))
}
"""
# `install.packages` only warns of a failure.
_INSTALL = """
repos <- getOption("repos")
repos[repos == "@CRAN@"] <- "https://cloud.r-project.org"
install.packages(wanted, lib, repos = repos, Ncpus = max(1, parallel::detectCores(), na.rm = TRUE))
failed <- setdiff(wanted, dir(lib))
if (length(failed)) stop("could not install ", toString(failed))
"""

# Into a library that comes first, so that no other copy is loaded, not even by an R that a test starts.
_INSTALL_THE_TREE = 'R CMD INSTALL --preclean --no-docs --no-byte-compile --library="$TMPDIR" .'
_RUN_TESTS = (
    'tmp <- Sys.getenv("TMPDIR"); .libPaths(c(tmp, .libPaths())); library(testthat); '
    'both <- list(CheckReporter$new(), JunitReporter$new(file = file.path(tmp, "junit.xml"))); '
    'test_local(reporter = MultiReporter$new(both), load_package = "installed")'
)
_CHECK = f'{_INSTALL_THE_TREE} && R_LIBS="$TMPDIR:$R_LIBS" Rscript -e {shlex.quote(_RUN_TESTS)}'


class R(NeedsToolchain):
    """Packages with a `DESCRIPTION` and `tests/testthat`."""

    program = "Rscript"

    def recognise(self, project: Project) -> bool:
        return bool(_packages(project))

    def provide(self, project: Project, setup: Setup) -> None:
        """Put a library first that `install.packages` can write to."""
        setup.fetch(shlex.join(["mkdir", "-p", str(_library(setup))]))
        setup.set_variable("R_LIBS", str(_library(setup)))
        # Else a project's `.Rprofile` would download renv at each start, and hide every other library.
        setup.set_variable("RENV_CONFIG_AUTOLOADER_ENABLED", "FALSE")

    def install(self, project: Project, setup: Setup) -> None:
        if not setup.has(self.program):
            self.note_absence(setup)
            return
        for folder in _packages(project):
            required = dict.fromkeys(_TEST_TOOLS, "0.0") | _declared(project, folder, "Depends", "Imports", "LinkingTo")
            suggested = _suggested_and_used(project, folder)
            missing = _missing([*required.items(), *suggested.items()], setup)
            _install([name for name in missing if name in required], folder, setup, optional=False)
            # Tests are meant to skip what needs a suggested package.
            _install([name for name in missing if name not in required], folder, setup, optional=True)

    def commands(self, project: Project) -> list[str]:
        return [inside(folder, _CHECK) for folder in _packages(project)]


def _packages(project: Project) -> list[str]:
    """The folders of the packages that have tests."""
    folders = project.folders_with("DESCRIPTION")
    return [folder for folder in folders if _r_files(project, folder, "tests/testthat")]


def _r_files(project: Project, *parts: str) -> list[str]:
    return project.matching(rf"^{re.escape(join(*parts))}/.*\.[Rr]$")


def _library(setup: Setup) -> Path:
    return setup.folder / "r"


def _declared(project: Project, folder: str, *fields: str) -> dict[str, str]:
    """The packages in some fields of `DESCRIPTION`, each with its lowest version."""
    found: dict[str, str] = {}
    for value in re.findall(rf"(?m)^(?:{'|'.join(fields)}):(.*(?:\n[ \t].*)*)", project.text(folder, "DESCRIPTION")):
        for name, version in _DEPENDENCY.findall(value):
            found[name] = version or found.get(name, "0.0")
    found.pop("R", None)
    return found


def _suggested_and_used(project: Project, folder: str) -> dict[str, str]:
    """The suggested packages that code or tests name. The others build the manual, and take long to compile."""
    words: set[str] = set()
    for path in _r_files(project, folder, "R") + _r_files(project, folder, "tests"):
        words.update(re.findall(r"[A-Za-z0-9.]+", project.text(path)))
    suggested = _declared(project, folder, "Suggests")
    return {name: version for name, version in suggested.items() if name in words or name in _TEST_TOOLS}


def _missing(wanted: list[tuple[str, str]], setup: Setup) -> list[str]:
    pairs = ", ".join(f'"{name}" = "{version}"' for name, version in dict(wanted).items())
    answer = setup.ask(_rscript(f"wanted <- c({pairs})", _PRINT_MISSING))
    return re.findall(r"(?m)^missing (\S+)$", answer)


def _install(names: list[str], folder: str, setup: Setup, optional: bool) -> None:
    """In the package's folder, where its `.Rprofile` may name the repositories."""
    if names:
        wanted = f"wanted <- c({', '.join(map(json.dumps, names))})"
        library = f"lib <- {json.dumps(str(_library(setup)), ensure_ascii=False)}"
        setup.run(inside(folder, _rscript(wanted, library, _INSTALL)), optional)


def _rscript(*parts: str) -> str:
    return shlex.join(["Rscript", "-e", "\n".join(part.strip() for part in parts)])
