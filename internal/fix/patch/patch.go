// Package patch makes, joins, shows and applies edits to whole lines of text files.
package patch

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"github.com/driftgate/driftgate/internal/result"
)

// byteOrderMark is no part of the first line: the readers of charts and manifests drop it.
const byteOrderMark = "\ufeff"

// Between returns the edits that turn one text, which is not empty, into another. Each replaces at least one line,
// since a suggestion in a pull request can only do that.
func Between(file, before, after string) []result.TextEdit {
	var spans []udiff.Edit
	for _, e := range udiff.Lines(before, after) {
		switch {
		case e.Start < e.End:
		case e.Start > 0:
			e.Start = strings.LastIndex(before[:e.End-1], "\n") + 1
			e.New = before[e.Start:e.End] + e.New
		default:
			e.End = len(strings.SplitAfterN(before, "\n", 2)[0])
			e.New += before[:e.End]
		}
		last := len(spans) - 1
		if last >= 0 && e.Start < spans[last].End { // Lines were added both before and after the first one.
			spans[last].New += e.New[e.End-e.Start:]
			continue
		}
		spans = append(spans, e)
	}
	var edits []result.TextEdit
	for _, e := range spans {
		edits = append(edits, result.TextEdit{
			File: file, Line: strings.Count(before[:e.Start], "\n") + 1, EndLine: strings.Count(before[:e.End-1], "\n") + 1,
			OldText: before[e.Start:e.End], NewText: e.New,
		})
	}
	return edits
}

// Join returns the edits of all the sets in order, each once. It fails if two that differ touch the same line.
func Join(sets ...[]result.TextEdit) ([]result.TextEdit, bool) {
	edits := slices.Concat(sets...)
	slices.SortStableFunc(edits, func(a, b result.TextEdit) int {
		return cmp.Or(cmp.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line))
	})
	edits = slices.Compact(edits)
	for i := 1; i < len(edits); i++ {
		if edits[i].File == edits[i-1].File && edits[i].Line <= edits[i-1].EndLine {
			return nil, false
		}
	}
	return edits, true
}

// Apply makes those of the edits that are for this file. It fails unless each finds the text that it was made for.
func Apply(file, text string, edits []result.TextEdit) (string, error) {
	body := strings.TrimPrefix(text, byteOrderMark)
	lines := strings.SplitAfter(body, "\n")
	var spans []udiff.Edit
	for _, e := range edits {
		if e.File != file {
			continue
		}
		if e.Line < 1 || e.EndLine < e.Line || e.EndLine > len(lines) || strings.Join(lines[e.Line-1:e.EndLine], "") != e.OldText {
			return "", fmt.Errorf("%s:%d is not the line that was checked", file, e.Line)
		}
		start := len(text) - len(body) + len(strings.Join(lines[:e.Line-1], ""))
		spans = append(spans, udiff.Edit{Start: start, End: start + len(e.OldText), New: e.NewText})
	}
	return udiff.Apply(text, spans)
}

// File is a file before and after its edits.
type File struct{ Name, Before, After string }

// Unified returns a patch for git apply, with this many unchanged lines around each change.
func Unified(files []File, context int) (string, error) {
	var patch strings.Builder
	for _, f := range files {
		diff, err := udiff.ToUnified("a/"+f.Name, "b/"+f.Name, f.Before, udiff.Lines(f.Before, f.After), context)
		if err != nil {
			return "", fmt.Errorf("%s: %w", f.Name, err)
		}
		patch.WriteString(diff)
	}
	return patch.String(), nil
}
