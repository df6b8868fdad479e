package report

import (
	"fmt"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/driftgate/driftgate/internal/gate"
	"github.com/driftgate/driftgate/internal/result"
)

var four = []string{"helm3", "helm4", "flux", "argocd"}

var remedies = map[string]result.Remedy{
	"helm3":  {Setting: "helm upgrade --force", TradeOff: "replacing drops what other controllers wrote"},
	"helm4":  {Setting: "helm upgrade --server-side=false --force-replace", TradeOff: "replacing drops what other controllers wrote"},
	"flux":   {Setting: "start helm-controller with --override-manager=kubectl", TradeOff: "it applies to every HelmRelease"},
	"argocd": {Setting: "syncOptions: [Replace=true]", TradeOff: "replacing drops what other controllers wrote"},
}

// underAllReconcilers is a target with the verdicts that the real tools gave.
func underAllReconcilers(t testing.TB, name string) result.Target {
	target := result.Target{Name: name, Path: "charts/" + name, Chart: name, Version: "6.9.0", Reconcilers: four,
		Checks: []string{"install", "drift", "rollout"}, Notes: []string{"No container ran: pods are simulated."}}
	rows := collect(strings.Split(strings.TrimSpace(string(read(t, "testdata/verdicts.tsv"))), "\n"),
		func(line string) []string { return strings.Split(line, "\t") })
	for _, row := range rows[1:] {
		for _, reconciler := range four {
			column := func(name string) result.Verdict { return result.Verdict(row[slices.Index(rows[0], name)]) }
			trial := result.Trial{Edit: row[0], Object: "Deployment/" + name, Reconciler: reconciler, Verdict: column(reconciler), Command: "kubectl edit deployment " + name}
			target.Trials = append(target.Trials, trial)
			if trial.Verdict != result.Converged {
				target.Findings = append(target.Findings, driftFinding(trial, column("helm4:force-conflicts") == result.Converged))
			}
		}
	}
	return target
}

func driftFinding(trial result.Trial, conflict bool) result.Finding {
	remedy := remedies[trial.Reconciler]
	remedy.VerifiedOn = trial.Object
	f := result.Finding{Rule: result.DriftSurvives, Severity: result.Warning, State: result.New, Reconciler: trial.Reconciler,
		Object: trial.Object, Edit: trial.Edit, Message: "The edit is still there after three rounds.", Remedy: &remedy,
		Replay: "driftgate check charts/podinfo --checks drift --reconciler " + trial.Reconciler}
	if trial.Verdict == result.Stuck {
		f.Rule, f.Detail = result.DriftStuck, `Deployment.apps "podinfo" is invalid: spec.template.spec.containers[0].ports[1].name: Duplicate value: "http"`
	}
	if trial.Reconciler == "helm4" && conflict {
		remedy = result.Remedy{Setting: "helm upgrade --force-conflicts", TradeOff: "Helm takes fields from other managers", VerifiedOn: trial.Object}
		f.Detail = `Apply failed with 1 conflict: conflict with "kubectl-edit" using apps/v1: .spec.replicas`
	}
	if trial.Reconciler == "flux" && (trial.Edit == "label-add" || trial.Edit == "secret-change") {
		f.Remedy, f.Advice = nil, "Undo the edit by hand with kubectl edit."
	}
	return f
}

func decided(targets ...result.Target) result.Result {
	r := result.Result{Version: "0.1.0", FailOn: result.FailOnError, Targets: targets,
		Cluster: &result.Cluster{Kind: "embedded", Pods: "simulated", Version: "v1.37.2"},
		Rules:   []result.Rule{{Name: "version-rollout", Title: "A version bump restarts pods", Why: "Every release restarts them, even when nothing they run changed.", Advice: "Keep the version off pods."}}}
	gate.Decide(&r)
	return r
}

// pullRequest has one of everything.
func pullRequest() result.Result {
	web := result.Target{Name: "web", Path: "charts/web", Chart: "web", Version: "1.1.0", BaseVersion: "1.0.0", Reconcilers: four, Checks: []string{"rollout", "upgrade"}}
	for _, reconciler := range four {
		for _, name := range []string{"api", "worker"} {
			web.Findings = append(web.Findings, result.Finding{Rule: "version-rollout", Severity: result.Error, State: result.New, Reconciler: reconciler,
				Object: "Deployment/" + name, Field: "spec.template.metadata.labels[helm.sh/chart]", File: "charts/web/templates/" + name + ".yaml", Line: 17,
				Message: "Only the chart's version changed, and the pods were replaced.", Diff: "-helm.sh/chart: web-1.1.0\n+helm.sh/chart: web-1.1.1",
				Advice: "Take helm.sh/chart off the pod template.", Patch: "@@ -17 +17 @@\n-{{ include \"web.labels\" . }}\n+{{ include \"web.selectorLabels\" . }}\n",
				Fix: &result.Fix{Summary: "Takes helm.sh/chart off the pod template.", Edits: []result.TextEdit{{
					File: "charts/web/templates/" + name + ".yaml", Line: 17, EndLine: 17, OldText: "{{ include \"web.labels\" . }}\n", NewText: "{{ include \"web.selectorLabels\" . }}\n",
				}}},
				Replay: "driftgate check charts/web --checks rollout"})
		}
		web.Changes = append(web.Changes, result.Change{Reconciler: reconciler, VersionOnly: []string{"Service/api"},
			Objects:  []result.ObjectChange{{Object: "Deployment/api", Action: result.Changed, Diff: "@@ -9 +9 @@\n-image: api:1\n+image: api:2\n"}},
			Restarts: []result.Restart{{Object: "Deployment/api", Fields: []string{"spec.template.spec.containers[api].image", `spec.template.metadata.labels["a.io/b"]`, `spec.template.metadata.labels["a.io/c"]`}}}})
		web.NotChecked = append(web.NotChecked, result.NotChecked{Check: "drift", Reconciler: reconciler, Object: "Job/migrate", Reason: "it is a hook"})
	}
	for _, state := range []result.State{result.Existing, result.Fixed, result.Waived} {
		web.Findings = append(web.Findings, result.Finding{Rule: "leftovers", Severity: result.Warning, State: state, Reconciler: "flux", Object: "Secret/" + string(state), Message: "It outlives the release."})
	}
	web.Findings[len(web.Findings)-1].WaiverReason = "kept for audits"
	r := decided(web)
	r.Commit = "0123456789abcdef0123456789abcdef01234567"
	return r
}

func incomplete() result.Result {
	r := decided(result.Target{Name: "ok", Reconcilers: four, Checks: []string{"install"}},
		result.Target{Name: "db", Path: "charts/db", NotChecked: []result.NotChecked{{Reason: "the chart needs values", Blocking: true}}})
	r.Errors = []string{"shard 2 of 2 is missing"}
	gate.Decide(&r)
	return r
}

func samples(t testing.TB) map[string]result.Result {
	return map[string]result.Result{"all-reconcilers": decided(underAllReconcilers(t, "podinfo")), "pull-request": pullRequest(), "incomplete": incomplete(), "empty": decided()}
}

func monorepo(t testing.TB, n int) result.Result {
	var targets []result.Target
	for i := range n {
		targets = append(targets, underAllReconcilers(t, fmt.Sprintf("chart%02d", i)))
	}
	return decided(targets...)
}

// poisoned has the text after every free-form string of a result that has one of everything.
func poisoned(t testing.TB, text string) result.Result {
	r, drifting := pullRequest(), underAllReconcilers(t, "podinfo")
	drifting.Findings, drifting.Trials = drifting.Findings[:6], drifting.Trials[:12]
	r.Targets = slices.Concat(r.Targets, incomplete().Targets, []result.Target{drifting})
	r.Errors, r.Notes = []string{"error"}, []string{"note"}
	r.Findings = []result.Finding{uncheckedChange("db", "It is suspended.")}
	r.ConfigChanges = []result.ConfigChange{{Key: "waivers", Action: result.Added, After: "leftovers", Loosens: true}}
	poison(reflect.ValueOf(&r), text)
	gate.Decide(&r)
	return r
}

func poison(v reflect.Value, text string) {
	switch v.Kind() {
	case reflect.Pointer:
		poison(v.Elem(), text)
	case reflect.Struct:
		for _, field := range v.Fields() {
			poison(field, text)
		}
	case reflect.Slice:
		v.Set(reflect.AppendSlice(reflect.Zero(v.Type()), v)) // The samples share slices.
		for i := range v.Len() {
			poison(v.Index(i), text)
		}
	case reflect.String:
		if v.Type() == reflect.TypeFor[string]() && v.String() != result.DriftStuck && v.String() != result.UncheckedChange {
			v.SetString(v.String() + text)
		}
	}
}

func read(t testing.TB, path string) []byte {
	t.Helper()
	data, err := os.ReadFile(path)
	must(t, err)
	return data
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func rendered(t testing.TB, format string, r result.Result, o Options) string {
	t.Helper()
	var out strings.Builder
	must(t, Write(&out, format, r, o))
	return out.String()
}
