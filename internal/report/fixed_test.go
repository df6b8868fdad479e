package report

import (
	"strings"
	"testing"

	"github.com/driftgate/driftgate/internal/result"
)

func TestFixedTellsWhatWasDoneAndWhatIsLeft(t *testing.T) {
	raised := func(rule, reconciler string, state result.State, fix *result.Fix, noFix string) result.Finding {
		return result.Finding{Rule: rule, Reconciler: reconciler, State: state, Object: "Deployment/web", File: "a.yaml", Line: 3, Message: "It happens.", Fix: fix, NoFix: noFix}
	}
	fix := &result.Fix{Summary: "Takes it off.", Edits: []result.TextEdit{{File: "b.tpl"}, {File: "b.tpl"}}}
	r := result.Result{Targets: []result.Target{{Name: "web", Reconcilers: []string{"helm3", "flux"}, Findings: []result.Finding{
		raised("version-rollout", "helm3", result.New, fix, ""), raised("version-rollout", "flux", result.New, fix, ""),
		raised("autoscaler-fight", "flux", result.New, nil, "it brings another"),
		raised("leftovers", "flux", result.Existing, nil, ""), raised("never-in-sync", "flux", result.Waived, nil, ""),
	}}}}
	const want = `Fixed 1 finding:
  version-rollout: Deployment/web
    Takes it off.
    b.tpl

Left for you, with more from driftgate check:
  autoscaler-fight: Deployment/web under flux
    a.yaml:3
    It happens.
    Not fixed: it brings another.

Already in the base, and so left alone:
  leftovers: Deployment/web under flux
    a.yaml:3
`
	if got := Fixed(r, false); got != want {
		t.Errorf("got:\n%s", got)
	}
	if got := Fixed(r, true); !strings.HasPrefix(got, "Would fix 1 finding:") {
		t.Errorf("a dry run says:\n%s", got)
	}
	if got := Fixed(result.Result{Errors: []string{"no cluster"}}, false); strings.Contains(got, "Nothing to fix") || !strings.Contains(got, "no cluster") {
		t.Errorf("an incomplete run says:\n%s", got)
	}
}

func TestASARIFFixReplacesWholeLines(t *testing.T) {
	for old, want := range map[string]sarifRegion{
		"a\r\nb\r\n": {StartLine: 4, StartColumn: 1, EndLine: 6, EndColumn: 1},
		"a\nthe end": {StartLine: 4, StartColumn: 1, EndLine: 5},
	} {
		edit := result.TextEdit{File: "a b.yaml", Line: 4, EndLine: 5, OldText: old, NewText: "{{ .a }}\n"}
		change := sarifFixes(&result.Fix{Edits: []result.TextEdit{edit}})[0].Changes[0]
		if got := change.Replacements[0]; got.Deleted != want || got.Inserted.Text != edit.NewText || change.Artifact.URI != "a%20b.yaml" {
			t.Errorf("%q: %+v", old, change)
		}
	}
}
