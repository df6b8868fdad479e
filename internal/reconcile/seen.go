package reconcile

import (
	"maps"
	"reflect"
	"slices"
	"strconv"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/driftgate/driftgate/internal/object"
)

// Seen names the fields of a drift. The tools also see what object.Diff passes over, such as an empty field
// against an absent one, and that is told if there is nothing else. A missing object lacks its name.
func Seen(live, wanted *unstructured.Unstructured) object.Changes {
	if live == nil {
		return object.Changes{{Path: object.Path{{Key: "metadata"}, {Key: "name"}}, New: wanted.GetName()}}
	}
	if changes := object.Diff(live, wanted); len(changes) > 0 {
		return changes
	}
	changes := exactDiff(nil, compared(live), compared(wanted))
	for i, change := range changes {
		if change.Path.Last() == object.LastApplied {
			changes[i].Old, changes[i].New = hidden(change.Old), hidden(change.New)
		}
	}
	return changes
}

// hidden stands for kubectl's copy of an object, which holds a Secret's data.
func hidden(value any) any {
	if value == nil {
		return nil
	}
	return "..."
}

// compared leaves out what the server keeps for itself.
func compared(obj *unstructured.Unstructured) map[string]any {
	rest := obj.DeepCopy()
	for _, field := range append([]string{"managedFields"}, object.ServerMetadata...) {
		unstructured.RemoveNestedField(rest.Object, "metadata", field)
	}
	return rest.Object
}

func exactDiff(path object.Path, live, synced any) object.Changes {
	var changes object.Changes
	liveMap, wasMap := live.(map[string]any)
	syncedMap, isMap := synced.(map[string]any)
	liveList, wasList := live.([]any)
	syncedList, isList := synced.([]any)
	switch {
	case wasMap && isMap, live == nil && len(syncedMap) > 0, synced == nil && len(liveMap) > 0:
		keys := slices.AppendSeq(slices.Collect(maps.Keys(liveMap)), maps.Keys(syncedMap))
		slices.Sort(keys)
		for _, key := range slices.Compact(keys) {
			below := append(slices.Clip(path), object.Step{Key: key})
			before, was := liveMap[key]
			after, is := syncedMap[key]
			if was && is || len(object.Map(liveMap, key))+len(object.Map(syncedMap, key)) > 0 {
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
