package github

import (
	"crypto/sha256"
	"fmt"
	"io"
	"os"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	gh "github.com/google/go-github/v60/github"

	"github.com/driftgate/driftgate/internal/report"
	"github.com/driftgate/driftgate/internal/result"
)

// maxSuggestions keeps a change to many charts from burying the review.
const maxSuggestions = 20

// suggestion is one edit, at its lines in the head of the pull request.
type suggestion struct {
	path        string
	first, last int
	// heading is the same for the same edit, wherever later commits move it.
	heading, body string
}

func (s suggestion) comment(commit string) *gh.PullRequestComment {
	comment := &gh.PullRequestComment{Body: new(s.heading + "\n" + s.body), CommitID: &commit, Path: &s.path, Line: &s.last, Side: new("RIGHT")}
	if s.first < s.last {
		comment.StartLine, comment.StartSide = &s.first, comment.Side
	}
	return comment
}

// postedAs is false for an outdated comment, which has no line and cannot be committed.
func (s suggestion) postedAs(comment *gh.PullRequestComment) bool {
	return strings.HasPrefix(comment.GetBody(), s.heading) && comment.GetLine() != 0
}

// suggestions leaves out a fix unless all of it can be suggested, since no part of it was tried alone.
func (s suggester) suggestions(fixed []result.Finding, files []*gh.CommitFile) []suggestion {
	hunks := map[string][]hunk{}
	for _, file := range files {
		hunks[file.GetFilename()] = parseHunks(file.GetPatch())
	}
	var all []suggestion
	for _, f := range fixed {
		var own []suggestion
		for _, edit := range f.Fix.Edits {
			one := suggestion{path: path.Join(s.folder, edit.File), body: report.Suggestion(f, edit)}
			one.heading = fmt.Sprintf("%s<!-- %.8x -->", s.marker, sha256.Sum256([]byte(one.path+"\x00"+edit.OldText+"\x00"+edit.NewText)))
			one.first, one.last = place(edit, hunks[one.path])
			own = append(own, one)
		}
		if slices.ContainsFunc(own, func(one suggestion) bool { return one.first == 0 || one.body == "" || len(one.body) > commentLimit/2 }) {
			continue
		}
		own = slices.DeleteFunc(own, func(one suggestion) bool {
			return slices.ContainsFunc(all, func(other suggestion) bool { return other.heading == one.heading && other.first == one.first })
		})
		if len(all)+len(own) <= maxSuggestions {
			all = append(all, own...)
		}
	}
	return all
}

// hunk is the head's side of a part of the diff. Only its lines take a review comment.
type hunk struct {
	first int
	lines []string
}

var hunkHeader = regexp.MustCompile(`^@@ -\S+ \+(\d{1,9})`)

func parseHunks(diff string) []hunk {
	var hunks []hunk
	for line := range strings.Lines(diff) {
		header := hunkHeader.FindStringSubmatch(line)
		switch {
		case header != nil:
			first, _ := strconv.Atoi(header[1]) // The pattern admits only small numbers.
			hunks = append(hunks, hunk{first: first})
		case len(hunks) > 0 && (line[0] == '+' || line[0] == ' '):
			hunks[len(hunks)-1].lines = append(hunks[len(hunks)-1].lines, bare(line[1:]))
		}
	}
	return hunks
}

func bare(line string) string { return strings.TrimPrefix(strings.TrimRight(line, "\r\n"), "\ufeff") }

// place returns zeros unless the diff has the lines that the edit replaces. What was checked is the pull request
// merged into its base, where the same lines may have other numbers.
func place(edit result.TextEdit, hunks []hunk) (first, last int) {
	var old []string
	for line := range strings.Lines(edit.OldText) {
		old = append(old, bare(line))
	}
	var found []int
	for _, h := range hunks {
		for i := 0; len(old) > 0 && i+len(old) <= len(h.lines); i++ {
			if slices.Equal(h.lines[i:i+len(old)], old) {
				found = append(found, h.first+i)
			}
		}
	}
	switch {
	case slices.Contains(found, edit.Line):
		return edit.Line, edit.Line + len(old) - 1
	case len(found) == 1 && occursOnce(edit):
		return found[0], found[0] + len(old) - 1
	}
	return 0, 0
}

// occursOnce reports whether the checkout has the edit's lines nowhere else, so that they cannot be mistaken for a copy.
func occursOnce(edit result.TextEdit) bool {
	file, err := os.OpenInRoot(".", edit.File) // The result may come from anyone.
	if err != nil {
		return false
	}
	defer func() { _ = file.Close() }()
	text, err := io.ReadAll(file)
	return err == nil && strings.Count("\n"+string(text), "\n"+edit.OldText) == 1
}
