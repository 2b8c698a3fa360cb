name: Voice Lab
description: Run a Voice Lab suite, and post its summary on the job and the pull request.
branding:
  icon: phone-call
  color: blue

inputs:
  suite:
    description: Run the suite or intent test set in this file.
    required: true
  arguments:
    description: Pass these extra arguments to `voicelab run`, one on each line, such as `--strict` or `--fail-on=worse`. They do not go through a shell, so do not quote them.
    default: ""
  extras:
    description: Install these optional extras of Voice Lab, such as `local` or `local,webrtc`.
    default: ""
  install:
    description: Set this to `false` if an earlier step has already installed Voice Lab.
    default: "true"
  name:
    description: Give this name to the uploaded artefact and the pull request comment. Each use of the action in a workflow needs a different name.
    default: voicelab
  results:
    description: Write the run, `junit.xml` and `summary.md` to this folder. Each use of the action in a job needs a different folder.
    default: voicelab-results
  comment:
    description: "Set this to `true` to post the summary as a pull request comment, which later runs update. This needs the `pull-requests: write` permission."
    default: "false"
  github-token:
    description: Post the pull request comment with this token.
    default: ${{ github.token }}

outputs:
  status:
    description: The exit status of `voicelab run`.
    value: ${{ steps.calls.outputs.status }}

# Inputs reach the script as variables alone. Written into a command, they could be run as code.
runs:
  using: composite
  steps:
    - name: Install Voice Lab
      if: ${{ inputs.install != 'false' }}
      shell: bash
      run: python "$GITHUB_ACTION_PATH/packaging/action.py" install
      env:
        ACTION_EXTRAS: ${{ inputs.extras }}

    - id: models
      if: ${{ contains(inputs.extras, 'local') }}
      uses: actions/cache/restore@v5
      with:
        path: ${{ runner.temp }}/voicelab-cache
        key: voicelab-models-${{ hashFiles(inputs.suite) }}
        restore-keys: voicelab-models-

    - name: Run the calls
      id: calls
      shell: bash
      run: python "$GITHUB_ACTION_PATH/packaging/action.py" run
      env:
        ACTION_SUITE: ${{ inputs.suite }}
        ACTION_ARGUMENTS: ${{ inputs.arguments }}
        ACTION_RESULTS: ${{ inputs.results }}
        VOICELAB_CACHE: ${{ env.VOICELAB_CACHE || format('{0}/voicelab-cache', runner.temp) }}

    - if: ${{ !cancelled() && steps.calls.outputs.status != '' && steps.models.outcome == 'success' && steps.models.outputs.cache-hit != 'true' }}
      uses: actions/cache/save@v5
      with:
        path: ${{ runner.temp }}/voicelab-cache
        key: ${{ steps.models.outputs.cache-primary-key }}

    - name: Comment on the pull request
      if: ${{ !cancelled() && steps.calls.outputs.status != '' && inputs.comment == 'true' && github.event.pull_request }}
      shell: bash
      run: python "$GITHUB_ACTION_PATH/packaging/action.py" comment
      env:
        ACTION_NAME: ${{ inputs.name }}
        ACTION_RESULTS: ${{ inputs.results }}
        ACTION_PULL_REQUEST: ${{ github.event.pull_request.number }}
        ACTION_TOKEN: ${{ inputs.github-token }}

    - name: Keep the run and its reports
      if: ${{ always() && steps.calls.outcome != 'skipped' }}
      uses: actions/upload-artifact@v6
      with:
        name: ${{ inputs.name }}
        path: ${{ inputs.results }}
