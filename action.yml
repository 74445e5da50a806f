name: pawl
description: On a pull request, gives evidence about it, with no agent and no key. On an issue, starts a run that opens one.

inputs:
  check:
    description: The command that runs the tests. By default it comes from the base's pawl.yaml, or is detected.
  budget:
    description: How long to spend finding hunks that no test notices. With 0, no suite is run more than four times.
    default: 1m
  fail-on:
    description: With `failed`, a result of `needs_human` does not fail the job.
    default: needs_human
  token:
    description: On a pull request, only the step that reports is given it, and with none there is no comment. A run also pushes with it.
    default: ${{ github.token }}
  label:
    description: The label that starts a run on an issue.
    default: pawl
  follow:
    description: With `true`, a run stays with its pull request until that is merged or closed.
    default: "false"

outputs:
  result:
    description: verified, failed or needs_human. On an issue, how the run stopped, or skipped.
    value: ${{ steps.report.outputs.result || steps.run.outputs.result }}

runs:
  using: composite
  steps:
    - name: Install pawl and its sandbox
      shell: bash
      working-directory: ${{ github.action_path }}
      run: |
        command -v bwrap || { sudo apt-get update -q && sudo apt-get install -qy bubblewrap; }
        sudo sysctl -qew kernel.apparmor_restrict_unprivileged_userns=0
        npm ci --no-audit --no-fund

    - name: Verify
      if: ${{ !github.event.issue }}
      shell: bash
      env:
        HEAD: ${{ github.event.pull_request.head.sha }}
        BASE: ${{ github.event.pull_request.base.sha }}
        CHECK: ${{ inputs.check }}
        BUDGET: ${{ inputs.budget }}
      run: bash "$GITHUB_ACTION_PATH/action/verify.sh"

    - name: Report
      id: report
      if: ${{ !github.event.issue }}
      shell: bash
      env:
        NUMBER: ${{ github.event.pull_request.number }}
        FAIL_ON: ${{ inputs.fail-on }}
        TOKEN: ${{ inputs.token }}
      run: node "$GITHUB_ACTION_PATH/action/report.mjs"

    - name: Run
      id: run
      if: ${{ github.event.issue }}
      shell: bash
      env:
        LABEL: ${{ inputs.label }}
        CHECK: ${{ inputs.check }}
        FOLLOW: ${{ inputs.follow }}
        TOKEN: ${{ inputs.token }}
      run: node "$GITHUB_ACTION_PATH/action/start.mjs"
