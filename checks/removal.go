package checks

import (
	"slices"

	"github.com/driftgate/driftgate/internal/object"
	"github.com/driftgate/driftgate/internal/record"
	"github.com/driftgate/driftgate/internal/result"
)

// raceNotes tell of the objects that one unit deletes while another takes them over.
func raceNotes(upgrade *record.Upgrade) []string {
	var units []string
	handed := map[string][]string{}
	for _, transfer := range upgrade.Handed {
		if handed[transfer.To] == nil {
			units = append(units, transfer.To)
		}
		handed[transfer.To] = append(handed[transfer.To], transfer.Ref.String())
	}
	var notes []string
	for _, unit := range units {
		notes = append(notes, unit+" takes over "+some(handed[unit])+". That is a race: unless it is reconciled first, each is deleted and then created again. "+
			"To avoid it, first merge a change that turns pruning off for them.")
	}
	return notes
}

// heirOf names the unit that takes over an object; empty if none does.
func heirOf(upgrade *record.Upgrade, ref object.Ref) string {
	i := slices.IndexFunc(upgrade.Handed, func(h record.Transfer) bool { return h.Ref == ref })
	if i < 0 {
		return ""
	}
	return upgrade.Handed[i].To
}

// reinstalled returns the workloads whose pods all go, because the release is removed and installed again.
func reinstalled(upgrade *record.Upgrade) []result.Restart {
	var restarts []result.Restart
	for _, ref := range object.Sorted(upgrade.After.Live) {
		before, after := upgrade.Before.Live[ref], upgrade.After.Live[ref]
		if before != nil && object.Rolls(after) && before.GetUID() != after.GetUID() {
			restarts = append(restarts, result.Restart{Object: ref.String(), Namespace: ref.Namespace, Fields: []string{"metadata.uid"}})
		}
	}
	return restarts
}

// skipUnfollowedUnits names the HelmReleases, Applications and the like that a deployed chart changes, where nothing followed them.
func skipUnfollowedUnits(run *record.Run) []result.Skip {
	if !run.Deployed || run.Followed || !run.Upgrade.Worked() {
		return nil
	}
	var skips []result.Skip
	changed := record.Differences(run.Upgrade.Before.Live, run.Upgrade.After.Live)
	for _, ref := range object.Sorted(changed) {
		matters := slices.ContainsFunc(changed[ref], func(c object.Change) bool { return len(c.Path) == 0 || c.Path[0].Key != "metadata" })
		if object.Deploys(ref.GroupKind) && matters {
			skips = append(skips, skipped(ref, result.KnownLimit, "the chart renders it, and what it deploys was not followed"))
		}
	}
	return skips
}
