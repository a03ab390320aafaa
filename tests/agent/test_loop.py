"""The loop by itself, with a scripted model."""

import pytest

from git_bob.agent.agent import Agent, Hooks
from git_bob.agent.budget import Budget
from git_bob.agent.meter import Meter
from git_bob.agent.tool import tool
from git_bob.core.chat import Reply, View
from git_bob.core.errors import ContextExceeded, ModelError, Stopped, ToolError
from git_bob.core.settings import Limits
from support.script import Script, calls, together


def add(a: int, b: int = 0) -> int:
    """Add two numbers."""
    return a + b


def fail(how: str) -> None:
    errors = {"tool": ToolError("Try again."), "os": OSError(28, "Disk full"), "bug": KeyError("x")}
    raise errors.get(how, SystemExit(3))


@tool(ends=True, required=True)
def done(answer: str) -> str:
    return answer


@tool(writes=True)
def change() -> None:
    pass


@tool(runs=True)
def check() -> None:
    raise ToolError("Red.")


def test_a_run_ends_with_the_answer():
    model = Script(calls("add", a=19, b=23), "It is 42.")
    result = Agent(model, "Calculate.", [add]).run("19 + 23?")
    assert (result.text, result.halted, result.steps, model.results) == ("It is 42.", "", ("add 19",), ["42"])


@pytest.mark.parametrize(
    ("reply", "told"),
    [
        (calls("add", a=1, b=None), "1"),
        (calls("change"), "Done."),
        (calls("add"), "Wrong arguments (a: Field required). Call add(a, b?)."),
        (calls("add", a=1, c=2), "Wrong arguments (c: Extra inputs are not permitted). Call add(a, b?)."),
        (calls("subtract"), "There is no tool 'subtract'. The tools are add, fail, change."),
        (calls("fail", how="tool"), "Try again."),
        (calls("fail", how="os"), "The call failed: Disk full."),
        (calls("fail", how="bug"), "The tool crashed (KeyError: 'x'). Find another way."),
        (calls("fail", how="exit"), "The tool crashed (SystemExit: 3). Find another way."),
    ],
)
def test_what_a_call_gives(reply, told):
    model = Script(reply, "So.")
    assert Agent(model, "", [add, fail, change]).run("Go.").text == "So."
    assert model.results == [told]


def test_a_required_tool_ends_the_run_whatever_its_name_and_text_does_not():
    model = Script("I am done.", together(calls("done", answer="42"), calls("add", a=1)))
    result = Agent(model, "", [add, done]).run("Go.")
    assert (result.value, result.steps) == ("42", ("done 42",))
    assert model.seen[1][-1].text.endswith("or call done if you are done.")


def test_a_required_tool_is_refused_beside_a_call_that_failed():
    model = Script(together(calls("fail", how="tool"), calls("done", answer="1")), calls("done", answer="2"))
    assert Agent(model, "", [fail, done]).run("Go.").value == "2"
    assert model.results[1].startswith("An earlier call in this reply failed.")


@pytest.mark.parametrize(
    ("steps", "tools", "reason"),
    [
        (["Text."] * 4, [done], "The model stopped without calling `done`."),
        ([""] * 4, [], "The model stopped without an answer."),
        ([Reply("Long", cut_off=True)] * 4, [], "The model's replies kept being cut off"),
        ([calls("check")] * 5, [check], "The model repeated one failing call 5 times (`check`)."),
        ([together(calls("add"), calls("change"))] * 5, [add, change], "The model repeated one failing call 5 times"),
        ([ModelError("No key.")], [], "No key."),
        ([ValueError("odd")], [], "An unexpected error occurred (ValueError: odd)."),
        ([ContextExceeded("Too long.")] * 4, [], "Too long."),
    ],
)
def test_what_halts_a_run(steps, tools, reason):
    model = Script(*steps)
    assert Agent(model, "", tools).run("Go.").halted.startswith(reason)
    assert model.steps == []


def test_a_command_may_fail_again_after_a_change():
    model = Script(*[together(calls("check"), calls("change"))] * 6, "Given up.")
    assert Agent(model, "", [check, change]).run("Go.").halted == ""


def test_the_last_result_of_a_reply_carries_the_news_and_the_warning():
    model = Script(together(calls("add", a=1), calls("add", a=2)), "So.")
    meter = Meter(Budget(Limits(steps=4)))
    Agent(model, "", [add], meter=meter, hooks=Hooks(after_calls=lambda: View("News."))).run("Go.")
    assert model.results == ["1", "2\nNews.\n[Only 3 steps are left. Come to an end.]"]


def test_a_long_conversation_goes_on_from_a_summary_and_the_state():
    model = Script(calls("add", a=1), ContextExceeded(""), "My notes.", "So.")
    assert Agent(model, "", [add], hooks=Hooks(state=lambda: "One file.")).run("The task.").text == "So."
    (restart,) = model.seen[-1]
    assert all(part in restart.text for part in ("The task.", "My notes.", "One file."))


def test_a_cancelled_agent_ends_the_one_around_it():
    meter = Meter()
    after = []

    def delegate() -> None:
        Agent(Script(lambda: meter.budget.interrupts.cancel("Cancelled.")), meter=meter).run("Help.")
        after.append("the tool went on")

    model = Script(Reply("Delegating.", calls("delegate").calls), "Never said.")
    result = Agent(model, "", [delegate], meter=meter).run("Go.")
    assert (result.halted, result.text, after, model.steps) == ("Cancelled.", "Delegating.", [], ["Never said."])


def test_a_signal_waits_while_it_is_held_back():
    interrupts = Meter().budget.interrupts
    published = []
    with pytest.raises(Stopped, match="Cancelled"), interrupts.allowed(), interrupts.held():
        interrupts.cancel("Cancelled.")
        published.append("all of it")
    assert published == ["all of it"]
