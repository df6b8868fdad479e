package render

import (
	"cmp"
	"path"
	"slices"
	"strings"

	chartv2 "helm.sh/helm/v4/pkg/chart/v2"

	"github.com/driftgate/driftgate/internal/source/locate"
)

// Path says where the user finds a file of the chart. The files of a file:// dependency are in that
// dependency's own folder. For a chart that is not in the checkout, the path starts at the chart's name.
func (r *Release) Path(fileInChart string) string {
	if r.Manifests != nil {
		return fileInChart
	}
	folder, chart := cmp.Or(r.Chart.Source, r.Chart.Name), r.loaded
	for chart != nil {
		below, inSubchart := strings.CutPrefix(fileInChart, "charts/")
		name, rest, hasFile := strings.Cut(below, "/")
		if !inSubchart || !hasFile {
			break
		}
		declared := declaration(chart, name)
		if local, isLocal := strings.CutPrefix(declared.Repository, "file://"); isLocal && r.Chart.Source != "" && !path.IsAbs(local) {
			folder = path.Join(folder, local)
		} else {
			folder = path.Join(folder, "charts", declared.Name)
		}
		chart, fileInChart = subchart(chart, declared.Name), rest
	}
	return path.Join(folder, fileInChart)
}

// declaration finds a dependency by the name that Helm renders it under. A chart in charts/ needs none.
func declaration(chart *chartv2.Chart, name string) *chartv2.Dependency {
	for _, declared := range chart.Metadata.Dependencies {
		if cmp.Or(declared.Alias, declared.Name) == name {
			return declared
		}
	}
	return &chartv2.Dependency{Name: name}
}

func subchart(chart *chartv2.Chart, name string) *chartv2.Chart {
	if i := slices.IndexFunc(chart.Dependencies(), func(c *chartv2.Chart) bool { return c.Name() == name }); i >= 0 {
		return chart.Dependencies()[i]
	}
	return nil
}

// Templates returns the template that Helm names as source, if there is one, and every partial that it could include.
func (r *Release) Templates(source string) (own *locate.File, partials []locate.File) {
	if r.Manifests != nil {
		text, found := r.Manifests.Texts[source]
		if !found {
			return nil, nil
		}
		return &locate.File{Path: source, Text: text}, nil
	}
	_, source, _ = strings.Cut(source, "/")
	var visit func(chart *chartv2.Chart, folder string)
	visit = func(chart *chartv2.Chart, folder string) {
		for _, file := range chart.Raw {
			switch template := (locate.File{Path: path.Join(folder, file.Name)}); {
			case template.Path == source:
				own = &locate.File{Path: source, Text: string(file.Data)}
			case strings.HasPrefix(file.Name, "templates/") && strings.HasPrefix(path.Base(file.Name), "_"):
				partials = append(partials, locate.File{Path: template.Path, Text: string(file.Data)})
			}
		}
		for _, dependency := range chart.Dependencies() {
			visit(dependency, path.Join(folder, "charts", dependency.Name()))
			for _, declared := range chart.Metadata.Dependencies {
				if declared.Name == dependency.Name() && declared.Alias != "" {
					visit(dependency, path.Join(folder, "charts", declared.Alias))
				}
			}
		}
	}
	visit(r.loaded, "")
	return own, partials
}
