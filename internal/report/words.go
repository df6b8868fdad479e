package report

import (
	"fmt"
	"slices"
	"strings"
)

// brevity says whether lists and long texts are shortened.
type brevity bool

const (
	brief brevity = true
	full  brevity = false
)

// keep returns the first n items and how many it left out.
func keep[T any](b brevity, items []T, n int) (kept []T, omitted int) {
	if b == full || len(items) <= n {
		return items, 0
	}
	return items[:n], len(items) - n
}

// list joins the distinct names, and counts those beyond the first n.
func (b brevity) list(names []string, n int) string {
	kept, omitted := keep(b, distinct(names), n)
	if omitted > 0 {
		return fmt.Sprintf("%s and %d more", strings.Join(kept, ", "), omitted)
	}
	return strings.Join(kept, ", ")
}

// lines keeps the first n lines of a text, and says how many follow.
func (b brevity) lines(text string, n int) string {
	kept, omitted := keep(b, strings.Split(strings.TrimRight(text, "\n"), "\n"), n)
	if omitted > 0 {
		kept = append(kept, "... "+count(omitted, "more line"))
	}
	return strings.Join(kept, "\n")
}

// clip makes one line of at most n characters. It cuts the middle, because
// an error starts with what failed and ends with why.
func (b brevity) clip(text string, n int) string {
	if b == full {
		return text
	}
	runes := []rune(oneLine(text))
	if len(runes) <= n {
		return string(runes)
	}
	const gap = " ... "
	head := (n - len(gap)) / 3
	return string(runes[:head]) + gap + string(runes[len(runes)-(n-len(gap)-head):])
}

func oneLine(text string) string { return strings.Join(strings.Fields(text), " ") }

func count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

func countIfAny(n int, noun string) string {
	if n == 0 {
		return ""
	}
	return count(n, noun)
}

// join leaves out the empty parts.
func join(separator string, parts ...string) string {
	return strings.Join(where(parts, func(part string) bool { return part != "" }), separator)
}

// around wraps a text that is not empty.
func around(before, text, after string) string {
	if text == "" {
		return ""
	}
	return before + text + after
}

func falseFirst(a, b bool) int {
	switch {
	case a == b:
		return 0
	case b:
		return -1
	}
	return 1
}

func key(parts ...string) string { return strings.Join(parts, "\x00") }

// distinct drops repeats and empty names, and keeps the order.
func distinct(names []string) []string {
	seen := map[string]bool{"": true}
	return where(names, func(name string) bool {
		first := !seen[name]
		seen[name] = true
		return first
	})
}

func where[T any](items []T, wanted func(T) bool) []T {
	return slices.DeleteFunc(slices.Clone(items), func(item T) bool { return !wanted(item) })
}

func collect[T, U any](items []T, of func(T) U) []U {
	collected := make([]U, len(items))
	for i, item := range items {
		collected[i] = of(item)
	}
	return collected
}

func flatten[T any](lists [][]T) []T { return slices.Concat(lists...) }

// groupBy gathers the items that share a key, in the order in which the keys first appear.
func groupBy[T any](items []T, keyOf func(T) string) [][]T {
	var groups [][]T
	position := map[string]int{}
	for _, item := range items {
		k := keyOf(item)
		if _, ok := position[k]; !ok {
			position[k] = len(groups)
			groups = append(groups, nil)
		}
		groups[position[k]] = append(groups[position[k]], item)
	}
	return groups
}
