package checks

import (
	"slices"
	"strings"
	"testing"

	"github.com/driftgate/driftgate/internal/object"
	"github.com/driftgate/driftgate/internal/record"
	"github.com/driftgate/driftgate/internal/result"
)

func TestAnObjectThatPassesToAnotherUnitIsARace(t *testing.T) {
	claim := object.Ref{GroupKind: object.ClaimKind, Name: "data"}
	for _, handed := range [][]record.Transfer{nil, {{Ref: claim, To: "Kustomization/other"}}} {
		run := cleanRun(configMap)
		run.Upgrade.Deleted, run.Upgrade.Handed = []object.Ref{claim}, handed
		reading := read(run, Upgrade)
		told := strings.Contains(reading.Findings[0].Message, "Kustomization/other wins the race")
		noted := strings.Contains(strings.Join(reading.Notes, " "), "Kustomization/other takes over PersistentVolumeClaim/data")
		if told != (handed != nil) || noted != (handed != nil) {
			t.Errorf("%v: got %+v", handed, reading)
		}
	}
}

func TestAUnitThatAChartChangesIsFollowedOrNamed(t *testing.T) {
	const application = `{apiVersion: argoproj.io/v1alpha1, kind: Application, metadata: {name: web}, spec: {project: one}}`
	for name, c := range map[string]struct {
		deployed, followed bool
		before             string
		named              bool
	}{
		"nothing followed it":         {true, false, edited(application, "one", "two"), true},
		"it was followed":             {true, true, edited(application, "one", "two"), false},
		"it does not change":          {true, false, application, false},
		"in a chart's own repository": {false, false, edited(application, "one", "two"), false},
	} {
		run := cleanRun(application)
		run.Deployed, run.Followed, run.Upgrade.Before = c.deployed, c.followed, stateOf(c.before)
		named := slices.ContainsFunc(read(run, Upgrade).Skips, func(s result.Skip) bool { return s.Object == "Application/web" && s.Cause == result.KnownLimit })
		if named != c.named {
			t.Errorf("%s: it is named as unchecked: %t", name, named)
		}
	}
}
