"""A stand-in for a model that needs no server: it plays the replies that a test gives it."""

from git_bob.core.chat import Reply, ToolCall, ToolResult


def calls(name, /, **arguments):
    return Reply(calls=(ToolCall("1", name, arguments),))


def together(*replies):
    return Reply(calls=tuple(call for reply in replies for call in reply.calls))


class Script:
    """A step is a reply, a text, an error to raise, or a function that gives one of those."""

    name = "script"
    context_window = None

    def __init__(self, *steps):
        self.steps = list(steps)
        self.seen = []

    def complete(self, system, messages, tools):
        self.seen.append(list(messages))
        step = self.steps.pop(0)
        if callable(step):
            step = step()
        if isinstance(step, Exception):
            raise step
        return Reply(step) if isinstance(step, str) else step

    @property
    def results(self):
        """What the tools returned, as the model last saw it."""
        return [message.text for message in self.seen[-1] if isinstance(message, ToolResult)]
