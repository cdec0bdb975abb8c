name: Hearth
description: Upload profiles, HLO dumps or header sets to a Hearth server, and fail if something got slower or heavier.
branding: {icon: activity, color: orange}

inputs:
  url: {description: The Hearth server., required: true}
  token: {description: A token that can upload to the project and read it., required: true}
  project: {description: The project's slug., required: true}
  files: {description: "Files or folders, one a line. Patterns such as out/*.pprof are expanded.", required: true}
  name: {description: The series' name. Several files under one name are repeats., default: ""}
  labels: {description: "KEY=VALUE, one a line. Runs with different labels are never compared.", default: ""}
  measures: {description: "NAME=VALUE, one a line, such as cpu_seconds=12.5.", default: ""}
  arguments: {description: "More arguments for `hearth upload`, one a line.", default: ""}
  check: {description: Wait for the verdict and fail on a regression., default: "true"}
  github-token:
    description: Keeps the report in one pull-request comment. It needs the permission to write pull requests.
    default: ""

runs:
  using: composite
  steps:
    - id: python
      uses: actions/setup-python@v5
      with: {python-version: "3.12", update-environment: false}
    - name: Install Hearth
      shell: bash
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
      run: |
        if [ ! -x "$RUNNER_TEMP/hearth/bin/hearth" ]; then
          "$PYTHON" -m venv "$RUNNER_TEMP/hearth"
          "$RUNNER_TEMP/hearth/bin/pip" install --quiet "$GITHUB_ACTION_PATH"
        fi
    - name: Upload
      shell: bash
      # Inputs go through the environment, so that none is ever read as shell code.
      env:
        HEARTH_URL: ${{ inputs.url }}
        HEARTH_TOKEN: ${{ inputs.token }}
        HEARTH_COMMENT_TOKEN: ${{ inputs.github-token }}
        INPUT_PROJECT: ${{ inputs.project }}
        INPUT_FILES: ${{ inputs.files }}
        INPUT_NAME: ${{ inputs.name }}
        INPUT_LABELS: ${{ inputs.labels }}
        INPUT_MEASURES: ${{ inputs.measures }}
        INPUT_ARGUMENTS: ${{ inputs.arguments }}
        INPUT_CHECK: ${{ inputs.check }}
      run: |
        IFS=$'\n'
        files=($INPUT_FILES)
        set -f
        options=(--project "$INPUT_PROJECT" $INPUT_ARGUMENTS)
        if [ -n "$INPUT_NAME" ]; then options+=(--name "$INPUT_NAME"); fi
        if [ "$INPUT_CHECK" = true ]; then options+=(--check); fi
        for label in $INPUT_LABELS; do options+=(--label "$label"); done
        for measure in $INPUT_MEASURES; do options+=(--measure "$measure"); done
        "$RUNNER_TEMP/hearth/bin/hearth" upload "${options[@]}" -- "${files[@]}"
