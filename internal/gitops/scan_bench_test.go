package gitops

import (
	"fmt"
	"strings"
	"testing"
)

// BenchmarkScan reads 500 HelmReleases, each in a folder and under a Kustomization of its own or all under one.
func BenchmarkScan(b *testing.B) {
	const (
		count   = 500
		folder  = "apiVersion: kustomize.toolkit.fluxcd.io/v1\nkind: Kustomization\nmetadata: {name: %s, namespace: flux-system}\nspec: {interval: 1h, prune: true, path: %s, sourceRef: {kind: GitRepository, name: flux-system}}\n---\n"
		source  = "apiVersion: source.toolkit.fluxcd.io/v1\nkind: HelmRepository\nmetadata: {name: charts, namespace: shop}\nspec: {interval: 1h, url: 'https://charts.example.com'}\n---\n"
		release = "apiVersion: helm.toolkit.fluxcd.io/v2\nkind: HelmRelease\nmetadata: {name: %s, namespace: shop}\nspec: {interval: 1h, values: {replicas: 2}, chart: {spec: {chart: web, sourceRef: {kind: HelmRepository, name: charts}}}}\n"
	)
	for _, apart := range []bool{false, true} {
		var files strings.Builder
		root := source + fmt.Sprintf(folder, "apps", "apps")
		if apart {
			root = source
		}
		for i := range count {
			name := fmt.Sprint("app", i)
			fmt.Fprintf(&files, "-- apps/%s/kustomization.yaml\nresources: [release.yaml]\n-- apps/%[1]s/release.yaml\n%s", name, fmt.Sprintf(release, name))
			if apart {
				root += fmt.Sprintf(folder, name, "apps/"+name)
			}
		}
		dir := unpack(b, files.String()+"-- clusters/prod/all.yaml\n"+root)
		b.Run(fmt.Sprint("apart=", apart), func(b *testing.B) {
			for b.Loop() {
				if len(scan(b, dir).Entries) < count {
					b.Fatal("some releases were not found")
				}
			}
		})
	}
}
