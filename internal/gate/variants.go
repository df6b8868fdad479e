package gate

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/driftgate/driftgate/internal/result"
)

// Variant is other values, or another release name, under which a change is tried because no target shows it.
// Nobody has said that anyone uses them, so the base is the control: only what works there can gate.
type Variant struct {
	// Flags say it to driftgate, and tell it from the target's other variants.
	Flags string
	// NewOption says that it sets an option that the base lacks, and LongName that its release name is a long one.
	NewOption, LongName bool
	// Lines are the changed lines that only it renders.
	Lines []Line
}

// Line is a line of a template, in the file where the user finds it.
type Line struct {
	File   string
	Number int
}

// Coverage is how much of a chart's change its targets and variants render. One of the chart's targets has it.
type Coverage struct {
	Changed, Variants int
	Unreached         []Line
}

func (c Comparison) flags() string {
	if c.Variant == nil {
		return ""
	}
	return c.Variant.Flags
}

// Repeats reports whether a variant's finding says nothing that these, from the target's own values, do not.
func Repeats(f result.Raised, own []result.Raised) bool {
	return slices.ContainsFunc(own, func(other result.Raised) bool {
		return subjectOf(other.Finding) == subjectOf(f.Finding) && covers(other.Causes, f.Causes)
	})
}

// isNews reports whether a variant's finding is worth telling.
func isNews(f result.Raised, state result.State, t Target, c Comparison) bool {
	repeated := slices.ContainsFunc(t.Comparisons, func(own Comparison) bool {
		return own.Variant == nil && own.Reconciler == c.Reconciler && Repeats(f, own.Head.Findings)
	})
	// Whoever switches a new option on knows which CRD it is for.
	optedIn := c.Variant.NewOption && f.Circumstance == result.NeedsCRD
	return state == result.New && !repeated && !optedIn && f.Circumstance != result.RefusesValues
}

// weighVariant lowers a variant's finding unless the base vouches for the variant.
func weighVariant(f *result.Finding, circumstance result.Circumstance, c Comparison) {
	switch {
	case c.Variant.LongName:
		setSeverity(f, result.Warning, "it needs a long release name")
	case c.Variant.NewOption && circumstance != result.DoesNotRender:
		setSeverity(f, result.Warning, "it needs an option that the base lacks")
	case !c.Variant.NewOption && (c.Base == nil || !c.Base.Installed):
		setSeverity(f, result.Warning, "the base does not install with these values either")
	}
}

// untestedVariants returns those that no reconciler installed, and that gave no finding.
func untestedVariants(judged result.Target, t Target) []*Variant {
	var untested []*Variant
	settled := map[string]bool{"": true}
	for _, c := range t.Comparisons {
		settled[c.flags()] = settled[c.flags()] || c.Head.Installed
	}
	for _, f := range judged.Findings {
		settled[f.Variant] = true
	}
	for _, c := range t.Comparisons {
		if !settled[c.flags()] {
			settled[c.flags()], untested = true, append(untested, c.Variant)
		}
	}
	return untested
}

// judgeUnseenLines reports the changed lines that nothing got as far as the cluster.
func (p Policy) judgeUnseenLines(judged *result.Target, t Target) {
	for _, variant := range untestedVariants(*judged, t) {
		for _, skip := range skipLines(variant.Lines, "the chart does not install with the values that reach") {
			p.judgeSkip(judged, t.Release, Comparison{Variant: variant}, skip)
		}
	}
	if t.Coverage != nil {
		for _, skip := range skipLines(t.Coverage.Unreached, "no target or variant reaches") {
			p.judgeSkip(judged, t.Release, Comparison{}, skip)
		}
	}
}

// skipLines has one skip for each file. Its reason ends with the lines.
func skipLines(lines []Line, reason string) []result.Skip {
	numbers := map[string][]int{}
	for _, line := range lines {
		numbers[line.File] = append(numbers[line.File], line.Number)
	}
	var skips []result.Skip
	for _, file := range slices.Sorted(maps.Keys(numbers)) {
		slices.Sort(numbers[file])
		skips = append(skips, result.Skip{
			Cause: result.NotRendered, Object: file, File: file, Line: numbers[file][0], Reason: reason + " " + spellLines(numbers[file]),
		})
	}
	return skips
}

// spellLines gives sorted numbers as in "the changed lines 3-5, 9".
func spellLines(numbers []int) string {
	if len(numbers) == 1 {
		return fmt.Sprint("the changed line ", numbers[0])
	}
	var runs []string
	for start, i := 0, 0; i < len(numbers); i++ {
		switch {
		case i+1 < len(numbers) && numbers[i+1] == numbers[i]+1:
			continue
		case i == start:
			runs = append(runs, strconv.Itoa(numbers[i]))
		default:
			runs = append(runs, fmt.Sprintf("%d-%d", numbers[start], numbers[i]))
		}
		start = i + 1
	}
	return "the changed lines " + strings.Join(runs, ", ")
}

// note says in one line what was reached.
func (c Coverage) note(chart string) string {
	note := fmt.Sprintf("%s: %d of %d changed lines rendered", chart, c.Changed-len(c.Unreached), c.Changed)
	switch c.Variants {
	case 0:
		return note + "."
	case 1:
		return note + ", with 1 variant of the values."
	}
	return fmt.Sprintf("%s, with %d variants of the values.", note, c.Variants)
}
