// Package explain writes the text of "driftgate explain", and the manual's pages on rules and edits,
// from the rules themselves and their fixtures.
package explain

import (
	"cmp"
	"embed"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/aymanbagabas/go-udiff"

	"github.com/driftgate/driftgate/checks"
	"github.com/driftgate/driftgate/fixtures"
	"github.com/driftgate/driftgate/internal/edit"
)

// Upstream names the releases that the reconcilers stand for.
const Upstream = "Helm v3.22.1 and v4.3.2; helm-controller v1.6.2; kustomize-controller v1.9.4; Argo CD v3.5.1"

// outputs holds what each rule's example really prints. A test runs the examples and compares.
//
//go:embed outputs
var outputs embed.FS

const editsTopic = "edits"

// Topics returns what Topic takes.
func Topics() []string {
	return append([]string{editsTopic}, checks.RuleNames()...)
}

// Topic explains a rule, or lists the edits. With no name it lists the rules.
func Topic(name string) (string, error) {
	var rows []string
	switch name {
	case "":
		for _, name := range checks.RuleNames() {
			rule, _, _ := checks.Lookup(name)
			rows = append(rows, fmt.Sprintf("%s\t%s\t%s", rule.Name, rule.Severity, rule.Title))
		}
		return table(rows) + "\ndriftgate explain RULE shows an example and its fix; driftgate explain edits lists the manual edits.\n", nil
	case editsTopic:
		for _, kind := range edit.Kinds() {
			rows = append(rows, kind.ID+"\t"+kind.Summary)
		}
		return table(rows), nil
	}
	rule, check, found := checks.Lookup(name)
	if !found {
		return "", fmt.Errorf("there is no rule %q: driftgate explain lists them", name)
	}
	return page(rule, check)
}

func table(rows []string) string {
	var text strings.Builder
	w := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	_, _ = fmt.Fprintln(w, strings.Join(rows, "\n")) // A strings.Builder cannot fail.
	_ = w.Flush()
	return text.String()
}

// Manual returns the page on all rules.
func Manual() (string, error) {
	index := "# Rules\n\n<!-- Generated from checks/ and fixtures/ by: go test ./e2e -run TestRuleExamples -update -->\n\n" +
		"`driftgate explain RULE` prints the same text. [What gates](gating.md) says when a severity changes.\n\n" +
		"| Check | Rule | Severity | What was seen |\n|---|---|---|---|\n"
	var pages string
	for _, name := range checks.RuleNames() {
		rule, check, _ := checks.Lookup(name)
		text, err := page(rule, check)
		if err != nil {
			return "", err
		}
		index += fmt.Sprintf("| %s | [`%s`](#%[2]s) | %s | %s |\n", checkName(check), rule.Name, rule.Severity, rule.Title)
		pages += "\n" + text
	}
	return index + pages, nil
}

func checkName(check checks.Check) string { return cmp.Or(check.Name, "any") }

// Example returns the fixture that shows a rule.
func Example(rule string) (fixtures.Case, fixtures.Example, error) {
	cases, err := fixtures.Cases()
	for _, c := range cases {
		if i := slices.IndexFunc(c.Examples, func(e fixtures.Example) bool { return e.Rule == rule }); i >= 0 {
			return c, c.Examples[i], nil
		}
	}
	if err == nil {
		err = fmt.Errorf("no fixture is the example of %s", rule)
	}
	return fixtures.Case{}, fixtures.Example{}, err
}

// page is Markdown that also reads well as it is.
func page(rule checks.Rule, check checks.Check) (string, error) {
	c, example, err := Example(rule.Name)
	if err != nil {
		return "", err
	}
	output, err := outputs.ReadFile("outputs/" + rule.Name + ".txt")
	if err != nil {
		return "", err
	}
	paragraphs := []string{
		"## " + rule.Name,
		fmt.Sprintf("%s. %s Check: %s. Severity: %s.", rule.Title, rule.Why, checkName(check), rule.Severity),
		rule.More,
		"The example, in fixtures/" + c.Name + ":",
		fenced("yaml", listing(c)),
	}
	if c.HasBase {
		paragraphs = append(paragraphs, "What changed since its base:", fenced("diff", diff(c.Name+"/base", c.Name+"/chart")))
	}
	paragraphs = append(paragraphs, "What driftgate says:", fenced("text", string(output)), "Fix: "+rule.Mend)
	if example.TwinReconciler != "" {
		paragraphs = append(paragraphs, "The same chart raises nothing under `--reconciler "+example.TwinReconciler+"`.")
	} else {
		fixed := diff(c.Name+"/chart", example.Twin+"/chart")
		if fixed == "" {
			fixed = diff(c.Name+"/base", example.Twin+"/base")
		}
		paragraphs = append(paragraphs, "Fixed, in fixtures/"+example.Twin+":", fenced("diff", fixed))
	}
	var text []string
	for _, paragraph := range paragraphs {
		if paragraph != "" {
			text = append(text, wrap(paragraph))
		}
	}
	return strings.Join(text, "\n\n") + "\n", nil
}

func fenced(language, text string) string {
	return "```" + language + "\n" + strings.TrimRight(text, "\n") + "\n```"
}

func wrap(paragraph string) string {
	const width = 100
	if strings.HasPrefix(paragraph, "```") {
		return paragraph
	}
	lines := []string{""}
	for word := range strings.FieldsSeq(paragraph) {
		if last := len(lines) - 1; len(lines[last])+len(word) < width {
			lines[last] = strings.TrimSpace(lines[last] + " " + word)
		} else {
			lines = append(lines, word)
		}
	}
	return strings.Join(lines, "\n")
}

func listing(c fixtures.Case) string {
	var text string
	chart := files(c.Name + "/chart")
	for _, name := range slices.Sorted(maps.Keys(chart)) {
		if name != "Chart.yaml" {
			text += "# " + name + "\n" + chart[name]
		}
	}
	return text
}

func diff(fromDir, toDir string) string {
	from, to := files(fromDir), files(toDir)
	all := maps.Clone(from)
	maps.Copy(all, to)
	var text string
	for _, name := range slices.Sorted(maps.Keys(all)) {
		text += udiff.Unified("a/"+name, "b/"+name, from[name], to[name])
	}
	return text
}

// files returns the texts under a folder of the fixtures, by their paths in it; none if there is no such folder.
func files(dir string) map[string]string {
	texts := map[string]string{}
	// The files are embedded, so only a folder fails to be read.
	_ = fs.WalkDir(fixtures.FS, dir, func(name string, _ fs.DirEntry, _ error) error {
		if data, err := fixtures.FS.ReadFile(name); err == nil {
			texts[path.Clean(strings.TrimPrefix(name, dir+"/"))] = string(data)
		}
		return nil
	})
	return texts
}
