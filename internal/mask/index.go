// Package mask finds secret values in text, however they are quoted, encoded or cut short.
package mask

import (
	"cmp"
	"slices"
	"strings"
)

// Text stands for a value that must not be shown.
const Text = "***"

const (
	// A value shorter than this, such as "1" or "app", cannot be told from ordinary text.
	shortestSecret = 4
	// A value shorter than this is found only as a whole word, so that "test" spares "latest".
	shortestFragment = 8
	// The start of a random value counts from this length, with nothing to show that it was cut.
	shortestStart = 12
	// How many encodings, one inside the other, are undone.
	deepestEncoding = 4
)

// Index is a set of values to look for. The zero value is ready.
// The time that a search takes depends on the text, and hardly on the number of values.
type Index struct {
	known map[string]bool
	// byStart has the spellings of the values, by their first bytes.
	byStart map[[shortestSecret]byte][]spelling
	spared  *Index
}

type spelling struct{ text, value string }

// match says that text[start:end] gives away a value, or a telling part of it.
type match struct {
	start, end int
	value      string
}

// Add puts a value in the set, unless it is too short or too common to be told from ordinary text.
func (x *Index) Add(value string) {
	if x.known[value] {
		return
	}
	if x.known == nil {
		x.known, x.byStart = map[string]bool{}, map[[shortestSecret]byte][]spelling{}
	}
	x.known[value] = true
	for _, text := range spellings(value) {
		start := [shortestSecret]byte([]byte(text[:shortestSecret]))
		x.byStart[start] = append(x.byStart[start], spelling{text, value})
	}
}

// Spare has Hide leave a name as it is, even if a value is all of it or a part.
func (x *Index) Spare(name string) {
	if x.spared == nil {
		x.spared = &Index{}
	}
	x.spared.Add(name)
}

// In returns the values that text holds, sorted.
func (x *Index) In(text string) []string {
	var values []string
	for _, m := range x.find(text, deepestEncoding) {
		values = append(values, m.value)
	}
	slices.Sort(values)
	return slices.Compact(values)
}

// Hide masks every value in text. A stretch of base64 or hex that holds one is masked whole.
func (x *Index) Hide(text string) string { return x.HideLongerThan(0, text) }

// HideLongerThan is Hide, but leaves a stretch of up to this length unless it looks random.
func (x *Index) HideLongerThan(length int, text string) string {
	matches := slices.DeleteFunc(x.find(text, deepestEncoding), func(m match) bool {
		return m.end-m.start <= length && !Random(text[m.start:m.end])
	})
	if len(matches) == 0 {
		return text
	}
	if x.spared != nil {
		names := x.spared.literal(text)
		matches = slices.DeleteFunc(matches, func(m match) bool {
			return slices.ContainsFunc(names, func(name match) bool { return name.start <= m.start && m.end <= name.end })
		})
	}
	slices.SortFunc(matches, func(a, b match) int { return cmp.Compare(a.start, b.start) })
	var hidden strings.Builder
	done := 0
	for _, m := range matches {
		if m.start >= done {
			hidden.WriteString(text[done:m.start])
			hidden.WriteString(Text)
		}
		done = max(done, m.end)
	}
	return hidden.String() + text[done:]
}

// find decodes the text rather than encode the values: so neither the alignment of a value within
// an encoded text matters, nor which of the many flavours of an encoding was used.
func (x *Index) find(text string, depth int) []match {
	if len(x.byStart) == 0 {
		return nil
	}
	matches := x.literal(text)
	if loose := loosen(text); loose.text != text {
		matches = append(matches, loose.inSource(x.literal(loose.text))...)
	}
	if depth == 0 {
		return matches
	}
	if unescaped := percentDecode(text); unescaped.text != text {
		matches = append(matches, unescaped.inSource(x.find(unescaped.text, depth-1))...)
	}
	for stretch := range decodings(text) {
		var inner []match
		if holdsText(stretch.decoded) {
			inner = x.find(stretch.decoded, depth-1)
		} else {
			inner = x.literal(stretch.decoded)
		}
		for _, m := range inner {
			matches = append(matches, match{stretch.start, stretch.end, m.value})
		}
	}
	return matches
}

func (x *Index) literal(text string) []match {
	var matches []match
	for i := 0; i+shortestSecret <= len(text); i++ {
		for _, s := range x.byStart[[shortestSecret]byte{text[i], text[i+1], text[i+2], text[i+3]}] {
			if length := s.lengthAt(text, i); length > 0 {
				matches = append(matches, match{i, i + length, s.value})
			}
		}
	}
	return matches
}

// lengthAt returns how much of the text from i on gives the spelling away; 0 for nothing.
func (s spelling) lengthAt(text string, i int) int {
	startsWord := !alphanumericAt(text, i-1)
	if strings.HasPrefix(text[i:], s.text) {
		if len(s.text) >= shortestFragment || startsWord && !alphanumericAt(text, i+len(s.text)) {
			return len(s.text)
		}
		return 0
	}
	if !startsWord {
		return 0
	}
	same := shortestSecret
	for same < len(s.text) && i+same < len(text) && text[i+same] == s.text[same] {
		same++
	}
	// The value may itself go on with a dot, which is then the first of the three.
	cut := strings.TrimRight(s.text[:same], ".")
	rest := text[i+len(cut):]
	if len(cut) >= shortestSecret && (strings.HasPrefix(rest, "...") || strings.HasPrefix(rest, "…")) {
		return len(cut)
	}
	if same >= shortestStart && !alphanumericAt(text, i+same) && Random(s.text[:same]) {
		return same
	}
	return 0
}

func alphanumericAt(text string, i int) bool {
	return i >= 0 && i < len(text) && (isDigit(text[i]) || isLower(text[i]) || isUpper(text[i]))
}

func isDigit(c byte) bool { return c >= '0' && c <= '9' }
func isLower(c byte) bool { return c >= 'a' && c <= 'z' }
func isUpper(c byte) bool { return c >= 'A' && c <= 'Z' }
