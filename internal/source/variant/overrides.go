package variant

import (
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/driftgate/driftgate/internal/source/render"
	"github.com/driftgate/driftgate/internal/source/variant/flow"
	"github.com/driftgate/driftgate/internal/unit"
)

// edit gives one value to a key. A step of the path is flow.Each for the first item of a list.
type edit struct {
	path  flow.Path
	value any
}

// overridesFor says a state in Helm's flags, and reports whether it could. Helm applies --set-json, --set and
// --set-string in that order, so a target's own flag may win over a later one: each flag is tried out.
func overridesFor(t *target, state *flow.State) (unit.Overrides, bool) {
	own, err := render.Input{Release: t.Head}.Values()
	if err != nil {
		return unit.Overrides{}, false
	}
	var set unit.Overrides
	for _, e := range edits(nil, t.start().Values, state.Values, own) {
		spellings := e.spellings()
		i := slices.IndexFunc(spellings, func(spelling unit.Overrides) bool {
			values, err := render.Input{Release: Variant{Set: set.With(spelling)}.On(t.Head)}.Values()
			return err == nil && sameJSON(e.path.In(values), e.value)
		})
		if i < 0 {
			return unit.Overrides{}, false
		}
		set = set.With(spellings[i])
	}
	return set, true
}

// edits returns what turns before into after. Helm merges maps, but replaces a list unless it is among the user's own values.
func edits(path flow.Path, before, after, own any) []edit {
	if reflect.DeepEqual(before, after) {
		return nil
	}
	oldItems, _ := before.([]any)
	newItems, _ := after.([]any)
	ownItems, _ := own.([]any)
	if len(ownItems) > 0 && len(oldItems) == len(newItems) && len(newItems) > 0 && reflect.DeepEqual(oldItems[1:], newItems[1:]) {
		return edits(path.Child(flow.Each), oldItems[0], newItems[0], ownItems[0])
	}
	oldEntries, _ := before.(map[string]any)
	newEntries, isMap := after.(map[string]any)
	if !isMap || len(newEntries)+len(oldEntries) == 0 {
		return []edit{{path, after}}
	}
	var all []edit
	keys := slices.Concat(slices.Collect(maps.Keys(oldEntries)), slices.Collect(maps.Keys(newEntries)))
	for _, key := range slices.Compact(slices.Sorted(slices.Values(keys))) {
		all = append(all, edits(path.Child(key), oldEntries[key], newEntries[key], flow.Path{key}.In(own))...)
	}
	return all
}

var (
	escapeKey   = strings.NewReplacer(`\`, `\\`, ".", `\.`, ",", `\,`, "=", `\=`, "[", `\[`)
	escapeValue = strings.NewReplacer(`\`, `\\`, ",", `\,`, "{", `\{`)
)

// spellings returns flags that may make the edit, the most familiar first.
func (e edit) spellings() []unit.Overrides {
	var key strings.Builder
	for i, step := range e.path {
		switch {
		case step == flow.Each:
			key.WriteString("[0]")
		case i > 0:
			key.WriteString("." + escapeKey.Replace(step))
		default:
			key.WriteString(escapeKey.Replace(step))
		}
	}
	var spellings []unit.Overrides
	switch value := e.value.(type) {
	case nil:
		spellings = []unit.Overrides{{Values: []string{key.String() + "=null"}}}
	case bool, int64:
		spellings = []unit.Overrides{{Values: []string{fmt.Sprint(key.String(), "=", value)}}}
	case string:
		entry := []string{key.String() + "=" + escapeValue.Replace(value)}
		if !strings.Contains(value, "\n") {
			spellings = []unit.Overrides{{Values: entry}, {Strings: entry}}
		}
	}
	if encoded, err := json.Marshal(e.value); err == nil {
		spellings = append(spellings, unit.Overrides{JSON: []string{key.String() + "=" + string(encoded)}})
	}
	// Only a whole object can replace a null on the way to the key.
	if encoded, err := json.Marshal(e.path.Put(nil, e.value)); err == nil && !slices.Contains(e.path, flow.Each) {
		spellings = append(spellings, unit.Overrides{JSON: []string{string(encoded)}})
	}
	return spellings
}

func sameJSON(a, b any) bool {
	x, errA := json.Marshal(a)
	y, errB := json.Marshal(b)
	return errA == nil && errB == nil && string(x) == string(y)
}
