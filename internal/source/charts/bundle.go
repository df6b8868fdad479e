package charts

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"helm.sh/helm/v4/pkg/chart/loader/archive"
	chart "helm.sh/helm/v4/pkg/chart/v2"
	"helm.sh/helm/v4/pkg/chart/v2/loader"
	"helm.sh/helm/v4/pkg/ignore"

	"github.com/driftgate/driftgate/internal/source/confine"
	"github.com/driftgate/driftgate/internal/source/values"
	"github.com/driftgate/driftgate/internal/unit"
)

const (
	chartFile  = "Chart.yaml"
	valuesFile = "values.yaml"
	schemaFile = "values.schema.json"
)

// metadataFiles are those that Helm decodes to learn about a chart and its dependencies.
var metadataFiles = []string{chartFile, "Chart.lock", "requirements.yaml", "requirements.lock"}

// bundle is a chart in memory, with every subchart unpacked.
type bundle struct {
	metadata  *chart.Metadata
	lock      *chart.Lock
	defaults  map[string]any
	files     files
	subcharts []*bundle
}

func newBundle(contents files, budget *budget, nesting int) (*bundle, error) {
	if nesting > maxNesting {
		return nil, errTooNested
	}
	own, nested := splitSubcharts(contents)
	described, err := loadMetadata(own)
	if err != nil {
		return nil, err
	}
	b := &bundle{metadata: described.Metadata, lock: described.Lock, files: own}
	b.defaults, err = values.Parse(valuesFile, own[valuesFile])
	if err != nil {
		return nil, err
	}
	for _, name := range slices.Sorted(maps.Keys(nested)) {
		var subchart *bundle
		if path.Ext(name) == ".tgz" {
			subchart, err = unpack(nested[name][""], budget, nesting+1)
			err = unit.Invalid(err) // The chart that holds it was read whole.
		} else {
			subchart, err = newBundle(nested[name], budget, nesting+1)
		}
		if err != nil {
			return nil, fmt.Errorf("charts/%s: %w", name, err)
		}
		b.subcharts = append(b.subcharts, subchart)
	}
	return b, nil
}

// splitSubcharts groups the files under charts/ by their first name there, skipping those that Helm skips.
func splitSubcharts(contents files) (own files, nested map[string]files) {
	own, nested = files{}, map[string]files{}
	for name, data := range contents {
		rest, isNested := strings.CutPrefix(name, "charts/")
		switch {
		case name == ignore.HelmIgnore: // Applied to the copy, it would hit the unpacked subcharts too.
		case !isNested:
			own[name] = data
		case strings.IndexAny(rest, "_.") != 0 && path.Ext(rest) != ".prov":
			subchart, inner, _ := strings.Cut(rest, "/")
			if nested[subchart] == nil {
				nested[subchart] = files{}
			}
			nested[subchart][inner] = data
		}
	}
	return own, nested
}

func loadMetadata(contents files) (*chart.Chart, error) {
	if _, found := contents[chartFile]; !found {
		return nil, unit.Invalidf("there is no Chart.yaml, or an ignore file such as .helmignore hides it")
	}
	var selected []*archive.BufferedFile
	for _, name := range metadataFiles {
		data, found := contents[name]
		if !found {
			continue
		}
		if _, err := values.Parse(name, data); err != nil {
			return nil, err
		}
		selected = append(selected, &archive.BufferedFile{Name: name, Data: data})
	}
	described, err := loader.LoadFiles(selected)
	if err != nil {
		return nil, unit.Invalidf("invalid Chart.yaml: %w", err)
	}
	return described, nil
}

// ReadMetadata reads a chart folder's Chart.yaml, with its dependencies, and nothing else of the chart.
func ReadMetadata(root, dir string) (*chart.Metadata, error) {
	contents := files{}
	for _, name := range []string{chartFile, "requirements.yaml"} {
		data, err := values.ReadConfined(root, filepath.Join(dir, name))
		if err == nil {
			contents[name] = data
		} else if !errors.Is(err, os.ErrNotExist) {
			return nil, err
		}
	}
	described, err := loadMetadata(contents)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", confine.Display(dir), err)
	}
	return described.Metadata, nil
}

// subchart finds one by name and version range; an empty range takes any version.
func (b *bundle) subchart(name, versions string) *bundle {
	for _, subchart := range b.subcharts {
		if subchart.metadata.Name == name && fits(subchart.metadata.Version, versions) {
			return subchart
		}
	}
	return nil
}

// descendant is subchart at any depth. A nil bundle has none.
func (b *bundle) descendant(name, versions string) *bundle {
	if b == nil {
		return nil
	}
	found := b.subchart(name, versions)
	for i := 0; found == nil && i < len(b.subcharts); i++ {
		found = b.subcharts[i].descendant(name, versions)
	}
	return found
}

func (b *bundle) write(dir string) error {
	for name, data := range b.files {
		file := filepath.Join(dir, filepath.FromSlash(name))
		if err := os.MkdirAll(filepath.Dir(file), 0o700); err != nil {
			return err
		}
		if err := os.WriteFile(file, data, 0o600); err != nil {
			return err
		}
	}
	taken := map[string]bool{}
	for i, subchart := range b.subcharts {
		name := subchart.metadata.Name
		if taken[name] || strings.IndexAny(name, "_.") == 0 || path.Ext(name) == ".tgz" {
			name = fmt.Sprintf("%d-%s-", i, name)
		}
		taken[name] = true
		if err := subchart.write(filepath.Join(dir, "charts", name)); err != nil {
			return err
		}
	}
	return nil
}
