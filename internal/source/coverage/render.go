package coverage

import (
	"context"
	"errors"
	"maps"
	"path"
	"slices"
	"strings"
	"text/template"

	"helm.sh/helm/v4/pkg/chart/common"
	"helm.sh/helm/v4/pkg/chart/common/util"
	"helm.sh/helm/v4/pkg/engine"

	"github.com/driftgate/driftgate/internal/source/render"
)

const (
	probeFunc = "driftgateProbe"
	muteFunc  = "driftgateMute"
)

// Outcome is how a render ended.
type Outcome int

// The outcomes.
const (
	Rendered Outcome = iota
	// Refused is the chart's own required or fail.
	Refused
	// BadValues are refused by the chart's schema, or cannot be read or merged.
	BadValues
	// Unparsed means that no template ran, because one does not parse.
	Unparsed
	// Failed is any other error in a template.
	Failed
)

// Setting is what a render knows beyond the release.
type Setting struct {
	Capabilities *common.Capabilities
	Upgrade      bool
	// SkipSchema saves what is often most of a render's time.
	SkipSchema bool
}

// Result is one render.
type Result struct {
	Outcome Outcome
	// Err is Helm's, for any outcome but Rendered. It may quote values.
	Err error
	// Ran has every block that started. Reached leaves out those that ran only for NOTES.txt or a test.
	Ran, Reached map[Block]bool
	// Output is the text of each template but NOTES.txt, by Helm's name for it.
	Output map[string]string
}

// Capabilities are those of "helm template" with --kube-version, if that is not empty, and --api-versions.
func Capabilities(kubeVersion string, apiVersions []string) (*common.Capabilities, error) {
	capabilities := common.DefaultCapabilities.Copy()
	capabilities.APIVersions = slices.Concat(capabilities.APIVersions, apiVersions)
	if kubeVersion == "" {
		return capabilities, nil
	}
	parsed, err := common.ParseKubeVersion(kubeVersion)
	if err != nil {
		return nil, err
	}
	capabilities.KubeVersion = *parsed
	return capabilities, nil
}

// Render renders a release of the chart that c was parsed from, with an empty lookup, and records what runs.
func (c *Chart) Render(ctx context.Context, release *render.Release, setting Setting) Result {
	result := Result{Ran: map[Block]bool{}, Reached: map[Block]bool{}}
	chart, values, err := render.Input{Release: c.withProbes(release)}.Enabled()
	if err != nil {
		return Result{Outcome: BadValues, Err: err}
	}
	options := common.ReleaseOptions{Name: release.Name, Namespace: release.Namespace, Revision: 1, IsInstall: true}
	if setting.Upgrade {
		options.Revision, options.IsInstall, options.IsUpgrade = 2, false, true
	}
	skipSchema := setting.SkipSchema || release.Argo.SkipSchemaValidation || release.Flux.Install.DisableSchemaValidation
	top, err := util.ToRenderValuesWithSchemaValidation(chart, values, options, setting.Capabilities, skipSchema)
	if err != nil {
		return Result{Outcome: BadValues, Err: err}
	}
	functions := render.Input{}.TemplateFuncs()
	maps.Copy(functions, result.recorders(ctx))
	result.Output, result.Err = engine.Engine{CustomTemplateFuncs: functions}.RenderWithContext(ctx, chart, top)
	for name := range result.Output {
		if strings.HasSuffix(path.Base(name), "NOTES.txt") {
			delete(result.Output, name)
		}
	}
	switch {
	case result.Err == nil || result.Outcome == Refused:
	case len(result.Ran) == 0:
		result.Outcome = Unparsed
	default:
		result.Outcome = Failed
	}
	return result
}

func (c *Chart) withProbes(release *render.Release) *render.Release {
	probed := map[string]string{}
	for _, chart := range c.All() {
		for _, t := range chart.Templates {
			probed[t.File] = t.probed
		}
	}
	return release.WithTexts(probed)
}

// recorders replace required and fail as well, because Helm's error does not say that it came from one of them.
func (r *Result) recorders(ctx context.Context) template.FuncMap {
	muted := 0
	refuse := func(message string) error {
		r.Outcome = Refused
		return errors.New(message)
	}
	return template.FuncMap{
		probeFunc: func(block int) (string, error) {
			r.Ran[Block(block)] = true
			if muted == 0 {
				r.Reached[Block(block)] = true
			}
			return "", ctx.Err()
		},
		muteFunc: func(step int) string {
			muted += step
			return ""
		},
		"fail": func(message string) (string, error) { return "", refuse(message) },
		"required": func(message string, value any) (any, error) {
			if value == nil || value == "" {
				return value, refuse(message)
			}
			return value, nil
		},
	}
}
