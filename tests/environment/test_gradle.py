"""Gradle projects, with no settings for their set-up or checks."""

import json
import zipfile
from pathlib import Path
from types import SimpleNamespace

import pytest

from git_bob.checks.results import Case, Status
from git_bob.checks.runners import gradle
from git_bob.checks.runners.report import Report
from git_bob.checks.source.bodies import span_of
from git_bob.checks.source.new_names import NewNames, name_reported_missing
from git_bob.ecosystems import Project
from git_bob.ecosystems.registry import usual_checks
from git_bob.sandbox import host
from support.server import Response, Server

DEBIANS_REPOSITORY = Path("/usr/share/maven-repo")
BUILD = """subprojects {
    apply plugin: "java"
    repositories { maven { url = "%s"; allowInsecureProtocol = true } }
    dependencies { testImplementation "junit:junit:4.x" }
    test { failFast = true }
}
project(":app") { dependencies { implementation project(":core") } }
"""
# The last line halves the time of a short build.
PROPERTIES = "org.gradle.caching=true\norg.gradle.configuration-cache=true\norg.gradle.jvmargs=-XX:TieredStopAtLevel=1"
SOURCE = "core/src/main/java/calc/Calc.java"
CALC = "package calc;\npublic class Calc {\n  public static int add(int a, int b) { return a - b; }\n}\n"
APP_TEST = "app/src/test/java/calc/AppTest.java"


def java_test(name, **claims):
    methods = ""
    for method, claim in claims.items():
        methods += f"  @org.junit.Test\n  public void {method}() {{ org.junit.Assert.assertTrue({claim}); }}\n"
    return f"package calc;\npublic class {name} {{\n{methods}}}\n"


class Central(Server):
    """A stand-in for Maven Central, from Debian's packages. Over HTTP, as Gradle does not cache a folder."""

    def __init__(self):
        super().__init__()
        self.files = {}

    def handle(self, request):
        file = self.files.get(request.path, DEBIANS_REPOSITORY / request.path.lstrip("/"))
        if not file.is_file():
            return Response(404, b"")
        return Response(200, file.read_bytes(), {"Content-Type": "application/octet-stream"})


@pytest.fixture
def central():
    if not (DEBIANS_REPOSITORY / "junit").is_dir():
        pytest.skip("needs the Debian packages that .ci/run names")
    server = Central()
    yield server
    server.close()


@pytest.fixture
def two_modules(central):
    """A project whose first module has a test that fails."""
    return {
        "settings.gradle": 'include "core", "app"\n',
        "build.gradle": BUILD % central.url,
        "gradle.properties": PROPERTIES,
        SOURCE: CALC,
        "core/src/test/java/calc/CalcTest.java": java_test("CalcTest", longBroken="false"),
        APP_TEST: java_test("AppTest", addsZero="Calc.add(1, 0) == 1"),
    }


@pytest.fixture
def wrapper(central, cache, tmp_path):
    """The files of Gradle's own wrapper, which downloads conda-forge's Gradle from the stand-in."""
    home = (cache / "gradle/bin/gradle").resolve().parents[1]
    central.files["/gradle-bin.zip"] = tmp_path / "gradle-bin.zip"
    with zipfile.ZipFile(tmp_path / "gradle-bin.zip", "w") as archive:
        for file in sorted([home, *home.rglob("*")]):
            archive.write(file, file.relative_to(home.parent))
    with zipfile.ZipFile(next(home.glob("lib/plugins/gradle-wrapper-main-*.jar"))) as archive:
        jar = archive.read("gradle-wrapper.jar")
    return {
        "gradlew": 'exec java -jar gradle/wrapper/gradle-wrapper.jar "$@"\n',
        "gradle/wrapper/gradle-wrapper.jar": jar,
        "gradle/wrapper/gradle-wrapper.properties": f"distributionUrl={central.url}/gradle-bin.zip\n",
    }


@pytest.mark.real
@pytest.mark.sandbox
def test_a_fix_is_proven_behind_a_failing_module_with_the_wrappers_gradle(branch, two_modules, wrapper):
    test = java_test("AppTest", addsZero="Calc.add(1, 0) == 1", sums="Calc.add(1, 2) == 3")
    result = branch.prove(two_modules | wrapper, {SOURCE: CALC.replace("a - b", "a + b"), APP_TEST: test})
    assert (result["verdict"], result["proving"]) == ("proven", [f"{APP_TEST}::sums"])


@pytest.mark.real
@pytest.mark.sandbox
def test_code_that_ends_the_tests_process_with_0_fails(branch, two_modules, cache):
    branch.env["PATH"] += f":{cache}/gradle/bin"
    result = branch.prove(two_modules, {SOURCE: CALC.replace("return", "if (b == 0) System.exit(0); return")})
    assert (result["verdict"], result["failing"]) == ("fails", [f"{APP_TEST}::addsZero"])


def report_of(texts, *lines):
    files = SimpleNamespace(
        text=texts.get,
        ending_with=lambda tail: [path for path in texts if path.endswith(f"/{tail}")],
        containing=lambda word: [path for path in texts if word in texts[path]],
    )
    report = Report()
    gradle.read("".join(f"{json.dumps(line)}\n" for line in ({"folder": "app/."}, *lines)), files, report)
    return report


def ended(owner, name, status):
    return {"event": "result", "class": owner, "name": name, "status": status, "seconds": 0, "message": ""}


def test_tests_are_found_in_the_files_of_their_own_module():
    texts = {
        "a/src/test/java/calc/ATest.java": "",
        "app/src/test/java/calc/ATest.java": "",
        "app/src/test/kotlin/Several.kt": "class BTest {}",
    }
    lines = [ended("calc.ATest$Inner", "sums()", "passed"), ended("calc.BTest", "classMethod", "failed")]
    report = report_of(texts, *lines, {"event": "end"})
    assert [(str(case), result.group) for case, result in report.results.items()] == [
        ("app/src/test/java/calc/ATest.java::Inner::sums", False),
        ("app/src/test/kotlin/Several.kt", True),
    ]
    assert not report.problem


@pytest.mark.parametrize(
    ("last", "statuses"),
    [
        ([], []),
        ([{"event": "begin", "class": "A", "name": "a"}], [Status.LOST]),
        ([ended("A", "a", "passed"), ended("A", "b", "skipped")], [Status.PASSED]),
    ],
)
def test_a_task_without_an_end_has_lost_results(last, statuses):
    report = report_of({}, *last)
    assert [result.status for result in report.results.values()] == statuses
    assert report.problem


@pytest.mark.parametrize(
    ("file", "name", "line"),
    [
        ("A.java", "sums(int)[2]", "void sums(int a) {"),
        ("A.java", "sums[0: one]", "void sums() throws Exception {"),
        ("A.kt", "adds (and rounds)", "fun `adds (and rounds)`() {"),
        ("A.groovy", "adds two numbers", 'def "adds two numbers"() {'),
    ],
)
def test_a_tests_code_is_found_by_the_name_that_gradle_gives(file, name, line):
    span = span_of(Case("A", (name,), file=file), f"class A {{\n  {line}\n    check()\n  }}\n}}\n")
    assert (span.first, span.last) == (2, 4)


@pytest.mark.parametrize(
    "message",
    [
        "groovy.lang.MissingMethodException: No signature of method: static calc.Calc.one() is applicable for",
        "groovy.lang.MissingPropertyException: No such property: one for class: calc.Calc",
        "java.lang.NoSuchMethodException: calc.Calc.one()",
    ],
)
def test_groovy_and_reflection_miss_a_new_name_only_when_they_run(message):
    assert name_reported_missing(message, "Calc.one()", False, NewNames()) == "one"


@pytest.mark.parametrize(
    ("paths", "programs", "tools"),
    [
        ("build.gradle.kts A.kt", "gradle", ["gradle"]),
        ("build.gradle pom.xml A.java", "gradle mvn", ["mvn"]),
        ("build.gradle pom.xml A.java", "gradle", ["gradle"]),
        ("build.gradle pom.xml A.java", "", ["mvn"]),
        ("build.gradle Makefile A.java", "gradle", ["gradle"]),
        ("build.gradle A.java test_a.py", "java", ["pytest"]),
        ("build.gradle gradlew A.java test_a.py", "java", ["gradle", "pytest"]),
        ("android/build.gradle android/A.java test_a.py", "gradle", ["pytest"]),
        ("build.gradle test_a.py", "gradle", ["pytest"]),
    ],
)
def test_tests_run_once_and_only_where_they_can(paths, programs, tools, tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    for program in programs.split():
        (tmp_path / program).touch(0o755)
    checks = usual_checks(Project(sorted(paths.split()), lambda path: b"test:\n\t./gradlew test\n"))
    assert len(checks) == len(tools)
    assert all(tool in check for tool, check in zip(tools, checks, strict=True))


def test_the_gradle_of_setup_gradle_is_shown_without_any_settings(tmp_path, monkeypatch):
    home = tmp_path / "temp/.gradle-actions/gradle-installations/installs/gradle-9.3"
    for file in (
        *(home / name for name in ("bin/gradle", "lib/gradle-launcher-9.3.jar", "gradle.properties")),
        tmp_path / "home/.gradle/gradle.properties",
    ):
        file.parent.mkdir(parents=True, exist_ok=True)
        file.touch()
    monkeypatch.setenv("RUNNER_TEMP", str(tmp_path / "temp"))
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    monkeypatch.setenv("PATH", str(home / "bin"))
    shown = [path for path in host.folders(with_caches=True) if path.is_relative_to(tmp_path)]
    assert shown == [home / "bin", home / "lib"]
