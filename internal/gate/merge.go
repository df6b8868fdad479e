package gate

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/driftgate/driftgate/internal/result"
)

// Merge joins results, in any order, and leaves them unchanged. What appears twice counts once,
// and the strictest FailOn holds. Parts that are missing or do not belong together become Errors.
func Merge(results ...result.Result) result.Result {
	if len(results) == 0 {
		results = []result.Result{{Errors: []string{"there is no result to report"}}}
	}
	parts := make([]result.Result, len(results))
	for i, r := range results {
		parts[i] = decidedCopy(r)
	}
	parts = distinctByContent(parts)

	merged := result.Result{FailOn: result.FailNever, Errors: shardErrors(parts)}
	var commits, versions []string
	for _, part := range parts {
		merged.FailOn = stricter(merged.FailOn, cmp.Or(part.FailOn, result.FailOnError))
		merged.Cluster = cmp.Or(merged.Cluster, part.Cluster)
		merged.Notes = append(merged.Notes, part.Notes...)
		merged.Errors = append(merged.Errors, part.Errors...)
		merged.Findings = append(merged.Findings, part.Findings...)
		merged.ConfigChanges = append(merged.ConfigChanges, part.ConfigChanges...)
		merged.Rules = append(merged.Rules, part.Rules...)
		merged.Targets = append(merged.Targets, part.Targets...)
		commits, versions = append(commits, part.Commit), append(versions, part.Version)
	}
	merged.Targets, merged.Findings = distinctByContent(merged.Targets), distinctByContent(merged.Findings)
	merged.Commit = agreeOn(&merged, "commits", commits)
	merged.Version = agreeOn(&merged, "driftgate versions", versions)
	noteOtherClusters(&merged, parts)
	Decide(&merged)
	return merged
}

// decidedCopy copies the slices that Decide sorts.
func decidedCopy(r result.Result) result.Result {
	r.Notes, r.Errors, r.Rules, r.Targets = slices.Clone(r.Notes), slices.Clone(r.Errors), slices.Clone(r.Rules), slices.Clone(r.Targets)
	r.Findings, r.ConfigChanges = slices.Clone(r.Findings), slices.Clone(r.ConfigChanges)
	for i := range r.Targets {
		t := &r.Targets[i]
		t.Findings, t.Trials, t.Changes = slices.Clone(t.Findings), slices.Clone(t.Trials), slices.Clone(t.Changes)
		t.NotChecked, t.Notes = slices.Clone(t.NotChecked), slices.Clone(t.Notes)
	}
	Decide(&r)
	return r
}

// distinctByContent drops repeats, and gives an order that does not depend on the one given.
func distinctByContent[T result.Result | result.Target | result.Finding](items []T) []T {
	byContent := map[string]T{}
	for _, item := range items {
		content, _ := json.Marshal(item) // These types hold nothing that JSON cannot.
		byContent[string(content)] = item
	}
	var ordered []T
	for _, content := range slices.Sorted(maps.Keys(byContent)) {
		ordered = append(ordered, byContent[content])
	}
	return ordered
}

func stricter(a, b result.FailOn) result.FailOn {
	if a == result.FailNever || b == result.FailOnWarning {
		return b
	}
	return a
}

// agreeOn returns the one value that the parts have, or records that they have several.
func agreeOn(r *result.Result, what string, values []string) string {
	values = slices.DeleteFunc(slices.Compact(slices.Sorted(slices.Values(values))), func(value string) bool { return value == "" })
	if len(values) > 1 {
		r.Errors = append(r.Errors, fmt.Sprintf("the results come from different %s (%s): merge those of one run", what, strings.Join(values, ", ")))
		return ""
	}
	return cmp.Or(values...)
}

func noteOtherClusters(r *result.Result, parts []result.Result) {
	for _, part := range parts {
		if c := part.Cluster; c != nil && *c != *r.Cluster {
			r.Notes = append(r.Notes, fmt.Sprintf("Some targets ran on another cluster: %s %s, pods %s.", c.Kind, c.Version, c.Pods))
		}
	}
}
