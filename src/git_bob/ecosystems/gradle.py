"""Gradle."""

import shlex
import shutil
from pathlib import Path

from git_bob.ecosystems.base import Setup
from git_bob.ecosystems.project import Project, inside
from git_bob.ecosystems.toolchain import NeedsToolchain, in_a_copy

BUILD_FILES = ("build.gradle", "build.gradle.kts", "settings.gradle", "settings.gradle.kts")

_CHECK = "gradle test --offline --continue"
_SOURCE = r"\.(?:java|kt|groovy|scala)$"

# These come before the project's own. Nothing may outlive a command, or stand in for the work of a later one.
_PROPERTIES = """\
org.gradle.daemon=false
org.gradle.caching=false
org.gradle.configuration-cache=false
org.gradle.unsafe.configuration-cache=false
org.gradle.unsafe.isolated-projects=false
org.gradle.vfs.watch=false
org.gradle.warning.mode=summary
org.gradle.welcome=never
"""
# Compiles the tests and runs none. A module may have no test yet, so it tries to fetch every configuration.
# Its task comes after the build scripts, or the checks could not use those as they are compiled here.
_FETCH = """\
gradle.afterProject { project ->
    project.tasks.withType(Test).configureEach { enabled = false }
    project.tasks.register("gitBobFetch") {
        doLast {
            project.configurations.toList().findAll { it.canBeResolved }.each { configuration ->
                try {
                    configuration.incoming.artifactView { lenient(true) }.files.files
                } catch (Exception error) {
                    logger.info("Not fetched: $error")
                }
            }
        }
    }
}
"""
# A command's own Gradle home. The wrapper and the toolchains write locks beside what they have downloaded.
# It starts with the compiled build scripts, which are keyed by content, and with nothing that trusts a file's time.
_OWN_HOME = """\
export GRADLE_USER_HOME="$TMPDIR/gradle"
[ ! -d {shared}/caches/modules-2 ] || export GRADLE_RO_DEP_CACHE={shared}/caches
[ -d "$GRADLE_USER_HOME" ] || (
  mkdir -p "$GRADLE_USER_HOME/init.d" && cd {shared} && cp gradle.properties "$GRADLE_USER_HOME" || exit
  for download in wrapper/dists/*/*/*/ wrapper/dists/*/*/*.ok jdks/*/; do
    download=${{download%/}}
    [ ! -e "$download" ] || {{
      mkdir -p "$GRADLE_USER_HOME/${{download%/*}}" && ln -s "$PWD/$download" "$GRADLE_USER_HOME/$download"
    }}
  done
  for cache in caches/jars-* caches/transforms-* caches/*/{{generated-gradle-jars,*-dsl,transforms}}; do
    [ ! -d "$cache" ] || {{ mkdir -p "$GRADLE_USER_HOME/${{cache%/*}}" && cp -Rp "$cache" "$GRADLE_USER_HOME/$cache"; }}
  done
) &>/dev/null"""


class Gradle(NeedsToolchain):
    """Projects with a Gradle build, and code for the JVM."""

    program = "gradle"

    def recognise(self, project: Project) -> bool:
        return bool(_folders(project))

    def provide(self, project: Project, setup: Setup) -> None:
        """Give Gradle a home in the job's folder, and put the version that the wrapper names on `PATH`."""
        if not _is_used(setup):
            return
        home = shlex.quote(str(_home(setup)))
        setup.fetch(f"mkdir -p {home} && {_write(_PROPERTIES, f'{home}/gradle.properties')}")
        setup.set_variable("GRADLE_USER_HOME", str(_home(setup)))
        setup.before_commands(_OWN_HOME.format(shared=home))
        for folder in _folders(project):
            if project.has(folder, "gradlew"):
                _use_wrapper(folder, setup)

    def install(self, project: Project, setup: Setup) -> None:
        if not _is_used(setup):
            if self._folders_to_test(project) and not self.is_available(project):
                self.note_absence(setup)
            return
        if not setup.has(self.program):
            self.note_absence(setup)
            return
        script = '"$TMPDIR/fetch.gradle"'
        fetch = f"gradle --quiet --continue --init-script {script} gitBobFetch test"
        for folder in _folders(project):
            setup.run(f"{_write(_FETCH, script)} && {in_a_copy(inside(folder, fetch))}")

    def commands(self, project: Project) -> list[str]:
        return [inside(folder, _CHECK) for folder in self._folders_to_test(project)]

    def is_available(self, project: Project) -> bool:
        has_wrapper = any(project.has(folder, "gradlew") for folder in _folders(project))
        return super().is_available(project) or (has_wrapper and shutil.which("java") is not None)

    def _folders_to_test(self, project: Project) -> list[str]:
        """Where both could run the same tests, that is left to Maven."""
        if self.is_available(project) and not shutil.which("mvn"):
            return _folders(project)
        if project.has("pom.xml"):
            return []
        return [folder for folder in _folders(project) if not project.has(folder, "pom.xml")]


def _folders(project: Project) -> list[str]:
    """The builds that have code. One in `android` belongs to an app in another language, and needs its tools."""
    found = []
    for folder in project.folders_with(*BUILD_FILES):
        has_code = any(folder == "." or path.startswith(f"{folder}/") for path in project.matching(_SOURCE))
        if has_code and "android" not in folder.split("/"):
            found.append(folder)
    return found


def _is_used(setup: Setup) -> bool:
    return any("gradle" in check for check in setup.checks)


def _use_wrapper(folder: str, setup: Setup) -> None:
    """Let a wrapper download its Gradle. The first that succeeds is the one on `PATH`."""
    before = _distributions(setup)
    if not setup.run(inside(folder, "bash gradlew --version"), optional=True):
        setup.note("`gradlew` could not get its version of Gradle, so the one on `PATH` is used, if there is one.")
    elif not before:
        for programs in _distributions(setup):
            setup.add_to_path(programs)


def _distributions(setup: Setup) -> list[Path]:
    return [program.parent for program in _home(setup).glob("wrapper/dists/*/*/*/bin/gradle")]


def _home(setup: Setup) -> Path:
    return setup.folder / "gradle"


def _write(text: str, quoted_path: str) -> str:
    return f"printf %s {shlex.quote(text)} >{quoted_path}"
