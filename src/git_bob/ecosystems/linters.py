"""The names of programs that judge code without running it: linters, formatters and type checkers."""

# Those that a project of each kind usually has.
PYTHON = {"black", "flake8", "isort", "mypy", "pre-commit", "pylint", "ruff"}
NODE = {
    *("biome", "eslint", "jshint", "oxlint", "prettier", "semistandard", "standard", "xo"),
    *("cspell", "markdownlint", "remark"),
}

ALL = {
    *PYTHON,
    *NODE,
    *("codespell", "pycodestyle", "pyflakes", "pyright"),
    *("gofmt", "golangci-lint", "shellcheck", "yamllint"),
}
