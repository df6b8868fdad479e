package checks

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/driftgate/driftgate/internal/object"
	"github.com/driftgate/driftgate/internal/record"
)

func TestASecretInANameOrAKeyReachesNoPartOfAReading(t *testing.T) {
	const password = "zq8xhunter2zq"
	annotated := "{name: " + password + ", annotations: {driftgate/waive.leftovers: '" + password + "', driftgate/waive.unstable-render: ' '}}"
	before := edited(deployment, "{name: web}", annotated, "chart: one", password+": one")
	after := stateOf(edited(before, ": one", ": two"))
	run := cleanRun(before)
	run.Repeat.Second = &record.Step{Before: run.Install.State, After: after}
	run.Upgrade.After = after
	run.Drift.Trials[0].Ref, run.Drift.Trials[0].Command = after.Manifests[0].Ref(), "kubectl delete deployment "+password

	secrets := &object.Secrets{}
	secrets.Add(password)
	secrets.Learn(after.Manifests[0].Unstructured)
	reading := Read(run, Names(), Presenter{Source: noSource{}, Secrets: secrets})
	text, err := json.Marshal(reading)
	if err != nil {
		t.Fatal(err)
	}
	if strings.Contains(string(text), password) {
		t.Errorf("it shows in %s", text)
	}
	if len(reading.Findings) == 0 || len(reading.Notes) == 0 || len(reading.Waivers) == 0 || len(reading.Change.Restarts) == 0 {
		t.Errorf("some part of the reading is empty: %s", text)
	}
}
