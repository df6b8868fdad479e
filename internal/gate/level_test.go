package gate_test

import (
	"testing"

	"github.com/driftgate/driftgate/internal/gate"
	"github.com/driftgate/driftgate/internal/result"
)

func TestOnlyTheLabelAndTheFirstWorkflowOpenTheGate(t *testing.T) {
	for _, c := range []struct {
		pull  gate.PullRequest
		want  result.FailOn
		noted bool
	}{
		{gate.PullRequest{}, "", false},
		{gate.PullRequest{FailOn: result.FailOnWarning}, result.FailOnWarning, false},
		{gate.PullRequest{FailOn: result.FailNever}, result.FailNever, false},
		{gate.PullRequest{FirstWorkflow: "ci.yml"}, result.FailNever, true},
		{gate.PullRequest{FirstWorkflow: "ci.yml", FailOn: result.FailOnError}, result.FailOnError, false},
		{gate.PullRequest{AcceptLabel: "accept"}, result.FailNever, true},
		{gate.PullRequest{AcceptLabel: "accept", FailOn: result.FailOnWarning}, result.FailNever, true},
	} {
		if level, note := gate.Level(c.pull); level != c.want || (note != "") != c.noted {
			t.Errorf("%+v: got %q, %q", c.pull, level, note)
		}
	}
}
