name: driftgate
description: Install a Helm chart or a GitOps change into a real API server, and see what Helm, Flux or Argo CD does with it.
branding:
  icon: anchor
  color: blue

inputs:
  mode:
    description: "`check`, `release` or `report`. Unset, it is `report` under `workflow_run`, `release` when `repo` is set, and otherwise `check`."
  paths:
    description: "What to check, one per line: charts, a repository root, or YAML holding HelmReleases, Kustomizations or Applications. Unset, the whole repository. For `report`, saved JSON results or folders of them."
  base:
    description: The git ref or path that this change replaces, or `none`. Unset, it comes from the event.
  all:
    description: "`true` checks unchanged targets too, and tries every object."
  repo:
    description: For `release`, the URL of the chart repository or OCI registry.
  from:
    description: For `release`, further upgrades to check, one per line. A number takes that many of the last published versions, and a version takes that one.
  require-published:
    description: For `release`, `true` fails a chart that is not found in `repo`, in place of taking it for a first release.
  config:
    description: The settings file, if not `.driftgate.yaml`.
  reconciler:
    description: Reconciler SPECs, one per line, such as `flux:mode=warn`. With none here or in the settings, all four are tried.
  installed-by:
    description: The reconciler that installed the base, if another one did.
  checks:
    description: The checks to run, separated by commas. Unset, all that apply.
  edits:
    description: A file of manual edits to try in place of the catalogue.
  crds:
    description: Files or folders of CRDs to install first, one per line.
  values:
    description: Values files, one per line.
  set:
    description: Values as for `helm --set`, one per line.
  set-string:
    description: Values as for `helm --set-string`, one per line.
  set-json:
    description: Values as for `helm --set-json`, one per line.
  namespace:
    description: The namespace of the release.
  release-name:
    description: The name of the release.
  kube-version:
    description: The Kubernetes version that templates see.
  api-versions:
    description: More API versions that templates see, one per line.
  cluster:
    description: "`kind`, `embedded` or `existing`."
    default: kind
  kubeconfig:
    description: The kubeconfig file of an `existing` cluster.
  kind-config:
    description: A kind config file, in place of the default single node.
  node-image:
    description: The kind node image.
  keep-cluster:
    description: "`true` leaves the kind cluster for later steps."
  pods:
    description: "`simulated` or `real`."
  pod-timeout:
    description: "How long real pods get to become ready, and hooks to finish. Unset, `5m`."
  fail-on:
    description: "The lowest severity that fails the step: `error`, `warning` or `never`. Unset, that of the settings, or else `error`."
  strict-drift:
    description: "`true` makes every stuck trial an error."
  accept-label:
    description: The pull request label under which findings do not gate, or `none`.
    default: driftgate-accept
  shard:
    description: "`I/N` checks one part of the targets, and posts no comment."
  jobs:
    description: How many `embedded` clusters run at once. It has no effect on the others.
  timeout:
    description: The time limit, such as `20m`.
  verbose:
    description: "`true` prints the long report in the log."
  comment:
    description: "`false` posts no comment."
    default: "true"
  comment-key:
    description: Gives this step a comment of its own. Set it in a matrix.
  token:
    description: The token that reads labels and writes the comment.
    default: ${{ github.token }}
  working-directory:
    description: The root of the checkout, if that is not the workspace.
    default: "."
  binary:
    description: The path of a driftgate binary to run, in place of a download or a build.

outputs:
  outcome:
    description: "`passed`, `failed` or `incomplete`."
    value: ${{ steps.run.outputs.outcome }}
  passed:
    description: "`true` or `false`."
    value: ${{ steps.run.outputs.passed }}
  targets:
    description: How many targets were checked.
    value: ${{ steps.run.outputs.targets }}
  errors:
    description: The number of new errors in the report.
    value: ${{ steps.run.outputs.errors }}
  warnings:
    description: The number of new warnings in the report, other than drift.
    value: ${{ steps.run.outputs.warnings }}
  drift-warnings:
    description: The number of new drift warnings, counting each cause once.
    value: ${{ steps.run.outputs.drift-warnings }}
  unchecked-changes:
    description: The number of changes that no experiment saw. They are among `errors` or `warnings` too, once for each message.
    value: ${{ steps.run.outputs.unchecked-changes }}
  json-file:
    description: The path of the JSON result.
    value: ${{ steps.run.outputs.json-file }}
  markdown-file:
    description: The path of the long Markdown report, as in the job summary.
    value: ${{ steps.run.outputs.markdown-file }}
  sarif-file:
    description: The path of the SARIF report.
    value: ${{ steps.run.outputs.sarif-file }}
  junit-file:
    description: The path of the JUnit report.
    value: ${{ steps.run.outputs.junit-file }}

# No expression appears inside a script, where its value would be run as code.
runs:
  using: composite
  steps:
    - name: Get driftgate
      id: prepare
      shell: bash
      env:
        INPUT_BINARY: ${{ inputs.binary }}
        ACTION_REPOSITORY: ${{ github.action_repository }}
        ACTION_REF: ${{ github.action_ref }}
      run: bash "$GITHUB_ACTION_PATH/action/prepare.sh"

    # prepare.sh copies action/build here. A remote action named in this
    # file would be downloaded by every run, even when its step is skipped.
    - name: Build driftgate
      if: steps.prepare.outputs.build-key != ''
      uses: ./.driftgate-build
      with:
        source: ${{ steps.prepare.outputs.source }}
        key: ${{ steps.prepare.outputs.build-key }}
        binary: ${{ steps.prepare.outputs.binary }}

    - name: Run driftgate
      id: run
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        DRIFTGATE_BINARY: ${{ steps.prepare.outputs.binary }}
        DRIFTGATE_KIND_NAME: ${{ steps.prepare.outputs.kind-name }}
        INPUT_MODE: ${{ inputs.mode }}
        INPUT_PATHS: ${{ inputs.paths }}
        INPUT_BASE: ${{ inputs.base }}
        INPUT_ALL: ${{ inputs.all }}
        INPUT_REPO: ${{ inputs.repo }}
        INPUT_FROM: ${{ inputs.from }}
        INPUT_REQUIRE_PUBLISHED: ${{ inputs.require-published }}
        INPUT_CONFIG: ${{ inputs.config }}
        INPUT_RECONCILER: ${{ inputs.reconciler }}
        INPUT_INSTALLED_BY: ${{ inputs.installed-by }}
        INPUT_CHECKS: ${{ inputs.checks }}
        INPUT_EDITS: ${{ inputs.edits }}
        INPUT_CRDS: ${{ inputs.crds }}
        INPUT_VALUES: ${{ inputs.values }}
        INPUT_SET: ${{ inputs.set }}
        INPUT_SET_STRING: ${{ inputs.set-string }}
        INPUT_SET_JSON: ${{ inputs.set-json }}
        INPUT_NAMESPACE: ${{ inputs.namespace }}
        INPUT_RELEASE_NAME: ${{ inputs.release-name }}
        INPUT_KUBE_VERSION: ${{ inputs.kube-version }}
        INPUT_API_VERSIONS: ${{ inputs.api-versions }}
        INPUT_CLUSTER: ${{ inputs.cluster }}
        INPUT_KUBECONFIG: ${{ inputs.kubeconfig }}
        INPUT_KIND_CONFIG: ${{ inputs.kind-config }}
        INPUT_NODE_IMAGE: ${{ inputs.node-image }}
        INPUT_KEEP_CLUSTER: ${{ inputs.keep-cluster }}
        INPUT_PODS: ${{ inputs.pods }}
        INPUT_POD_TIMEOUT: ${{ inputs.pod-timeout }}
        INPUT_FAIL_ON: ${{ inputs.fail-on }}
        INPUT_STRICT_DRIFT: ${{ inputs.strict-drift }}
        INPUT_ACCEPT_LABEL: ${{ inputs.accept-label }}
        INPUT_SHARD: ${{ inputs.shard }}
        INPUT_JOBS: ${{ inputs.jobs }}
        INPUT_TIMEOUT: ${{ inputs.timeout }}
        INPUT_VERBOSE: ${{ inputs.verbose }}
        INPUT_COMMENT: ${{ inputs.comment }}
        INPUT_COMMENT_KEY: ${{ inputs.comment-key }}
        INPUT_TOKEN: ${{ inputs.token }}
      # On cancel, the runner signals only the step's first process.
      run: exec "$DRIFTGATE_BINARY" action

    - name: Clean up
      if: always()
      shell: bash
      env:
        DRIFTGATE_KIND_NAME: ${{ steps.prepare.outputs.kind-name }}
        INPUT_CLUSTER: ${{ inputs.cluster }}
        INPUT_KEEP_CLUSTER: ${{ inputs.keep-cluster }}
      run: bash "$GITHUB_ACTION_PATH/action/cleanup.sh"
