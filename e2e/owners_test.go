package e2e

import (
	"slices"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/driftgate/driftgate/internal/source/render"
)

// owners are an object's managedFields, without those of the cluster's own controllers.
// It leaves out their times too, since the server drops a write that changes nothing else.
func owners(obj *unstructured.Unstructured) []metav1.ManagedFieldsEntry {
	entries := slices.DeleteFunc(obj.GetManagedFields(), func(entry metav1.ManagedFieldsEntry) bool {
		return entry.Subresource == "status" || entry.Manager == "kube-controller-manager"
	})
	for i := range entries {
		entries[i].Time = nil
	}
	return entries
}

func ownerNames(obj *unstructured.Unstructured) []string {
	var names []string
	for _, entry := range owners(obj) {
		names = append(names, entry.Manager+" "+string(entry.Operation))
	}
	return names
}

func TestFieldManagers(t *testing.T) {
	for _, c := range []struct{ spec, owner string }{
		{"helm3", "helm Update"},
		{"flux", "helm-controller Apply"},
		{"helm4", "helm Apply"},
		{"flux:server-side=false", "helm-controller Update"},
		{"helm4:server-side=false", "helm Update"},
		{"argocd", "argocd-controller Update"},
		{"argocd:server-side-apply", "argocd-controller Apply"},
	} {
		t.Run(c.spec, func(t *testing.T) {
			s := install(t, fixture(t, "checksum-over-labels").path("chart"), c.spec)
			must(t, s.Reconciler.Upgrade(t.Context(), render.Input{Release: s.Release, Version: "1.0.1"}))
			upgraded := s.look(t)
			wantEqual(t, "the number of objects", len(upgraded.Live), 2)
			for ref, live := range upgraded.Live {
				wantEqual(t, "owners of the installed "+ref.String(), ownerNames(s.Fresh.Live[ref]), []string{c.owner})
				wantEqual(t, "owners of the upgraded "+ref.String(), ownerNames(live), []string{c.owner})
			}
		})
	}
}

// Only an edit that finds the right manager on the live object can be made, so each trial shows who owned it.
func TestFieldManagersOfARenamedBinarySideBySide(t *testing.T) {
	t.Parallel()
	w := newWorkspace(t).chart("chart", configMap).write("edits.yaml", `
- {id: helm, object: ConfigMap/app, patch: [{op: test, path: /metadata/managedFields/0/manager, value: helm}, &edit {op: replace, path: /data/greeting, value: edited}]}
- {id: helm-controller, object: ConfigMap/app, patch: [{op: test, path: /metadata/managedFields/0/manager, value: helm-controller}, *edit]}
- {id: argocd-controller, object: ConfigMap/app, patch: [{op: test, path: /metadata/managedFields/0/manager, value: argocd-controller}, *edit]}
`)
	got := map[string][]string{}
	for _, trial := range check(t, w.dir, passed, "chart --edits edits.yaml --checks drift --jobs 4").Trials {
		got[trial.Reconciler] = append(got[trial.Reconciler], trial.Edit)
	}
	wantEqual(t, "owners", got, map[string][]string{"helm3": {"helm"}, "helm4": {"helm"}, "flux": {"helm-controller"}, "argocd": {"argocd-controller"}})
}
