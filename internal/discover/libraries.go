package discover

import (
	"slices"

	"github.com/driftgate/driftgate/internal/result"
	"github.com/driftgate/driftgate/internal/source/confine"
)

// library is a chart that installs nothing by itself.
type library struct {
	location
	name string
	base base
}

// accountForLibraries comes last, when it is known which charts are checked.
func (f *finder) accountForLibraries(checked []candidate) {
	for _, lib := range f.libraries {
		skipped := Skipped{
			Name: lib.name, Path: lib.String(), Cause: result.NotDeployed, Unchanged: !lib.base.chartChanged(lib.location),
			Reason: "a library chart installs nothing; it is checked through the charts that use it",
		}
		if lib.base.tree != nil && lib.base.contentChanged(lib.root, lib.path) && !slices.ContainsFunc(checked, lib.isUsedBy) {
			skipped.Cause = result.KnownLimit
			skipped.Reason = "a library chart installs nothing, and no chart that is checked here uses this copy of it; add one that depends on it with file://"
		}
		f.skip(skipped)
	}
}

func (lib library) isUsedBy(c candidate) bool {
	return slices.ContainsFunc(c.charts, func(chart location) bool {
		return !chart.isRemote() && slices.ContainsFunc(reach(chart.root, chart.path), func(path string) bool { return confine.Within(lib.path, path) })
	})
}
