package render

import (
	"maps"
	"slices"
	"sync/atomic"
	"time"
	_ "unsafe" // For go:linkname.

	_ "github.com/Masterminds/sprig/v3" // Its table must be filled before init changes it.
)

// sprigFunctions is the table from which both Helms take their template functions.
// Helm 3 offers no way to replace one.
//
//go:linkname sprigFunctions github.com/Masterminds/sprig/v3.genericMap
var sprigFunctions map[string]any

var (
	started = time.Now()
	later   atomic.Bool
)

// Whether two renders differ in the time or in a map's order is otherwise a matter of luck.
// These give results that the real functions could give, and that differ exactly when Input.Later does.
func init() {
	sprigFunctions["now"] = func() time.Time {
		if later.Load() {
			return started.Add(25*time.Hour + time.Minute + time.Second + time.Nanosecond)
		}
		return started
	}
	sprigFunctions["keys"] = func(dicts ...map[string]any) []string {
		keys := []string{}
		for _, dict := range dicts {
			keys = append(keys, keysInScene(dict)...)
		}
		return keys
	}
	sprigFunctions["values"] = func(dict map[string]any) []any {
		values := []any{}
		for _, key := range keysInScene(dict) {
			values = append(values, dict[key])
		}
		return values
	}
}

func keysInScene(dict map[string]any) []string {
	keys := slices.Sorted(maps.Keys(dict))
	if later.Load() {
		slices.Reverse(keys)
	}
	return keys
}

// SetScene sets the clock and the order of maps for the renders that follow in this process.
func (in Input) SetScene() { later.Store(in.Later) }
