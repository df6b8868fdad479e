version: "2"
linters:
  default: standard
  enable: [depguard, errorlint, misspell, revive, unparam]
  settings:
    # Imports point one way. docs/architecture.md has the picture.
    depguard:
      rules:
        control-plane:
          files: ["!**/internal/cli/**", "!**/controlplane/**"]
          deny:
            - {pkg: github.com/driftgate/driftgate/internal/cluster/embedded/controlplane, desc: only the entry point links the control plane}
            - {pkg: k8s.io/kubernetes/cmd, desc: only the control plane runs servers}
            - {pkg: go.etcd.io, desc: only the control plane runs servers}
        top:
          files: ["**/checks/**", "**/internal/**", "!**/internal/cli/**"]
          deny:
            - {pkg: github.com/driftgate/driftgate/internal/cli, desc: nothing below the commands knows them}
            - {pkg: github.com/driftgate/driftgate/internal/runner, desc: only the commands start a run}
        checks:
          files: ["**/checks/**", "**/internal/lab/**", "**/internal/trial/**"]
          deny:
            - {pkg: github.com/driftgate/driftgate/internal/cluster/, desc: "a check knows the interfaces, not who implements them"}
            - {pkg: github.com/driftgate/driftgate/internal/reconcile/argocd, desc: "a check knows the interfaces, not who implements them"}
            - {pkg: github.com/driftgate/driftgate/internal/reconcile/flux, desc: "a check knows the interfaces, not who implements them"}
            - {pkg: github.com/driftgate/driftgate/internal/reconcile/helm, desc: "a check knows the interfaces, not who implements them"}
            - {pkg: github.com/driftgate/driftgate/internal/worker, desc: workers run checks}
            - {pkg: github.com/driftgate/driftgate/internal/report, desc: checks make findings and print nothing}
        below-checks:
          files: ["**/internal/reconcile/**", "**/internal/sandbox/**", "**/internal/cluster/**", "**/internal/target/**", "**/internal/edit/**", "**/internal/object/**"]
          deny:
            - {pkg: github.com/driftgate/driftgate/checks, desc: checks build on this}
            - {pkg: github.com/driftgate/driftgate/internal/lab, desc: checks build on this}
            - {pkg: github.com/driftgate/driftgate/internal/trial, desc: checks build on this}
        from-a-result-alone:
          files: ["**/internal/result/**", "**/internal/report/**", "**/internal/github/**"]
          deny:
            - {pkg: k8s.io, desc: reports come from a result alone}
            - {pkg: helm.sh, desc: reports come from a result alone}
            - {pkg: github.com/driftgate/driftgate/checks, desc: reports come from a result alone}
formatters:
  enable: [gofmt]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
