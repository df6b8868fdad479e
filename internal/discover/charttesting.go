package discover

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/pflag"
	"go.yaml.in/yaml/v3"

	"github.com/driftgate/driftgate/internal/source/charts"
	"github.com/driftgate/driftgate/internal/source/confine"
	"github.com/driftgate/driftgate/internal/source/values"
	"github.com/driftgate/driftgate/internal/unit"
)

// ctFiles are ct's own places, then those that workflows commonly pass to it with --config.
var ctFiles = []string{"ct.yaml", "ct.yml", ".ct/ct.yaml", ".ct/ct.yml", ".github/ct.yaml", ".github/linters/ct.yaml", ".github/configs/ct.yaml"}

// chartTesting is the part of a ct.yaml that says which charts there are and how to install them.
// The zero value is a repository without one.
type chartTesting struct {
	ChartDirs             commaList `yaml:"chart-dirs"`
	Charts                commaList `yaml:"charts"`
	All                   bool      `yaml:"all"`
	ExcludedCharts        commaList `yaml:"excluded-charts"`
	ExcludeDeprecated     bool      `yaml:"exclude-deprecated"`
	ChartRepos            commaList `yaml:"chart-repos"`
	CheckVersionIncrement *bool     `yaml:"check-version-increment"`
	HelmExtraSetArgs      string    `yaml:"helm-extra-set-args"`
	Namespace             string    `yaml:"namespace"`
	ReleaseName           string    `yaml:"release-name"`

	// dir is what the file's paths start from.
	dir string
	set unit.Overrides
}

// commaList is a list, or one string with commas, as ct takes either.
type commaList []string

func (l *commaList) UnmarshalYAML(node *yaml.Node) error {
	if node.Kind != yaml.ScalarNode {
		return node.Decode((*[]string)(l))
	}
	*l = strings.FieldsFunc(node.Value, func(r rune) bool { return r == ',' || r == ' ' })
	return nil
}

// ctPlace is where a ct.yaml may be, and the folder that it would be for.
type ctPlace struct{ dir, file string }

// ctPlaces are those at and above path, within root, the nearest first.
func ctPlaces(root, path string) []ctPlace {
	var places []ctPlace
	for dir := path; ; dir = filepath.Dir(dir) {
		for _, name := range ctFiles {
			places = append(places, ctPlace{dir, filepath.Join(dir, name)})
		}
		if dir == root || dir == filepath.Dir(dir) {
			return places
		}
	}
}

func readChartTesting(root, path string) (chartTesting, error) {
	for _, place := range ctPlaces(root, path) {
		if exists(place.file) {
			return parseChartTesting(root, place.dir, place.file)
		}
	}
	return chartTesting{}, nil
}

func parseChartTesting(root, dir, file string) (chartTesting, error) {
	ct := chartTesting{dir: dir}
	text, err := values.ReadConfined(root, file)
	if err != nil {
		return ct, err
	}
	if _, err := values.Parse(confine.Display(file), text); err != nil {
		return ct, err
	}
	if err := yaml.Unmarshal(text, &ct); err != nil {
		return ct, fmt.Errorf("%s: %w", confine.Display(file), err)
	}
	flags := pflag.NewFlagSet("helm", pflag.ContinueOnError)
	flags.SetOutput(io.Discard)
	flags.ParseErrorsAllowlist.UnknownFlags = true
	flags.StringArrayVar(&ct.set.Values, "set", nil, "")
	flags.StringArrayVar(&ct.set.Strings, "set-string", nil, "")
	flags.StringArrayVar(&ct.set.JSON, "set-json", nil, "")
	err = flags.Parse(strings.Fields(ct.HelmExtraSetArgs))
	if err == nil {
		err = values.CheckOverrides(ct.set)
	}
	if err != nil {
		return ct, fmt.Errorf("%s: helm-extra-set-args: %w", confine.Display(file), err)
	}
	return ct, nil
}

// chartFolders are the charts that ct would see. They hold only for the folder that the file is for.
func (ct chartTesting) chartFolders(path string) ([]string, error) {
	if path != ct.dir {
		return nil, nil
	}
	var folders []string
	for _, chart := range ct.Charts {
		folders = append(folders, from(ct.dir, chart))
	}
	if len(folders) > 0 {
		return folders, nil
	}
	parents := ct.ChartDirs
	if len(parents) == 0 {
		parents = []string{"charts"}
	}
	for _, parent := range parents {
		entries, err := os.ReadDir(from(ct.dir, parent))
		if err != nil && isDir(from(ct.dir, parent)) { // The default need not exist.
			return nil, err
		}
		for _, entry := range entries {
			if folder := filepath.Join(from(ct.dir, parent), entry.Name()); isChart(folder) {
				folders = append(folders, folder)
			}
		}
	}
	return folders, nil
}

// bump follows ct, which asks for increments by default, but not when told which charts to take.
func (ct chartTesting) bump() unit.BumpPolicy {
	if ct.dir == "" || ct.All || len(ct.Charts) > 0 || ct.CheckVersionIncrement != nil && !*ct.CheckVersionIncrement {
		return unit.BumpAdvised
	}
	return unit.BumpRequired
}

func (ct chartTesting) excludes(root, folder string) bool {
	if slices.Contains(ct.ExcludedCharts, filepath.Base(folder)) {
		return true
	}
	if !ct.ExcludeDeprecated {
		return false
	}
	metadata, err := charts.ReadMetadata(root, folder)
	return err == nil && metadata.Deprecated
}

func (f *finder) withoutExcluded(s *scope, folders []string) []string {
	var kept, excluded []string
	for _, folder := range folders {
		if !s.ct.excludes(s.root, folder) {
			kept = append(kept, folder)
		} else if f.All || s.base.pathChanged(folder) {
			excluded = append(excluded, filepath.Base(folder))
		}
	}
	f.noteList("Excluded by ct.yaml", excluded)
	f.excludedByChartTesting += len(excluded)
	return kept
}

func repositoryAliases(scopes []*scope) map[string]string {
	aliases := map[string]string{}
	for _, s := range scopes {
		for _, repository := range s.ct.ChartRepos {
			name, url, _ := strings.Cut(repository, "=")
			aliases[name] = url
		}
	}
	return aliases
}
