name: git-bob
description: Answers issues, reviews pull requests, and opens pull requests that carry proof.
branding:
  icon: git-pull-request
  color: green

inputs:
  model:
    description: The model, such as `anthropic` or `custom:my-model`. By default, the first provider that has a key.
    default: ""
  api-key:
    description: The key for the provider of `model`. Keys can also be passed through `env`, under their usual names.
    default: ""
  token:
    description: A GitHub App's or a personal token to act with. By default, the workflow's own.
    default: ""
  system-message:
    description: Instructions that the model gets with every request.
    default: ""
  agent-name:
    description: The name that the bot answers to. By default, `git-bob`.
    default: ""
  plugins:
    description: Plugin packages to install, one per line, as pip takes them.
    default: ""
  command:
    description: The arguments for `git-bob`. The workflows for the backlog and for `prove` use this.
    default: github-action

outputs:
  outcome:
    description: How the request ended, such as `pull-request`, `draft`, `answered`, `ignored` or `failed`.
    value: ${{ steps.serve.outputs.outcome }}
  branch:
    description: The branch that was pushed to, if any.
    value: ${{ steps.serve.outputs.branch }}
  pull-request:
    description: The address of the pull request that was opened or updated, if any.
    value: ${{ steps.serve.outputs.pull-request }}
  verdict:
    description: What the checks show of the change, if there is one. `proven`, `tested`, `passes`, `unverified` or `fails`.
    value: ${{ steps.serve.outputs.verdict }}
  matrix:
    description: After the command `backlog`, the issues to solve. Empty if there are none.
    value: ${{ steps.serve.outputs.matrix }}

runs:
  using: composite
  steps:
    - name: Install git-bob
      id: install
      shell: bash
      env:
        INPUT_PLUGINS: ${{ inputs.plugins }}
      run: exec bash "$GITHUB_ACTION_PATH/scripts/action" install

    - name: Serve the request
      id: serve
      shell: bash
      env:
        BOT_PYTHON: ${{ steps.install.outputs.python }}
        INPUT_COMMAND: ${{ inputs.command }}
        INPUT_MODEL: ${{ inputs.model }}
        INPUT_API_KEY: ${{ inputs.api-key }}
        INPUT_TOKEN: ${{ inputs.token }}
        INPUT_SYSTEM_MESSAGE: ${{ inputs.system-message }}
        INPUT_AGENT_NAME: ${{ inputs.agent-name }}
        WORKFLOW_TOKEN: ${{ github.token }}
      run: exec bash "$GITHUB_ACTION_PATH/scripts/action" serve

    # GitHub Enterprise Server, Gitea and Forgejo do not take this version's uploads. The job's outcome stands anyway.
    - name: Upload the transcript
      if: always() && steps.serve.outputs.record != ''
      continue-on-error: true
      uses: actions/upload-artifact@043fb46d1a93c77aae656e7c1c64a875d1fc6a0a # v7.0.1
      with:
        name: ${{ steps.serve.outputs.record-name }}
        path: ${{ steps.serve.outputs.record }}
        retention-days: 14
