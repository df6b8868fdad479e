package checks

import (
	"slices"
	"strings"
	"testing"

	"github.com/driftgate/driftgate/internal/object"
	"github.com/driftgate/driftgate/internal/pod"
	"github.com/driftgate/driftgate/internal/record"
)

func lacking(moment pod.Moment, cause pod.Cause, secrets ...string) []pod.Start {
	start := pod.Start{Workload: web, Moment: moment}
	for _, name := range secrets {
		need := pod.Need{Object: object.Ref{GroupKind: object.SecretKind, Name: name}, Field: object.PathOf(name)}
		start.Missing = append(start.Missing, pod.Missing{Need: need, Cause: cause})
	}
	return []pod.Start{start}
}

func TestEachCauseOfAStuckPodIsToldOnce(t *testing.T) {
	run := cleanRun(deployment, configMap)
	run.Install.Pods = slices.Concat(lacking(pod.WhileAwaited, pod.Dropped, "a"), lacking(pod.Afterwards, pod.Dropped, "a"))
	run.Repeat.First.After.Pods = lacking(pod.Afterwards, pod.Dropped, "a", "b")
	run.Upgrade.After.Pods = lacking(pod.Afterwards, pod.Dropped, "a", "b", "c")
	run.Uninstall.Pods = lacking(pod.AsHook, pod.OutOfOrder, "d")
	a, b := "pod-cannot-start Deployment/web a", "pod-cannot-start Deployment/web b every-upgrade-fails"
	c, d := "pod-cannot-start Deployment/web c only-from-base", "pod-cannot-start Deployment/web d"
	for check, want := range map[string][]string{Install: {a}, Drift: nil, Rollout: {a, b}, Upgrade: {a, b, c}, Uninstall: {d}} {
		if got := spell(read(run, check).Findings); !slices.Equal(got, want) {
			t.Errorf("%s: got %q, want %q", check, got, want)
		}
	}
	want := "After a fresh install, its pods cannot start: the change takes away Secret/a."
	if got := read(run).Findings[0].Message; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestWhatOthersSupplyIsANote(t *testing.T) {
	run := cleanRun(deployment, configMap)
	run.Install.Pods = lacking(pod.Afterwards, pod.Elsewhere, "b", "a", "b")
	reading := read(run)
	if len(reading.Findings) > 0 || len(reading.Notes) != 1 || !strings.HasSuffix(reading.Notes[0], ": Secret/a, Secret/b.") {
		t.Errorf("got %q and %q", spell(reading.Findings), reading.Notes)
	}
}

func TestALostKeyIsNoMissedRollout(t *testing.T) {
	reader := edited(deployment, "envFrom: [{configMapRef: {name: config}}]", "env: [{name: A, valueFrom: {configMapKeyRef: {name: config, key: level}}}]")
	for change, want := range map[string]int{"level: debug": 1, "verbosity: info": 0} {
		run := cleanRun(reader, edited(configMap, "level: info", change))
		run.Upgrade.Step = record.Step{Before: stateOf(reader, configMap), After: run.Install.State}
		if got := findMissedRollouts(run); len(got) != want {
			t.Errorf("%s: got %+v", change, got)
		}
	}
}
