# Sourced before a check, in the tree's root. It lets the hooks reach each test runner that the check starts.
export GIT_BOB_HOOKS=$TMPDIR/git-bob
export GIT_BOB_RESULTS=$GIT_BOB_HOOKS/results
pwd -P >"$GIT_BOB_HOOKS/root"

export PYTHONPATH=$GIT_BOB_HOOKS/python${PYTHONPATH:+:$PYTHONPATH}
# For a pytest that the plugin does not reach, since something has replaced PYTHONPATH.
export PYTEST_ADDOPTS="--junitxml=$GIT_BOB_RESULTS/pytest.xml --continue-on-collection-errors"
export TOX_OVERRIDE='testenv.pass_env+=GIT_BOB_*,PYTHONPATH,PYTEST_ADDOPTS'

# `gradlew` is not found through PATH, so Gradle gets its hook through the home folder that this command has to itself.
if [ "${GRADLE_USER_HOME:-}" = "$TMPDIR/gradle" ]; then
  cp "$GIT_BOB_HOOKS"/gradle/* "$GRADLE_USER_HOME/init.d/"
fi

for git_bob_shim in "$GIT_BOB_HOOKS"/shims/*; do
  if command -v "${git_bob_shim##*/}" >/dev/null; then
    PATH=$git_bob_shim:$PATH
  fi
done
unset git_bob_shim
