package checks

import (
	"fmt"
	"slices"
	"strings"

	"github.com/driftgate/driftgate/internal/object"
	"github.com/driftgate/driftgate/internal/record"
)

// notes say which parts of a release did not really run.
func notes(run *record.Run) []string {
	if run.Install == nil {
		return nil
	}
	notes := slices.Clone(run.Install.Notes)
	if run.Unaffected() {
		notes = append(notes, "The change does not alter what these values render, so only the install and the upgrade were checked; --all runs every check.")
	}
	if run.Upgrade != nil {
		notes = append(notes, raceNotes(run.Upgrade)...)
		for _, ref := range run.Upgrade.Withheld {
			notes = append(notes, "The change to "+ref.String()+" is not applied in full, because of an ignore rule or an annotation. A fresh install gets all of it.")
		}
		for _, note := range run.Upgrade.After.Notes {
			if !slices.Contains(notes, note) {
				notes = append(notes, note)
			}
		}
	}
	var stubs []string
	for _, kind := range run.Install.Stubs {
		stubs = append(stubs, kind.Kind)
	}
	if len(stubs) > 0 {
		slices.Sort(stubs)
		notes = append(notes, "No CRD was supplied for "+strings.Join(slices.Compact(stubs), ", ")+", so verdicts on them are approximate; --crds supplies one.")
	}
	if run.Drift != nil && slices.ContainsFunc(run.Drift.Scalings, func(s record.Scaling) bool { return resetByReplace(run, s) }) {
		notes = append(notes, run.Under.Text+" replaces whole objects, which resets the replicas of an autoscaled workload; the chart cannot help that.")
	}
	if run.RealPods {
		return notes
	}
	if assumed := assumedNote(run); assumed != "" {
		notes = append(notes, assumed)
	}
	if hasKind(run.Install.Hooks, "Job", "Pod") {
		notes = append(notes, "Hook Jobs and Pods were marked finished without running.")
	}
	if hasKind(run.Install.All(), "MutatingWebhookConfiguration", "ValidatingWebhookConfiguration") {
		notes = append(notes, "The chart's admission webhooks were never called.")
	}
	if hasKind(run.Install.All(), "APIService") {
		notes = append(notes, "The chart's aggregated API was never called.")
	}
	if run.Upgrade != nil {
		for _, grown := range run.Upgrade.Grown {
			notes = append(notes, fmt.Sprintf("%s grows from %s to %s. That was simulated: it needs a storage class with allowVolumeExpansion.", grown.Ref, grown.From, grown.To))
		}
	}
	return notes
}

func hasKind(manifests []object.Manifest, kinds ...string) bool {
	return slices.ContainsFunc(manifests, func(m object.Manifest) bool { return slices.Contains(kinds, m.GetKind()) })
}
