"""What the readers of all runners give back."""

from dataclasses import dataclass, field, replace

from git_bob.checks.results import Case, Result


@dataclass
class Report:
    """The results of the test runners that one command started.

    `problem` says why some are missing. `output` replaces the command's own, where that is not for people.
    """

    results: dict[Case, Result] = field(default_factory=dict)
    problem: str = ""
    output: str = ""

    def add(self, result: Result) -> None:
        """Enter a result. A second test of the same name gets a number."""
        case = result.case
        while case in self.results:
            case = replace(case, copy=case.copy + 1)
        self.results[case] = replace(result, case=case)


class Unreadable(Exception):
    """A results file is not what its runner writes."""
