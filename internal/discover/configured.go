package discover

import (
	"cmp"
	"path/filepath"
	"slices"

	"github.com/driftgate/driftgate/internal/config"
	"github.com/driftgate/driftgate/internal/source/charts"
	"github.com/driftgate/driftgate/internal/source/confine"
	"github.com/driftgate/driftgate/internal/unit"
)

// configRoot bounds the config's paths, because a pull request can change them.
func (f *finder) configRoot() string {
	return config.RepositoryRoot(f.Config.Dir)
}

// configuredLocations are the config's charts that lie in the scope. A published one lies where the config does.
func (f *finder) configuredLocations(s *scope) []location {
	var locations []location
	for _, configured := range f.Config.Targets {
		where := configuredRecipe(f.Config.Dir, s.root, configured).chart
		inScope := confine.Within(s.path, where.path) || confine.Within(s.path, f.Config.Dir)
		if inScope && !slices.Contains(locations, where) && (f.Repo == "" || !where.isRemote()) {
			locations = append(locations, where)
		}
	}
	return locations
}

func configuredRecipe(dir, root string, configured config.Target) recipe {
	return recipe{
		chart:     configuredChart(dir, root, configured.Chart, configured.Version),
		files:     configuredFiles(dir, root, configured.Values),
		set:       unit.Overrides{Values: configured.Set},
		name:      configured.ReleaseName,
		namespace: configured.Namespace,
	}
}

func configuredChart(dir, root, chart, version string) location {
	if !charts.IsReference(chart) {
		return location{root: root, path: from(dir, chart)}
	}
	ref, err := charts.ParseReference(chart)
	if err != nil {
		ref = unit.Reference{Repository: chart} // Downloading it says what is wrong.
	}
	ref.Version = cmp.Or(version, ref.Version)
	return location{ref: ref}
}

func configuredFiles(dir, root string, paths []string) []valuesFile {
	var files []valuesFile
	for _, path := range paths {
		files = append(files, valuesFile{root: root, path: from(dir, path)})
	}
	return files
}

func from(dir, path string) string {
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(dir, path)
}
