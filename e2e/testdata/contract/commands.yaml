check:
  values: {short: f, takesValue: true}
  set: {takesValue: true}
  set-string: {takesValue: true}
  set-json: {takesValue: true}
  namespace: {short: "n", takesValue: true}
  release-name: {takesValue: true}
  kube-version: {takesValue: true}
  api-versions: {takesValue: true}
  crds: {takesValue: true}
  reconciler: {takesValue: true}
  installed-by: {takesValue: true}
  checks: {takesValue: true}
  edits: {takesValue: true}
  target: {takesValue: true}
  fail-on: {takesValue: true}
  strict-drift: {}
  shard: {takesValue: true}
  timeout: {takesValue: true}
  config: {takesValue: true}
  cluster: {takesValue: true, default: embedded}
  pods: {takesValue: true}
  jobs: {takesValue: true}
  kubeconfig: {takesValue: true}
  kind-config: {takesValue: true}
  node-image: {takesValue: true}
  kind-name: {takesValue: true}
  keep-cluster: {}
  cluster-logs: {}
  format: {takesValue: true, default: text}
  output: {takesValue: true}
  verbose: {short: v}
  base: {takesValue: true}
  all: {}
  help: {short: h}
release:
  values: {short: f, takesValue: true}
  set: {takesValue: true}
  set-string: {takesValue: true}
  set-json: {takesValue: true}
  namespace: {short: "n", takesValue: true}
  release-name: {takesValue: true}
  kube-version: {takesValue: true}
  api-versions: {takesValue: true}
  crds: {takesValue: true}
  reconciler: {takesValue: true}
  installed-by: {takesValue: true}
  checks: {takesValue: true}
  edits: {takesValue: true}
  target: {takesValue: true}
  fail-on: {takesValue: true}
  strict-drift: {}
  shard: {takesValue: true}
  timeout: {takesValue: true}
  config: {takesValue: true}
  cluster: {takesValue: true, default: embedded}
  pods: {takesValue: true}
  jobs: {takesValue: true}
  kubeconfig: {takesValue: true}
  kind-config: {takesValue: true}
  node-image: {takesValue: true}
  kind-name: {takesValue: true}
  keep-cluster: {}
  cluster-logs: {}
  format: {takesValue: true, default: text}
  output: {takesValue: true}
  verbose: {short: v}
  repo: {takesValue: true}
  help: {short: h}
report:
  comment: {}
  format: {takesValue: true, default: text}
  help: {short: h}
  output: {takesValue: true}
  verbose: {short: v}
explain:
  help: {short: h}
init:
  help: {short: h}
version:
  help: {short: h}
action:
  help: {short: h}
help:
  help: {short: h}
completion bash:
  help: {short: h}
  no-descriptions: {}
completion fish:
  help: {short: h}
  no-descriptions: {}
completion powershell:
  help: {short: h}
  no-descriptions: {}
completion zsh:
  help: {short: h}
  no-descriptions: {}
