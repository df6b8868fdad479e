package config

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/driftgate/driftgate/internal/result"
)

func TestChanges(t *testing.T) {
	waiver := func(more string) string { return "waivers: [{rule: leftovers, reason: kept, " + more + "}]" }
	for _, c := range []struct{ base, head, want string }{
		{"", "version: 1\nfailOn: error # a comment\nkubeVersion: '1.34'", ""},
		{"checks: [install, drift]\nexclude: [a, b]", "checks: [drift, install]\nexclude: [b, a]", ""},
		{"", waiver(""), "loosens: added waivers:  -> leftovers everywhere (kept)"},
		{waiver("object: Secret/a"), "", "removed waivers: leftovers for Secret/a (kept) -> "},
		{waiver("object: Secret/a"), waiver("object: Secret/*"), "loosens: changed waivers: leftovers for Secret/a (kept) -> leftovers for Secret/* (kept)"},
		{waiver("object: Secret/*"), waiver("object: Secret/a"), "changed waivers: leftovers for Secret/* (kept) -> leftovers for Secret/a (kept)"},
		{waiver("until: 2.0.0"), waiver("until: 10.0.0"), "loosens: changed waivers: leftovers until 2.0.0 (kept) -> leftovers until 10.0.0 (kept)"},
		{waiver(""), "waivers: [{rule: leftovers, reason: other}]", "changed waivers: leftovers everywhere (kept) -> leftovers everywhere (other)"},
		{"", "rules: {leftovers: 'off'}", "loosens: changed rules.leftovers: not set -> off"},
		{"rules: {leftovers: error}", "", "loosens: changed rules.leftovers: error -> not set"},
		{"rules: {leftovers: warning}", "rules: {leftovers: error}", "changed rules.leftovers: warning -> error"},
		{"", "failOn: never", "loosens: changed failOn: error -> never"},
		{"", "failOn: warning", "changed failOn: error -> warning"},
		{"strictDrift: true", "", "loosens: changed strictDrift: true -> false"},
		{"", "strictDrift: true", "changed strictDrift: false -> true"},
		{"", "checks: [install]", "loosens: changed checks: not set -> install"},
		{"checks: [install]", "", "changed checks: install -> not set"},
		{"reconcilers: [flux]", "", "loosens: changed reconcilers: flux -> not set"},
		{"reconcilers: [flux]", "reconcilers: [helm3, flux]", "changed reconcilers: flux -> flux, helm3"},
		{"exclude: [a]", "exclude: [b]", "loosens: added exclude:  -> b; removed exclude: a -> "},
		{"", "flux: {ignore: [{paths: [/spec]}]}", `loosens: added flux.ignore:  -> {"paths":["/spec"]}`},
		{"", "argocd: {ignoreDifferences: [{kind: Job, jsonPointers: [/spec]}]}", `loosens: added argocd.ignoreDifferences:  -> {"kind":"Job","jsonPointers":["/spec"]}`},
		{"argocd: {clusters: [{name: a, labels: {env: test}}]}", "", "loosens: removed argocd.clusters: a env=test -> "},
		{"", "argocd: {clusters: [{name: a}]}", "added argocd.clusters:  -> a"},
		{"targets: [{chart: web}]", "", "loosens: removed targets: web -> "},
		{"targets: [{chart: web}]", "targets: [{chart: web, set: [password=a]}, {chart: db}]", ""},
		{"targets: [{chart: web, reconcilers: [flux]}]", "targets: [{chart: web, reconcilers: [helm3]}]", "loosens: changed targets[web].reconcilers: flux -> helm3"},
	} {
		base, err := parse("base", []byte(c.base))
		if err != nil {
			t.Fatal(err)
		}
		head, err := parse("head", []byte(c.head))
		if err != nil {
			t.Fatal(err)
		}
		got := spell(Changes(base, head), func(change result.ConfigChange) string {
			return fmt.Sprintf("%s%s %s: %s -> %s", map[bool]string{true: "loosens: "}[change.Loosens], change.Action, change.Key, change.Before, change.After)
		})
		if strings.Join(got, "; ") != c.want {
			t.Errorf("from %q to %q:\ngot  %q\nwant %q", c.base, c.head, got, c.want)
		}
	}
}

func TestAWaiverThatCoversMoreIsSaidToLoosen(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	pick := func(choices ...string) string { return choices[random.IntN(len(choices))] }
	waivers := func() (list []result.Waiver) {
		for range random.IntN(3) {
			list = append(list, result.Waiver{Rule: pick("a", "a", "b"), Reason: pick("x", "y"), Target: pick("", "", "web", "w*"),
				Object: pick("", "Job/a", "Job/*", "*/a"), Until: pick("", "", "2.0.0", "3.0.0")})
		}
		return list
	}
	for range 5000 {
		before, after := waivers(), waivers()
		target := result.Target{Name: pick("web", "worker", "db"), Version: pick("1.0.0", "2.0.0", "3.0.0")}
		finding := result.Finding{Rule: "a", Object: pick("Job/a", "Job/b", "Pod/a")}
		covers := func(w result.Waiver) bool { return w.Covers(target, finding) }
		loosens := slices.ContainsFunc(waiverChanges(before, after), func(c result.ConfigChange) bool { return c.Loosens })
		if slices.ContainsFunc(after, covers) && !slices.ContainsFunc(before, covers) && !loosens {
			t.Fatalf("%+v to %+v newly covers %s in %+v", before, after, finding.Object, target)
		}
	}
}
