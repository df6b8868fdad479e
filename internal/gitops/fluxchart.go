package gitops

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	"github.com/fluxcd/pkg/sourceignore"

	"github.com/driftgate/driftgate/internal/reconcile/spec"
	helmvalues "github.com/driftgate/driftgate/internal/source/values"
	"github.com/driftgate/driftgate/internal/unit"
)

// resolveChart finds the chart, and says which suffix its source gives the version.
func (c *cluster) resolveChart(r *release, hr *helmv2.HelmRelease) (spec.Source, error) {
	if hr.HasChartRef() == hr.HasChartTemplate() {
		return "", errors.New("it needs exactly one of spec.chart and spec.chartRef; if it is a patch, list it in a kustomization")
	}
	if hr.HasChartTemplate() {
		return c.resolveHelmChart(r, r.object, hr.Spec.Chart.Spec)
	}
	switch ref := hr.Spec.ChartRef; ref.Kind {
	case ociRepository:
		s, err := c.sourceOf(&r.origin, r.object, ref.Kind, ref.Namespace, ref.Name)
		r.Remote = s.ociReference()
		return spec.SourceOCI, err
	case "HelmChart":
		o, err := c.findSource(&r.origin, r.object, ref.Kind, ref.Namespace, ref.Name)
		if err != nil {
			return "", err
		}
		chart, err := decode[helmv2.HelmChartTemplate](o)
		if err != nil {
			return "", fmt.Errorf("%s in %s: %w", o, o.file, err)
		}
		return c.resolveHelmChart(r, o, chart.Spec)
	case externalArtifact:
		v, err := c.artifact(&r.origin, cmp.Or(ref.Namespace, hr.Namespace), ref.Name)
		if err != nil {
			return "", err
		}
		return spec.SourceOCI, r.useArtifact(v)
	default:
		return "", fmt.Errorf("spec.chartRef.kind is %q: use OCIRepository, HelmChart or ExternalArtifact", ref.Kind)
	}
}

// ociReference takes an OCIRepository's digest, or else its range, or else its tag.
func (s source) ociReference() unit.Reference {
	named := s.Spec.Ref
	ref := ociReference(s.Spec.URL, cmp.Or(named.Digest, named.SemVer, named.Tag, "latest"))
	ref.Artifact = unit.Artifact{IsTag: true, ByFlux: true, MediaType: s.Spec.LayerSelector.MediaType}
	if named.Digest == "" && named.SemVer != "" {
		ref.Artifact.IsTag, ref.Artifact.IsRange, ref.Artifact.TagFilter = false, true, named.SemVerFilter
	}
	return ref
}

func ociReference(url, version string) unit.Reference {
	repository, name := path.Split(strings.TrimSuffix(url, "/"))
	return unit.Reference{Repository: strings.TrimSuffix(repository, "/"), Name: name, Version: version}
}

func (c *cluster) resolveHelmChart(r *release, referrer object, chart helmv2.HelmChartTemplateSpec) (spec.Source, error) {
	ref := chart.SourceRef
	r.Release.Flux.ValuesFiles, r.NewDefaults = chart.ValuesFiles, len(chart.ValuesFiles) > 0
	switch {
	case chart.Chart == "" || ref.Name == "":
		return "", errors.New("its chart needs both chart and sourceRef.name")
	case ref.Kind == helmRepository:
		s, err := c.sourceOf(&r.origin, referrer, ref.Kind, ref.Namespace, ref.Name)
		r.Remote = unit.Reference{Repository: strings.TrimSuffix(s.Spec.URL, "/"), Name: chart.Chart, Version: cmp.Or(chart.Version, "*")}
		for _, file := range chart.ValuesFiles {
			// Flux has Helm load values.yaml, and parses any other file itself.
			name := path.Clean(file)
			r.Defaults = append(r.Defaults, layer{InChart: name, Optional: chart.IgnoreMissingValuesFiles, FirstDocument: name != "values.yaml"})
		}
		return spec.SourceHelm, err
	case ref.Kind != gitRepository && ref.Kind != "Bucket":
		return "", fmt.Errorf("its chart's sourceRef.kind is %q: use HelmRepository, GitRepository or Bucket", ref.Kind)
	}
	dir := path.Join(".", chart.Chart)
	v, err := c.sourceView(&r.origin, referrer, ref, dir)
	if err != nil {
		return "", err
	}
	if !v.exists(dir) {
		return "", fmt.Errorf("its chart %s is not in this repository: fix the path", chart.Chart)
	}
	r.LocalChart = v.origin(dir)
	// The view shows that the source is this checkout. Where its manifest cannot be read, its defaults hold.
	s, _ := c.sourceOf(&r.origin, referrer, ref.Kind, ref.Namespace, ref.Name)
	if cmp.Or(s.Spec.Ref.Commit, s.Spec.Ref.SemVer, s.Spec.Ref.Tag) != "" {
		r.notes = append(r.notes, pinnedNote)
	}
	r.Build = unit.Build{By: unit.ByFlux}
	if ref.Kind == gitRepository {
		r.Build.GitArtifact, r.Build.Ignore = true, c.ignoreFiles(v.base, s.Spec.Ignore)
	}
	source := spec.SourceHelm
	if chart.ReconcileStrategy == "Revision" {
		source = spec.SourceGit
	}
	return source, r.useDefaults(v, chart.ValuesFiles, chart.IgnoreMissingValuesFiles)
}

const pinnedNote = "Its source is pinned to a tag or commit; it was checked as it is in this checkout."

func (r *release) useDefaults(v view, files []string, optional bool) error {
	for _, file := range files {
		r.reads = append(r.reads, v.origin(path.Join(".", file)))
		defaults, err := readValues(v.read, helmvalues.ParseFirst, path.Join(".", file))
		if err != nil && (!optional || !errors.Is(err, fs.ErrNotExist)) {
			return err
		}
		if err == nil {
			r.Defaults = append(r.Defaults, layer{Values: defaults})
		}
	}
	return nil
}

// useArtifact takes an artifact that is one chart folder of the checkout, perhaps with other default values.
func (r *release) useArtifact(v view) error {
	var dir string
	for _, file := range v.filesIn(".") {
		if path.Base(file) == "Chart.yaml" && (dir == "" || len(path.Dir(file)) < len(dir)) {
			dir, r.LocalChart = path.Dir(file), path.Dir(v.origin(file))
		}
	}
	if dir == "" {
		return errors.New("its ExternalArtifact holds no Chart.yaml: copy a chart into it")
	}
	defaults := path.Join(dir, "values.yaml")
	for _, file := range v.filesIn(dir) {
		if file != defaults && v.origin(file) != path.Join(r.LocalChart, relative(file, dir)) {
			return unsupportedf("its ExternalArtifact puts the chart together from several folders")
		}
	}
	r.Build = unit.Build{By: unit.ByFlux}
	if !v.exists(defaults) || slices.Equal(v.artifact[defaults], []string{path.Join(r.LocalChart, "values.yaml")}) {
		return nil
	}
	replacement, err := readValues(v.read, helmvalues.Parse, defaults)
	r.NewDefaults, r.Defaults = true, []layer{{Values: replacement}}
	return err
}

// ignoreFiles are the .sourceignore files of the repository whose top is base, and then a GitRepository's own patterns.
func (x *index) ignoreFiles(base, patterns string) []unit.IgnoreFile {
	if x.ignores == nil {
		x.ignores = []unit.IgnoreFile{}
		files, _ := x.walk(".", func(name string) bool { return path.Base(name) == "node_modules" })
		for _, file := range files {
			if path.Base(file) != sourceignore.IgnoreFile {
				continue
			}
			// One that cannot be read fails the scan, unless it is a link that leads nowhere.
			if text, err := x.read(file); err == nil {
				x.ignores = append(x.ignores, unit.IgnoreFile{Dir: path.Dir(file), Text: string(text)})
			}
		}
		// The patterns of a folder come after those above it, and so override them.
		slices.SortStableFunc(x.ignores, func(a, b unit.IgnoreFile) int {
			return cmp.Compare(len(path.Join(a.Dir, "x")), len(path.Join(b.Dir, "x")))
		})
	}
	files := slices.DeleteFunc(slices.Clone(x.ignores), func(file unit.IgnoreFile) bool { return !within(file.Dir, base) })
	return append(files, unit.IgnoreFile{Dir: base, Text: patterns})
}
