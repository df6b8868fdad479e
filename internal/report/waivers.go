package report

import (
	"cmp"
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"
	"go.yaml.in/yaml/v3"

	"github.com/driftgate/driftgate/internal/gate"
)

const (
	// waiversInSight is how many are shown unfolded, and waiversShown how many at all.
	waiversInSight = 2
	waiversShown   = 30
)

var globEscaper = strings.NewReplacer(`\`, `\\`, `[`, `\[`, `?`, `\?`)

// wayOut says how to accept what fails the run.
func (m markdownReport) wayOut() section {
	waivers := m.waivers()
	if len(waivers) == 0 {
		return section{}
	}
	kept, omitted := keep(m.brevity, waivers, waiversShown)
	text := codeBlock("yaml", waiversYAML(kept))
	if len(waivers) > waiversInSight {
		text = fold(count(len(waivers), "waiver"), join("\n\n", text, around("And ", countIfAny(omitted, "more waiver"), ".")))
	}
	how := "Add this to `.driftgate.yaml`, with your reason." +
		around(" With the GitHub Action, the label ", codeSpan(m.AcceptLabel), " accepts the whole pull request.")
	return section{ofWayOut, "If this is intended", false, []string{how + "\n\n" + text}}
}

// waivers accept all that fails the run, and little else. Each ends with the chart's next version.
func (s summary) waivers() []pasted {
	failing := where(s.findings, func(f finding) bool { return gate.Fails(s.FailOn, f.Finding) })
	alike := groupBy(failing, func(f finding) string {
		return key(f.Rule, f.Object, cmp.Or(f.target.Chart, f.target.Name), f.target.Version)
	})
	return collect(alike, func(same []finding) pasted {
		f := same[0]
		w := pasted{Rule: f.Rule, Target: globEscaper.Replace(f.target.Name), Object: globEscaper.Replace(f.Object), Reason: "Say why this is intended."}
		if slices.ContainsFunc(same, func(other finding) bool { return other.target.Name != f.target.Name }) {
			w.Target = globEscaper.Replace(f.target.Chart)
		}
		if countEdits(same) == 1 {
			w.Edit = globEscaper.Replace(f.Edit)
		}
		version, err := semver.NewVersion(f.target.Version)
		if err == nil {
			w.Until = version.IncPatch().String()
		}
		return w
	})
}

// pasted is a waiver as the config has it.
type pasted struct {
	Rule   string `yaml:"rule"`
	Target string `yaml:"target,omitempty"`
	Object string `yaml:"object,omitempty"`
	Edit   string `yaml:"edit,omitempty"`
	Until  string `yaml:"until,omitempty"`
	Reason string `yaml:"reason"`
}

func waiversYAML(waivers []pasted) string {
	var text strings.Builder
	encoder := yaml.NewEncoder(&text)
	encoder.SetIndent(2)
	_ = encoder.Encode(map[string][]pasted{"waivers": waivers}) // Strings always encode, and the writer cannot fail.
	return text.String()
}
