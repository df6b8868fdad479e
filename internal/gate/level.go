package gate

import (
	"fmt"

	"github.com/driftgate/driftgate/internal/result"
)

// DefaultAcceptLabel accepts a pull request, unless the workflow names another label.
const DefaultAcceptLabel = "driftgate-accept"

// PullRequest is what is known of a change in CI, besides its findings.
type PullRequest struct {
	// FailOn is the level that the workflow asks for; empty if it leaves that to the config.
	FailOn result.FailOn
	// FirstWorkflow names the running workflow if the change adds it, and nothing ran driftgate before.
	FirstWorkflow string
	// AcceptLabel names the label that accepts the change, if it has that label.
	AcceptLabel string
}

// Level is the level at which a change is judged; empty leaves it to the config.
// The note tells the reader why findings do not gate, where the workflow did not ask for that.
func Level(p PullRequest) (level result.FailOn, note string) {
	switch {
	case p.AcceptLabel != "":
		return result.FailNever, fmt.Sprintf("The label %s accepts this change, so its findings do not gate.", p.AcceptLabel)
	case p.FirstWorkflow != "" && p.FailOn == "":
		return result.FailNever, fmt.Sprintf("%s is the first workflow to run driftgate here, so no finding gates this change.", p.FirstWorkflow)
	}
	return p.FailOn, ""
}
