package report

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/driftgate/driftgate/internal/gate"
	"github.com/driftgate/driftgate/internal/result"
)

// entry is one object's fault, or one cause of drift, for the formats that are flat lists.
type entry struct {
	finding
	title, body string
}

// entries lists the faults in one state, errors first, and then the causes of drift.
func (s summary) entries(state result.State) []entry {
	faults := collect(summary{Result: s.Result, brevity: full, findings: s.findings}.groups(state), func(g group) entry {
		f := g.lead()
		return entry{f, Plain(oneLine(f.Rule + ": " + s.subject(f))), plainParagraphs(g.place(), s.paragraphs(g))}
	})
	return append(faults, collect(s.causes(state), func(c cause) entry {
		return entry{c[0], Plain(oneLine(s.causeTitle(c))), plainParagraphs("", append(s.causeParagraphs(c), s.fixes(c).paragraphs()...))}
	})...)
}

// uncheckedReason keeps apart the unchecked changes of one file.
func (e entry) uncheckedReason() string {
	if e.isUnchecked() {
		return e.Message
	}
	return ""
}

// needsAnnotation leaves out drift warnings, which no line of a chart causes, unless they gate.
func (s summary) needsAnnotation(e entry) bool { return e.isFault() || gate.Fails(s.FailOn, e.Finding) }

func plainParagraphs(place string, paragraphs []paragraph) string {
	return Plain(join("\n", place, join("\n", collect(paragraphs, func(p paragraph) string { return join(": ", p.label, p.text) })...)))
}

// file is the finding's own, or else the one that stands for its target.
func (f finding) file() string { return cmp.Or(f.File, fileOf(*f.target)) }

func fileOf(t result.Target) string {
	switch {
	case t.Kind != "":
		return t.Path
	case strings.Contains(t.Path, "://"):
		return "Chart.yaml"
	case slices.Contains([]string{".yaml", ".yml", ".tgz"}, path.Ext(t.Path)):
		return t.Path
	}
	return path.Join(t.Path, "Chart.yaml")
}

// Annotation is a new finding as a CI system shows it beside a line. Title and Message are Plain.
type Annotation struct {
	// Gates is set when the finding fails the run.
	Gates          bool
	Title, Message string
	// File is empty, and Line 0, where they are not known.
	File string
	Line int
}

// Annotations lists the new findings, the most severe first, and each line's only once.
func Annotations(r result.Result) []Annotation {
	s := summarize(r, brief)
	marks := groupBy(where(s.entries(result.New), s.needsAnnotation), func(e entry) string {
		return key(e.Rule, string(e.Severity), cmp.Or(e.location(), e.title), e.uncheckedReason())
	})
	return collect(marks, func(same []entry) Annotation {
		e := same[0]
		return Annotation{Gates: gate.Fails(r.FailOn, e.Finding), Title: e.title, Message: e.body, File: e.File, Line: e.Line}
	})
}
