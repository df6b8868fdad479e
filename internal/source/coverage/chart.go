// Package coverage tells which lines of a chart's templates a change touches, and which of them a render executes.
package coverage

import (
	"fmt"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"helm.sh/helm/v4/pkg/chart/loader/archive"
	chartv2 "helm.sh/helm/v4/pkg/chart/v2"
	"helm.sh/helm/v4/pkg/chart/v2/loader"

	"github.com/driftgate/driftgate/internal/source/render"
)

// Chart is a chart or subchart with its templates parsed.
type Chart struct {
	// Folder is empty for the top chart, and otherwise such as "charts/lib/".
	Folder   string
	Metadata *chartv2.Metadata
	// Files are its own, by their path within Folder.
	Files     map[string][]byte
	Templates []*Template
	Subcharts []*Chart
	// Downloaded is set for a dependency whose files are not in the checkout.
	Downloaded bool
}

// Parse reads the templates of a release's chart and of all its subcharts, switched on or not.
func Parse(release *render.Release) (*Chart, error) {
	files := map[string][]byte{}
	for _, file := range release.Files {
		files[file.Name] = file.Data
	}
	last := none
	chart, err := parseFolder("", files, func() Block { last++; return last })
	if err != nil {
		return nil, err
	}
	chart.markDownloads(release)
	return chart, nil
}

func parseFolder(folder string, files map[string][]byte, newBlock func() Block) (*Chart, error) {
	chart := &Chart{Folder: folder, Files: map[string][]byte{}}
	nested := map[string]map[string][]byte{}
	var described []*archive.BufferedFile
	for _, name := range slices.Sorted(maps.Keys(files)) {
		if steps := strings.SplitN(name, "/", 3); len(steps) == 3 && steps[0] == "charts" {
			if nested[steps[1]] == nil {
				nested[steps[1]] = map[string][]byte{}
			}
			nested[steps[1]][steps[2]] = files[name]
			continue
		}
		chart.Files[name] = files[name]
		if name == "Chart.yaml" || name == "requirements.yaml" {
			described = append(described, &archive.BufferedFile{Name: name, Data: files[name]})
		}
	}
	loaded, err := loader.LoadFiles(described)
	if err != nil {
		return nil, fmt.Errorf("%sChart.yaml: %w", folder, err)
	}
	chart.Metadata = loaded.Metadata
	for _, name := range slices.Sorted(maps.Keys(chart.Files)) {
		if !strings.HasPrefix(name, "templates/") {
			continue
		}
		// Helm reads only the partials of a library.
		if t := newTemplate(folder+name, string(files[name]), newBlock); t.Partial() || chart.Metadata.Type != "library" {
			chart.Templates = append(chart.Templates, t)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(nested)) {
		if strings.IndexAny(name, "_.") == 0 {
			continue // As Helm does.
		}
		subchart, err := parseFolder(folder+"charts/"+name+"/", nested[name], newBlock)
		if err != nil {
			return nil, err
		}
		chart.Subcharts = append(chart.Subcharts, subchart)
	}
	return chart, nil
}

// markDownloads looks in the checkout, since the release's copy has every dependency unpacked alike.
func (c *Chart) markDownloads(release *render.Release) {
	isInCheckout := func(file string) bool {
		fromChart, relErr := filepath.Rel(release.Chart.Source, file)
		_, err := os.Stat(filepath.Join(release.Chart.Origin, fromChart))
		return release.Chart.Origin != "" && relErr == nil && err == nil
	}
	for _, subchart := range c.Subcharts {
		isRemote := slices.ContainsFunc(c.Metadata.Dependencies, func(d *chartv2.Dependency) bool {
			return d.Name == subchart.Metadata.Name && d.Repository != "" && !strings.HasPrefix(d.Repository, "file://")
		})
		chartFile := release.Path(subchart.Folder + "Chart.yaml")
		isArchive := isInCheckout(path.Dir(chartFile) + "-" + subchart.Metadata.Version + ".tgz")
		subchart.Downloaded = c.Downloaded || (isRemote || isArchive) && !isInCheckout(chartFile)
		subchart.markDownloads(release)
	}
}

// All returns the chart and its subcharts at any depth, each before its own subcharts.
func (c *Chart) All() []*Chart {
	all := []*Chart{c}
	for _, subchart := range c.Subcharts {
		all = append(all, subchart.All()...)
	}
	return all
}

// at returns the chart or subchart in a folder, or nil.
func (c *Chart) at(folder string) *Chart {
	for _, chart := range c.All() {
		if chart.Folder == folder {
			return chart
		}
	}
	return nil
}
