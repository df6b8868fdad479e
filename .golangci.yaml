version: "2"
linters:
  default: standard
  enable: [depguard, errorlint, misspell, revive, unparam]
  settings:
    # Imports point one way. docs/architecture.md has the picture.
    depguard:
      rules:
        control-plane:
          files: ["!**/cmd/**", "!**/e2e/**", "!**/bench/**", "!**/controlplane/**"]
          deny:
            - {pkg: github.com/driftgate/driftgate/internal/cluster/embedded/controlplane, desc: only the entry point links the control plane}
            - {pkg: k8s.io/kubernetes/cmd, desc: only the control plane runs servers}
            - {pkg: go.etcd.io, desc: only the control plane runs servers}
        top:
          files: ["**/checks/**", "**/internal/**", "!**/internal/cli/**"]
          deny:
            - {pkg: github.com/driftgate/driftgate/internal/cli, desc: nothing below the commands knows them}
            - {pkg: github.com/driftgate/driftgate/internal/runner, desc: only the commands start a run}
        pure:
          files: ["**/checks/**", "**/internal/record/**", "**/internal/gate/**"]
          deny:
            - {pkg: k8s.io/client-go, desc: rules and the gate need no cluster}
            - {pkg: helm.sh, desc: rules and the gate need no chart}
            - {pkg: github.com/driftgate/driftgate/internal/sandbox, desc: rules and the gate need no cluster}
            - {pkg: github.com/driftgate/driftgate/internal/experiment, desc: rules read records}
            - {pkg: github.com/driftgate/driftgate/internal/report, desc: rules and the gate print nothing}
        experiments:
          files: ["**/internal/experiment/**", "**/internal/trial/**"]
          deny:
            - {pkg: github.com/driftgate/driftgate/checks, desc: experiments judge nothing}
            - {pkg: github.com/driftgate/driftgate/internal/gate, desc: experiments judge nothing}
            - {pkg: github.com/driftgate/driftgate/internal/cluster/, desc: "an experiment knows the interfaces, not who implements them"}
            - {pkg: github.com/driftgate/driftgate/internal/reconcile/argocd, desc: "an experiment knows the interfaces, not who implements them"}
            - {pkg: github.com/driftgate/driftgate/internal/reconcile/flux, desc: "an experiment knows the interfaces, not who implements them"}
            - {pkg: github.com/driftgate/driftgate/internal/reconcile/helm, desc: "an experiment knows the interfaces, not who implements them"}
            - {pkg: github.com/driftgate/driftgate/internal/reconcile/kustomization, desc: "an experiment knows the interfaces, not who implements them"}
        below-experiments:
          files: ["**/internal/reconcile/**", "**/internal/sandbox/**", "**/internal/cluster/**", "**/internal/source/**", "**/internal/edit/**", "**/internal/object/**"]
          deny:
            - {pkg: github.com/driftgate/driftgate/checks, desc: checks build on this}
            - {pkg: github.com/driftgate/driftgate/internal/experiment, desc: experiments build on this}
            - {pkg: github.com/driftgate/driftgate/internal/trial, desc: experiments build on this}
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
