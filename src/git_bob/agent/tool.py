"""A typed function as a tool: its schema comes from its signature, and its description from its docstring."""

import inspect
import json
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeVar, get_type_hints

from pydantic import BaseModel, ConfigDict, ValidationError, create_model

from git_bob.core.chat import Image, ToolSpec
from git_bob.core.errors import ToolError

Function = TypeVar("Function", bound=Callable[..., object])

_ATTRIBUTE = "git_bob_traits"


@dataclass(frozen=True)
class Traits:
    """What a tool says about itself."""

    # It changes files, so only a run that may do so gets it.
    writes: bool = False
    # It runs code, and so needs a sandbox.
    runs: bool = False
    # It is of no use in a local repository.
    needs_forge: bool = False
    # It is off until the settings name it.
    opt_in: bool = False
    # The run ends when a call to it succeeds.
    ends: bool = False
    # The model must call it: a reply without a call does not end the run.
    required: bool = False


def tool(**traits: bool) -> Callable[[Function], Function]:
    """Declare what a function does as a tool, as in `@tool(writes=True)`. `Traits` lists the keywords."""
    declared = Traits(**traits)

    def decorate(function: Function) -> Function:
        setattr(function, _ATTRIBUTE, declared)
        return function

    return decorate


def traits_of(function: Callable[..., object]) -> Traits | None:
    """Give what `tool` has declared for a function, if anything."""
    return getattr(function, _ATTRIBUTE, None)


class ToolFailure(ToolError):
    """A failed call that has pictures to show."""

    def __init__(self, message: str, images: tuple[Image, ...]) -> None:
        super().__init__(message)
        self.images = images


@dataclass(frozen=True)
class Tool:
    """Something that the model may call. `call` takes the arguments as the model gave them."""

    spec: ToolSpec
    call: Callable[[dict[str, Any]], object]
    traits: Traits = Traits()

    @property
    def name(self) -> str:
        """The name by which the model calls it."""
        return self.spec.name

    @classmethod
    def of(cls, function: Callable[..., object], name: str = "", given: Mapping[str, object] | None = None) -> "Tool":
        """Make a tool of a function. The parameters that are `given` are filled in, and the model never sees them."""
        name = name or function.__name__
        parameters = inspect.signature(function).parameters
        filled_in = {key: value for key, value in (given or {}).items() if key in parameters}
        arguments = _arguments_of(function, name, filled_in)
        description = " ".join((inspect.getdoc(function) or name).split())
        spec = ToolSpec(name, description, _schema_of(arguments))
        call = partial(_checked_call, partial(function, **filled_in), spec, arguments)
        return cls(spec, call, traits_of(function) or Traits())


def _arguments_of(function: Callable[..., object], name: str, filled_in: Mapping[str, object]) -> type[BaseModel]:
    hints = get_type_hints(function, include_extras=True)
    fields: dict[str, Any] = {}
    for key, parameter in inspect.signature(function).parameters.items():
        if key in filled_in or parameter.kind in (parameter.VAR_KEYWORD, parameter.VAR_POSITIONAL):
            continue
        default = ... if parameter.default is parameter.empty else parameter.default
        fields[key] = (hints.get(key, str), default)
    config = ConfigDict(extra="forbid", coerce_numbers_to_str=True, protected_namespaces=())
    return create_model(name, __config__=config, **fields)


def _schema_of(arguments: type[BaseModel]) -> dict[str, Any]:
    schema = arguments.model_json_schema()
    schema.pop("title", None)
    schema.pop("additionalProperties", None)
    schema["properties"] = {key: _flat(value) for key, value in schema["properties"].items()}
    return schema


def _flat(schema: dict[str, Any]) -> dict[str, Any]:
    """Strip a parameter's schema of what costs tokens or trips small servers: titles, empty defaults, "or null"."""
    flat = dict(schema)
    options = [option for option in flat.get("anyOf", []) if option != {"type": "null"}]
    if len(options) == 1:
        del flat["anyOf"]
        flat = options[0] | flat
    flat.pop("title", None)
    if not flat.get("default"):
        flat.pop("default", None)
    return flat


def _checked_call(
    function: Callable[..., object], spec: ToolSpec, model: type[BaseModel], arguments: dict[str, Any]
) -> object:
    required = spec.parameters.get("required", ())
    # Models often send null for an argument that they mean to leave out.
    given = {key: value for key, value in arguments.items() if value is not None or key in required}
    try:
        json.dumps(given, ensure_ascii=False).encode()
        checked = model.model_validate(given)
    except UnicodeEncodeError as error:
        raise ToolError("An argument holds half of a surrogate pair. Write the character itself.") from error
    except ValidationError as error:
        problems = "; ".join(f"{'.'.join(map(str, item['loc']))}: {item['msg']}" for item in error.errors())
        expected = ", ".join(key if key in required else f"{key}?" for key in spec.parameters["properties"])
        raise ToolError(f"Wrong arguments ({problems}). Call {spec.name}({expected}).") from error
    return function(**dict(checked))
