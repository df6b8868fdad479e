package e2e

import (
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/driftgate/driftgate/fixtures"
	"github.com/driftgate/driftgate/internal/result"
)

func cases(t *testing.T) map[string]fixtures.Case {
	t.Helper()
	all, err := fixtures.Cases()
	must(t, err)
	byName := map[string]fixtures.Case{}
	for _, c := range all {
		byName[c.Name] = c
	}
	return byName
}

// caseArgs are a case's paths and flags, from the root of the repository.
func caseArgs(c fixtures.Case) []string {
	folder := path.Join("fixtures", c.Name)
	args := []string{folder + "/chart"}
	if c.HasBase {
		args = append(args, "--base", folder+"/base")
	}
	for _, arg := range c.Args {
		if strings.HasSuffix(arg, ".yaml") {
			arg = path.Join(folder, arg)
		}
		args = append(args, arg)
	}
	return args
}

// checkCase runs a case under some of its reconcilers, and compares the findings with its want.json.
func checkCase(t *testing.T, c fixtures.Case, specs []string, flags ...string) result.Result {
	t.Helper()
	args := slices.Concat(caseArgs(c), reconcilerFlags(specs), flags)
	r := newCommand(t, repositoryRoot, checkJSON, args...).start().finish(passed, failed).result()
	target := r.Targets[0]
	wantEqual(t, "the reconcilers that ran", target.Reconcilers, specs)
	for _, spec := range append([]string{""}, specs...) {
		var raised []fixtures.Finding
		var details string
		for _, f := range target.Findings {
			if f.Reconciler == spec && f.State != result.Fixed {
				raised = append(raised, fixtures.Finding{Rule: f.Rule, Object: f.Object, Fields: fieldsOf(f)})
				if !f.AboutTrial() {
					details += fmt.Sprintf("\n%s on %s: %s %s", f.Rule, f.Object, f.Message, f.Detail)
				}
			}
		}
		if diff := cmp.Diff(c.Findings[spec], c.JudgedFindings(spec, raised), cmpopts.EquateEmpty()); diff != "" {
			t.Errorf("%s under %q (-want +got):\n%s%s", c.Name, spec, diff, details)
		}
	}
	return r
}

// fieldsOf joins Field and Fields, which repeats it, so that a fault in either shows.
func fieldsOf(f result.Finding) []string {
	if f.Field == "" {
		return f.Fields
	}
	return slices.Compact(append([]string{f.Field}, f.Fields...))
}

func TestFixtures(t *testing.T) {
	t.Parallel()
	all := cases(t)
	for _, name := range slices.Sorted(maps.Keys(all)) {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			c := all[name]
			wantEqual(t, "passed", checkCase(t, c, c.Reconcilers()).Passed, c.Passed)
		})
	}
}
