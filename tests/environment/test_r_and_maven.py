"""R packages and Maven projects, with no settings for their set-up or checks."""

import io
import shutil
import tarfile
from pathlib import Path
from types import SimpleNamespace

import pytest

from git_bob.checks.results import Status
from git_bob.checks.runners import junit
from git_bob.checks.runners.report import Report
from git_bob.checks.source.new_names import NewNames, new_name_used
from git_bob.ecosystems import Project
from git_bob.ecosystems.registry import usual_checks
from git_bob.sandbox import host

R_TESTS = "tests/testthat/test-calc.R"
R_PACKAGE = {
    "DESCRIPTION": "Package: calc\nVersion: 1.0\nDepends: R (>= 3.5)\nSuggests: testthat (>= 3.0.0), manuals\n",
    "NAMESPACE": "export(add)\n",
    "R/calc.R": "add <- function(a, b) a - b\ntwice <- function(a) 2 * a\n",
    R_TESTS: 'test_that("it\'s doubled", {\n  expect_equal(twice(0), 0)\n  expect_equal(twice(2), 4)\n})\n'
    'test_that("zero adds nothing", {\n  expect_equal(add(1, 0), 1)\n})\n',
    # No test may ask CRAN, even by mistake.
    ".Rprofile": 'options(repos = "file:///nowhere")\n',
}
R_SUM = 'test_that("1 + 2 is 3", {\n  expect_equal(add(0, 0), 0)\n  expect_equal(add(1, 2), 3)\n})\n'

DEBIANS_REPOSITORY = Path("/usr/share/maven-repo")
# Each JVM that Debian's surefire starts takes 10 s to end, so tests run in Maven's own.
POM = """<project><modelVersion>4.0.0</modelVersion><groupId>calc</groupId><version>1</version>%s
<properties><maven.compiler.source>8</maven.compiler.source><maven.compiler.target>8</maven.compiler.target>
<forkCount>0</forkCount></properties>
<dependencies><dependency><groupId>junit</groupId><artifactId>junit</artifactId><version>4.x</version></dependency>
</dependencies><build><plugins>%s</plugins></build></project>"""
MODULE = """<project><modelVersion>4.0.0</modelVersion><artifactId>%s</artifactId>
<parent><groupId>calc</groupId><artifactId>all</artifactId><version>1</version></parent>%s</project>"""
NEEDS_CORE = """<dependencies><dependency><groupId>calc</groupId><artifactId>core</artifactId><version>1</version>
</dependency></dependencies>"""
CALC = "package calc;\npublic class Calc {\n  public static int add(int a, int b) { return a - b; }\n}\n"


def java_test(name, method, expected, call):
    body = f"org.junit.Assert.assertEquals({expected}, {call});"
    return f"package calc;\npublic class {name} {{\n  @org.junit.Test\n  public void {method}() {{ {body} }}\n}}\n"


def maven_project(head):
    """A root `pom.xml` that takes everything from Debian's packages, and nothing from Maven Central."""
    plugins = ""
    for name in ("maven-resources-plugin", "maven-compiler-plugin", "maven-surefire-plugin"):
        versions = [path.name for path in (DEBIANS_REPOSITORY / "org/apache/maven/plugins" / name).iterdir()]
        newest = max(versions, key=lambda version: list(map(int, version.split("."))))
        plugins += f"<plugin><artifactId>{name}</artifactId><version>{newest}</version></plugin>"
    mirror = f"<mirror><id>debian</id><mirrorOf>*</mirrorOf><url>{DEBIANS_REPOSITORY.as_uri()}</url></mirror>"
    return {
        "pom.xml": POM % (head, plugins),
        ".mvn/settings.xml": f"<settings><mirrors>{mirror}</mirrors></settings>",
        ".mvn/maven.config": "--settings=.mvn/settings.xml",
    }


@pytest.fixture
def with_r(branch, cache):
    branch.env["PATH"] += f":{cache}/r/bin"
    return branch


@pytest.fixture
def with_maven(branch):
    if not (shutil.which("mvn") and (DEBIANS_REPOSITORY / "org/apache/maven/surefire").is_dir()):
        pytest.skip("needs the Debian packages that .ci/run names")
    return branch


def publish_r_package(cran, name, code):
    """Make a repository like CRAN with one package. Gives the files with which a project uses it."""
    sources = cran / "src/contrib"
    sources.mkdir(parents=True)
    description = f"Package: {name}\nVersion: 1.0\n"
    files = {"DESCRIPTION": description, "NAMESPACE": 'exportPattern(".")\n', "R/code.R": code}
    with tarfile.open(sources / f"{name}_1.0.tar.gz", "w:gz") as archive:
        for path, text in files.items():
            member = tarfile.TarInfo(f"{name}/{path}")
            member.size = len(text)
            archive.addfile(member, io.BytesIO(text.encode()))
    (sources / "PACKAGES").write_text(description)
    return {".Rprofile": f'options(repos = "{cran.as_uri()}")\n', ".git-bob.yml": f"sandbox: {{mounts: [{cran}]}}"}


@pytest.mark.real
@pytest.mark.sandbox
def test_a_fix_in_the_c_code_of_an_r_package_with_a_missing_dependency_is_proven(with_r, tmp_path):
    source = "void add(double *a, double *b) { *a = *a - *b; }\n"
    base = R_PACKAGE | publish_r_package(tmp_path / "cran", "tiny", "first <- function(x) x[[1]]\n")
    base["DESCRIPTION"] += "Imports:\n    stats,\n    tiny (>= 1.0)\n"
    base["NAMESPACE"] += "useDynLib(calc)\n"
    base["R/calc.R"] = base["R/calc.R"].replace("a - b", 'tiny::first(.C("add", a, b))')
    base["src/add.c"] = source
    result = with_r.prove(base, {"src/add.c": source.replace("- *b", "+ *b"), R_TESTS: base[R_TESTS] + R_SUM})
    assert (result["verdict"], result["proving"]) == ("proven", [f"{R_TESTS}::1 + 2 is 3"])
    assert "manuals" not in with_r.run.log


@pytest.mark.real
@pytest.mark.sandbox
def test_harm_to_an_r_package_fails(with_r):
    result = with_r.prove(R_PACKAGE, {"R/calc.R": R_PACKAGE["R/calc.R"].replace("2 * a", "3 * a")})
    assert (result["verdict"], result["failing"]) == ("fails", [f"{R_TESTS}::it's doubled"])


@pytest.mark.real
@pytest.mark.sandbox
def test_the_first_test_of_a_maven_project_proves_its_fix(with_maven):
    source, test = "src/main/java/calc/Calc.java", "src/test/java/calc/CalcTest.java"
    base = maven_project("<artifactId>calc</artifactId>") | {source: CALC}
    change = {source: CALC.replace("a - b", "a + b"), test: java_test("CalcTest", "sums", 3, "Calc.add(1, 2)")}
    result = with_maven.prove(base, change)
    assert (result["verdict"], result["proving"]) == ("proven", [f"{test}::sums"])


@pytest.mark.real
@pytest.mark.sandbox
def test_a_crash_in_a_maven_module_fails_behind_a_module_that_was_failing(with_maven):
    source, test = "core/src/main/java/calc/Calc.java", "app/src/test/java/calc/AppTest.java"
    modules = "<modules><module>core</module><module>app</module></modules>"
    base = maven_project(f"<artifactId>all</artifactId><packaging>pom</packaging>{modules}") | {
        "core/pom.xml": MODULE % ("core", ""),
        source: CALC,
        "core/src/test/java/calc/CalcTest.java": java_test("CalcTest", "sums", 3, "Calc.add(1, 2)"),
        "app/pom.xml": MODULE % ("app", NEEDS_CORE + "<properties><forkCount>1</forkCount></properties>"),
        test: java_test("AppTest", "addsZero", 1, "Calc.add(1, 0)"),
    }
    result = with_maven.prove(base, {source: CALC.replace("return", "if (b == 0) System.exit(0); return")})
    assert (result["verdict"], result["failing"]) == ("fails", [f"{test}::addsZero"])


@pytest.mark.parametrize(("program", "files"), [("mvn", {"pom.xml": ""}), ("Rscript", R_PACKAGE)])
def test_a_missing_toolchain_adds_no_check_beside_others(program, files, tmp_path, monkeypatch):
    def checks(files):
        return usual_checks(Project(sorted(files), lambda path: files[path].encode()))

    monkeypatch.setenv("PATH", str(tmp_path))
    (alone,) = checks(files)
    assert program in alone
    assert checks(files | {"test_a.py": ""}) == ["python3 -m pytest -q"]
    (tmp_path / program).touch(0o755)
    assert set(checks(files | {"test_a.py": ""})) == {alone, "python3 -m pytest -q"}


def results_of(entries, texts):
    files = SimpleNamespace(
        paths=frozenset(texts),
        text=texts.get,
        ending_with=lambda tail: [path for path in texts if path.endswith(tail)],
    )
    report = Report()
    junit.read(f"<testsuites><testsuite>{entries}</testsuite></testsuites>".encode(), "junit", files, report)
    return {str(case).rpartition("/")[2]: result.status for case, result in report.results.items()}


def test_testthats_expectations_become_tests_with_their_own_titles():
    tests = """context("The sums")
test_that("a + b", { one() })
test_that("a - b", { one() })
describe("sum", { it("waits", { one(); skip("later") }) })
"""
    entries = """
    <testcase classname="The_sums" name="a_b"/>
    <testcase classname="The_sums" name="a_b"><failure message="No ('test-a.R:3:22')"/></testcase>
    <testcase classname="The_sums" name="sum_waits"/>
    <testcase classname="The_sums" name="sum_waits"><skipped message="later ('test-a.R:4:40')"/></testcase>
    <testcase classname="The_sums" name="case_1"/>
    <testcase classname="character(0)" name="_unnamed_"><error message="early ('test-b.R:1:1')"/></testcase>"""
    assert results_of(entries, {"tests/testthat/test-a.R": tests, "tests/testthat/test-b.R": "stop()"}) == {
        "test-a.R::a + b": Status.PASSED,
        "test-a.R::a - b": Status.FAILED,
        "test-a.R::sum::waits": Status.SKIPPED,
        "test-a.R::case_1": Status.PASSED,
        "test-b.R": Status.FAILED,
    }


def test_surefires_inner_classes_and_failed_set_ups_are_found_in_their_files():
    entries = """<testcase classname="calc.ATest$Inner" name="sums"/>
    <testcase classname="calc.BTest" name="calc.BTest"><error/></testcase>"""
    texts = {"src/test/java/calc/ATest.java": "", "src/test/java/calc/BTest.java": ""}
    assert results_of(entries, texts) == {"ATest.java::Inner::sums": Status.PASSED, "BTest.java": Status.FAILED}


@pytest.mark.parametrize(
    ("call", "is_new"), [("add(1, 2, na.rm = TRUE)", True), ("add(1, 2, 3)", True), ("add(1, 2)", False)]
)
def test_a_new_parameter_of_an_r_function_is_a_feature_and_no_fix(call, is_new):
    new = NewNames()
    new.add("R/calc.R", "add <- function(a, b) a + b\n", "add <- function(a, b, na.rm = FALSE) a + b\n")
    assert bool(new_name_used(R_TESTS, call, new, set())) is is_new


def test_an_r_library_in_the_runners_temporary_folder_is_shown_and_nothing_beside_it(tmp_path, monkeypatch):
    library = tmp_path / "Library"
    (library / "tiny/Meta").mkdir(parents=True)
    (library / "tiny/Meta/package.rds").touch()
    monkeypatch.setenv("RUNNER_TEMP", str(tmp_path))
    monkeypatch.setenv("R_LIBS_USER", str(library))
    assert [path for path in host.folders(with_caches=True) if path.is_relative_to(tmp_path)] == [library]
