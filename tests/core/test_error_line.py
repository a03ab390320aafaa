import pytest

from git_bob.core.text import error_line


@pytest.mark.parametrize("sign", ["error", "ERR!"])
def test_npms_cause_comes_after_its_codes(sign):
    lines = ["code ENOTFOUND", "syscall getaddrinfo", "errno ENOTFOUND", "network request failed with an error"]
    assert error_line("\n".join(f"npm {sign} {line}" for line in lines)) == f"npm {sign} {lines[-1]}"
