// Package render loads a chart and its values for Helm 3 and Helm 4, and renders it without a cluster.
package render

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"helm.sh/helm/v4/pkg/chart/loader/archive"
	chartv2 "helm.sh/helm/v4/pkg/chart/v2"
	"helm.sh/helm/v4/pkg/chart/v2/loader"
	chartutil "helm.sh/helm/v4/pkg/chart/v2/util"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/driftgate/driftgate/internal/object"
	helmvalues "github.com/driftgate/driftgate/internal/source/values"
	"github.com/driftgate/driftgate/internal/unit"
)

// Release is a target's release with its chart read into memory.
type Release struct {
	unit.Release
	Files []*archive.BufferedFile
	// Placeholders says that its values were made up, since the chart requires some.
	Placeholders bool
	// loaded is never given to Helm, which changes the charts that it renders.
	loaded *chartv2.Chart
	// dropped are the paths of values that it goes without.
	dropped [][]string
}

// Load reads the release's chart.
func Load(release unit.Release) (*Release, error) {
	if release.Manifests != nil {
		return loadManifests(release), nil
	}
	loaded, err := loader.LoadDir(release.Chart.Dir)
	if err != nil {
		return nil, fmt.Errorf("chart %s: %w", release.Chart.Name, err)
	}
	r := &Release{Release: release, loaded: loaded}
	for _, file := range loaded.Raw {
		r.Files = append(r.Files, &archive.BufferedFile{Name: file.Name, Data: file.Data})
	}
	return r, nil
}

// WithTexts returns the release with other contents for some files, which it takes by their paths in the chart.
func (r Release) WithTexts(texts map[string]string) *Release {
	r.Files = slices.Clone(r.Files)
	for i, file := range r.Files {
		text, replaced := texts[file.Name]
		if replaced {
			r.Files[i] = &archive.BufferedFile{Name: file.Name, Data: []byte(text)}
		}
	}
	return &r
}

// RefuseLargeFiles applies the limit of Helm 3, and of the Helm 4.2 in Flux and Argo CD, for each file of a chart.
func (r *Release) RefuseLargeFiles() error {
	const limit = 5 << 20
	for _, file := range r.Files {
		if len(file.Data) > limit {
			return fmt.Errorf("chart file %q is larger than the maximum file size of %d MiB", file.Name, limit>>20)
		}
	}
	return nil
}

// FileSizes has the bytes of the chart's own files. Helm does not store a subchart's with a release.
func (r *Release) FileSizes() map[string]int {
	sizes := map[string]int{}
	for _, file := range r.Files {
		if !strings.HasPrefix(file.Name, "charts/") {
			sizes[file.Name] = len(file.Data)
		}
	}
	return sizes
}

// AppVersion is the chart's.
func (r *Release) AppVersion() string { return r.loaded.AppVersion() }

// KubeVersions is the range that the chart allows; empty for any.
func (r *Release) KubeVersions() string { return r.loaded.Metadata.KubeVersion }

// Input is one render of a release.
type Input struct {
	*Release
	// Version replaces the chart's own.
	Version string
	// Overlay is laid over the release's values.
	Overlay []Value
	// Later renders as on another day: the clock has moved, and maps come in another order.
	Later bool
	// Lookup lets Offline's lookup read the cluster, to learn what a chart needs that does not render without one.
	Lookup bool
	// Upgrade has Offline render as an upgrade.
	Upgrade bool
}

// Value is one chart value.
type Value struct {
	Path []string
	// Content is anything that JSON can hold.
	Content any
}

// Chart returns a new copy of the chart.
func (in Input) Chart() (*chartv2.Chart, error) {
	chart, err := loader.LoadFiles(in.Files)
	if err == nil && in.Version != "" {
		chart.Metadata.Version = in.Version
	}
	return chart, err
}

// Values returns a new copy of the user's values.
func (in Input) Values() (map[string]any, error) {
	return in.valuesOver(in.Release.Values)
}

// ValuesForHelm3 is Values with each file read as Helm 3 reads it.
func (in Input) ValuesForHelm3() (map[string]any, error) {
	if len(in.Helm3Values) == 0 {
		return in.Values()
	}
	return in.valuesOver(in.Helm3Values)
}

func (in Input) valuesOver(files json.RawMessage) (map[string]any, error) {
	var values map[string]any
	if len(files) > 0 {
		if err := json.Unmarshal(files, &values); err != nil {
			return nil, fmt.Errorf("values: %w", err)
		}
	}
	if values == nil {
		values = map[string]any{}
	}
	if err := helmvalues.ApplyOverrides(in.Set, values); err != nil {
		return nil, fmt.Errorf("values: %w", err)
	}
	for _, path := range in.dropped {
		unstructured.RemoveNestedField(values, path...)
	}
	for _, value := range in.Overlay {
		value.setIn(values)
	}
	return values, nil
}

func (v Value) setIn(values map[string]any) {
	last := len(v.Path) - 1
	for _, key := range v.Path[:last] {
		if object.Map(values, key) == nil {
			values[key] = map[string]any{}
		}
		values = object.Map(values, key)
	}
	values[v.Path[last]] = v.Content
}

// Enabled returns the chart without the dependencies that the values switch off, and those values.
func (in Input) Enabled() (*chartv2.Chart, map[string]any, error) {
	chart, err := in.Chart()
	if err != nil {
		return nil, nil, err
	}
	values, err := in.Values()
	if err != nil {
		return nil, nil, err
	}
	return chart, values, chartutil.ProcessDependencies(chart, values)
}

// CRDs returns the objects in the crds/ folders of the chart and its enabled dependencies.
func (in Input) CRDs() ([]object.Manifest, error) {
	if len(in.loaded.CRDObjects()) == 0 {
		return nil, nil
	}
	chart, _, err := in.Enabled()
	if err != nil {
		return nil, err
	}
	var manifests []object.Manifest
	for _, crd := range chart.CRDObjects() {
		parsed, err := object.Parse(string(crd.File.Data), crd.Filename)
		if err != nil {
			return nil, err
		}
		for _, manifest := range parsed {
			// A generated file may carry the comment of the chart that it was generated from.
			manifest.Source = crd.Filename
			manifests = append(manifests, manifest)
		}
	}
	return manifests, nil
}
