"""What counts as a secret, and in which spellings it is removed."""

import base64
import os

import pytest

from git_bob.core.redact import REDACTED, redact, redact_all, redact_known

SECRET = "made/up+value-42"


@pytest.fixture
def environ(monkeypatch):
    """An empty environment, so that the machine's own variables play no part."""
    variables = {}
    monkeypatch.setattr(os, "environ", variables)
    return variables


def encoded(text):
    return base64.b64encode(text.encode()).decode().rstrip("=")


@pytest.mark.parametrize("name", ["OPENAI_API_KEY", "GITHUB_TOKEN", "TWINE_PASSWORD", "MYSQL_PWD", "gh_pat", "DB_PASS"])
def test_a_variable_with_a_secrets_name_is_removed(environ, name):
    environ[name] = f" {SECRET}\n"
    assert redact(f"a {SECRET} b") == f"a {REDACTED} b"
    assert redact_known(f"a {SECRET} b") == f"a {REDACTED} b"


@pytest.mark.parametrize("name", ["PATH", "PWD", "KEYBOARD", "MONKEY", "TOKENIZERS_PARALLELISM"])
def test_another_variable_stays(environ, name):
    environ[name] = SECRET
    assert redact(SECRET) == SECRET


@pytest.mark.parametrize("spelling", ["made%2Fup%2Bvalue-42", encoded(SECRET), encoded(f"x-access-token:{SECRET}")])
def test_an_encoded_secret_is_removed(environ, spelling):
    environ["GITHUB_TOKEN"] = SECRET
    assert redact(spelling) == REDACTED


def test_a_secret_that_holds_another_is_removed_whole(environ):
    environ.update(A_TOKEN=SECRET, B_TOKEN=f"{SECRET}-and-more")
    assert redact(f"{SECRET}-and-more") == REDACTED


@pytest.mark.parametrize(
    "value, for_people, for_the_model",
    [("none", "none", "none"), ("postgres", REDACTED, "postgres"), ("postgres1", REDACTED, REDACTED)],
)
def test_placeholders_and_plain_words(environ, value, for_people, for_the_model):
    environ["DB_PASSWORD"] = value
    assert redact(value) == for_people
    assert redact_known(value) == for_the_model


@pytest.mark.parametrize("key", ["ghp_" + "a" * 36, "glpat-" + "a" * 20, "sk-" + "a" * 40, "AKIA" + "A" * 16])
def test_the_shape_of_a_key_is_hidden_from_people_only(environ, key):
    assert redact(f"key={key}") == f"key={REDACTED}"
    assert redact_known(key) == key


def test_json_is_redacted_in_keys_and_values(environ):
    environ["GITHUB_TOKEN"] = SECRET
    assert redact_all({SECRET: [SECRET, 1, None]}) == {REDACTED: [REDACTED, 1, None]}
