package coverage

import (
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff/lcs"
)

// Line is a line of a template.
type Line struct {
	// File is as in the chart: templates/x.yaml, or charts/lib/templates/_y.tpl.
	File   string
	Number int
}

// Change is a changed line of the head.
type Change struct {
	Line
	// Blocks must all run for the line to count as rendered. A line has several if it holds a whole if and else.
	Blocks []Block
}

// Changes returns the lines of the head's templates that differ from the base's and can have an effect on
// what is deployed. Deleted lines count as one change, at the line that follows them. A line that includes
// a helper or a file that is gone has changed too, and so has one that declares a downloaded dependency which differs.
func Changes(base, head *Chart) []Change {
	vanished := vanishedNames(base, head)
	var changes []Change
	for _, chart := range head.All() {
		if chart.Downloaded {
			continue
		}
		var earlier []*Template
		if old := base.at(chart.Folder); old != nil {
			earlier = old.Templates
		}
		for _, t := range chart.Templates {
			old := predecessor(t, earlier, chart.Templates)
			dangling := t.including(vanished)
			if !t.Aside && (t.text != old.text || len(dangling) > 0) {
				changes = append(changes, compare(old, t, dangling, unchangedDefines(t, earlier), head.rendersTopOf(t))...)
			}
		}
	}
	return append(changes, changedDownloads(base, head)...)
}

// predecessor is the template of the same name, else a vanished one that has most of t's lines, else an empty one.
func predecessor(t *Template, earlier, current []*Template) *Template {
	if i := slices.IndexFunc(earlier, func(old *Template) bool { return old.File == t.File }); i >= 0 {
		return earlier[i]
	}
	lines := t.lines()
	best, fewest := &Template{}, len(lines)/2+1
	for _, old := range earlier {
		if old.Aside || slices.ContainsFunc(current, func(kept *Template) bool { return kept.File == old.File }) {
			continue
		}
		added := 0
		for _, hunk := range hunks(old.lines(), lines) {
			added += hunk.ReplEnd - hunk.ReplStart
		}
		if added < fewest {
			best, fewest = old, added
		}
	}
	return best
}

// unchangedDefines names the defines of t that the base has word for word, in whichever file.
func unchangedDefines(t *Template, earlier []*Template) map[string]bool {
	unchanged := map[string]bool{}
	defines := t.defines()
	for _, old := range earlier {
		for name, text := range old.defines() {
			unchanged[name] = unchanged[name] || defines[name] == text
		}
	}
	return unchanged
}

// rendersTopOf reports whether what t has outside its defines can reach the output.
func (c *Chart) rendersTopOf(t *Template) bool {
	if !t.Partial() || t.Trees == nil {
		return true
	}
	return slices.ContainsFunc(c.All(), func(chart *Chart) bool {
		return slices.ContainsFunc(chart.Templates, func(other *Template) bool {
			return strings.Contains(other.text, path.Base(t.File)+`"`)
		})
	})
}

func compare(old, t *Template, dangling []part, unchangedDefines map[string]bool, rendersTop bool) []Change {
	tests := t.testDocuments()
	needed := map[int][]Block{}
	need := func(line int, p part) {
		inTest := within(tests, p.start)
		isMoved := unchangedDefines[p.define] && !slices.Contains(dangling, p)
		if !inTest && !isMoved && (rendersTop || p.define != "") && !slices.Contains(needed[line], p.needs) {
			needed[line] = append(needed[line], p.needs)
		}
	}
	for _, p := range dangling {
		need(t.lineOf(p), p)
	}
	before, after := old.lines(), t.lines()
	for _, hunk := range hunks(before, after) {
		replaced := false
		for line := hunk.ReplStart; line < hunk.ReplEnd; line++ {
			content := t.content(line)
			if hunk.End-hunk.Start == hunk.ReplEnd-hunk.ReplStart {
				content = differing(content, t.lineStarts[line], after[line], before[hunk.Start+line-hunk.ReplStart])
			}
			for _, p := range content {
				need(line, p)
				replaced = true
			}
		}
		if !replaced && len(after) > 0 && old.hasContent(hunk.Start, hunk.End) {
			line := slide(old, before, hunk)
			need(min(line, len(after)-1), t.gapBefore(line))
		}
	}
	var changes []Change
	for _, line := range slices.Sorted(maps.Keys(needed)) {
		changes = append(changes, Change{Line{t.File, line + 1}, needed[line]})
	}
	return changes
}

func (t *Template) hasContent(from, to int) bool {
	for line := from; line < to; line++ {
		if len(t.content(line)) > 0 {
			return true
		}
	}
	return false
}

// slide returns the head's line at which a deletion lies. A diff may take a deleted block to start with the
// end of the block before it, which would put the deletion inside that one.
func slide(old *Template, before []string, hunk lcs.Diff) int {
	line := hunk.ReplStart
	if hunk.ReplStart != hunk.ReplEnd {
		return line
	}
	for start, end := hunk.Start, hunk.End; end < len(before) && before[start] == before[end] && len(old.content(start)) == 0; start, end = start+1, end+1 {
		line++
	}
	return line
}

// gapBefore is the place between a line and the one above it.
func (t *Template) gapBefore(line int) part {
	if line == 0 || line >= len(t.lineStarts) {
		return part{start: t.lineStarts[min(line, len(t.lineStarts)-1)], needs: t.Top}
	}
	gap := t.parts[t.partAt(t.lineStarts[line]-1)]
	gap.start = t.lineStarts[line] - 1
	if gap.needs == none {
		gap.needs = gap.in
	}
	return gap
}

// hunks diffs lines. The library settles for one large hunk after a hundred differences, so such a hunk is diffed again.
func hunks(before, after []string) []lcs.Diff {
	var all []lcs.Diff
	for _, hunk := range lcs.DiffLines(before, after) {
		removed, added := before[hunk.Start:hunk.End], after[hunk.ReplStart:hunk.ReplEnd]
		if len(removed) == 0 || len(added) == 0 || len(removed)+len(added) == len(before)+len(after) {
			all = append(all, hunk)
			continue
		}
		for _, inner := range hunks(removed, added) {
			all = append(all, lcs.Diff{
				Start: hunk.Start + inner.Start, End: hunk.Start + inner.End,
				ReplStart: hunk.ReplStart + inner.ReplStart, ReplEnd: hunk.ReplStart + inner.ReplEnd,
			})
		}
	}
	return all
}
