"""Maven, with surefire."""

import shlex

from git_bob.ecosystems.base import Setup
from git_bob.ecosystems.gradle import BUILD_FILES
from git_bob.ecosystems.project import Project, inside
from git_bob.ecosystems.toolchain import NeedsToolchain, in_a_copy

# Dependencies and plugins. `dependency:go-offline` misses those that a plugin asks for while it runs.
_FETCH = "mvn -B -q --fail-at-end -DskipTests test"
# Surefire fetches its provider only once it has found a test class, which a module may not have yet.
_ADD_PLACEHOLDERS = (
    'find . -name pom.xml | while read -r pom; do classes="${pom%/*}/target/test-classes"; '
    'mkdir -p "$classes" && touch "$classes/PlaceholderTest.class"; done'
)
_FETCH_PROVIDERS = "mvn -B -q --fail-never -Dmaven.compiler.failOnError=false '-Dtest=*#noSuchMethod' test"

# Told to go on after failed tests, surefire 2 also goes on after a crash, and Maven exits with 0. An empty report
# says that results are missing, so that the tests of a module that crashed or did not compile count as lost.
_MARK_MISSING_RESULTS = (
    '1; /SurefireBooterForkException|Failed to execute goal/ { printf "" > (ENVIRON["TMPDIR"] "/TEST-a-module.xml") }'
)
_CHECK = (
    "set -o pipefail && mvn -B --offline --fail-at-end -Dmaven.test.failure.ignore test 2>&1"
    f" | awk {shlex.quote(_MARK_MISSING_RESULTS)}"
)
# As in Maven's own `conf/logging`.
_LOGGING = ("showThreadName=false", "showLogName=false", "levelInBrackets=true", "logFile=System.out")


class Maven(NeedsToolchain):
    """Projects with a `pom.xml`."""

    program = "mvn"

    def recognise(self, project: Project) -> bool:
        return bool(project.folders_with("pom.xml"))

    def install(self, project: Project, setup: Setup) -> None:
        if not setup.has(self.program):
            # Gradle may run the same tests.
            if not any(project.has(folder, name) for folder in project.folders_with("pom.xml") for name in BUILD_FILES):
                self.note_absence(setup)
            return
        # Configured checks may need other plugins, from `~/.m2` or the network. The job's repository would hide both.
        folders = [folder for folder in project.folders_with("pom.xml") if inside(folder, _CHECK) in setup.checks]
        if folders:
            _use_own_folders(setup)
        for folder in folders:
            fetch = f"{{ {_FETCH}; code=$?; {_ADD_PLACEHOLDERS}; {_FETCH_PROVIDERS} &>/dev/null; exit $code; }}"
            setup.run(in_a_copy(inside(folder, fetch)))

    def commands(self, project: Project) -> list[str]:
        return [inside(folder, _CHECK) for folder in project.folders_with("pom.xml")]


def _use_own_folders(setup: Setup) -> None:
    """Give Maven a local repository and a configuration in the job's folder."""
    own = setup.folder / "maven"
    options = [
        f"-Dmaven.repo.local={own / 'repository'}",
        # The machine's `settings.xml` may hold passwords. Under Landlock, Maven would see it and fail to read it.
        f"-Dmaven.conf={own / 'conf'}",
        *(f"-Dorg.slf4j.simpleLogger.{setting}" for setting in _LOGGING),
        # Maven runs too briefly to gain from the optimising compiler.
        "-XX:TieredStopAtLevel=1",
    ]
    setup.fetch(shlex.join(["mkdir", "-p", str(own / "conf/logging")]))
    setup.set_variable("MAVEN_OPTS", " ".join(options))
