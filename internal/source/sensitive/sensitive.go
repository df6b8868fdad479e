// Package sensitive finds the values of a release that end up in a Secret, so that they can be masked
// even in an error that keeps the Secret from being made. It needs no cluster.
package sensitive

import (
	"regexp"
	"slices"
	"strings"

	"helm.sh/helm/v4/pkg/chart/common"
	chartv2 "helm.sh/helm/v4/pkg/chart/v2"

	"github.com/driftgate/driftgate/internal/mask"
	"github.com/driftgate/driftgate/internal/object"
	"github.com/driftgate/driftgate/internal/source/render"
)

// Learn tells secrets all that a release's values have to hide. Call it for both the head and the base before
// any text is masked. It runs the chart's templates, up to three times, and sets them no time limit.
func Learn(secrets *object.Secrets, release *render.Release) {
	in := render.Input{Release: release}
	secrets.Public(in.Name, in.Namespace, release.Chart.Name)
	secrets.Add(in.Secrets...)
	if release.Manifests != nil {
		manifests, _ := release.Objects() // What does not parse is never sent.
		for _, manifest := range manifests {
			secrets.Learn(manifest.Unstructured)
		}
		return
	}
	secrets.Add(Values(in)...)
	if values, err := in.Values(); err == nil { // Otherwise nothing is rendered, and the install says why.
		secrets.LearnValues(values)
	}
}

// Values returns the user's values and the chart's defaults that end up in a Secret, sorted.
// Those that are only a part of a key's value, and plainly no secret, such as a URL's host, are left out.
// Where a template that may make a Secret cannot be rendered, any value is taken to be such a part.
func Values(in render.Input) []string {
	r, err := load(in)
	if err != nil {
		// Helm stops at the same place, and its error may quote any of the user's values.
		given, _ := in.Values() // Values that cannot be read are never quoted.
		return choose(inputsOf(given, given), contents{unknown: true}, "")
	}
	inputs := inputsOf(r.merged, r.given)
	if !r.mentions(secretKind) && !slices.ContainsFunc(inputs, input.makesSecret) {
		return nil
	}
	return choose(inputs, r.secrets(), manual(r.chart))
}

// secretKind is how a template spells the kind: as YAML or JSON, or as an argument.
var secretKind = regexp.MustCompile(`kind["']?\s*:\s*["']?Secret\b|"Secret"`)

// choose returns the inputs that the Secrets hold and that are worth masking.
func choose(inputs []input, held contents, manual string) []string {
	var index mask.Index
	for _, in := range inputs {
		index.Add(in.text)
	}
	parts := setOf(index.In(held.text))
	credentials := setOf(mask.Credentials(held.text))
	var chosen []string
	for _, in := range inputs {
		whole := held.whole[strings.TrimSpace(in.text)]
		part := parts[in.text] || held.unknown
		if whole || credentials[in.text] || part && in.secretAsPart(manual) {
			chosen = append(chosen, in.text)
		}
	}
	slices.Sort(chosen)
	return slices.Compact(chosen)
}

func setOf(texts []string) map[string]bool {
	set := map[string]bool{}
	for _, text := range texts {
		set[text] = true
	}
	return set
}

// manual is the text of the values.yaml files, whose comments list the words that a setting takes.
func manual(chart *chartv2.Chart) string {
	var text strings.Builder
	for _, c := range withDependencies(chart) {
		if i := slices.IndexFunc(c.Raw, func(file *common.File) bool { return file.Name == "values.yaml" }); i >= 0 {
			text.Write(c.Raw[i].Data)
		}
	}
	return text.String()
}

func withDependencies(chart *chartv2.Chart) []*chartv2.Chart {
	charts := []*chartv2.Chart{chart}
	for _, dependency := range chart.Dependencies() {
		charts = append(charts, withDependencies(dependency)...)
	}
	return charts
}
