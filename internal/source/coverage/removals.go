package coverage

import (
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"
)

var assignment = regexp.MustCompile(`^\{\{-?\s*\$\w*\s*:?=`)

// opening is the action that starts a branch of an if, with or range, or else the start of a file.
type opening struct {
	part
	block, parent Block
}

// Removals returns the blocks of the base that a change deletes, or whose condition it replaces. The head has nothing
// that stands for them. Each line is the head's, or the base's if the whole file is gone.
func Removals(base, head *Chart) []Change {
	var removals []Change
	kept := head.names()
	for _, chart := range base.All() {
		if chart.Downloaded {
			continue
		}
		var current []*Template
		if successor := head.at(chart.Folder); successor != nil {
			current = successor.Templates
		}
		successors := map[*Template]*Template{}
		for _, t := range current {
			successors[predecessor(t, chart.Templates, current)] = t
		}
		for _, old := range chart.Templates {
			t := successors[old]
			if !old.Aside && (t == nil || t.text != old.text) {
				removals = append(removals, old.removals(old.closedIn(t), unchangedDefines(old, current), kept)...)
			}
		}
	}
	return append(removals, removedDownloads(base, head)...)
}

// closedIn returns the openings of t that its successor lacks, each with the line that stands for it. The successor may be nil.
func (t *Template) closedIn(successor *Template) map[opening]Line {
	closed := map[opening]Line{}
	if successor == nil {
		for _, o := range t.openings {
			closed[o] = Line{t.File, t.lineOf(o.part) + 1}
		}
		if !t.Partial() {
			closed[opening{block: t.Top, parent: none}] = Line{t.File, 1}
		}
		return closed
	}
	before, after := t.lines(), successor.lines()
	for _, hunk := range hunks(before, after) {
		added := successor.openingsIn(hunk.ReplStart, hunk.ReplEnd)
		for _, o := range t.openingsIn(hunk.Start, hunk.End) {
			if slices.ContainsFunc(added, func(other opening) bool { return slices.Equal(t.words(o), successor.words(other)) }) {
				continue
			}
			line := slide(t, before, hunk)
			if hunk.End-hunk.Start == hunk.ReplEnd-hunk.ReplStart {
				line += t.lineOf(o.part) - hunk.Start
			}
			closed[o] = Line{successor.File, max(min(line+1, len(after)), 1)}
		}
	}
	return closed
}

func (t *Template) openingsIn(from, to int) []opening {
	return slices.DeleteFunc(slices.Clone(t.openings), func(o opening) bool { return t.lineOf(o.part) < from || t.lineOf(o.part) >= to })
}

func (t *Template) words(o opening) []string {
	return strings.Fields(strings.Trim(t.text[o.start:o.end], "{}-"))
}

// removals picks the closed blocks that are worth a render: the outermost that print, and any that holds an object.
// The options within a deleted object add nothing to its loss.
func (t *Template) removals(closed map[opening]Line, moved, kept map[string]bool) []Change {
	prints, holdsObject := t.printing()
	isParent := map[Block]bool{}
	for o := range closed {
		isParent[o.parent] = true
	}
	tests := t.testDocuments()
	covered := map[Block]bool{}
	var changes []Change
	for _, o := range slices.SortedFunc(maps.Keys(closed), func(a, b opening) int { return int(a.block - b.block) }) {
		inTest := within(tests, o.start)
		// The lines that included a deleted helper stand for it.
		isWithin := covered[o.parent] || o.define != "" && !kept[o.define]
		covered[o.block] = isWithin || prints[o.block]
		isEnough := !isWithin && (prints[o.block] || !isParent[o.block] && o.block != t.Top)
		if !inTest && !moved[o.define] && (holdsObject[o.block] || isEnough) {
			changes = append(changes, Change{closed[o], []Block{o.block}})
		}
	}
	return changes
}

// printing returns the blocks that print something themselves, and those that print an object's kind.
func (t *Template) printing() (prints, holdsObject map[Block]bool) {
	prints, holdsObject = map[Block]bool{}, map[Block]bool{}
	for line := range t.lineStarts {
		for _, p := range t.content(line) {
			text := t.text[p.start:p.end]
			if p.isAction {
				text = t.text[t.parts[t.partAt(p.start)].start:p.end]
			}
			if p.in == p.needs && !assignment.MatchString(text) && !separator.MatchString(text) {
				prints[p.in] = true
				if kindLine.MatchString(text) {
					holdsObject[p.in] = true
				}
			}
		}
	}
	return prints, holdsObject
}

// ObjectBlocks returns, in order, the blocks of helpers that print an object's kind.
func (c *Chart) ObjectBlocks() []Block {
	var blocks []Block
	for _, chart := range c.All() {
		for _, t := range chart.Templates {
			if !t.Partial() {
				continue
			}
			_, holdsObject := t.printing()
			blocks = slices.AppendSeq(blocks, maps.Keys(holdsObject))
		}
	}
	slices.Sort(blocks)
	return blocks
}

// names returns what a template can include: each define, and each file as it is spelled after .Template.BasePath.
func (c *Chart) names() map[string]bool {
	names := map[string]bool{}
	for _, chart := range c.All() {
		for _, t := range chart.Templates {
			for name := range t.Trees {
				names[name] = true
			}
			delete(names, t.File)
			names[path.Join("/", strings.TrimPrefix(t.File, chart.Folder+"templates"))] = true
		}
	}
	return names
}

// vanishedNames are those that the base can include and the head cannot, in quotes.
func vanishedNames(base, head *Chart) []string {
	var vanished []string
	kept := head.names()
	for name := range base.names() {
		if !kept[name] {
			vanished = append(vanished, `"`+name+`"`)
		}
	}
	return vanished
}

var includes = regexp.MustCompile(`\b(include|template)\b`)

// including returns the actions that include any of the quoted names.
func (t *Template) including(names []string) []part {
	var parts []part
	for _, p := range t.parts {
		text := t.text[p.start:p.end]
		if !p.isAction || p.needs == none || !slices.ContainsFunc(names, func(name string) bool { return strings.Contains(text, name) }) {
			continue
		}
		if p.in != none {
			p.needs = p.in // A condition fails before its body runs.
		}
		if includes.MatchString(text) {
			parts = append(parts, p)
		}
	}
	return parts
}
