package charts

import (
	"cmp"
	"slices"
	"strings"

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
	wanted = cmp.Or(wanted, "*")
	matches := Descending(published, func(version *semver.Version) bool { return satisfies(version.Original(), wanted) })
	if len(matches) == 0 {
		return "", false
	}
	return matches[0], true
}

// Descending returns the SemVer versions that accept takes, highest first.
func Descending(published []string, accept func(*semver.Version) bool) []string {
	var accepted []*semver.Version
	for _, text := range slices.Sorted(slices.Values(published)) {
		if version, err := semver.NewVersion(text); err == nil && accept(version) {
			accepted = append(accepted, version)
		}
	}
	slices.SortStableFunc(accepted, func(a, b *semver.Version) int { return b.Compare(a) })
	texts := make([]string, len(accepted))
	for i, version := range accepted {
		texts[i] = version.Original()
	}
	return texts
}

// versionsDiffer is false for a tag that is no version, such as latest.
func versionsDiffer(tag, version string) bool {
	tagged, tagErr := semver.NewVersion(strings.ReplaceAll(tag, "_", "+"))
	own, ownErr := semver.NewVersion(version)
	return tagErr == nil && ownErr == nil && !tagged.Equal(own)
}
