"""The loop: the model replies, its calls run, and the results go back, until something ends it."""

import json
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from git_bob.agent.conversation import Conversation
from git_bob.core.chat import Prompt, Reply, ToolCall, ToolResult
from git_bob.core.errors import BobError, ModelError, Stopped, ToolError, unexpected
from git_bob.core.job import Job
from git_bob.core.log import log
from git_bob.core.text import clip, one_line
from git_bob.formats.files import View
from git_bob.tools.tool import Tool
from git_bob.tools.toolbox import CHANGING, RUNNING

MAX_REPEATS = 5
MAX_REMINDERS = 3
MAX_RESULT_LENGTH = 48_000
LAST_STEPS = 3


@dataclass(frozen=True)
class Ending:
    """What a tool returns to end the run."""


@dataclass(frozen=True)
class Answer(Ending):
    """The model's closing text, in a run that has no `finish`."""

    text: str


@dataclass(frozen=True)
class Halted(Ending):
    """The run ended before the model was done."""

    reason: str


class Agent:
    """One conversation with tools. It ends with plain text, unless one of its tools is named `finish`."""

    def __init__(
        self,
        job: Job,
        conversation: Conversation,
        tools: Sequence[Tool],
        progress: Callable[[str], None] = lambda _: None,
        after_calls: Callable[[], View] = lambda: View(""),
        max_steps: int = 0,
    ) -> None:
        self.job, self.conversation, self.progress, self.after_calls = job, conversation, progress, after_calls
        self.tools = {tool.name: tool for tool in tools}
        self.max_steps = max_steps
        self.steps: list[str] = []
        self.last_words = ""
        self._failures: Counter[str] = Counter()

    def run(self) -> Ending:
        """Work until the model is done, or a limit, a signal or the provider ends it."""
        budget = self.job.budget
        try:
            with budget.interrupts.allowed(), budget.clock():
                return self._work()
        except (Stopped, ModelError) as error:
            log.warning("%s", error)
            self.job.transcript.note("halt", reason=str(error))
            return Halted(str(error))
        except Exception as error:
            # The work so far is worth saving, whatever went wrong.
            log.exception("The run failed.")
            return Halted(unexpected(error))

    def _work(self) -> Ending:
        specs, idle = [tool.spec for tool in self.tools.values()], 0
        first_step = self.job.budget.steps
        while True:
            if self.max_steps and self.job.budget.steps - first_step >= self.max_steps:
                return Halted(f"The model was not done after {self.max_steps} steps.")
            reply = self.conversation.next_reply(specs)
            if reply.text.strip():
                self.last_words = reply.text
                log.debug("Model: %s", reply.text)
            if reply.calls:
                idle = 0
                if ending := self._call_all(reply.calls):
                    return ending
            elif reply.text.strip() and not reply.cut_off and "finish" not in self.tools:
                return Answer(reply.text)
            elif (idle := idle + 1) > MAX_REMINDERS:
                raise Stopped(self._gave_up(reply))
            else:
                self.conversation.add(Prompt(self._reminder(reply)))

    def _reminder(self, reply: Reply) -> str:
        if reply.cut_off:
            return "Your reply was cut off, and nothing in it was done. Do less at once: make a smaller edit."
        if "finish" in self.tools:
            return "Text alone changes nothing and reaches nobody. Go on with a tool, or call finish if you are done."
        return "Your reply was empty. Call a tool, or write your answer."

    def _gave_up(self, reply: Reply) -> str:
        if reply.cut_off:
            return "The model's replies kept being cut off at its output limit. Ask for less, or use another model."
        missing = "calling `finish`" if "finish" in self.tools else "an answer"
        return f"The model stopped without {missing}. A stronger model may do better."

    def _call_all(self, calls: Sequence[ToolCall]) -> Ending | None:
        failed = False
        for index, call in enumerate(calls, 1):
            if call.name == "finish" and failed:
                call = replace(call, problem="An earlier call in this reply failed. Look at that first.")
            result = self._call(call)
            if isinstance(result, Ending):
                return result
            failed |= result.failed
            self.conversation.add(self._with_news(result) if index == len(calls) else result)
            self._count(result)
        return None

    def _call(self, call: ToolCall) -> ToolResult | Ending:
        step = one_line(f"{call.name} {next(iter(call.arguments.values()), '')}", 120)
        log.info("Step %d: %s", self.job.budget.steps, step)
        self.steps.append(step)
        self.progress(step)
        attributes = {"gen_ai.tool.name": call.name, "gen_ai.tool.call.id": call.id, "gen_ai.tool.type": "function"}
        with self.job.tracer.span("execute_tool", call.name, attributes):
            result = self._result(call)
            if isinstance(result, ToolResult) and result.failed:
                attributes["error.type"] = "tool_error"
        return result

    def _result(self, call: ToolCall) -> ToolResult | Ending:
        try:
            if call.name not in self.tools:
                raise ToolError(f"There is no tool {call.name!r}. The tools are {', '.join(self.tools)}.")
            if call.problem:
                raise ToolError(f"{call.problem} Nothing was done.")
            value, failed = self.tools[call.name](call.arguments), False
        except BobError as error:
            value, failed = View(str(error), getattr(error, "images", ())), True
        except OSError as error:
            value, failed = f"The call failed: {error.strerror or error}.", True
        except (Exception, SystemExit) as error:
            log.warning("The tool %s crashed.", call.name, exc_info=True)
            value, failed = f"The tool crashed ({type(error).__name__}: {error}). Find another way.", True
        if isinstance(value, Ending):
            return value
        view = value if isinstance(value, View) else View(_as_text(value))
        log.debug("%s", view.text)
        return ToolResult(call, clip(view.text, MAX_RESULT_LENGTH), failed, view.images)

    def _with_news(self, result: ToolResult) -> ToolResult:
        """The last result of a reply also carries what its calls have set off, and how few steps are left."""
        try:
            news = self.after_calls()
        except ToolError as error:
            news = View(str(error))
        left = self.job.budget.limits.steps - self.job.budget.steps
        warning = f"[Only {left} steps are left. Come to an end.]" if left == LAST_STEPS else ""
        text = "\n".join(filter(None, (result.text, news.text, warning)))
        return replace(result, text=text, images=result.images + news.images)

    def _count(self, result: ToolResult) -> None:
        call = result.call
        if not result.failed:
            # After a change, running the failing tests again is progress.
            if call.name in CHANGING | RUNNING:
                self._failures = Counter(
                    {key: n for key, n in self._failures.items() if json.loads(key)[0] not in RUNNING}
                )
            return
        key = json.dumps([call.name, call.arguments], sort_keys=True)
        self._failures[key] += 1
        if self._failures[key] >= MAX_REPEATS:
            raise Stopped(
                f"The model repeated one failing call {MAX_REPEATS} times (`{one_line(call.name, 40)}`). "
                "Say more about what you want, or use a stronger model."
            )


def _as_text(value: object) -> str:
    if value is None or value == "":
        return "Done."
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, default=str)
