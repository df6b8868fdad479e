package argocd

import (
	"maps"
	"reflect"
	"slices"
	"strconv"

	"github.com/driftgate/driftgate/internal/object"
)

// exactDiff tells an empty or null field from an absent one, as Argo CD does and object.Diff does not.
func exactDiff(path object.Path, live, synced any) object.Changes {
	var changes object.Changes
	liveMap, wasMap := live.(map[string]any)
	syncedMap, isMap := synced.(map[string]any)
	liveList, wasList := live.([]any)
	syncedList, isList := synced.([]any)
	switch {
	case wasMap && isMap:
		keys := slices.AppendSeq(slices.Collect(maps.Keys(liveMap)), maps.Keys(syncedMap))
		slices.Sort(keys)
		for _, key := range slices.Compact(keys) {
			below := append(slices.Clip(path), object.Step{Key: key})
			before, was := liveMap[key]
			after, is := syncedMap[key]
			if was && is {
				changes = append(changes, exactDiff(below, before, after)...)
			} else {
				changes = append(changes, object.Change{Path: below, Old: before, New: after})
			}
		}
	case wasList && isList && len(liveList) == len(syncedList):
		for i := range liveList {
			changes = append(changes, exactDiff(append(slices.Clip(path), object.Step{Key: strconv.Itoa(i), Item: true}), liveList[i], syncedList[i])...)
		}
	case !reflect.DeepEqual(live, synced):
		changes = object.Changes{{Path: path, Old: live, New: synced}}
	}
	return changes
}
