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
func (d digest) entries(state result.State) []entry {
	faults := collect(digest{d.Result, full, d.findings}.stories(state), func(s story) entry {
		f := s.lead()
		return entry{f, Plain(oneLine(f.Rule + ": " + d.subject(f))), plainPassages(s.place(), d.passages(s))}
	})
	return append(faults, collect(d.causes(state), func(c cause) entry {
		return entry{c[0], Plain(oneLine(d.causeTitle(c))), plainPassages("", append(d.causePassages(c), d.mends(c).passages()...))}
	})...)
}

// worthAMark leaves out drift warnings, which no line of a chart causes, unless they gate.
func (d digest) worthAMark(e entry) bool { return e.isFault() || gate.Fails(d.FailOn, e.Finding) }

func plainPassages(place string, passages []passage) string {
	return Plain(join("\n", place, join("\n", collect(passages, func(p passage) string { return join(": ", p.label, p.text) })...)))
}

// file is the finding's own, or else the one that stands for its target.
func (f finding) file() string { return cmp.Or(f.File, fileOf(*f.target)) }

func fileOf(t result.Target) string {
	switch {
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
	d := newDigest(r, brief)
	marks := groupBy(where(d.entries(result.New), d.worthAMark), func(e entry) string {
		return key(e.Rule, string(e.Severity), cmp.Or(e.location(), e.title))
	})
	return collect(marks, func(same []entry) Annotation {
		e := same[0]
		return Annotation{Gates: gate.Fails(r.FailOn, e.Finding), Title: e.title, Message: e.body, File: e.File, Line: e.Line}
	})
}
