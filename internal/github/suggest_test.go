package github

import (
	"strings"
	"testing"

	gh "github.com/google/go-github/v60/github"

	"github.com/driftgate/driftgate/internal/result"
)

const (
	suggestedFile = "web/templates/a.yaml"
	suggestedDiff = "@@ -10,3 +10,4 @@ spec:\n labels:\n-  old: label\n+  chart: web\r\n+  sum: all\n spec:"
)

func lineEdit(first, last int, old, replacement string) result.TextEdit {
	return result.TextEdit{File: suggestedFile, Line: first, EndLine: last, OldText: old, NewText: replacement}
}

// withFix has the same fix under two reconcilers.
func withFix(edits ...result.TextEdit) result.Result {
	r := checked("Deployment/web", "Deployment/web")
	for i := range r.Targets[0].Findings {
		r.Targets[0].Findings[i].Fix = &result.Fix{Summary: "Takes the label off. @team", Edits: edits}
	}
	return r
}

func newReviewJob(t *testing.T) *job {
	t.Chdir(t.TempDir())
	j := newJob(t, onPullRequest, pullPayload, nil)
	j.review.diffs = map[string]string{suggestedFile: suggestedDiff}
	return j
}

func TestASuggestionIsPostedOnceAndWithdrawn(t *testing.T) {
	j, r := newReviewJob(t), withFix(lineEdit(11, 12, "  chart: web\r\n  sum: all\n", "  sum: data\n"))
	j.publish(r)
	j.publish(r)
	posted := j.suggestions(1, 1)[0]
	contains(t, posted.GetBody(), "\n```suggestion\n  sum: data\n```\n", "`version-rollout`", "`@team`")
	if posted.GetPath() != suggestedFile || posted.GetStartLine() != 11 || posted.GetLine() != 12 {
		t.Errorf("it is at %s:%d-%d", posted.GetPath(), posted.GetStartLine(), posted.GetLine())
	}

	j.publish(result.Result{Errors: []string{"no cluster"}})
	j.suggestions(1, 1)
	j.head = "newer"
	j.publish(checked())
	j.suggestions(1, 1)

	j.head, posted.Line = headSHA, nil
	j.publish(r)
	j.suggestions(1, 3)

	forged := j.review.add("forger", &gh.PullRequestComment{Body: posted.Body, Line: new(12)})
	j.publish(checked())
	if left := j.suggestions(1, 4)[0]; left != forged {
		t.Errorf("another's comment was deleted, and this is left: %s", left)
	}
}

func TestAnAnsweredSuggestionKeepsItsThread(t *testing.T) {
	j := newReviewJob(t)
	j.publish(withFix(lineEdit(11, 11, "  chart: web\r\n", "")))
	posted := j.suggestions(1, 1)[0]
	contains(t, posted.GetBody(), "\n```suggestion\n```\n")
	j.review.add("reviewer", &gh.PullRequestComment{Body: new("Why?"), InReplyTo: posted.ID})
	j.publish(checked())
	j.publish(checked())
	if body := j.suggestions(2, 2)[0].GetBody(); body != withdrawn {
		t.Error(body)
	}
}

func TestWhereASuggestionGoes(t *testing.T) {
	sum := lineEdit(12, 12, "  sum: all\n", "")
	moved := lineEdit(15, 15, sum.OldText, "")
	for name, c := range map[string]struct {
		edits    []result.TextEdit
		checkout string
		lines    []int
	}{
		"two edits":                     {[]result.TextEdit{lineEdit(10, 10, "labels:\n", "labels: {}\n"), sum}, "", []int{10, 12}},
		"a part is outside the diff":    {[]result.TextEdit{sum, lineEdit(40, 40, "replicas: 1\n", "")}, "", nil},
		"the head has another text":     {[]result.TextEdit{lineEdit(12, 12, "  sum: other\n", "")}, "", nil},
		"a deleted line":                {[]result.TextEdit{lineEdit(11, 11, "  old: label\n", "")}, "", nil},
		"the merge moved the line":      {[]result.TextEdit{moved}, "a:\n  sum: all\n", []int{12}},
		"the diff has a copy of it":     {[]result.TextEdit{moved}, "a:\n  sum: all\nb:\n  sum: all\n", nil},
		"control characters":            {[]result.TextEdit{lineEdit(12, 12, sum.OldText, "\x1b[2J\n")}, "", nil},
		"edits that hold a secret":      {nil, "", nil},
		"an edit that replaces nothing": {[]result.TextEdit{lineEdit(12, 11, "", "a\n")}, "", nil},
	} {
		t.Run(name, func(t *testing.T) {
			j := newReviewJob(t)
			write(t, suggestedFile, c.checkout)
			j.publish(withFix(c.edits...))
			for i, comment := range j.suggestions(len(c.lines), len(c.lines)) {
				if comment.GetLine() != c.lines[i] {
					t.Errorf("suggestion %d is at line %d, want %d", i, comment.GetLine(), c.lines[i])
				}
			}
		})
	}
}

func TestASuggestionFromASubfolderCannotEndItsBlock(t *testing.T) {
	j := newReviewJob(t)
	history{t: t}.git("init")
	write(t, suggestedFile, "")
	t.Chdir("web")
	edit := lineEdit(12, 12, "  sum: all\n", "```\n@team\n")
	edit.File = strings.TrimPrefix(edit.File, "web/")
	j.publish(withFix(edit))
	contains(t, j.suggestions(1, 1)[0].GetBody(), "\n````suggestion\n```\n@team\n````\n")
}
