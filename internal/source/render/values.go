package render

import (
	"reflect"
	"slices"
)

// Defaults returns the chart's own values.yaml, which must not be changed.
func (r *Release) Defaults() map[string]any { return r.loaded.Values }

// Without returns the release less one of the user's values.
func (r Release) Without(path []string) *Release {
	r.dropped = append(slices.Clip(r.dropped), path)
	return &r
}

// WithOwnValues returns a base without the values that it borrowed.
func (r Release) WithOwnValues() *Release {
	r.Values, r.Set, r.Borrowed, r.dropped = r.OwnValues, r.OwnSet, false, nil
	r.Helm3Values = r.OwnHelm3Values
	return &r
}

// WithValuesOf returns the release's chart with everything else from another release.
func (r Release) WithValuesOf(other *Release) *Release {
	chart := r.Chart
	r.Release, r.Placeholders, r.dropped = other.Release, other.Placeholders, other.dropped
	r.Chart = chart
	return &r
}

// Borrowing returns a base with the head's values, and with its present ones as its own.
func (r Release) Borrowing(head *Release) *Release {
	borrowing := r.WithValuesOf(head)
	borrowing.Borrowed, borrowing.OwnValues, borrowing.OwnHelm3Values, borrowing.OwnSet = true, r.Values, r.Helm3Values, r.Set
	return borrowing
}

// HasValuesOf reports whether two releases were given the same values. Those that cannot be read are like no others.
func (r *Release) HasValuesOf(other *Release) bool {
	own, ownErr := Input{Release: r}.Values()
	others, otherErr := Input{Release: other}.Values()
	return ownErr == nil && otherErr == nil && reflect.DeepEqual(own, others)
}

// Named returns the release under another name.
func (r Release) Named(name string) *Release {
	r.Name = name
	return &r
}
