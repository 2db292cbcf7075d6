name: Correction Guy
description: Runs the project's checks in a sandbox, and fails the job if the change broke one or could not be checked.
branding:
  icon: check-square
  color: red

inputs:
  base:
    description: The branch, tag or commit to compare with. By default it follows from the pull request, push or merge queue.
    default: ""
  request:
    description: What the change is meant to do, for the reviewer. By default it is the pull request's title and body.
    default: ""
  reviewer:
    description: The model that also reviews the change, such as `http`. With `none`, no code is sent anywhere.
    default: none
  timeout:
    description: The seconds that one run of one check may take, up to 3600.
    default: "600"
  working-directory:
    description: The project's folder, if it is not the top of the workspace.
    default: .

# Values reach the script as variables. One that was put into a `run` line would be read as shell code.
runs:
  using: composite
  steps:
    - name: Download cg and check its hash
      id: download
      shell: bash
      run: bash "$GITHUB_ACTION_PATH/action/steps.sh" download
    - name: Set up the sandbox
      shell: bash
      run: bash "$GITHUB_ACTION_PATH/action/steps.sh" sandbox
    - name: Fetch the commit to compare with
      id: base
      shell: bash
      run: bash "$GITHUB_ACTION_PATH/action/steps.sh" base
      env:
        CG_FOLDER: ${{ inputs.working-directory }}
        CG_BASE: ${{ inputs.base }}
        CG_PULL_BASE: ${{ github.event.pull_request.base.sha }}
        CG_PULL_HEAD: ${{ github.event.pull_request.head.sha }}
        CG_QUEUE_BASE: ${{ github.event.merge_group.base_sha }}
        CG_BEFORE_PUSH: ${{ github.event.before }}
        CG_DEFAULT_BRANCH: ${{ github.event.repository.default_branch }}
        CG_TOKEN: ${{ github.token }}
    - name: Review the change
      shell: bash
      run: bash "$GITHUB_ACTION_PATH/action/steps.sh" review
      env:
        CG_FOLDER: ${{ inputs.working-directory }}
        CG_PROGRAM: ${{ steps.download.outputs.program }}
        CG_BASE: ${{ steps.base.outputs.commit }}
        CG_REQUEST: ${{ inputs.request }}
        CG_REVIEWER: ${{ inputs.reviewer }}
        CORRECTIONGUY_HOME: ${{ steps.download.outputs.home }}
        CORRECTIONGUY_RUN_TIMEOUT: ${{ inputs.timeout }}
