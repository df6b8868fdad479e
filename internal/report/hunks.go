package report

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/driftgate/driftgate/internal/result"
)

const (
	// diffRoom is the bytes that a comment gives to diffs, and hunkLines the lines that it gives to one hunk.
	diffRoom  = 2500
	hunkLines = 16
)

var (
	hunkHeader = regexp.MustCompile(`(?m)^@@ .*\n?`)
	checksum   = regexp.MustCompile(`[0-9a-f]{32,}`)
)

// hunk is one part of one object's diff.
type hunk struct {
	text, object string
	action       result.Action
}

// edits are the changed lines, whatever their depth and whichever checksum they hold.
func (h hunk) edits() []string {
	lines := where(strings.Split(h.text, "\n"), func(line string) bool { return strings.HasPrefix(line, "+") || strings.HasPrefix(line, "-") })
	return collect(lines, func(line string) string { return line[:1] + checksum.ReplaceAllString(strings.TrimSpace(line[1:]), "") })
}

// hunks leaves out the objects that go, which the comment names.
func (s summary) hunks() []hunk {
	var hunks []hunk
	for _, t := range s.Targets {
		for _, o := range flatten(collect(t.Changes, changedObjects)) {
			for _, text := range hunkHeader.Split(o.Diff, -1) {
				if text != "" && o.Action != result.Removed {
					hunks = append(hunks, hunk{text, o.Object, o.Action})
				}
			}
		}
	}
	return hunks
}

// sharedDiffs shows each edit once, with the objects that get it. The most common come first.
func (c comment) sharedDiffs() []string {
	alike := groupBy(c.hunks(), func(h hunk) string { return key(string(h.action), key(h.edits()...)) })
	slices.SortStableFunc(alike, func(a, b []hunk) int { return cmp.Compare(len(b), len(a)) })
	var blocks []string
	room := diffRoom
	for _, same := range alike {
		objects := c.list(collect(same, func(h hunk) string { return h.object }), 4)
		lines := collect(strings.Split(c.lines(same[0].text, hunkLines), "\n"), cutLine)
		block := sentence(objects+" "+string(same[0].action)) + "\n\n" + codeBlock("diff", strings.Join(lines, "\n"))
		if len(block) <= room {
			blocks, room = append(blocks, block), room-len(block)
		}
	}
	if omitted := len(alike) - len(blocks); omitted > 0 {
		blocks = append(blocks, fmt.Sprintf("%s left out. The rest is in %s.", count(omitted, "more edit"), c.restAt()))
	}
	return blocks
}

func cutLine(line string) string {
	if cut := fmt.Sprintf("%.*s", width, line); cut != line {
		return cut + "..."
	}
	return line
}
