package charts

import (
	"slices"

	"github.com/Masterminds/semver/v3"
)

func satisfies(version, versions string) bool {
	if version == versions {
		return true
	}
	constraint, err := semver.NewConstraint(versions)
	if err != nil {
		return false
	}
	parsed, err := semver.NewVersion(version)
	return err == nil && constraint.Check(parsed)
}

// pick chooses as Helm does: the exact text, or else the highest version in the range.
func pick(published []string, wanted string) (string, bool) {
	if slices.Contains(published, wanted) {
		return wanted, true
	}
	if wanted == "" {
		wanted = "*"
	}
	return Highest(published, func(version *semver.Version) bool { return satisfies(version.Original(), wanted) })
}

// Highest returns the highest SemVer version among those that accept takes.
func Highest(published []string, accept func(*semver.Version) bool) (string, bool) {
	var highest *semver.Version
	for _, text := range slices.Sorted(slices.Values(published)) {
		version, err := semver.NewVersion(text)
		if err == nil && accept(version) && (highest == nil || version.GreaterThan(highest)) {
			highest = version
		}
	}
	if highest == nil {
		return "", false
	}
	return highest.Original(), true
}
