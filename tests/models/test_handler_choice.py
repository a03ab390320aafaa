"""Which prompt handler a model's name selects."""

from importlib.metadata import EntryPoint

import pytest

from git_bob.core import plugins
from git_bob.core.errors import BobError
from git_bob.models.choice import handler_for
from git_bob.models.providers import PROVIDERS


@pytest.fixture(autouse=True)
def no_filter(monkeypatch):
    monkeypatch.delenv(plugins.FILTER, raising=False)


@pytest.mark.parametrize(
    "model, handler",
    [
        ("anthropic", "anthropic"),
        ("claude-haiku-4-5", "claude"),
        ("GPT-5.4", "gpt"),
        ("openrouter:anthropic/claude-haiku-4-5", "openrouter"),
        ("ollama:gpt-oss:20b", "ollama"),
        ("open-mistral-nemo", "mistral"),
        ("deepseek-distilled-from-gpt", "deepseek"),
    ],
)
def test_the_prefix_decides_or_else_the_first_known_word(model, handler):
    assert handler_for(model).name == handler


@pytest.mark.parametrize("model", ["llama3", "my-gpt:large", "other:claude"])
def test_an_unknown_name_gets_the_list_of_prefixes(model):
    with pytest.raises(BobError, match="with one of these prefixes: anthropic, azure"):
        handler_for(model)


@pytest.mark.parametrize(
    "words, model, handler",
    [
        (["mini"], "gpt-5-mini", "mini"),
        (["mini"], "gemini", "gemini"),
        (["mini"], "gpt:gpt-5-mini", "gpt"),
        (["lab", "labmodel"], "labmodel-2", "labmodel"),
    ],
)
def test_a_plugins_word_wins_unless_a_prefix_is_named(monkeypatch, words, model, handler):
    handlers = plugins.available(plugins.PROMPT_HANDLERS)
    for word in words:
        handlers[word] = plugins.Plugin(EntryPoint(word, "their_package:prompt", plugins.PROMPT_HANDLERS))
    monkeypatch.setattr(plugins, "available", lambda group: handlers)
    assert handler_for(model).name == handler


@pytest.mark.parametrize("provider", PROVIDERS, ids=lambda provider: provider.prefixes[0])
def test_each_row_has_an_entry_point_in_the_module_that_people_filter_on(monkeypatch, provider):
    monkeypatch.setenv(plugins.FILTER, r"git_bob\.models\.providers$")
    assert handler_for(provider.prefixes[0]).load() is provider
