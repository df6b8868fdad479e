package report

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"

	"github.com/driftgate/driftgate/internal/gate"
	"github.com/driftgate/driftgate/internal/result"
)

var folded = regexp.MustCompile(`(?s)<details>.*?</details>`)

// inSight is what a comment shows before anything is opened, without its markup.
func inSight(t *testing.T, r result.Result) string {
	t.Helper()
	return folded.ReplaceAllString(words(t, "markdown", r), "")
}

// bump is n releases of one chart, each with objects of its own name.
func bump(n int) []result.Target {
	var targets []result.Target
	for i := range n {
		name := fmt.Sprintf("app%02d", i)
		targets = append(targets, result.Target{
			Name: "HelmRelease/" + name, Chart: "common", BaseVersion: "1.0.0", Version: "1.1.0", Reconcilers: []string{"flux"},
			Changes: []result.Change{{
				Reconciler: "flux",
				Restarts:   []result.Restart{{Object: "Deployment/" + name, Fields: []string{"spec.template.spec.containers[" + name + "].image"}}},
				Objects: []result.ObjectChange{
					{Object: "Deployment/" + name, Action: result.Changed, Diff: fmt.Sprintf("@@ -%d +%[1]d @@\n name: %s\n+team: shop\n+sum: %064x\n", i, name, i)},
					{Object: "ServiceAccount/" + name, Action: result.Removed, Diff: "@@ -1 +0 @@\n-kind: ServiceAccount\n"},
				},
			}},
		})
	}
	return targets
}

func TestWhatTargetsShareIsSaidOnce(t *testing.T) {
	targets := bump(30)
	targets[7].Changes[0].Restarts[0].Fields = []string{"spec.template.spec.volumes"}
	for i := 20; i < 30; i++ {
		targets[i].Changes = []result.Change{{Reconciler: "flux", VersionOnly: []string{"Service/a"}}}
	}
	r := decided(targets...)
	wantTimes(t, inSight(t, r), map[string]int{
		"common 1.0.0 -> 1.1.0 in 20 targets: 20 objects changed, 20 objects removed": 1,
		"Deletes 20 objects": 1, "Restarts 19 workloads": 1, "containers[*].image": 1, "Nothing new in 10 of them": 1,
		"Restarts Deployment/app07 in HelmRelease/app07, because of spec.template.spec.volumes": 1,
	})
	wantTimes(t, words(t, "text", r), map[string]int{"no object changes": 1, "10 targets: no object changes": 1})
	comment := Comment(r, MarkdownOptions{})
	wantTimes(t, comment, map[string]int{"+team: shop": 1, "app25": 0})
	if len(comment) > 1500 {
		t.Error(comment)
	}
}

func TestAFaultOfOneObjectNamesItsTargetsOnce(t *testing.T) {
	targets := bump(5)
	for i := range targets {
		targets[i].Findings = []result.Finding{{Rule: "value-ignored", Severity: result.Warning, State: result.New, Object: "Chart/common"}}
	}
	for _, format := range forPeople {
		wantTimes(t, words(t, format, decided(targets...)), map[string]int{"Chart/common": 1, "value-ignored: Chart/common in all 5 targets": 1})
	}
}

func TestACommentDoesNotGrowWithItsTargets(t *testing.T) {
	targets := bump(300)
	for i := range targets {
		target, own := &targets[i], fmt.Sprint("own", i)
		target.Chart, target.Notes = own, []string{own}
		change := &target.Changes[0]
		change.Restarts[0].Fields, change.Objects[0].Diff, change.Removal = []string{own}, "+"+own, own
		change.Services = []result.ServiceChange{{Object: "Service/" + own}}
		for _, state := range []result.State{result.New, result.Existing, result.Fixed} {
			target.Findings = append(target.Findings, result.Finding{Rule: "leftovers", Severity: result.Error, State: state, Object: "Job/" + own, Message: own})
		}
	}
	if comment := Comment(decided(targets...), MarkdownOptions{}); len(comment) > 12_000 {
		t.Errorf("%d bytes:\n%s", len(comment), comment)
	}
}

func TestDriftIsInTheCommentOnlyWhereItIsWorseOrGates(t *testing.T) {
	survivor := func(f result.Finding) bool { return f.Rule == result.DriftSurvives }
	for name, c := range map[string]struct {
		change   func(*result.Result, *result.Finding)
		headline string
		shown    bool
	}{
		"as for any chart": {func(*result.Result, *result.Finding) {}, "passed: nothing to fix", false},
		"worse":            {func(_ *result.Result, f *result.Finding) { f.ConvergedInBase = true }, "passed: 1 drift warning", true},
		"an error":         {func(_ *result.Result, f *result.Finding) { f.Severity = result.Error }, "failed: 1 error ", true},
		"warnings gate":    {func(r *result.Result, _ *result.Finding) { r.FailOn = result.FailOnWarning }, "(warnings gate this run)", true},
	} {
		r := decided(underAllReconcilers(t, "web"))
		f := &r.Targets[0].Findings[slices.IndexFunc(r.Targets[0].Findings, survivor)]
		c.change(&r, f)
		edit := f.Edit
		gate.Decide(&r)
		if comment := inSight(t, r); !strings.Contains(comment, c.headline) || strings.Contains(comment, edit) != c.shown {
			t.Errorf("%s: %s", name, comment)
		}
		wantTimes(t, words(t, "markdown", r), map[string]int{"| Edits |": 0})
		wantTimes(t, words(t, "summary", r), map[string]int{"| Edits |": 1})
	}
}

func TestThePastedWaiversAcceptWhatFailsAndNothingElse(t *testing.T) {
	failing := func(object string) result.Finding {
		return result.Finding{Rule: "upgrade-fails", Severity: result.Error, State: result.New, Object: object}
	}
	targets := bump(3)
	targets[0].Findings = []result.Finding{failing("Job/shared"), failing("Role/a[b]: #c"), failing("Job/migrate-*")}
	targets[1].Findings = []result.Finding{failing("Job/shared")}
	targets[2].Name, targets[2].Chart, targets[2].Version, targets[2].Findings = "true", "", "", []result.Finding{failing("Job/plain")}
	r := withFindings(decided(targets...), failing("HelmRelease/lost"))

	_, block, _ := strings.Cut(Comment(r, MarkdownOptions{}), "```yaml\n")
	block, _, _ = strings.Cut(block, "```")
	var config struct{ Waivers []result.Waiver }
	must(t, yaml.Unmarshal([]byte(block), &config))
	covered := func(target result.Target, f result.Finding) bool {
		return slices.ContainsFunc(config.Waivers, func(w result.Waiver) bool { return w.Covers(target, f) })
	}
	for _, target := range append(r.Targets, result.Target{Findings: r.Findings}) {
		later := target
		later.Version = "1.1.1"
		for _, f := range target.Findings {
			if !covered(target, f) || covered(target, failing("Job/other")) || target.Version != "" && covered(later, f) {
				t.Errorf("%s of %q:\n%s", f.Object, target.Name, block)
			}
		}
	}
	if len(config.Waivers) != 5 || covered(targets[1], failing("Job/migrate-1")) {
		t.Error(block)
	}
}

func TestOnlyAFailingReportShowsTheWayOut(t *testing.T) {
	accepted := pullRequest()
	accepted.FailOn = result.FailNever
	gate.Decide(&accepted)
	for _, render := range []func(result.Result, MarkdownOptions) string{Comment, Summary} {
		wantTimes(t, render(pullRequest(), MarkdownOptions{AcceptLabel: "ok"}), map[string]int{"waivers:": 1, "the label `ok`": 1})
		wantTimes(t, render(pullRequest(), MarkdownOptions{}), map[string]int{"waivers:": 1, "the label": 0})
		wantTimes(t, render(accepted, MarkdownOptions{AcceptLabel: "ok"}), map[string]int{"waivers:": 0, "the label": 0})
	}
}

func TestFindingsThatFollowFromOneAreToldWithIt(t *testing.T) {
	unstable := func(object, field, followsFrom string) result.Finding {
		return result.Finding{Rule: "unstable-render", Severity: result.Error, State: result.New, Object: object, Field: field, FollowsFrom: followsFrom}
	}
	r := decided(result.Target{Name: "web", Findings: []result.Finding{
		unstable("APIService/api", "spec.caBundle", "Secret/tls"), unstable("Secret/tls", "data.crt", ""), unstable("Secret/login", "data.password", ""),
	}})
	for _, format := range forPeople {
		wantTimes(t, words(t, format, r), map[string]int{"2 errors": 1, "unstable-render: Secret/tls": 1, "Also: APIService/api": 1})
	}
}

func TestCodeInAdviceStaysInOneSpan(t *testing.T) {
	for text, want := range map[string]string{
		"Run `helm show crds web | kubectl apply -f -` first.": "Run `helm show crds web | kubectl apply -f -` first.",
		"Keep it (`a: b`), or `c`.":                            "Keep it (`a: b`), or `c`.",
		"One ` alone stays text":                               "One `` ` `` alone stays text",
		"Not `here`@team":                                      "Not `` `here`@team ``",
	} {
		if got := sentence(text); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
