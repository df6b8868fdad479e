package config

import (
	"path"
	"slices"
	"strings"

	"github.com/driftgate/driftgate/internal/result"
)

// waiverChanges takes a waiver for an edit of an earlier one if it has the same rule, and the same reason or scope.
func waiverChanges(before, after []result.Waiver) []result.ConfigChange {
	const key = "waivers"
	var changes []result.ConfigChange
	gone := without(before, after)
	for _, w := range without(after, before) {
		change := result.ConfigChange{Key: key, Action: result.Added, After: spellWaiver(w)}
		change.Loosens = !slices.ContainsFunc(before, func(old result.Waiver) bool { return includes(old, w) })
		i := slices.IndexFunc(gone, func(old result.Waiver) bool {
			return old.Rule == w.Rule && (old.Reason == w.Reason || scope(old) == scope(w))
		})
		if i >= 0 {
			change.Action, change.Before = result.Changed, spellWaiver(gone[i])
			gone = slices.Delete(gone, i, i+1)
		}
		changes = append(changes, change)
	}
	for _, w := range gone {
		changes = append(changes, result.ConfigChange{Key: key, Action: result.Removed, Before: spellWaiver(w)})
	}
	return changes
}

// includes reports whether wide surely covers all that narrow does.
func includes(wide, narrow result.Waiver) bool {
	endsLater := wide.Until == "" || wide.Until == narrow.Until || narrow.EndedAt(wide.Until)
	return wide.Rule == narrow.Rule && endsLater && globIncludes(wide.Target, narrow.Target) && globIncludes(wide.Object, narrow.Object) &&
		globIncludes(wide.Edit, narrow.Edit) && globIncludes(wide.Reconciler, narrow.Reconciler)
}

func globIncludes(wide, narrow string) bool {
	matched, _ := path.Match(wide, narrow) // The config refuses malformed patterns.
	isName := narrow != "" && !strings.ContainsAny(narrow, `*?[\`)
	return wide == "" || wide == narrow || isName && matched
}

func scope(w result.Waiver) string {
	var parts []string
	for _, selector := range [][2]string{{"for", w.Object}, {"in", w.Target}, {"after", w.Edit}, {"under", w.Reconciler}, {"until", w.Until}} {
		if selector[1] != "" {
			parts = append(parts, selector[:]...)
		}
	}
	if len(parts) == 0 {
		return "everywhere"
	}
	return strings.Join(parts, " ")
}

func spellWaiver(w result.Waiver) string { return w.Rule + " " + scope(w) + " (" + w.Reason + ")" }
