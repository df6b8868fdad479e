// Package checks holds the experiments that driftgate runs, and the rules that they judge by.
//
// A check is a plain value in a file of its own, and one line in All.
package checks

import (
	"context"
	"slices"

	"github.com/driftgate/driftgate/internal/lab"
	"github.com/driftgate/driftgate/internal/result"
	"github.com/driftgate/driftgate/internal/unit"
)

// Check is one experiment.
type Check struct {
	Name  string
	Rules []Rule
	// NeedsBase says that it compares with the version that the chart replaces.
	NeedsBase bool
	// Run works on a release in a cluster. An error means that it could not run; findings go to the session.
	Run func(context.Context, *lab.Session) error
	// Inspect takes the place of Run in a check that needs no cluster and no reconciler.
	Inspect func(unit.Target) []result.Finding
}

// Rule is one kind of finding. Its texts serve reports, "driftgate explain" and the manual alike.
type Rule struct {
	Name     string
	Severity result.Severity
	// Title is what was seen, Why is why it matters, and Mend is the usual way out.
	Title, Why, Mend string
	// More is what else a reader of the manual should know.
	More string
}

// All is in the order of running. Install comes first, and runs even when not asked for,
// since the others need a release; uninstall ends that release, and upgrade starts from the base.
var All = []Check{install, drift, rollout, uninstall, upgrade, version}

// Names returns the names of the checks.
func Names() []string {
	var names []string
	for _, check := range All {
		names = append(names, check.Name)
	}
	return names
}

// Lookup returns a rule and the check that it belongs to.
func Lookup(name string) (Rule, Check, bool) {
	for _, check := range All {
		if i := slices.IndexFunc(check.Rules, func(rule Rule) bool { return rule.Name == name }); i >= 0 {
			return check.Rules[i], check, true
		}
	}
	return Rule{}, Check{}, false
}

// finding starts a finding of the rule, with its own severity and usual mend.
func (r Rule) finding(message string) result.Finding {
	return result.Finding{Rule: r.Name, Severity: r.Severity, Message: message, Mend: r.Mend}
}
