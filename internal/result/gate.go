package result

import (
	"cmp"
	"slices"
)

// FailOn is the lowest severity that gates.
type FailOn string

// The levels of --fail-on.
const (
	FailOnError   FailOn = "error"
	FailOnWarning FailOn = "warning"
	FailNever     FailOn = "never"
)

// Gates reports whether the finding fails a run at this level.
func (level FailOn) Gates(f Finding) bool {
	return f.State == New && level != FailNever && (f.Severity == Error || level == FailOnWarning)
}

// Outcome is the gate's answer for these targets.
func (level FailOn) Outcome(targets ...Target) Outcome {
	outcome := Passed
	for _, t := range targets {
		if slices.ContainsFunc(t.NotChecked, func(n NotChecked) bool { return n.Blocking }) {
			return Incomplete
		}
		if slices.ContainsFunc(t.Findings, level.Gates) {
			outcome = Failed
		}
	}
	return outcome
}

// Decide puts the result in its one order and sets Outcome and Passed.
func (r *Result) Decide() {
	r.Schema = Schema
	r.sort()
	r.Outcome = r.FailOn.Outcome(r.Targets...)
	if len(r.Errors) > 0 {
		r.Outcome = Incomplete
	}
	r.Passed = r.Outcome == Passed
}

func (r *Result) sort() {
	if r.Targets == nil {
		r.Targets = []Target{}
	}
	r.Notes = distinct(r.Notes)
	r.Errors = distinct(r.Errors)
	slices.SortStableFunc(r.Rules, func(a, b Rule) int { return cmp.Compare(a.Name, b.Name) })
	r.Rules = slices.CompactFunc(r.Rules, func(a, b Rule) bool { return a.Name == b.Name })
	slices.SortStableFunc(r.Targets, func(a, b Target) int {
		return cmp.Or(cmp.Compare(a.Name, b.Name), slices.Compare(a.Reconcilers, b.Reconcilers))
	})
	for i := range r.Targets {
		r.Targets[i].sort()
	}
}

func (t *Target) sort() {
	if t.Findings == nil {
		t.Findings = []Finding{}
	}
	if t.Trials == nil {
		t.Trials = []Trial{}
	}
	byReconciler := func(a, b string) int {
		return cmp.Compare(slices.Index(t.Reconcilers, a), slices.Index(t.Reconcilers, b))
	}
	slices.SortStableFunc(t.Findings, func(a, b Finding) int {
		return cmp.Or(cmp.Compare(a.Rule, b.Rule), cmp.Compare(a.Object, b.Object), cmp.Compare(a.Namespace, b.Namespace),
			cmp.Compare(a.Edit, b.Edit), byReconciler(a.Reconciler, b.Reconciler), cmp.Compare(a.ID, b.ID))
	})
	slices.SortStableFunc(t.Trials, func(a, b Trial) int {
		return cmp.Or(cmp.Compare(a.Edit, b.Edit), cmp.Compare(a.Object, b.Object), cmp.Compare(a.Namespace, b.Namespace),
			cmp.Compare(a.Group, b.Group), byReconciler(a.Reconciler, b.Reconciler))
	})
	slices.SortStableFunc(t.Changes, func(a, b Change) int { return byReconciler(a.Reconciler, b.Reconciler) })
	slices.SortStableFunc(t.NotChecked, func(a, b NotChecked) int {
		return cmp.Or(cmp.Compare(a.Check, b.Check), cmp.Compare(a.Object, b.Object),
			cmp.Compare(a.Reason, b.Reason), byReconciler(a.Reconciler, b.Reconciler))
	})
	t.NotChecked = slices.Compact(t.NotChecked)
	t.Notes = distinct(t.Notes)
}

func distinct(texts []string) []string {
	slices.Sort(texts)
	return slices.Compact(texts)
}
