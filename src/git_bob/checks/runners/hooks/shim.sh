#!/usr/bin/env bash
# Stands first on PATH under the name of a runner or an interpreter, and starts the real one so that it reports.
program=${0##*/}
PATH=${PATH//"${0%/*}:"/}
# A runner takes this variable away, so that one which its tests start is left alone.
[ -n "${GIT_BOB_RESULTS:-}" ] || exec "$program" "$@"
report=$GIT_BOB_RESULTS/$$-$RANDOM.$program
selection=$GIT_BOB_HOOKS/selection.$program
results=$GIT_BOB_RESULTS
failure='"status": ?"failed"|"Action":"fail"|^test result: FAILED|status="fail"'

# Ends with an exit code, or with 0 if failed tests are on record. An old failure must not hide the steps after it.
go_on() {
  local code=$1 file
  if [ "$code" != 0 ]; then
    for file in "$results"/*; do
      if ! grep -qsxF "$file" "$GIT_BOB_HOOKS/excused" && grep -qsE "$failure" "$file"; then
        echo "$file" >>"$GIT_BOB_HOOKS/excused"
        code=0
      fi
    done
  fi
  exit "$code"
}

# Runs a command, and keeps its folder, its output and the fact that it ended.
record() {
  unset GIT_BOB_RESULTS
  pwd -P >"$report"
  "$@" 2>&1 | tee -a "$report"
  local code=${PIPESTATUS[0]}
  printf '\ngit-bob: end\n' >>"$report"
  go_on "$code"
}

run_go() {
  [ "${1:-}" = test ] || exec go "$@"
  shift
  local options=()
  while [ $# -gt 0 ] && [ "$1" != -args ]; do
    case $1 in
      -c | -list | -list=*) exec go test "${options[@]}" "$@" ;;
      -failfast | --failfast) ;;
      *) options+=("$1") ;;
    esac
    shift
  done
  [ ! -f "$selection" ] || options+=(-run "$(<"$selection")")
  record go test -json -count=1 "${options[@]}" "$@"
}

run_cargo() {
  local toolchain=() options=() filters=() word
  if [[ ${1:-} == +* ]]; then
    toolchain=("$1")
    shift
  fi
  [[ ${1:-} == test && " $* " != *" --no-run "* ]] || exec cargo "${toolchain[@]}" "$@"
  shift
  for word; do
    case $word in
      -q | --quiet | -v | -vv | --verbose | --no-fail-fast | --nocapture | --no-capture) ;;
      *) options+=("$word") ;;
    esac
  done
  if [ -f "$selection" ]; then
    [[ " $* " == *" -- "* ]] || filters=(--)
    while read -r word; do filters+=("$word"); done <"$selection"
  fi
  export CARGO_TERM_COLOR=never CARGO_TERM_QUIET=false
  record cargo "${toolchain[@]}" test --no-fail-fast "${options[@]}" "${filters[@]}"
}

run_ctest() {
  [[ " $* " != *" -N "* && " $* " != *" --show-only"* && " $* " != *" --version "* ]] || exec ctest "$@"
  local options=() word
  for word; do
    [ "$word" = --stop-on-failure ] || options+=("$word")
  done
  [ ! -f "$selection" ] || options+=(-R "$(<"$selection")")
  unset GIT_BOB_RESULTS
  # Stays empty if ctest does not get to its end.
  : >"$report"
  ctest "${options[@]}" --output-junit "$report"
  go_on $?
}

run_node() {
  local hook="--require \"$GIT_BOB_HOOKS/node/hook.cjs\"" options=() known
  # A package's script may have replaced NODE_OPTIONS.
  if [[ ${NODE_OPTIONS:-} != *"$hook"* ]]; then
    known=$(NODE_OPTIONS='' node -p 'process.allowedNodeEnvironmentFlags.has("--test-reporter")')
    if [ "$known" = true ]; then
      hook+=" --test-reporter=spec --test-reporter-destination=stdout"
      hook+=" --test-reporter=\"$GIT_BOB_HOOKS/node/node_test.cjs\" --test-reporter-destination=stdout"
    fi
    export GIT_BOB_NODE_OPTIONS=$hook NODE_OPTIONS="$hook ${NODE_OPTIONS:-}"
  fi
  [[ " $* " != *" --test "* || ! -f $selection ]] || options=("--test-name-pattern=$(<"$selection")")
  # Node wants as many reporters as destinations.
  while [ $# -gt 0 ]; do
    case $1 in
      --test-reporter | --test-reporter-destination) shift ;;
      --test-reporter=* | --test-reporter-destination=*) ;;
      *) options+=("$1") ;;
    esac
    shift
  done
  node "${options[@]}"
  go_on $?
}

run_julia() {
  local hook=--load=$GIT_BOB_HOOKS/julia/start.jl toolchain=() options=() word
  if [[ ${1:-} == +* ]]; then
    toolchain=("$1")
    shift
  fi
  if [[ $* == *'Pkg.test('* && $* != *julia_args* ]]; then
    # Pkg runs the tests in a process of their own.
    for word; do
      options+=("${word/'Pkg.test('/'Pkg.test(julia_args=[ENV["GIT_BOB_JULIA_HOOK"]], '}")
    done
  elif [[ $* == *runtests.jl* || " $*" == *' test/'*.jl* ]]; then
    options=("$hook" "$@")
  else
    exec julia "${toolchain[@]}" "$@"
  fi
  unset GIT_BOB_RESULTS
  GIT_BOB_JULIA_HOOK=$hook GIT_BOB_JULIA_RECORDS=$report julia "${toolchain[@]}" "${options[@]}"
  go_on $?
}

run_python() {
  # As in `PYTHONPATH=src pytest`.
  if [[ ${PYTHONPATH:-} != "$GIT_BOB_HOOKS/python"* ]]; then
    export PYTHONPATH=$GIT_BOB_HOOKS/python${PYTHONPATH:+:$PYTHONPATH}
  fi
  "$program" "$@"
  go_on $?
}

case $program in
  go | cargo | ctest | node | julia) "run_$program" "$@" ;;
  *) run_python "$@" ;;
esac
