package config

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/driftgate/driftgate/internal/edit"
	"github.com/driftgate/driftgate/internal/result"
)

// Changes lists how two configs differ in the keys that decide what gates.
// Where a difference may let more through, it is said to.
func Changes(base, head Config) []result.ConfigChange {
	before, after := cmp.Or(base.FailOn, result.FailOnError), cmp.Or(head.FailOn, result.FailOnError)
	levels := []result.FailOn{result.FailNever, result.FailOnError, result.FailOnWarning}
	// No list stands for all the checks.
	dropsChecks := len(head.Checks) > 0 && (len(base.Checks) == 0 || len(without(base.Checks, head.Checks)) > 0)
	editID := func(e edit.Edit) string { return e.ID }
	return slices.Concat(
		waiverChanges(base.Waivers, head.Waivers),
		severityChanges(base.Rules, head.Rules),
		changed("failOn", string(before), string(after), slices.Index(levels, after) < slices.Index(levels, before)),
		changed("strictDrift", strconv.FormatBool(base.StrictDrift), strconv.FormatBool(head.StrictDrift), base.StrictDrift),
		changed("checks", listOrUnset(base.Checks), listOrUnset(head.Checks), dropsChecks),
		reconcilerChanges("reconcilers", base.Reconcilers, head.Reconcilers),
		targetChanges(base.Targets, head.Targets),
		listChanges("exclude", base.Exclude, head.Exclude, result.Added),
		listChanges("flux.ignore", spell(base.Flux.Ignore, asJSON), spell(head.Flux.Ignore, asJSON), result.Added),
		listChanges("argocd.ignoreDifferences", spell(base.ArgoCD.IgnoreDifferences, asJSON), spell(head.ArgoCD.IgnoreDifferences, asJSON), result.Added),
		listChanges("argocd.clusters", spell(base.ArgoCD.Clusters, Cluster.selectable), spell(head.ArgoCD.Clusters, Cluster.selectable), result.Removed),
		listChanges("edits", spell(base.Edits, editID), spell(head.Edits, editID), result.Removed),
	)
}

// selectable is what decides whether a generator takes the cluster.
func (c Cluster) selectable() string {
	return strings.TrimSpace(c.Name + " " + labels.Set(c.Labels).String())
}

const unset = "not set"

func changed(key, before, after string, loosens bool) []result.ConfigChange {
	if before == after {
		return nil
	}
	return []result.ConfigChange{{Key: key, Action: result.Changed, Before: before, After: after, Loosens: loosens}}
}

// listChanges takes the action that loosens the gate.
func listChanges(key string, before, after []string, loosening result.Action) []result.ConfigChange {
	var changes []result.ConfigChange
	for _, item := range without(after, before) {
		changes = append(changes, result.ConfigChange{Key: key, Action: result.Added, After: item, Loosens: loosening == result.Added})
	}
	for _, item := range without(before, after) {
		changes = append(changes, result.ConfigChange{Key: key, Action: result.Removed, Before: item, Loosens: loosening == result.Removed})
	}
	return changes
}

func severityChanges(before, after map[string]result.Severity) []result.ConfigChange {
	// Without an entry, a rule's findings may be warnings or errors.
	order := []result.Severity{result.Off, result.Warning, unset, result.Error}
	rules := slices.Concat(slices.Collect(maps.Keys(before)), slices.Collect(maps.Keys(after)))
	slices.Sort(rules)
	var changes []result.ConfigChange
	for _, rule := range slices.Compact(rules) {
		was, is := cmp.Or(before[rule], unset), cmp.Or(after[rule], unset)
		changes = append(changes, changed("rules."+rule, string(was), string(is), slices.Index(order, is) < slices.Index(order, was))...)
	}
	return changes
}

// reconcilerChanges loosens when a first list replaces the default too: it may leave some out.
func reconcilerChanges(key string, before, after []string) []result.ConfigChange {
	return changed(key, listOrUnset(before), listOrUnset(after), len(before) == 0 || len(without(before, after)) > 0)
}

// targetChanges leaves out new targets and values, which are what is checked, and may hold a Secret's.
func targetChanges(before, after []Target) []result.ConfigChange {
	name := func(t Target) string { return cmp.Or(t.Name, t.Chart) }
	var changes []result.ConfigChange
	for _, old := range before {
		i := slices.IndexFunc(after, func(t Target) bool { return name(t) == name(old) })
		if i < 0 {
			changes = append(changes, result.ConfigChange{Key: "targets", Action: result.Removed, Before: name(old), Loosens: true})
			continue
		}
		changes = append(changes, reconcilerChanges("targets["+name(old)+"].reconcilers", old.Reconcilers, after[i].Reconcilers)...)
	}
	return changes
}

func listOrUnset(items []string) string {
	return cmp.Or(strings.Join(slices.Compact(slices.Sorted(slices.Values(items))), ", "), unset)
}

func without[T comparable](items, others []T) []T {
	return slices.DeleteFunc(slices.Clone(items), func(item T) bool { return slices.Contains(others, item) })
}

func spell[T any](items []T, text func(T) string) []string {
	texts := make([]string, len(items))
	for i, item := range items {
		texts[i] = text(item)
	}
	return texts
}

func asJSON[T any](item T) string {
	text, _ := json.Marshal(item) // It was decoded from JSON.
	return string(text)
}
