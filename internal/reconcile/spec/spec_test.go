package spec_test

import (
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/driftgate/driftgate/internal/reconcile/spec"
)

var valid = map[string]spec.Spec{
	"helm3":                                 {Name: spec.Helm3},
	"helm3:force":                           {Name: spec.Helm3, Replace: true},
	"helm4:force-conflicts":                 {Name: spec.Helm4, ForceConflicts: true},
	"helm3:reuse-values":                    {Name: spec.Helm3, ReuseValues: true},
	"helm4:reuse-values":                    {Name: spec.Helm4, ReuseValues: true},
	"helm4:server-side=false,force-replace": {Name: spec.Helm4, ClientSide: true, Replace: true},
	"flux":                                  {Name: spec.Flux, Mode: spec.ModeEnabled},
	"flux:mode=warn, source=git":            {Name: spec.Flux, Mode: spec.ModeWarn, Source: spec.SourceGit},
	"flux:mode=disabled,source=helm,force,server-side=false": {
		Name: spec.Flux, Mode: spec.ModeDisabled, Source: spec.SourceHelm, Replace: true, ClientSide: true,
	},
	"flux:override-manager=kubectl,override-manager=a:b=c": {Name: spec.Flux, Mode: spec.ModeEnabled, OverrideManagers: []string{"kubectl", "a:b=c"}},
	"argocd:server-side-apply,server-side-diff":            {Name: spec.ArgoCD, ServerSideApply: true, ServerSideDiff: true},
	"flux-kustomize": {Name: spec.FluxKustomize},
	"flux-kustomize:force,override-manager=ops": {Name: spec.FluxKustomize, Recreate: true, OverrideManagers: []string{"ops"}},
	"argocd:replace,respect-ignore-differences": {Name: spec.ArgoCD, Replace: true, RespectIgnoreDifferences: true},
}

func TestParse(t *testing.T) {
	for text, want := range valid {
		want.Text = text
		if got, err := spec.Parse(text); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("got %+v and %v, want %+v", got, err, want)
		}
	}
}

func TestParseRefusesWithTheFix(t *testing.T) {
	for text, fix := range map[string]string{
		"":                    "use one of helm3, helm4, flux, argocd",
		"helm":                `unknown reconciler "helm"`,
		"helm3:":              `no option "": use force`,
		"helm3:force=true":    `no option "force=true"`,
		"helm4:force":         "use force-conflicts, force-replace",
		"helm4:force-replace": "use helm4:server-side=false,force-replace",
		"helm4:force-conflicts,server-side=false": "force-conflicts needs server-side apply",
		"flux:override-manager=":                  "override-manager=PREFIX",
		"flux:mode=off":                           "mode=disabled",
		"flux:mode=warn,mode=enabled":             "mode is given twice",
		"flux:source=git,source=oci":              "source is given twice",
		"argocd:override-manager=kubectl":         `argocd has no option "override-manager=kubectl"`,
	} {
		if _, err := spec.Parse(text); err == nil || !strings.Contains(err.Error(), fix) {
			t.Errorf("%q: got %v, want %q", text, err, fix)
		}
	}
}

func TestOnlyGitAndOCITrackRevisions(t *testing.T) {
	for source, want := range map[spec.Source]bool{"": false, spec.SourceHelm: false, spec.SourceGit: true, spec.SourceOCI: true} {
		if source.TracksRevisions() != want {
			t.Errorf("%q: want %t", source, want)
		}
	}
}

func TestTheOrderOfOptionsDoesNotMatter(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	options := []string{"force", "force-conflicts", "force-replace", "server-side=false", "mode=warn", "mode=disabled", "source=oci", "replace", "server-side-apply"}
	accepted := 0
	for range 2000 {
		random.Shuffle(len(options), reflect.Swapper(options))
		name, chosen := spec.Names[random.IntN(len(spec.Names))], options[:2+random.IntN(2)]
		first, firstErr := spec.Parse(name + ":" + strings.Join(chosen, ","))
		slices.Reverse(chosen)
		second, secondErr := spec.Parse(name + ":" + strings.Join(chosen, ","))
		if firstErr == nil {
			accepted++
		}
		second.Text = first.Text
		if (firstErr == nil) != (secondErr == nil) || !reflect.DeepEqual(first, second) {
			t.Fatalf("%s with %q: %+v (%v), but reversed %+v (%v)", name, chosen, first, firstErr, second, secondErr)
		}
	}
	if accepted < 50 {
		t.Errorf("only %d were accepted", accepted)
	}
}

func FuzzParse(f *testing.F) {
	for text := range valid {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		s, err := spec.Parse(text)
		if err != nil {
			if strings.ContainsAny(err.Error(), "\n\x1b") {
				t.Errorf("the error is not one plain line: %q", err)
			}
			return
		}
		if s.Text != text || !slices.Contains(spec.Names, string(s.Name)) || (s.Name == spec.Flux) != (s.Mode != "") || slices.Contains(s.OverrideManagers, "") {
			t.Errorf("%q gives %+v", text, s)
		}
	})
}

func TestClientSideOnlyKeepsTheOtherOptions(t *testing.T) {
	for text, want := range map[string]spec.Spec{
		"helm4:force-conflicts": {Name: spec.Helm4},
		"flux:source=git,force": {Name: spec.Flux, Mode: spec.ModeEnabled, Source: spec.SourceGit},
		"argocd:server-side-apply,server-side-diff,respect-ignore-differences": {Name: spec.ArgoCD, RespectIgnoreDifferences: true},
	} {
		want.Text, want.ClientSide = text, true
		if s, err := spec.Parse(text); err != nil || !reflect.DeepEqual(s.ClientSideOnly(), want) {
			t.Errorf("got %+v and %v, want %+v", s.ClientSideOnly(), err, want)
		}
	}
}

func TestOnlyFluxWithNoSourceMayTrackRevisions(t *testing.T) {
	for text, want := range map[string]bool{"flux": true, "flux:force": true, "flux:source=git": false, "flux:source=helm": false, "helm4": false} {
		if s, err := spec.Parse(text); err != nil || s.MayTrackRevisions() != want {
			t.Errorf("%s: want %t (%v)", text, want, err)
		}
	}
}
