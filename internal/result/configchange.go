package result

import (
	"cmp"
	"slices"
)

// ConfigChange is one difference between the base's config, or its ct.yaml, and the head's.
type ConfigChange struct {
	// Key is where in the file it is, such as waivers or rules.leftovers.
	Key    string `json:"key"`
	Action Action `json:"action"`
	// Before and After are the setting in one line; each is empty where there is none.
	Before string `json:"before,omitempty"`
	After  string `json:"after,omitempty"`
	// Loosens is set when something that gated before may now pass.
	Loosens bool `json:"loosens,omitempty"`
}

func distinctChanges(changes []ConfigChange) []ConfigChange {
	slices.SortFunc(changes, func(a, b ConfigChange) int {
		return cmp.Or(cmp.Compare(a.Key, b.Key), cmp.Compare(a.Before, b.Before), cmp.Compare(a.After, b.After))
	})
	return slices.Compact(changes)
}
