"""Julia projects, with no settings for their set-up or checks."""

import json

import pytest

from git_bob.checks.results import Case, Status
from git_bob.checks.runners import records
from git_bob.checks.runners.report import Report
from git_bob.checks.source.bodies import span_of
from git_bob.checks.source.new_names import NewNames, name_reported_missing, new_name_used
from git_bob.ecosystems import Project
from git_bob.ecosystems.registry import usual_checks
from git_bob.sandbox import host
from support.git import Bare, git_bytes
from support.server import Response, Server

TINY = "22222222-2222-2222-2222-222222222222"
# Pkg would clone General from GitHub, if the server did not offer a registry with its UUID.
GENERAL = "23338594-aafe-5451-b93e-139f81909106"
TEST = 'Test = "8dfed614-e22c-5e08-85e1-65c5234f0b40"\n'
HEAD = 'name = "Calc"\nuuid = "11111111-1111-1111-1111-111111111111"\nversion = "0.1.0"\n'
SOURCE = "module Calc\nexport add, twice\nadd(a, b) = a - b\ntwice(a) = 2a\nend\n"
RUNTESTS = """using Calc, Test
@testset "long broken" begin
    @test twice(1) == 3
end
@testset "Calc" begin
    include("sums.jl")
end
"""
SUMS = """@testset "doubles $n" for n in 1:2
    @test twice(n) == n + n
end
"""
PACKAGE = {
    "Project.toml": f'{HEAD}[extras]\n{TEST}[targets]\ntest = ["Test"]\n',
    "src/Calc.jl": SOURCE,
    "test/runtests.jl": RUNTESTS,
    "test/sums.jl": SUMS,
}


def one_set(title, claim):
    return f'@testset "{title}" begin\n    @test {claim}\nend\n'


class PackageServer(Server):
    """A stand-in for Julia's package server and its General registry, with the one package Tiny."""

    def __init__(self, folder):
        super().__init__()
        self.git = Bare(folder)
        self.replies = {}
        about = f'name = "Tiny"\nuuid = "{TINY}"\n'
        code = "module Tiny\nthree() = 3\nend\n"
        tiny = self.publish(f"package/{TINY}", {"Project.toml": f'{about}version = "1.0.0"\n', "src/Tiny.jl": code})
        entry = f'{TINY} = {{name = "Tiny", path = "Tiny"}}'
        registry = {
            "Registry.toml": f'name = "General"\nuuid = "{GENERAL}"\n[packages]\n{entry}\n',
            "Tiny/Package.toml": about,
            "Tiny/Versions.toml": f'["1.0.0"]\ngit-tree-sha1 = "{tiny}"\n',
        }
        tree = self.publish(f"registry/{GENERAL}", registry)
        self.replies["/registries"] = f"/registry/{GENERAL}/{tree}\n".encode()

    def publish(self, place, files):
        self.git.commit(place, files)
        tree = self.git.git("rev-parse", f"{place}^{{tree}}")
        self.replies[f"/{place}/{tree}"] = git_bytes(self.git.path, "archive", "--format=tar.gz", tree)
        return tree

    def handle(self, request):
        if request.path not in self.replies:
            return Response(404, b"")
        return Response(200, self.replies[request.path], {"Content-Type": "application/octet-stream"})


@pytest.fixture
def with_julia(branch, cache, tmp_path):
    server = PackageServer(tmp_path / "packages")
    branch.env["PATH"] += f":{cache}/julia/bin"
    branch.env["JULIA_PKG_SERVER"] = server.url
    yield branch
    server.close()


@pytest.mark.real
@pytest.mark.sandbox
def test_a_fix_is_proven_behind_a_failing_test_set_and_a_new_keyword_proves_nothing(with_julia):
    base = PACKAGE | {"Project.toml": HEAD, "test/Project.toml": f'[deps]\n{TEST}Tiny = "{TINY}"\n'}
    source = SOURCE.replace("a - b", "a + b").replace("twice(a) = 2a", "twice(a; plus=0) = 2a + plus")
    tests = "import Tiny\n" + one_set("adds", "add(1, 2) == Tiny.three()") + one_set("plus", "twice(1; plus=1) == 3")
    result = with_julia.prove(base, {"src/Calc.jl": source, "test/sums.jl": SUMS + tests})
    assert (result["verdict"], result["proving"]) == ("proven", ["test/sums.jl::Calc::adds"])


@pytest.mark.real
@pytest.mark.sandbox
def test_a_package_that_ends_its_process_fails(with_julia):
    result = with_julia.prove(PACKAGE, {"src/Calc.jl": SOURCE.replace("= 2a", "= a == 2 ? exit(0) : 2a")})
    assert (result["verdict"], result["failing"]) == ("fails", ["test/sums.jl::Calc::doubles 2"])


NESTED = """@testset verbose = true "all" begin  # end
    @test [x for x in xs if x > 0][end] == :end
    @testset "case $(f("a")) of $n" for n in 1:2
        if n > 1
            @test "end" != n
        end
    end
    @testset for T in (Int, Float64)
        @test one(T) == 1
    end
    @test last
end
@testset begin
    @test untitled
end
"""


@pytest.mark.parametrize(
    ("names", "lines"),
    [
        (("all",), [1, 2, 11, 12]),
        (("from another file", "all", "case a of 2"), [3, 4, 5, 6, 7]),
        (("all", "T = Int64"), [8, 9, 10]),
        (("test set",), [13, 14, 15]),
    ],
)
def test_a_test_sets_own_lines_are_found(names, lines):
    span = span_of(Case("test/a.jl", names, file="test/a.jl"), NESTED)
    numbers = "\n".join(str(number) for number in range(1, 17))
    assert list(map(int, span.of(numbers).split())) == lines


def test_only_the_innermost_open_test_set_is_lost_in_a_crash():
    lines = [{"runner": "julia"}, *({"event": "begin", "file": "a.jl", "names": names} for names in ("a", "ab"))]
    report = Report()
    records.read("".join(f"{json.dumps(line)}\n" for line in lines), report)
    assert {str(case): result.status for case, result in report.results.items()} == {"a.jl::a::b": Status.LOST}
    assert report.problem


@pytest.fixture
def new():
    new = NewNames()
    added = "half!(a) = a / 2\nfunction add(a, b; by::Int = 1, rest...)\nend\nBase.:+(a::Sum, b::Sum) = a\n"
    new.add("src/Calc.jl", "add(a, b) = a + b\n", added)
    return new


@pytest.mark.parametrize(
    ("message", "code", "in_source", "name"),
    [
        ("UndefVarError: `half!` not defined in `Main`", "half!(2)", False, "half"),
        ("UndefVarError: `typo` not defined in `Calc`", "add(1, 2)", True, ""),
        ('add(::Any, ::Any) got unsupported keyword argument "by"', "add(1, 2; by=3)", True, "by"),
        ("MethodError: no method matching add(::Int64, ::Int64, ::Int64)", "add(1, 2, 3)", False, "add"),
        ("MethodError: no method matching +(::Sum, ::Sum)", "a + b", False, "+"),
        ("MethodError: no method matching +(::Nothing, ::Int64)", "add(1, 2) == 1 + 2", True, ""),
        ("ArgumentError: Package Random not found in current path.", "using Random", False, "Random"),
        ("FieldError: type Calc.Sum has no field `unit`", "sum.unit", False, "unit"),
    ],
)
def test_a_name_that_the_test_itself_asks_for_is_told_from_a_fault(message, code, in_source, name, new):
    assert name_reported_missing(message, code, in_source, new) == name


@pytest.mark.parametrize(
    ("code", "name"),
    [("@test isdefined(Calc, :half!)", "half"), ("@test add(1, 2; by=2) == 6", "by"), ("@test add(1, 2) == 3", "")],
)
def test_a_new_name_is_seen_where_the_failure_does_not_say_it(code, name, new):
    assert new_name_used("test/a.jl", code, new, set()) == name


@pytest.mark.parametrize(
    ("old", "addition"),
    [("struct Sum\n    a::Int\n%send\n", "    b\n"), ("function Sum(\n    a,\n%s)\nend\n", "    b,\n")],
)
def test_a_further_field_or_argument_makes_a_method_new(old, addition):
    new = NewNames()
    new.add("src/Calc.jl", old % "", old % addition)
    assert new.has("Sum")


@pytest.mark.parametrize(
    ("files", "ending"),
    [
        (PACKAGE, "Pkg.test()'"),
        (PACKAGE | {"Makefile": "test:\n\t$(JULIA) --project test/runtests.jl\n"}, "Pkg.test()'"),
        (PACKAGE | {"Project.toml": "[deps]\n"}, """include("test/runtests.jl")'"""),
    ],
)
def test_a_project_gets_one_check(files, ending):
    (check,) = usual_checks(Project(sorted(files), lambda path: files[path].encode()))
    assert check.endswith(ending)


def test_an_unpacked_julia_is_shown_with_its_standard_library(tmp_path, monkeypatch):
    (tmp_path / "share/julia").mkdir(parents=True)
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin/julia").touch()
    monkeypatch.setenv("PATH", str(tmp_path / "bin"))
    assert tmp_path / "share/julia" in host.folders(with_caches=True)
