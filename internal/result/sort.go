package result

import (
	"cmp"
	"slices"
)

// Sort puts the result in its one order.
func (r *Result) Sort() {
	if r.Targets == nil {
		r.Targets = []Target{}
	}
	slices.SortStableFunc(r.Findings, func(a, b Finding) int {
		return cmp.Or(cmp.Compare(a.Rule, b.Rule), cmp.Compare(a.Object, b.Object), cmp.Compare(a.ID, b.ID))
	})
	r.ConfigChanges = distinctChanges(r.ConfigChanges)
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
