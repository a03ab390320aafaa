"""What one test says about a change, given how it ended on each side."""

from dataclasses import dataclass
from enum import Enum, auto

from git_bob.checks.results import Status

_FAILED = (Status.FAILED, Status.LOST)


class Kind(Enum):
    """What a test says about a change."""

    # It fails on the base, and passes on the result.
    PROVES = auto()
    # The same, but only because it asks for a name that the change adds.
    NEEDS_NEW_NAME = auto()
    # The same, but it only reads the changed text.
    INSPECTS_TEXT = auto()
    # It is new and passes, but did not run on the base.
    NEW_PASSING = auto()
    # It is old and passes, but did not run on the base.
    NOT_COMPARED = auto()
    # It is new or changed, and passes without the change to the source too.
    PASSES_ANYWAY = auto()
    # Its old form fails on the result, and its new form asks for something else.
    CHANGED_EXPECTATION = auto()
    # It fails on the base and passes on the result, in the place of a test whose old form fails now.
    SUCCESSOR = auto()
    # Its old form does not pass on the result, and nothing takes its place.
    DROPPED = auto()
    # It runs no more, and that hides nothing which the change broke.
    REMOVED = auto()
    BROKEN = auto()
    NEW_FAILING = auto()
    ALREADY_FAILING = auto()
    FLAKY = auto()
    # It is new or changed, and was skipped or cannot be loaded on either side.
    NOT_RUN = auto()


@dataclass(frozen=True)
class Sides:
    """How a test ended in each mix of old and new. A side on which it was not tried is None.

    `overlay` is the old source with the new tests, and `old_tests` the new source with the old tests. `rewritten` says
    whether the change adds or alters the test's own code.
    """

    base: Status
    result: Status
    overlay: Status | None = None
    old_tests: Status | None = None
    rewritten: bool = False


def kind_of(sides: Sides) -> Kind | None:
    """What a test says, if anything. `PROVES` is only a claim here: why it failed is looked at later."""
    if sides.result in _FAILED:
        return _failing(sides)
    if sides.result is Status.PASSED:
        return _passing(sides)
    return _silent(sides)


def _failing(sides: Sides) -> Kind:
    if sides.rewritten:
        return Kind.NEW_FAILING
    if Status.PASSED in (sides.base, sides.overlay):
        return Kind.BROKEN
    if sides.base in _FAILED:
        return Kind.ALREADY_FAILING
    return Kind.NEW_FAILING


def _passing(sides: Sides) -> Kind | None:
    if sides.base is Status.PASSED and sides.old_tests in _FAILED:
        # A test that was loosened until both sides pass asks for nothing in place of what it asked for.
        return Kind.DROPPED if sides.overlay is Status.PASSED else Kind.CHANGED_EXPECTATION
    if sides.overlay is None:
        return None
    if sides.overlay in _FAILED:
        return Kind.PROVES
    if sides.overlay is Status.PASSED:
        return Kind.PASSES_ANYWAY if sides.rewritten else None
    if sides.rewritten:
        return Kind.NEW_PASSING
    return Kind.NOT_COMPARED if sides.base in _FAILED else None


def _silent(sides: Sides) -> Kind | None:
    if sides.base is Status.PASSED:
        return Kind.REMOVED if sides.old_tests is Status.PASSED else Kind.DROPPED
    if sides.base in _FAILED:
        return Kind.REMOVED
    if sides.rewritten and sides.result is Status.SKIPPED:
        return Kind.NOT_RUN
    return None
