"""Finding tool calls in a reply's text: in our tags, as JSON, or in the syntax of a chat template."""

import json
import re
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from git_bob.core.chat import ToolCall, ToolSpec
from git_bob.models.wire import Json, new_id, tool_call

_OPENING = re.compile(r"""<tool\s+name\s*=\s*["']?([\w.-]+)["']?\s*(/?)>""")
_ARGUMENT = re.compile(r"\s*<(\w+)>")
_QWEN_CALL = re.compile(r"(?:<tool_call>\s*)?<function=([\w.-]+)>(.*?)</function>(?:\s*</tool_call>)?", re.DOTALL)
_QWEN_ARGUMENT = re.compile(r"<parameter=(\w+)>(.*?)</parameter>", re.DOTALL)
_MISTRAL_CALL = re.compile(r"\[TOOL_CALLS\]([\w.-]+)\[ARGS\](.*?)(?=\[TOOL_CALLS\]|\Z)", re.DOTALL)
_UNREADABLE_CALL = re.compile(r"(?m)^(?:<tool_call>|<function=|\[TOOL_CALLS\])")
_JSON_START = re.compile(
    r"(?:^[ \t]*(?:```\w*\s*)?|<tool_call>\s*|\[TOOL_CALLS\]\s*|<\|python_tag\|>)\[?\s*"
    r'(?=\{\s*"(?:name|tool|function|type|id|arguments)"\s*:)',
    re.MULTILINE,
)
_BETWEEN_CALLS = re.compile(r"(?:[\s,\[\]]|```\w*|</?tool_call>)*")
_ARGUMENT_KEYS = ("arguments", "parameters", "args", "input")
_START_OF_JSON_CALL = re.compile(rf'\{{\s*"(?:name|tool)"\s*:\s*"([\w.-]+)"\s*,\s*"(?:{"|".join(_ARGUMENT_KEYS)})"')
_CLOSING = re.compile(r"\s*</tool>")

Tools = Mapping[str, ToolSpec]


class Found(NamedTuple):
    """One call or more, and the text before the first."""

    prose: str
    calls: list[ToolCall]


def find_calls(text: str, tools: Sequence[ToolSpec], tagged: bool) -> Found | None:
    """The calls in a text, in the first syntax that yields any. Our own tags are only tried if `tagged`."""
    by_name = {tool.name: tool for tool in tools}
    if tagged:
        found = _in_tags(text, by_name)
        if found:
            return found
    return _in_json(text, by_name) or _in_template_syntax(text, by_name)


def _in_tags(text: str, tools: Tools) -> Found | None:
    first = _OPENING.search(text)
    if not first:
        return None
    # An answer may quote somebody else's <tool> element.
    if first[1] not in tools and _is_in_code(text, first.start()):
        return None
    calls = []
    opening: re.Match[str] | None = first
    while opening:
        call, end = _tagged_call(text, opening, tools)
        calls.append(call)
        opening = _OPENING.search(text, end)
        # A weak model goes on to invent results, and further calls that build on them.
        if opening and "<result" in text[end : opening.start()]:
            break
    prose = re.sub(r"```\w*\s*\Z", "", text[: first.start()])
    return Found(prose.strip(), calls)


def _tagged_call(text: str, opening: re.Match[str], tools: Tools) -> tuple[ToolCall, int]:
    """The call that begins with an opening tag, and the position of its end."""
    name, closes_itself = opening.groups()
    if closes_itself:
        return ToolCall(new_id(), name, {}), opening.end()
    arguments, position = _tagged_arguments(text, opening.end(), _schemas(tools, name))
    closing = _CLOSING.match(text, position)
    if closing:
        return ToolCall(new_id(), name, arguments), closing.end()
    # Some models put one JSON object between the tags.
    inner, closing_tag, _ = text[position:].partition("</tool>")
    if closing_tag and not arguments and inner.lstrip().startswith("{"):
        return tool_call(None, name, inner), position + len(inner + closing_tag)
    problem = "The call is incomplete. Put each argument into its own tag, close each tag, and end with </tool>."
    return ToolCall(new_id(), name, {}, problem), len(text)


def _tagged_arguments(text: str, position: int, schemas: Json) -> tuple[Json, int]:
    """The arguments from a position on, and the position after the last complete one."""
    arguments: Json = {}
    while opening := _ARGUMENT.match(text, position):
        name = opening[1]
        remaining = [other for other in schemas if other != name and other not in arguments]
        closing = _closing_tag(text, opening, remaining)
        if not closing:
            break
        arguments[name] = _value(text[opening.end() : closing.start()], schemas.get(name, {}))
        position = closing.end()
    return arguments, position


def _closing_tag(text: str, opening: re.Match[str], remaining: list[str]) -> re.Match[str] | None:
    """The tag that ends an argument.

    The value may hold that tag too, as XML does. The real one is followed by a `remaining` argument or the call's end.
    """
    tag = f"</{opening[1]}>"
    followers = "|".join(["</tool>", *(f"<{re.escape(name)}>" for name in remaining)])
    followed = re.compile(rf"{tag}(?=\s*(?:{followers}))").search(text, opening.end())
    return followed or re.compile(tag).search(text, opening.end())


def _in_json(text: str, tools: Tools) -> Found | None:
    """Calls as JSON at the end of a text. JSON in the middle of an answer is an example, and stays."""
    for start in _JSON_START.finditer(text):
        calls = _json_calls(text, start.end(), tools)
        if calls:
            return Found(text[: start.start()].strip(), calls)
    return None


def _json_calls(text: str, position: int, tools: Tools) -> list[ToolCall]:
    calls: list[ToolCall] = []
    while position < len(text):
        try:
            data, position = json.JSONDecoder(strict=False).raw_decode(text, position)
        except (ValueError, RecursionError) as error:
            broken = _START_OF_JSON_CALL.match(text, position)
            if broken and broken[1] in tools:
                return [*calls, ToolCall(new_id(), broken[1], {}, f"The call is not valid JSON ({error}).")]
            # Where text alone achieves nothing, a call is a call even with prose after it.
            return calls if "finish" in tools else []
        call = _json_call(data, tools)
        if call is None:
            return []
        calls.append(call)
        separator = _BETWEEN_CALLS.match(text, position)
        if separator:
            position = separator.end()
    return calls


def _json_call(data: object, tools: Tools) -> ToolCall | None:
    """The call that a JSON value stands for, if it names a tool and has arguments."""
    if not isinstance(data, dict):
        return None
    fields: Json = data
    if isinstance(fields.get("function"), dict):
        fields = fields["function"]
    name = str(fields.get("name") or fields.get("tool") or fields.get("function"))
    if name not in tools:
        return None
    for key in _ARGUMENT_KEYS:
        if key in fields:
            return tool_call(None, name, fields[key])
    return None


def _in_template_syntax(text: str, tools: Tools) -> Found | None:
    """Calls in the syntax of a chat template, which the server has failed to take out of the text."""
    starts = []
    calls = []
    for match in _QWEN_CALL.finditer(text):
        name, body = match.groups()
        schemas = _schemas(tools, name)
        arguments = {key: _value(raw, schemas.get(key, {})) for key, raw in _QWEN_ARGUMENT.findall(body)}
        starts.append(match.start())
        calls.append(ToolCall(new_id(), name, arguments))
    for match in _MISTRAL_CALL.finditer(text):
        name, body = match.groups()
        starts.append(match.start())
        calls.append(tool_call(None, name, body))
    if not calls:
        broken = _UNREADABLE_CALL.search(text)
        if not broken:
            return None
        any_tool = next(iter(tools))
        starts.append(broken.start())
        calls.append(ToolCall(new_id(), any_tool, {}, "Your tool call could not be read."))
    if _is_in_code(text, starts[0]):
        return None
    return Found(text[: starts[0]].strip(), calls)


def _schemas(tools: Tools, name: str) -> Json:
    """The schema of each of a tool's arguments. An unknown tool has none."""
    if name not in tools:
        return {}
    return dict(tools[name].parameters.get("properties", {}))


def _value(raw: str, schema: Json) -> Any:
    """An argument's value, from the text between its tags."""
    if schema.get("type", "string") != "string":
        try:
            return json.loads(raw)
        except (ValueError, RecursionError):
            return raw.strip()
    # A value of several lines starts on the line after its tag.
    if raw.startswith(("\n", "\r\n")):
        return re.sub(r"\A\r?\n|\r?\n\Z", "", raw)
    return raw


def _is_in_code(text: str, position: int) -> bool:
    return text.count("`", 0, position) % 2 == 1
