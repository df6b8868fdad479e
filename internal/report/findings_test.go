package report

import (
	"fmt"
	"strings"
	"testing"

	"github.com/driftgate/driftgate/internal/gate"
	"github.com/driftgate/driftgate/internal/result"
)

var forPeople = []string{"text", "markdown", "summary"}

func uncheckedChange(unit, message string) result.Finding {
	return result.Finding{Rule: result.UncheckedChange, Severity: result.Warning, State: result.New, Object: unit, File: "apps/" + unit + ".yaml", Message: message}
}

func withFindings(r result.Result, findings ...result.Finding) result.Result {
	r.Findings = findings
	gate.Decide(&r)
	return r
}

// words is a report without its wrapping and its markup.
func words(t *testing.T, format string, r result.Result) string {
	t.Helper()
	return strings.NewReplacer("`", "", "**", "").Replace(oneLine(rendered(t, format, r, Options{})))
}

func wantTimes(t *testing.T, report string, times map[string]int) {
	t.Helper()
	for text, want := range times {
		if got := strings.Count(report, text); got != want {
			t.Errorf("%q appears %d times, not %d, in:\n%s", text, got, want, report)
		}
	}
}

func TestAFindingOfNoTargetIsInEveryFormat(t *testing.T) {
	for _, rule := range []string{result.UncheckedChange, "broken-reference"} {
		for _, severity := range []result.Severity{result.Error, result.Warning} {
			for _, r := range []result.Result{decided(), decided(result.Target{Name: "web", Reconcilers: four})} {
				f := uncheckedChange("db", "It is suspended.")
				f.Rule, f.Severity = rule, severity
				r = withFindings(r, f)
				for _, format := range Formats() {
					report := words(t, format, r)
					if !strings.Contains(report, f.Message) || !strings.Contains(report, f.File) || !strings.Contains(report, rule) {
						t.Errorf("%s lacks %+v:\n%s", format, f, report)
					}
					wantTimes(t, report, map[string]int{"no findings": 0, "nothing was checked": 0})
				}
				gates := severity == result.Error
				if a := Annotations(r); len(a) != 1 || a[0].File != f.File || a[0].Gates != gates {
					t.Errorf("annotations: %+v", a)
				}
				if c := Count(r); c.Errors+c.Warnings != 1 || (c.Errors == 1) != gates || (c.UncheckedChanges == 1) != (rule == result.UncheckedChange) {
					t.Errorf("a %s %s is counted as %+v", severity, rule, c)
				}
				if strings.Contains(words(t, "junit", r), "<failure") != gates {
					t.Error(words(t, "junit", r))
				}
			}
		}
	}
}

func TestTheHeadlineCountsUncheckedChanges(t *testing.T) {
	suspended, broken := uncheckedChange("db", "It is suspended."), uncheckedChange("web", "Its source is missing.")
	broken.Severity = result.Error
	otherFile := suspended
	otherFile.File = "apps/values.yaml"
	underAll := result.Target{Name: "web", Reconcilers: four}
	for _, reconciler := range four {
		f := uncheckedChange("Chart/web", "The base does not install.")
		f.Reconciler = reconciler
		underAll.Findings = append(underAll.Findings, f)
	}
	for want, r := range map[string]result.Result{
		"PASSED: 2 changes not checked\n":           withFindings(decided(), suspended, otherFile),
		"PASSED: 1 change not checked\n":            decided(underAll),
		"FAILED: 1 error, 1 change not checked\n":   withFindings(pullRequest(), suspended),
		"FAILED: 2 changes not checked (1 error)\n": withFindings(decided(), suspended, broken),
	} {
		if text := rendered(t, "text", r, Options{}); !strings.HasPrefix(text, want) {
			t.Errorf("want %q, got:\n%s", want, text)
		}
	}
}

func TestManyUncheckedChangesStayShort(t *testing.T) {
	var findings []result.Finding
	for i := range 200 {
		findings = append(findings, uncheckedChange(fmt.Sprint("a", i), "It is encrypted."), uncheckedChange(fmt.Sprint("b", i), fmt.Sprint("It comes from repository ", i)))
	}
	r := withFindings(decided(), findings...)
	for _, format := range forPeople {
		wantTimes(t, words(t, format, r), map[string]int{"It is encrypted.": 1, "400 changes not checked": 2, "And 193 more": 1})
		if report := rendered(t, format, r, Options{}); len(report) > 1500 {
			t.Error(report)
		}
	}
	wantTimes(t, rendered(t, "text", r, Options{Verbose: true}), map[string]int{"warning unchecked-change": 400})
}

func TestOneFaultUnderSeveralVariantsIsToldOnce(t *testing.T) {
	const worker, ha = "--set worker.enabled=true", "--set ha=true"
	failing := func(object, variant, detail string) result.Finding {
		return result.Finding{Rule: result.InstallFails, Severity: result.Error, State: result.New, Reconciler: "helm4",
			Object: object, Variant: variant, Message: "The install fails.", Detail: detail}
	}
	for name, c := range map[string]struct {
		findings []result.Finding
		errors   int
		times    map[string]int
	}{
		"one error": {[]result.Finding{failing("Job/a", worker, "bad port"), failing("Job/a", ha, "bad port")},
			1, map[string]int{"bad port": 1, "Seen with: " + worker: 1, ha: 1}},
		"two errors": {[]result.Finding{failing("Job/a", worker, "bad port"), failing("Job/a", ha, "bad name")},
			2, map[string]int{"Seen with: " + worker: 1, "Seen with: " + ha: 1}},
		"without any too": {[]result.Finding{failing("Job/a", worker, "bad port"), failing("Job/a", "", "bad port")},
			1, map[string]int{"bad port": 1, worker: 0}},
		"on another object": {[]result.Finding{failing("Job/a", worker, "bad port"), failing("Job/b", "", "bad port")},
			1, map[string]int{"Seen with": 0, "Job/a with " + worker: 1}},
	} {
		t.Run(name, func(t *testing.T) {
			r := decided(result.Target{Name: "web", Reconcilers: []string{"helm4"}, Findings: c.findings})
			if got := Count(r).Errors; got != c.errors {
				t.Errorf("%d errors", got)
			}
			for _, format := range forPeople {
				wantTimes(t, words(t, format, r), c.times)
			}
		})
	}
}

func TestASettingIsSaidToBeTriedOnlyWhereItWas(t *testing.T) {
	stuck := func(object, setting, triedOn string, severity result.Severity) result.Finding {
		return result.Finding{Rule: result.DriftStuck, Severity: severity, State: result.New, Reconciler: "helm4", Object: object, Edit: "scale",
			Advice: "Tried, and it converged: " + setting, Remedy: &result.Remedy{Setting: setting, VerifiedOn: triedOn}}
	}
	for _, severity := range []result.Severity{result.Error, result.Warning} {
		one := []result.Finding{stuck("Deployment/a", "--force", "Deployment/b", severity), stuck("Deployment/b", "--force", "Deployment/b", severity)}
		for _, findings := range [][]result.Finding{one, append(one, stuck("Service/c", "--replace", "Service/c", severity))} {
			r := decided(result.Target{Name: "web", Findings: findings})
			for _, format := range []string{"text", "summary", "junit"} {
				report := words(t, format, r)
				wantTimes(t, report, map[string]int{"tried on Deployment/a": 0, "Tried": 0})
				if !strings.Contains(report, "tried on Deployment/b") {
					t.Errorf("%s does not say where it was tried:\n%s", format, report)
				}
			}
		}
	}
}

func TestASecondSentenceDoesNotSplitACause(t *testing.T) {
	web := underAllReconcilers(t, "web")
	before := Count(decided(web))
	for i := range web.Findings {
		web.Findings[i].Message += fmt.Sprintf(" It took %d rounds.", i)
	}
	if after := Count(decided(web)); after != before {
		t.Errorf("%+v became %+v", before, after)
	}
}

func TestEditsToTheGateAreInSight(t *testing.T) {
	r := pullRequest()
	if EditsTheGate(r) {
		t.Error("a waiver that the base has is no edit")
	}
	for i := range r.Targets[0].Findings {
		f := &r.Targets[0].Findings[i]
		f.WaiverIsNew = f.State == result.Waived
	}
	r.ConfigChanges = []result.ConfigChange{
		{Key: "exclude", Action: result.Removed, Before: "legacy"},
		{Key: "rules.leftovers", Action: result.Changed, Before: "error", After: "off", Loosens: true},
	}
	for _, format := range forPeople {
		unfolded, _, _ := strings.Cut(words(t, format, r), "<details>")
		wantTimes(t, unfolded, map[string]int{"loosens the gate": 1, "Loosened rules.leftovers: error -> off": 1,
			"Removed from exclude: legacy": 1, "A new annotation waives leftovers Secret/waived: kept for audits": 1})
	}
}
