package sensitive

import (
	"context"
	"path"
	"regexp"
	"slices"
	"strings"

	"helm.sh/helm/v4/pkg/chart/common"
	commonutil "helm.sh/helm/v4/pkg/chart/common/util"
	chartv2 "helm.sh/helm/v4/pkg/chart/v2"
	"helm.sh/helm/v4/pkg/engine"

	"github.com/driftgate/driftgate/internal/source/render"
)

// release is a private copy of a chart, with its values.
type release struct {
	chart           *chartv2.Chart
	given, merged   map[string]any
	name, namespace string
}

func load(in render.Input) (*release, error) {
	chart, given, err := in.Enabled()
	if err != nil {
		return nil, err
	}
	merged, err := commonutil.CoalesceValues(chart, given)
	return &release{chart: chart, given: given, merged: merged, name: in.Name, namespace: in.Namespace}, err
}

// mentions reports whether a template, or a file that one could read, has the pattern.
func (r *release) mentions(pattern *regexp.Regexp) bool {
	return slices.ContainsFunc(withDependencies(r.chart), func(c *chartv2.Chart) bool {
		return slices.ContainsFunc(slices.Concat(c.Templates, c.Files), func(file *common.File) bool {
			return !strings.HasPrefix(file.Name, "crds/") && path.Ext(file.Name) != ".md" && pattern.Match(file.Data)
		})
	})
}

var installOrUpgrade = regexp.MustCompile(`\.Is(?:Install|Upgrade)\b`)

// secrets renders once for an install and, if the chart can tell, once for an upgrade. A failure costs one more render.
func (r *release) secrets() contents {
	held, err := r.render(false)
	if err != nil {
		r.keep(maySpellSecret)
		held, err = r.render(false)
	}
	if err != nil {
		return contents{unknown: true}
	}
	if r.mentions(installOrUpgrade) {
		upgraded, err := r.render(true)
		held.add(upgraded)
		held.unknown = err != nil
	}
	return held
}

var (
	literalKind = regexp.MustCompile(`(?m)^kind: *["']?\w`)
	// wholeDocument is an action that starts a line and is not indented, so that it may put out an object of its own.
	wholeDocument = regexp.MustCompile(`(?m)^[ \t]*\{\{-?\s*\(?(?:include|template|tpl|toYaml)\b.*`)
)

// maySpellSecret is false for a template that plainly makes other objects only.
func maySpellSecret(file *common.File) bool {
	text := string(file.Data)
	if path.Base(file.Name) == "NOTES.txt" {
		return false
	}
	return strings.HasPrefix(path.Base(file.Name), "_") || secretKind.MatchString(text) || !literalKind.MatchString(text) ||
		slices.ContainsFunc(wholeDocument.FindAllString(text, -1), func(action string) bool { return !strings.Contains(action, "indent") })
}

// keep drops the other templates. Should one that stays include one of them, the render fails, which errs on the safe side.
func (r *release) keep(wanted func(*common.File) bool) {
	for _, c := range withDependencies(r.chart) {
		c.Templates = slices.DeleteFunc(slices.Clone(c.Templates), func(file *common.File) bool { return !wanted(file) })
	}
}

// render asks neither the schema nor a YAML parser, and in lint mode passes over "required" and "fail".
func (r *release) render(upgrade bool) (contents, error) {
	options := common.ReleaseOptions{Name: r.name, Namespace: r.namespace, Revision: 1, IsInstall: !upgrade, IsUpgrade: upgrade}
	values, err := commonutil.ToRenderValuesWithSchemaValidation(r.chart, r.given, options, nil, true)
	if err != nil {
		return contents{}, err
	}
	calls := trace{}
	files, err := engine.Engine{LintMode: true, CustomTemplateFuncs: calls.functions()}.RenderWithContext(context.Background(), r.chart, values)
	return contentsOf(files, calls), err
}
