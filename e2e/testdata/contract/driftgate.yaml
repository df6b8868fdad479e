# Every key of version 1, every reconciler option and every rule, with values that are not the defaults.
x-anchors:
  - &values [deploy/common.yaml, deploy/production.yaml]
version: 1
reconcilers:
  - helm3
  - helm3:force
  - helm4
  - helm4:force-conflicts
  - helm4:server-side=false,force-replace
  - flux
  - flux:mode=enabled,source=git,override-manager=kubectl
  - flux:mode=warn,source=oci
  - flux:mode=disabled,source=helm,server-side=false,force
  - argocd
  - argocd:server-side-apply,server-side-diff,respect-ignore-differences
  - argocd:replace
checks: [install, drift, rollout, upgrade, uninstall, version]
failOn: warning
strictDrift: true
kubeVersion: 1.34.0
apiVersions: [monitoring.coreos.com/v1]
exclude: ["charts/legacy-*"]
targets:
  - name: web-production
    chart: oci://registry.example.com/charts/web
    version: 1.2.3
    values: *values
    set: [replicaCount=3]
    namespace: shop
    releaseName: storefront
    reconcilers: [flux]
    prerequisites:
      - {name: widgets, manifests: deploy/widgets.yaml}
      - name: database
        chart: database
        repository: https://charts.example.com
        version: 2.x
        namespace: data
        values: [deploy/database.yaml]
        dependsOn: [widgets]
prerequisites:
  - {name: crds, manifests: deploy/crds}
  - name: operator
    chart: operator
    repository: https://charts.example.com
    version: 1.x
    namespace: operators
    values: [deploy/operator.yaml]
    dependsOn: [crds]
mirrors:
  https://charts.example.com: https://mirror.example.com/charts
flux:
  ignore:
    - paths: [/spec/replicas]
      target:
        group: apps
        version: v1
        kind: Deployment
        name: web-.*
        namespace: shop
        labelSelector: app=web
        annotationSelector: team=shop
argocd:
  ignoreDifferences:
    - group: apps
      kind: Deployment
      name: web
      namespace: shop
      jsonPointers: [/spec/replicas]
      jqPathExpressions: [.spec.template.metadata.annotations]
      managedFieldsManagers: [kube-controller-manager]
edits:
  - id: scale-up
    object: Deployment/web
    manager: kubectl
    subresource: scale
    patch: [{op: replace, path: /spec/replicas, value: 5}]
  - id: key-rename
    object: ConfigMap/web
    patch: [{op: move, from: /data/old, path: /data/new}]
  - {id: service-delete, object: Service/web, delete: true}
rules:
  install-fails: warning
  never-in-sync: warning
  drift-stuck: error
  drift-survives: "off"
  autoscaler-fight: warning
  finalizer-lost: warning
  unstable-render: warning
  version-rollout: warning
  version-breaks-upgrade: warning
  unrelated-rollout: error
  leftovers: "off"
  uninstall-hangs: warning
  upgrade-fails: warning
  upgrade-diverges: warning
  upgrade-deletes-data: warning
  missed-rollout: error
  replicas-reset: error
  version-not-bumped: error
waivers:
  - rule: drift-stuck
    reason: The port gets its name in 2.0.0.
    target: web-*
    object: Service/web
    edit: service-port-*
    reconciler: flux*
    until: 2.0.0
