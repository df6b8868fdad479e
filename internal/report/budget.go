package report

import (
	"cmp"
	"slices"
	"strings"
)

// importance orders the sections of a Markdown report: the last is dropped first.
type importance int

const (
	ofBlockers importance = iota
	ofGateEdits
	ofFaults
	ofRestarts
	ofWayOut
	ofTargets
	ofNotes
	ofDrift
	ofExisting
	ofDiffs
)

// section is a run of blocks, each of which is whole Markdown and may be left out.
type section struct {
	importance
	// title is in our own words; a folded section shows nothing else until it is opened.
	title  string
	folded bool
	blocks []string
}

func (s section) frame() (opening, closing string) {
	if s.folded {
		return "\n<details><summary>" + s.title + "</summary>\n", "\n</details>\n"
	}
	return around("\n### ", s.title, "\n"), ""
}

// fold hides Markdown behind a title in our own words.
func fold(title, text string) string {
	return strings.TrimSpace(section{title: title, folded: true, blocks: distinct([]string{text})}.String())
}

func (s section) String() string {
	if len(s.blocks) == 0 {
		return ""
	}
	opening, closing := s.frame()
	return opening + "\n" + strings.Join(s.blocks, "\n\n") + "\n" + closing
}

// trim keeps the blocks that fit in room bytes.
func (s *section) trim(room int) {
	opening, closing := s.frame()
	room -= len(opening) + len(closing)
	s.blocks = where(s.blocks, func(block string) bool {
		size := len(block) + len("\n\n")
		if size > room {
			return false
		}
		room -= size
		return true
	})
}

// fit trims the sections to room bytes. Once one has lost a block, the less important ones go whole.
func fit(sections []section, room int) (omitted int) {
	ranked := make([]*section, len(sections))
	for i := range sections {
		ranked[i] = &sections[i]
	}
	slices.SortStableFunc(ranked, func(a, b *section) int { return cmp.Compare(a.importance, b.importance) })
	for _, s := range ranked {
		before := len(s.blocks)
		s.trim(room)
		room -= len(s.String())
		omitted += before - len(s.blocks)
		if omitted > 0 {
			room = 0
		}
	}
	return omitted
}
