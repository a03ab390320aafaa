"""Finding the tests behind the entries of testthat's JUnit XML, which has one for each expectation."""

import re
from collections.abc import Iterable
from dataclasses import replace

from git_bob.checks.files import Files
from git_bob.checks.results import Case, Result, Status
from git_bob.checks.source.bodies import spans_in

_TEST_FILE = re.compile(r"(?:^|/)testthat/test[-_]?([^/]*)\.[Rr]$")
_CONTEXT = re.compile(r"""(?m)^context\(\s*(["'])(.*?)\1""")
_PLACE = re.compile(r"\('?(test[^/:'()]*\.[Rr]):(\d+)")
_OUTSIDE_ANY_TEST = ("_unnamed_", "_code_run_outside_of_test_that_")
# A test that is skipped halfway has not passed.
_BEST_FIRST = (Status.PASSED, Status.SKIPPED, Status.FAILED)


class Suites:
    """The testthat files of a tree."""

    def __init__(self, files: Files) -> None:
        self.files = files
        self._by_context: dict[str, list[str]] = {}
        for path in sorted(path for path in files.paths if "testthat/" in path):
            named = _TEST_FILE.search(path)
            if named:
                contexts = {named[1], *(title for _, title in _CONTEXT.findall(files.text(path)))}
                for context in contexts:
                    self._by_context.setdefault(_as_written(context), []).append(path)

    def cases_of(self, context: str, name: str, remark: str) -> list[Case]:
        """The tests or the file that an entry belongs to, if it is testthat's. `remark` is its short message."""
        paths = self._by_context.get(context, [])
        place = _PLACE.search(remark)
        if name in _OUTSIDE_ANY_TEST:
            # Before a file's first test, there is no context yet.
            if place and not paths:
                paths = self.files.ending_with(f"testthat/{place[1]}")
            return [_case(path, ()) for path in paths[:1]]

        # `a + b` and `a - b` are written alike. Only an entry that did not pass says where it stands.
        namesakes = []
        for path in paths:
            for names, span in spans_in(path, self.files.text(path)).items():
                if _as_written(" ".join(names)) != name:
                    continue
                if place and path.endswith(f"/{place[1]}") and span.first <= int(place[2]) <= span.last:
                    return [_case(path, names)]
                namesakes.append(_case(path, names))
        # Or else its name is made at run time.
        return namesakes or [_case(path, (name,)) for path in paths[:1]]


def _case(path: str, names: tuple[str, ...]) -> Case:
    return Case(path, names, file=path, runner="junit")


def by_test(expectations: Iterable[Result]) -> list[Result]:
    """One result for each test: that of its worst expectation, and of several the first."""
    tests: dict[Case, Result] = {}
    for result in expectations:
        earlier = tests.get(result.case)
        if earlier:
            worst = max(earlier, result, key=lambda one: _BEST_FIRST.index(one.status))
            result = replace(worst, seconds=earlier.seconds + result.seconds)
        tests[result.case] = result
    return list(tests.values())


def _as_written(title: str) -> str:
    return re.sub(r"[^._A-Za-z0-9]+", "_", title)
