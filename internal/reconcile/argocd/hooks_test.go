package argocd

import (
	"fmt"
	"slices"
	"testing"

	"github.com/driftgate/driftgate/internal/object"
	"github.com/driftgate/driftgate/internal/unit"
)

func TestThePhasesOfAHook(t *testing.T) {
	for annotations, want := range map[string][]phase{
		"helm.sh/hook: 'pre-install, post-upgrade'":                     {preSync, postSync},
		"helm.sh/hook: 'test,pre-rollback'":                             nil,
		"helm.sh/hook: test, argocd.argoproj.io/hook: PostSync":         {postSync},
		"helm.sh/hook: pre-install, argocd.argoproj.io/hook: Sync":      {syncPhase},
		"helm.sh/hook: pre-install, argocd.argoproj.io/hook: Skip":      nil,
		"helm.sh/hook: pre-install, argocd.argoproj.io/hook: Unheard":   {preSync},
		"helm.sh/hook: post-delete, argocd.argoproj.io/hook: PreSync":   {preSync, postDelete},
		"helm.sh/hook: pre-install, argocd.argoproj.io/hook: PreDelete": {preSync, preDelete},
	} {
		hook := one(t, annotated("Pod", "a", annotations))
		got := slices.DeleteFunc([]phase{preSync, syncPhase, postSync, preDelete, postDelete}, func(p phase) bool { return !runsIn(hook, p) })
		if !slices.Equal(got, want) {
			t.Errorf("%s: got %v, want %v", annotations, got, want)
		}
	}
}

func TestWave(t *testing.T) {
	for annotations, want := range map[string]int{
		"":                          0,
		"helm.sh/hook-weight: '-5'": -5,
		"helm.sh/hook-weight: '-5', argocd.argoproj.io/sync-wave: '2'":  2,
		"helm.sh/hook-weight: '-5', argocd.argoproj.io/sync-wave: late": -5,
	} {
		if got := wave(one(t, annotated("Pod", "a", annotations))); got != want {
			t.Errorf("%s: got %d, want %d", annotations, got, want)
		}
	}
}

func TestDeletePolicy(t *testing.T) {
	for annotations, want := range map[string][2]bool{
		"":                                    {true, false},
		"helm.sh/hook-delete-policy: unheard": {true, false},
		"helm.sh/hook-delete-policy: hook-failed":                           {false, false},
		"helm.sh/hook-delete-policy: 'before-hook-creation,hook-succeeded'": {true, true},
		"argocd.argoproj.io/hook-delete-policy: HookSucceeded":              {false, true},
		"argocd.argoproj.io/hook-delete-policy: hook-succeeded":             {true, false},
	} {
		beforeCreation, onSuccess := deletePolicy(one(t, annotated("Pod", "a", annotations)))
		if got := [2]bool{beforeCreation, onSuccess}; got != want {
			t.Errorf("%s: got %v, want %v", annotations, got, want)
		}
	}
}

func TestAnObjectsOptionOverridesTheApplications(t *testing.T) {
	for _, c := range []struct {
		application, own     string
		refusesPrune, spared bool
	}{
		{"", "", false, false},
		{"Prune=false", "", true, false},
		{"Prune=confirm", "", true, false},
		{"Prune=false", "Prune=true", false, false},
		{"Delete=false", "", false, true},
		{"Delete=false", "Delete=confirm", false, false},
		{"", "Replace=true, Prune=false,Delete=false", true, true},
	} {
		r := withSettings(unit.ArgoSettings{SyncOptions: []string{c.application}})
		live := one(t, annotated("Secret", "a", syncOptions+": '"+c.own+"'"))
		if r.refusesPrune(live) != c.refusesPrune || r.spared(live) != c.spared {
			t.Errorf("%+v: got %t and %t", c, r.refusesPrune(live), r.spared(live))
		}
	}
}

func TestARevisionKeepsTheLastOfOneName(t *testing.T) {
	v := newRevision(parse(t,
		annotated("Secret", "plain", ""),
		annotated("Secret", "old-crd-hook", "helm.sh/hook: crd-install"),
		annotated("Secret", "hidden", ""),
		annotated("Secret", "skipped", "argocd.argoproj.io/hook: Skip"),
		annotated("Endpoints", "excluded", ""),
		annotated("Secret", "hidden", "helm.sh/hook: post-install"),
		annotated("Pod", "twice", "helm.sh/hook: 'post-install,pre-delete'"),
		annotated("Pod", "twice", "helm.sh/hook: pre-upgrade"),
		"{apiVersion: v1, kind: Pod, metadata: {generateName: a-, annotations: {helm.sh/hook: pre-install}}}",
		"{apiVersion: v1, kind: Pod, metadata: {generateName: b-, annotations: {helm.sh/hook: pre-install}}}",
	), unit.ArgoSettings{})
	refs := func(manifests []object.Manifest) (refs []object.Ref) {
		for _, manifest := range manifests {
			refs = append(refs, manifest.Ref())
		}
		return refs
	}
	got := fmt.Sprint(refs(v.manifests), refs(v.namedHooks(preSync, 7)), refs(v.hooks[postSync]), refs(v.hooks[preDelete]), v.skipped, v.excluded)
	want := "[Secret/old-crd-hook Secret/plain] [Pod/twice Pod/a-presync-7 Pod/b-presync-7] [Secret/hidden] [Pod/twice] [Secret/skipped] [Endpoints/excluded]"
	if got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}
