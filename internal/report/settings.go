package report

import (
	"slices"

	"github.com/driftgate/driftgate/internal/result"
)

// gateEdits lists what the change itself did to the gate, so that a reviewer sees it beside the verdict.
// What lets more through comes first.
func (s summary) gateEdits() noteList {
	newlyWaived := s
	newlyWaived.findings = where(s.findings, func(f finding) bool { return f.WaiverIsNew })
	annotations := collect(newlyWaived.settled(result.Waived), func(item string) string { return "A new annotation waives " + item })
	loosening := where(s.ConfigChanges, func(c result.ConfigChange) bool { return c.Loosens })
	others := where(s.ConfigChanges, func(c result.ConfigChange) bool { return !c.Loosens })
	title := "This change edits what gates"
	if len(annotations)+len(loosening) > 0 {
		title = "This change loosens the gate"
	}
	return noteList{title, slices.Concat(collect(loosening, s.configChange), annotations, collect(others, s.configChange))}
}

func (s summary) configChange(c result.ConfigChange) string {
	before, after := s.clip(c.Before, 300), s.clip(c.After, 300)
	switch {
	case c.Action == result.Added:
		return "Added to " + c.Key + ": " + after
	case c.Action == result.Removed:
		return "Removed from " + c.Key + ": " + before
	case c.Loosens:
		return "Loosened " + c.Key + ": " + before + " -> " + after
	}
	return "Changed " + c.Key + ": " + before + " -> " + after
}

// EditsTheGate reports whether the change itself edited a waiver, a severity or another setting that decides what gates.
func EditsTheGate(r result.Result) bool { return len(summarize(r, brief).gateEdits().items) > 0 }
