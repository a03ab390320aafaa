# A webhook starts this job for each comment. git-bob asks GitLab who wrote it before it acts.
git-bob:
  image: python:3.12
  rules:
    - if: $CI_PIPELINE_SOURCE == "trigger"
  needs: []
  inherit:
    default: false
  timeout: 1h
  variables:
    GIT_DEPTH: "1"
%(settings)s
  script:
    # Most comments end here, before anything is installed.
    - grep -qiF -e "${GIT_BOB_AGENT_NAME:-git-bob}" -e '"object_kind":"merge_request"' "$TRIGGER_PAYLOAD" || exit 0
    - bot=$(mktemp -d)
    - git -C "$bot" init --quiet
    - git -C "$bot" fetch --quiet --depth=1 %(url)s %(ref)s
    - git -C "$bot" checkout --quiet FETCH_HEAD
    - (cd "$bot" && scripts/uv sync --quiet --frozen --no-dev --no-editable --all-extras)
    - '"$bot/.venv/bin/python" -I -m git_bob github-action'
