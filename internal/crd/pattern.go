package crd

import (
	"fmt"
	"regexp"
	"regexp/syntax"
	"slices"
	"unicode"

	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
)

// The search for a text that tells two patterns apart gives up after this many states.
const mostStates = 5000

// pattern looks for a value that the old rules take and the new pattern refuses, since most edits to a pattern widen it.
func pattern(before, after *schema.ValueValidation) string {
	if after.Pattern == "" || after.Pattern == before.Pattern {
		return ""
	}
	const unknown = "Its pattern is new or changed, and may refuse what it took."
	old, oldErr := compile(before.Pattern)
	current, err := compile(after.Pattern)
	if oldErr != nil || err != nil {
		return unknown
	}
	if len(before.Enum) > 0 {
		refused := slices.DeleteFunc(slices.Clone(before.Enum), func(value schema.JSON) bool {
			text, isText := value.Object.(string)
			matches, _ := regexp.MatchString(after.Pattern, text) // It has just been compiled.
			return !isText || matches
		})
		if len(refused) == 0 {
			return ""
		}
		return "Its pattern now refuses " + list(refused) + "."
	}
	switch example, outcome := refusedExample(old, current); {
	case outcome == takesAll:
		return ""
	case before.Pattern == "":
		return "It must now match a pattern."
	case outcome == refuses:
		return fmt.Sprintf("Its pattern now refuses %q, for example.", example)
	}
	return unknown
}

// compile makes a program that reads a whole text, since a pattern may match anywhere in it.
func compile(pattern string) (*syntax.Prog, error) {
	parsed, err := syntax.Parse(`(?s:.*)(?:`+pattern+`)(?s:.*)`, syntax.Perl)
	if err != nil {
		return nil, err
	}
	return syntax.Compile(parsed.Simplify())
}

type searchOutcome int

const (
	takesAll searchOutcome = iota
	refuses
	gaveUp
)

// endOfText is how regexp/syntax spells the rune before the first and after the last.
const endOfText = -1

// refusedExample runs both programs side by side on all texts, shortest first, until no new pair of states turns up.
func refusedExample(old, current *syntax.Prog) (string, searchOutcome) {
	type state struct {
		text         string
		last         rune
		old, current []uint32
	}
	letters := alphabet(old, current)
	queue := []state{{last: endOfText, old: []uint32{uint32(old.Start)}, current: []uint32{uint32(current.Start)}}}
	seen := map[string]bool{}
	for i := 0; i < len(queue); i++ {
		s := queue[i]
		if len(queue) > mostStates {
			return "", gaveUp
		}
		if len(step(old, s.old, s.last, endOfText)) > 0 && len(step(current, s.current, s.last, endOfText)) == 0 {
			return s.text, refuses
		}
		for _, r := range letters {
			next := state{s.text + string(r), r, step(old, s.old, s.last, r), step(current, s.current, s.last, r)}
			if key := fmt.Sprint(next.old, next.current, syntax.IsWordChar(r), r == '\n'); !seen[key] {
				seen[key] = true
				queue = append(queue, next)
			}
		}
	}
	return "", takesAll
}

// step returns the instructions that follow on reading r. At the end of the text it returns those that match.
func step(program *syntax.Prog, from []uint32, last, r rune) []uint32 {
	var next []uint32
	visited, pending := map[uint32]bool{}, slices.Clone(from)
	for len(pending) > 0 {
		pc := pending[len(pending)-1]
		pending = pending[:len(pending)-1]
		if visited[pc] {
			continue
		}
		visited[pc] = true
		switch inst := &program.Inst[pc]; inst.Op {
		case syntax.InstAlt, syntax.InstAltMatch:
			pending = append(pending, inst.Out, inst.Arg)
		case syntax.InstCapture, syntax.InstNop:
			pending = append(pending, inst.Out)
		case syntax.InstEmptyWidth:
			if inst.MatchEmptyWidth(last, r) {
				pending = append(pending, inst.Out)
			}
		case syntax.InstMatch:
			if r == endOfText {
				next = append(next, pc)
			}
		case syntax.InstRune, syntax.InstRune1, syntax.InstRuneAny, syntax.InstRuneAnyNotNL:
			if r != endOfText && inst.MatchRune(r) {
				next = append(next, inst.Out)
			}
		}
	}
	slices.Sort(next)
	return slices.Compact(next)
}

// alphabet returns one rune for each set of runes that the programs treat alike, a readable one where it can.
func alphabet(programs ...*syntax.Prog) []rune {
	candidates := []rune("a0A-_. \n")
	var readers []*syntax.Inst
	for _, program := range programs {
		for i, inst := range program.Inst {
			if len(inst.Rune) > 0 {
				readers = append(readers, &program.Inst[i])
			}
			for _, r := range inst.Rune {
				candidates = append(candidates, r, min(r+1, unicode.MaxRune), unicode.SimpleFold(r))
			}
		}
	}
	var letters []rune
	tried, classes := map[rune]bool{}, map[string]bool{}
	for _, r := range candidates {
		if tried[r] {
			continue
		}
		tried[r] = true
		class := []bool{syntax.IsWordChar(r), r == '\n'}
		for _, reader := range readers {
			class = append(class, reader.MatchRune(r))
		}
		if key := fmt.Sprint(class); !classes[key] {
			classes[key] = true
			letters = append(letters, r)
		}
	}
	return letters
}
