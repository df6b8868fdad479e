package checks

import (
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/driftgate/driftgate/internal/edit"
	"github.com/driftgate/driftgate/internal/object"
	"github.com/driftgate/driftgate/internal/reconcile/spec"
	"github.com/driftgate/driftgate/internal/record"
	"github.com/driftgate/driftgate/internal/result"
	"github.com/driftgate/driftgate/internal/source/locate"
)

// These build the small records that the rules' tests read.

const (
	deployment = `{apiVersion: apps/v1, kind: Deployment, metadata: {name: web}, spec: {replicas: 3, template: {metadata: {labels: {chart: one}},
spec: {containers: [{name: web, image: "web:1", envFrom: [{configMapRef: {name: config}}]}]}}}}`
	configMap = `{apiVersion: v1, kind: ConfigMap, metadata: {name: config}, data: {level: info}}`
	secret    = `{apiVersion: v1, kind: Secret, metadata: {name: login}, stringData: {password: first-password}}`
	immutable = `Deployment.apps "web" is invalid: spec.selector: Invalid value: "x": field is immutable`
)

var (
	web   = object.Ref{GroupKind: schema.GroupKind{Group: "apps", Kind: "Deployment"}, Name: "web"}
	whole = record.Revision{Chart: "shop"}.Ref()
)

// stateOf is a release whose live objects are as rendered.
func stateOf(documents ...string) record.State {
	manifests, err := object.Parse(strings.Join(documents, "\n---\n"), "shop/templates/all.yaml")
	if err != nil {
		panic(err)
	}
	return record.NewState(manifests, object.SetOf(manifests))
}

func edited(document string, oldAndNew ...string) string {
	return strings.NewReplacer(oldAndNew...).Replace(document)
}

func refusal(ref object.Ref, reason string) *record.Failure {
	return &record.Failure{Reasons: map[object.Ref]string{ref: reason}, Text: reason}
}

// cleanRun is every experiment on these objects under Flux, with nothing amiss.
func cleanRun(documents ...string) *record.Run {
	state := stateOf(documents...)
	unchanged := record.Step{Before: state, After: state}
	controls := map[object.Ref]record.Control{}
	for ref := range state.Live {
		controls[ref] = record.Control{Verdict: result.Converged}
	}
	return &record.Run{
		Revision:  record.Revision{Chart: "shop", Version: "1.0.1"},
		Under:     spec.Spec{Text: "flux", Name: spec.Flux},
		Install:   &record.Install{State: state, Controls: controls},
		Drift:     &record.Drift{Trials: []record.Trial{{Ref: web, Edit: edit.Edit{ID: "image"}, Verdict: result.Converged}}},
		Repeat:    &record.Repeat{First: unchanged},
		Rollout:   &record.Rollout{Versions: []record.VersionStep{{Step: unchanged, Version: "1.0.2"}}},
		Uninstall: &record.Uninstall{},
		Upgrade:   &record.Upgrade{From: record.Revision{Chart: "shop", Version: "1.0.0"}, Step: unchanged},
	}
}

// failInstall leaves only the record that a failed install has.
func failInstall(run *record.Run, failure *record.Failure) {
	*run = record.Run{Revision: run.Revision, Under: run.Under, Install: &record.Install{Failure: failure}}
}

// failAlways has every upgrade fail for one reason.
func failAlways(run *record.Run, reason string) {
	run.Repeat.First.Failure = refusal(web, reason)
	run.Repeat.Second = new(run.Repeat.First)
	run.Rollout.Versions[0].Failure, run.Upgrade.Failure = refusal(web, reason), refusal(web, reason)
}

type noSource struct{}

func (noSource) Templates(string) (*locate.File, []locate.File) { return nil, nil }
func (noSource) Path(file string) string                        { return file }

func read(run *record.Run, asked ...string) Reading {
	if len(asked) == 0 {
		asked = Names()
	}
	return Read(run, asked, Presenter{Source: noSource{}, Secrets: &object.Secrets{}})
}

// spell gives each finding as its rule, object, field and circumstance.
func spell(findings []result.Raised) []string {
	var lines []string
	for _, f := range findings {
		lines = append(lines, strings.Join(strings.Fields(fmt.Sprint(f.Rule, " ", f.Object, " ", f.Field, " ", f.Circumstance)), " "))
	}
	return lines
}
