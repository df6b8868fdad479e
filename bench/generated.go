package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
)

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
data: {level: info}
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

func measureScale() error {
	for _, pair := range [][2]struct{ charts, objects int }{{{1, 50}, {1, 500}}, {{1, 5}, {20, 5}}} {
		var runs [2]measurement
		for i, size := range pair {
			var err error
			if runs[i], err = measureGenerated(size.charts, size.objects); err != nil {
				return err
			}
			fmt.Printf("%2d x %3d objects: %s\n", size.charts, size.objects, runs[i])
		}
		fmt.Printf("  %.1f times the time, %.1f times the CPU\n", runs[1].wall.Seconds()/runs[0].wall.Seconds(), runs[1].cpu.Seconds()/runs[0].cpu.Seconds())
	}
	return nil
}

func measureGenerated(charts, objects int) (_ measurement, err error) {
	dir, err := os.MkdirTemp("", "driftgate-bench-")
	if err != nil {
		return measurement{}, err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(dir)) }()
	for i := range charts {
		chart := filepath.Join(dir, fmt.Sprint("chart", i))
		if err := errors.Join(
			os.MkdirAll(filepath.Join(chart, "templates"), 0o700),
			os.WriteFile(filepath.Join(chart, "Chart.yaml"), fmt.Appendf(nil, "apiVersion: v2\nname: chart%d\nversion: 1.0.0\n", i), 0o600),
			os.WriteFile(filepath.Join(chart, "templates", "all.yaml"), fmt.Appendf(nil, serviceTemplate, objects/5), 0o600),
		); err != nil {
			return measurement{}, err
		}
	}
	return driftgate("check", dir, "--reconciler", "helm3")
}
