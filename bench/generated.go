package main

import "fmt"

// serviceTemplate renders five objects for each service.
const serviceTemplate = `{{- range $i := until %d }}
---
apiVersion: v1
kind: ServiceAccount
metadata: {name: s{{ $i }}}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: s{{ $i }}}
data: {level: "{{ $.Values.level }}"}
---
apiVersion: v1
kind: Secret
metadata: {name: s{{ $i }}}
stringData: {token: token-of-{{ $i }}}
---
apiVersion: v1
kind: Service
metadata: {name: s{{ $i }}}
spec: {selector: {app: s{{ $i }}}, ports: [{name: http, port: 80}]}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: s{{ $i }}}
spec:
  replicas: 2
  selector: {matchLabels: {app: s{{ $i }}}}
  template:
    metadata: {labels: {app: s{{ $i }}}}
    spec:
      containers:
        - name: app
          image: example.invalid/app:1
          ports: [{name: http, containerPort: 80}]
          env: [{name: LEVEL, value: info}]
{{- end }}
`

func generatedChart(objects int) map[string]string {
	return map[string]string{
		"chart/Chart.yaml":         "apiVersion: v2\nname: generated\nversion: 1.0.0\n",
		"chart/values.yaml":        "level: info\n",
		"chart/templates/all.yaml": fmt.Sprintf(serviceTemplate, objects/5),
	}
}

const (
	fluxRoot = `apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata: {name: apps, namespace: flux-system}
spec: {interval: 1h, prune: true, path: ./apps, sourceRef: {kind: GitRepository, name: flux-system}}
`
	helmRelease = `apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata: {name: app%d, namespace: app%[1]d}
spec:
  interval: 1h
  driftDetection: {mode: enabled}
  chart: {spec: {chart: ./chart, sourceRef: {kind: GitRepository, name: flux-system, namespace: flux-system}}}
  values: {level: info}
`
)

// generatedReleases is a Flux repository in which each HelmRelease has a folder, and all share one small chart.
func generatedReleases(count int) map[string]string {
	files := generatedChart(5)
	files["clusters/prod/apps.yaml"] = fluxRoot
	for i := range count {
		files[fmt.Sprintf("apps/app%d/kustomization.yaml", i)] = "resources: [release.yaml]\n"
		files[fmt.Sprintf("apps/app%d/release.yaml", i)] = fmt.Sprintf(helmRelease, i)
	}
	return files
}

// podinfoCIFiles each set one option, so that no two render alike.
func podinfoCIFiles() map[string]string {
	files := map[string]string{}
	for i, values := range []string{
		"{}", "replicaCount: 3", "logLevel: debug", "ui: {message: hello}", "backend: http://backend:9898",
		"faults: {delay: true}", "service: {type: NodePort}", "service: {annotations: {team: web}}", "h2c: {enabled: true}", "extraArgs: [--unhealthy]",
		"extraEnvs: [{name: EXTRA, value: extra}]", "hpa: {enabled: true, cpu: 80}", "redis: {enabled: true}", "serviceAccount: {enabled: true}", "ingress: {enabled: true}",
		"podSecurityContext: {fsGroup: 101}", "resources: {limits: {memory: 256Mi}}", "nodeSelector: {disk: ssd}", "podAnnotations: {team: web}", "tolerations: [{operator: Exists}]",
	} {
		files[fmt.Sprintf("chart/ci/%02d-values.yaml", i)] = values + "\n"
	}
	return files
}
