package report

import (
	"testing"

	"github.com/driftgate/driftgate/internal/result"
)

func TestTargetsWithoutAChartAreToldApartByKindAndName(t *testing.T) {
	plain := func(name string) result.Target {
		return result.Target{Name: name, Kind: "Kustomization", Path: "clusters/apps.yaml", Changes: []result.Change{{
			Objects: []result.ObjectChange{{Object: "ConfigMap/settings", Action: result.Changed}},
		}}}
	}
	r := decided(plain("apps"), plain("Kustomization/infra"))
	wantTimes(t, words(t, "text", r), map[string]int{"Kustomization apps: 1 object changed": 1, "Kustomization/infra: 1 object changed": 1, "Kustomization Kustomization": 0})
	for _, format := range forPeople {
		wantTimes(t, words(t, format, r), map[string]int{"chart": 0, "->": 0})
	}
	if file := fileOf(result.Target{Kind: "Application", Path: "apps/web"}); file != "apps/web" {
		t.Error(file)
	}
}

func TestARemovalSaysWhyAndWhatGoes(t *testing.T) {
	const why = "The HelmRelease is removed, so Flux uninstalls the release."
	r := decided(result.Target{Name: "web", Chart: "web", BaseVersion: "1.0.0", Changes: []result.Change{{
		Removal: why, Objects: []result.ObjectChange{{Object: "Deployment/web", Action: result.Removed}, {Object: "Secret/web", Action: result.Removed}},
	}}})
	for _, format := range forPeople {
		wantTimes(t, words(t, format, r), map[string]int{why: 1, "2 objects removed": 1, "eletes Deployment/web, Secret/web": 1, "nothing restarts": 0})
	}
}
