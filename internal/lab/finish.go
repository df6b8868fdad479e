package lab

import (
	"slices"
	"strings"

	"al.essio.dev/pkg/shellescape"
)

// Finish returns the report, with every text that may quote the chart or the server cleared of secrets.
func (s *Session) Finish() Report {
	if s.Sandbox == nil {
		return s.Report
	}
	scrub := s.Sandbox.Secrets.Scrub
	command := shellescape.QuoteCommand(slices.Concat([]string{"driftgate"}, s.Target.ReplayArgs, []string{"--reconciler", s.Spec.Text}))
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
