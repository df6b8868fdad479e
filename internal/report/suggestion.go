package report

import (
	"fmt"
	"strings"

	"github.com/driftgate/driftgate/internal/result"
)

// Suggestion is the Markdown of a review comment that offers one edit of a finding's fix.
// It is empty if the new lines cannot be shown just as they are.
func Suggestion(f result.Finding, edit result.TextEdit) string {
	lines := strings.ReplaceAll(edit.NewText, "\r\n", "\n")
	safe, fence := enclosable(lines, 3)
	if safe != lines {
		return ""
	}
	if lines != "" && !strings.HasSuffix(lines, "\n") {
		lines += "\n"
	}
	together := ""
	if len(f.Fix.Edits) > 1 {
		together = fmt.Sprintf("The fix has %d suggestions. Commit them together.", len(f.Fix.Edits))
	}
	return join("\n\n",
		join(" ", "**Verified fix** for", codeSpan(brief.clip(f.Rule, 100)), "on", codeSpan(brief.clip(f.Object, 300))+".", sentence(brief.clip(f.Fix.Summary, 600))),
		fence+"suggestion\n"+lines+fence,
		together,
	) + "\n"
}
