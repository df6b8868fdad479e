package coverage

import (
	"fmt"
	"path"
	"regexp"
	"slices"
	"sort"
	"strings"
	"text/template/parse"
)

// Block is a stretch of a template that runs as a whole: a file, a define, or a branch of an if, with or range.
// Blocks are numbered through a chart and its subcharts.
type Block int

// none marks text that is in no block, or that does not count.
const none Block = -1

// Template is one file under templates/.
type Template struct {
	// File is its path in the top chart.
	File string
	// Trees has the file's own tree under File, and one for each define. It is nil if the file does not parse.
	Trees map[string]*parse.Tree
	// Top is the block of the file itself.
	Top Block
	// Aside is set for NOTES.txt and Helm's tests, which deploy nothing.
	Aside bool

	text       string
	lineStarts []int
	// parts cover the text, in order.
	parts    []part
	openings []opening
	// probed is the text with a call to probeFunc at the start of each block.
	probed string
}

// part is an action, or the text between two.
type part struct {
	start, end int
	isAction   bool
	// in is the block that evaluates the part, and needs the one that must run for the part to have had its effect.
	in, needs Block
	// define names the define that holds the part.
	define string
}

// Partial reports whether Helm renders the file only where another includes it.
func (t *Template) Partial() bool { return strings.HasPrefix(path.Base(t.File), "_") }

// BlockAt returns the block that evaluates a node. The condition of an else if has none.
func (t *Template) BlockAt(pos parse.Pos) (Block, bool) {
	i := t.partAt(int(pos))
	if i == len(t.parts) {
		return t.Top, true
	}
	return t.parts[i].in, t.parts[i].in != none
}

// LineAt returns the line of a node, counting from 1.
func (t *Template) LineAt(pos parse.Pos) int {
	return sort.SearchInts(t.lineStarts, int(pos)+1)
}

// lineOf counts from 0.
func (t *Template) lineOf(p part) int { return t.LineAt(parse.Pos(p.start)) - 1 }

func (t *Template) partAt(offset int) int {
	return sort.Search(len(t.parts), func(i int) bool { return t.parts[i].end > offset })
}

// newTemplate reads a file, and takes the numbers of its blocks from newBlock.
func newTemplate(file, text string, newBlock func() Block) *Template {
	t := &Template{File: file, Top: newBlock(), text: text, probed: text, lineStarts: []int{0}}
	for offset, char := range []byte(text) {
		if char == '\n' && offset+1 < len(text) {
			t.lineStarts = append(t.lineStarts, offset+1)
		}
	}
	tree, trees := parse.New(file), map[string]*parse.Tree{}
	tree.Mode = parse.SkipFuncCheck
	if _, err := tree.Parse(text, "", "", trees); err != nil {
		// Helm reports it, to whoever switches the file's chart on.
		t.parts = []part{{end: len(text), in: t.Top, needs: t.Top}}
		return t
	}
	t.Trees = trees
	t.divide(newBlock)
	t.setTestsAside()
	return t
}

// frame is a control structure whose end is still to come.
type frame struct {
	block  Block
	define string
	isLoop bool
	// jumps says that it holds a break or continue, so that what follows it may not run.
	jumps bool
}

var defineName = regexp.MustCompile("[\"`]([^\"`]*)")

// divide fills parts and probed. A probe takes over the trim marker of the action that it follows, so the output stays the same.
func (t *Template) divide(newBlock func() Block) {
	var probed strings.Builder
	fmt.Fprintf(&probed, "{{%s %d}}", probeFunc, t.Top)
	stack := []frame{{block: t.Top}}
	actions := scan(t.text)
	offset := 0
	for i, a := range actions {
		top := stack[len(stack)-1]
		t.parts = append(t.parts, part{start: offset, end: a.start, in: top.block, needs: top.block, define: top.define})
		own := part{start: a.start, end: a.end, isAction: true, in: top.block, needs: top.block, define: top.define}
		opened := none
		switch a.word {
		case "if", "with", "range":
			opened = newBlock()
			own.needs = opened
			stack = append(stack, frame{block: opened, define: top.define, isLoop: a.word == "range"})
		case "else", "else if":
			opened = newBlock()
			own.needs = none
			if a.word == "else if" {
				own.needs = opened
			}
			stack[len(stack)-1].block = opened
		case "define", "block":
			own.needs = none
			if name := defineName.FindStringSubmatch(t.text[a.start:a.end]); name != nil {
				own.define = name[1]
			}
			stack = append(stack, frame{block: newBlock(), define: own.define})
			// An empty define yields to another of its name, and one with a probe would not.
			if !isEmptyBody(t.text, actions[i:]) {
				opened = stack[len(stack)-1].block
			}
		case "end":
			own.needs = none
			stack = stack[:len(stack)-1]
			if top.jumps && !top.isLoop {
				opened = newBlock()
				stack[len(stack)-1].block, stack[len(stack)-1].jumps = opened, true
			}
		case "break", "continue":
			stack[len(stack)-1].jumps = true
		case "/*":
			own.needs = none
		}
		if slices.Contains([]string{"if", "with", "range", "else", "else if"}, a.word) {
			t.openings = append(t.openings, opening{own, opened, stack[len(stack)-2].block})
		}
		if a.word == "else if" {
			// Only its opening braces still belong to the branch before it.
			t.parts = append(t.parts, part{start: a.start, end: a.start + 1, isAction: true, in: own.in, needs: none, define: own.define})
			own.start, own.in = a.start+1, none
		}
		t.parts = append(t.parts, own)
		probed.WriteString(t.text[offset:a.end])
		if opened != none && a.trimRight {
			fmt.Fprintf(&probed, "{{%s %d -}}", probeFunc, opened)
		} else if opened != none {
			fmt.Fprintf(&probed, "{{%s %d}}", probeFunc, opened)
		}
		offset = a.end
	}
	t.parts = append(t.parts, part{start: offset, end: len(t.text), in: t.Top, needs: t.Top})
	t.probed = probed.String() + t.text[offset:]
}

// isEmptyBody reports whether only space and comments lie between the first action and its end.
func isEmptyBody(text string, actions []action) bool {
	last := 1 + slices.IndexFunc(actions[1:], func(a action) bool { return a.word != "/*" })
	for i := range last {
		if strings.TrimSpace(text[actions[i].end:actions[i+1].start]) != "" {
			return false
		}
	}
	return actions[last].word == "end"
}
