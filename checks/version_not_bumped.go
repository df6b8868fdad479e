package checks

import (
	"fmt"
	"path"

	"github.com/Masterminds/semver/v3"

	"github.com/driftgate/driftgate/internal/result"
	"github.com/driftgate/driftgate/internal/unit"
)

var versionNotBumped = Rule{
	Name: "version-not-bumped", Severity: result.Warning,
	Title: "What the chart installs changed, and its version is not above the base's",
	Why:   "Repositories, caches and Flux go by the version, so the change never reaches some users.",
	Mend:  "Raise version in Chart.yaml.",
	More: "It is an error in driftgate release, and where a ct.yaml asks for increments. A change to a README or to ci/ alone needs no bump, " +
		"nor does a chart that Argo CD takes from a path, or Flux from a source that tracks revisions.",
}

func inspectVersion(t unit.Target) []result.Finding {
	chart := t.Release.Chart
	f := result.Finding{Rule: versionNotBumped.Name, Object: "Chart/" + chart.Name, Advice: versionNotBumped.Mend}
	switch {
	case t.Published && len(t.PublishedDiffers) > 0:
		f.Message = fmt.Sprintf("Version %s is already published, with other contents: it differs in %s.", chart.Version, some(t.PublishedDiffers))
	case t.Published:
		f.Message = fmt.Sprintf("Version %s is already published, with other contents.", chart.Version)
	case t.Base == nil || t.Bump == unit.BumpNeedless || t.Base.Chart.Digest == chart.Digest || above(chart.Version, t.Base.Chart.Version):
		return nil
	default:
		f.Message = fmt.Sprintf("What the chart installs has changed, and its version %s is not above the base's %s.", chart.Version, t.Base.Chart.Version)
	}
	if chart.Source != "" {
		f.File = path.Join(chart.Source, "Chart.yaml")
	}
	return []result.Finding{f}
}

func above(version, base string) bool {
	v, err := semver.NewVersion(version)
	b, baseErr := semver.NewVersion(base)
	return err == nil && baseErr == nil && v.GreaterThan(b)
}
