package lab

import (
	"slices"
	"strings"

	"al.essio.dev/pkg/shellescape"

	"github.com/driftgate/driftgate/internal/object"
	"github.com/driftgate/driftgate/internal/result"
)

// An object waives a rule with driftgate/waive.RULE: REASON, and may end that with driftgate/waive-until.RULE: VERSION.
const (
	waiveAnnotation = "driftgate/waive."
	untilAnnotation = "driftgate/waive-until."
)

func (s *Session) noteWaivers(manifests []object.Manifest) {
	for _, manifest := range manifests {
		for key := range object.Map(manifest.Object, "metadata", "annotations") {
			rule, isWaiver := strings.CutPrefix(key, waiveAnnotation)
			waiver := result.Waiver{
				Rule: rule, Object: manifest.Ref().String(),
				Reason: strings.TrimSpace(object.Annotation(manifest.Unstructured, key)),
				Until:  object.Annotation(manifest.Unstructured, untilAnnotation+rule),
			}
			switch {
			case !isWaiver || slices.Contains(s.Waivers, waiver):
			case waiver.Reason == "":
				s.Note("The annotation " + key + " on " + waiver.Object + " waives nothing: its value must be the reason.")
			default:
				s.Waivers = append(s.Waivers, waiver)
			}
		}
	}
}

// Finish returns the report, with every text that may quote the chart or the server cleared of secrets.
func (s *Session) Finish() Report {
	if s.Lease == nil {
		return s.Report
	}
	scrub := s.Lease.Secrets.Scrub
	replay := slices.Clone(s.Target.ReplayArgs)
	for i, arg := range replay {
		if strings.HasPrefix(arg, "--set") || i > 0 && strings.HasPrefix(s.Target.ReplayArgs[i-1], "--set") && !strings.Contains(s.Target.ReplayArgs[i-1], "=") {
			replay[i] = scrub(arg)
		}
	}
	command := shellescape.QuoteCommand(slices.Concat([]string{"driftgate"}, replay, []string{"--reconciler", s.Spec.Text}))
	for i := range s.Findings {
		f := &s.Findings[i]
		f.Detail, f.Replay = scrub(f.Detail), command
		if scrub(f.Patch) != f.Patch {
			f.Patch = "" // Masked, it would not apply.
		}
	}
	for i := range s.Trials {
		t := &s.Trials[i]
		t.Detail = scrub(t.Detail)
		// The object's name comes before the patch, and must stay even if a Secret holds the same word.
		if before, patch, found := strings.Cut(t.Command, " '["); found {
			t.Command = before + " '[" + scrub(patch)
		}
	}
	return s.Report
}
