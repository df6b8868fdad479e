package e2e

import (
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/driftgate/driftgate/internal/result"
)

func TestAReplayCommandRepeatsItsFinding(t *testing.T) {
	t.Parallel()
	for name, spec := range map[string]string{
		"random-password": "helm3", "hook-never-deleted": "helm3", "hook-left-behind": "helm4", "time-in-job": "helm3",
		"claim-template-defaults": "argocd:server-side-apply", "config-without-checksum": "flux",
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			together := checkCase(t, cases(t)[name], []string{spec}).Targets[0].Findings
			replayed := map[string][]result.Finding{}
			for _, f := range slices.DeleteFunc(together, result.Finding.AboutTrial) {
				if replayed[f.Replay] == nil {
					c := newCommand(t, repositoryRoot, strings.TrimPrefix(f.Replay, "driftgate"), "--format", "json")
					replayed[f.Replay] = c.start().finish(passed, failed).result().Targets[0].Findings
				}
				if !slices.ContainsFunc(replayed[f.Replay], func(again result.Finding) bool { return reflect.DeepEqual(again, f) }) {
					t.Errorf("%s gives %+v, and not %+v", f.Replay, replayed[f.Replay], f)
				}
			}
			if len(replayed) == 0 {
				t.Error("there was nothing to replay")
			}
		})
	}
}
