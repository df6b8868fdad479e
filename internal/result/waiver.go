package result

import (
	"path"

	"github.com/Masterminds/semver/v3"
)

// Waiver accepts a rule's findings, for a reason. Empty selectors match everything;
// Target, Object and Edit are globs as in path.Match.
type Waiver struct {
	Rule       string `json:"rule"`
	Reason     string `json:"reason"`
	Target     string `json:"target,omitempty"`
	Object     string `json:"object,omitempty"`
	Edit       string `json:"edit,omitempty"`
	Reconciler string `json:"reconciler,omitempty"`
	// Until is the first chart version that the waiver no longer covers.
	Until string `json:"until,omitempty"`
}

// Covers reports whether the waiver applies to a finding of the target.
func (w Waiver) Covers(t Target, f Finding) bool {
	return w.Rule == f.Rule && w.Selects(t) && !w.EndedAt(t.Version) &&
		// A finding has * in place of the part of a name that changes, where an annotation has the name.
		(glob(w.Object, f.Object) || f.Object != "" && glob(f.Object, w.Object)) && glob(w.Edit, f.Edit) && glob(w.Reconciler, f.Reconciler)
}

// ObjectWaiver is a waiver that an object carries as an annotation. It does not cover a namesake.
type ObjectWaiver struct {
	Waiver
	Group, Namespace string
}

// Covers reports whether the waiver applies to a finding of the target.
func (w ObjectWaiver) Covers(t Target, f Finding) bool {
	return w.Group == f.Group && w.Namespace == f.Namespace && w.Waiver.Covers(t, f)
}

// Selects reports whether the waiver is meant for the target, by its name or its chart's.
func (w Waiver) Selects(t Target) bool { return glob(w.Target, t.Name) || glob(w.Target, t.Chart) }

// EndedAt reports whether the chart version has reached Until.
func (w Waiver) EndedAt(version string) bool {
	until, err := semver.NewVersion(w.Until)
	if err != nil {
		return false
	}
	current, err := semver.NewVersion(version)
	return err == nil && !current.LessThan(until)
}

func glob(pattern, name string) bool {
	matched, _ := path.Match(pattern, name) // The config refuses malformed patterns.
	return pattern == "" || pattern == name || matched
}
