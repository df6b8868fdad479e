package e2e

import (
	"cmp"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/driftgate/driftgate/checks"
	"github.com/driftgate/driftgate/fixtures"
	"github.com/driftgate/driftgate/internal/explain"
	"github.com/driftgate/driftgate/internal/result"
)

func TestRuleExamples(t *testing.T) {
	t.Parallel()
	names := checks.RuleNames()
	var rewritten sync.Map
	t.Run("rule", func(t *testing.T) {
		for _, name := range names {
			t.Run(name, func(t *testing.T) {
				t.Parallel()
				rule, check, _ := checks.Lookup(name)
				c, example := exampleOf(t, rule)
				output := exampleOutput(t, c, example, check.Name)
				rewritten.Store(generated(t, "internal/explain/outputs/"+name+".txt", output), output)
			})
		}
	})

	manual, err := explain.Manual()
	if err != nil {
		t.Fatalf("%v: the output of a new rule is embedded only once it is written, so run this test with -update twice", err)
	}
	// This binary embeds the outputs as they were before the run.
	current := manual
	for old, output := range rewritten.Range {
		current = strings.Replace(current, "```text\n"+old.(string), "```text\n"+output.(string), 1)
	}
	generated(t, "docs/rules.md", current)
	for _, name := range names {
		page := driftgate(t, repositoryRoot, passed, "explain", name).stdout.String()
		if !strings.HasPrefix(page, "## "+name+"\n") || !strings.Contains(manual, page) {
			t.Errorf("driftgate explain %s is not the manual's section:\n%s", name, page)
		}
	}
}

// exampleOf demands a rule's texts, its example and its twin. TestFixtures holds the twin to its want.json.
func exampleOf(t *testing.T, rule checks.Rule) (fixtures.Case, fixtures.Example) {
	t.Helper()
	if rule.Title == "" || rule.Why == "" || rule.Mend == "" {
		t.Errorf("it needs a title, a why and a fix: %+v", rule)
	}
	c, example, err := explain.Example(rule.Name)
	must(t, err)
	twin, spec := cases(t)[example.Twin], cmp.Or(example.TwinReconciler, example.Reconciler)
	want, runs := twin.Want[spec]
	if judged := twin.Judged(spec, []string{rule.Name}); !runs || len(judged) == 0 || slices.Contains(want, rule.Name) {
		t.Errorf("its twin %q must run under %q, and be refused the rule there", example.Twin, spec)
	}
	return c, example
}

// exampleOutput is the command that shows a rule, its verdict and its finding.
func exampleOutput(t *testing.T, c fixtures.Case, example fixtures.Example, check string) string {
	t.Helper()
	args := caseArgs(c)
	if i := slices.Index(args, "--checks"); i >= 0 {
		args = slices.Delete(args, i, i+2)
	}
	if example.Reconciler != "" {
		args = append(args, "--reconciler", example.Reconciler)
	}
	if check != "" {
		args = append(args, "--checks", check)
	}
	line := "check " + strings.Join(args, " ")
	sections := sectionsOf(newCommand(t, repositoryRoot, line).start().finish(passed, failed).stdout.String())
	aboutTrial := result.Finding{Rule: example.Rule}.AboutTrial()
	i := slices.IndexFunc(sections, func(section string) bool {
		heading, _, _ := strings.Cut(section, "\n")
		return strings.Contains(heading, " "+example.Rule+": ") || aboutTrial && strings.HasPrefix(heading, "Drift: ")
	})
	if i < 0 {
		t.Fatalf("driftgate %s does not raise %s:\n%s", line, example.Rule, strings.Join(sections, ""))
	}
	finding := sections[i]
	if aboutTrial {
		finding += sections[i+1] // The settings that fixed it.
	}
	return "$ driftgate " + line + "\n" + sections[0] + strings.TrimRight(finding, "\n") + "\n"
}

// sectionsOf splits a text report before each heading: a line that follows an empty one and is not indented.
func sectionsOf(report string) []string {
	sections := []string{""}
	for line := range strings.Lines(report) {
		if strings.HasSuffix(sections[len(sections)-1], "\n\n") && !strings.HasPrefix(line, " ") {
			sections = append(sections, "")
		}
		sections[len(sections)-1] += line
	}
	return sections
}
