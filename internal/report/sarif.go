package report

import (
	"cmp"
	"net/url"
	"path"
	"slices"
	"strings"

	"github.com/driftgate/driftgate/internal/gate"
	"github.com/driftgate/driftgate/internal/result"
)

// GitHub's limits.
const (
	sarifMaxResults     = 25000
	sarifMaxDescription = 1024
)

// couldNotRun makes an incomplete run an alert: code scanning shows little but results.
var couldNotRun = result.Rule{
	Name:   "could-not-run",
	Title:  "A check could not run",
	Why:    "What was not checked may hold any fault.",
	Advice: "Remove the cause that the message names, and run driftgate again.",
}

type (
	sarifLog struct {
		Schema  string     `json:"$schema"`
		Version string     `json:"version"`
		Runs    []sarifRun `json:"runs"`
	}
	sarifRun struct {
		Tool struct {
			Driver sarifDriver `json:"driver"`
		} `json:"tool"`
		Invocations []sarifInvocation `json:"invocations"`
		Results     []sarifResult     `json:"results"`
	}
	sarifDriver struct {
		Name    string      `json:"name"`
		Version string      `json:"version,omitempty"`
		Rules   []sarifRule `json:"rules"`
	}
	sarifRule struct {
		ID               string    `json:"id"`
		ShortDescription sarifText `json:"shortDescription"`
		FullDescription  sarifText `json:"fullDescription"`
		Help             sarifText `json:"help"`
	}
	sarifInvocation struct {
		Successful    bool                `json:"executionSuccessful"`
		Notifications []sarifNotification `json:"toolExecutionNotifications,omitempty"`
	}
	sarifNotification struct {
		Level   string    `json:"level"`
		Message sarifText `json:"message"`
	}
	sarifResult struct {
		RuleID        string          `json:"ruleId"`
		Level         result.Severity `json:"level"`
		Message       sarifText       `json:"message"`
		Locations     []sarifLocation `json:"locations"`
		BaselineState string          `json:"baselineState,omitempty"`
		Fixes         []sarifFix      `json:"fixes,omitempty"`
	}
	sarifLocation struct {
		Physical struct {
			Artifact struct {
				URI string `json:"uri"`
			} `json:"artifactLocation"`
			Region struct {
				StartLine int `json:"startLine"`
			} `json:"region"`
		} `json:"physicalLocation"`
	}
	sarifText struct {
		Text string `json:"text"`
	}
)

// sarifEscaper keeps a chart's text from being read as a placeholder or a link.
var sarifEscaper = strings.NewReplacer("{", "{{", "}", "}}", "](", `]\(`)

func sarifMessage(text string) sarifText { return sarifText{sarifEscaper.Replace(Plain(text))} }

func renderSARIF(r result.Result, _ Options) ([]byte, error) {
	s := summarize(r, brief)
	run := sarifRun{Results: s.sarifResults(), Invocations: []sarifInvocation{s.sarifInvocation()}}
	// GitHub refuses a run without rules, so couldNotRun is always there.
	rules := append([]result.Rule{couldNotRun}, collect(s.findings, func(f finding) result.Rule { return s.rule(f.Rule) })...)
	run.Tool.Driver = sarifDriver{"driftgate", r.Version, collect(groupBy(rules, func(r result.Rule) string { return r.Name }), newSARIFRule)}
	return encodeJSON(sarifLog{"https://json.schemastore.org/sarif-2.1.0.json", "2.1.0", []sarifRun{run}})
}

func newSARIFRule(same []result.Rule) sarifRule {
	rule := same[0]
	describe := func(text string) sarifText {
		return sarifText{brief.clip(sarifMessage(cmp.Or(text, rule.Title, rule.Name)).Text, sarifMaxDescription)}
	}
	return sarifRule{rule.Name, describe(rule.Title), describe(rule.Why), describe(rule.Advice)}
}

// sarifResults keeps existing findings, since code scanning closes an alert that a run leaves out.
func (s summary) sarifResults() []sarifResult {
	blockers := collect(s.blockers(), func(blocker string) sarifResult {
		var first result.Target
		if len(s.Targets) > 0 {
			first = s.Targets[max(0, slices.IndexFunc(s.Targets, func(t result.Target) bool { return gate.Outcome(s.FailOn, t) == result.Incomplete }))]
		}
		return sarifResult{RuleID: couldNotRun.Name, Level: result.Error, Message: sarifMessage(blocker), Locations: sarifLocations(fileOf(first), 1)}
	})
	entries := where(append(s.entries(result.New), s.entries(result.Existing)...), s.needsAnnotation)
	results := append(blockers, collect(entries, func(e entry) sarifResult {
		state := "new"
		if e.State == result.Existing {
			state = "unchanged"
		}
		return sarifResult{e.Rule, e.Severity, sarifMessage(join("\n", e.title, e.body)), sarifLocations(e.file(), e.Line), state, sarifFixes(e.Fix)}
	})...)
	return results[:min(len(results), sarifMaxResults)]
}

func sarifLocations(file string, line int) []sarifLocation {
	var location sarifLocation
	// Two slashes would start a host name.
	location.Physical.Artifact.URI = (&url.URL{Path: path.Clean(file)}).String()
	location.Physical.Region.StartLine = max(line, 1)
	return []sarifLocation{location}
}

func (s summary) sarifInvocation() sarifInvocation {
	notify := func(level string, texts []string) []sarifNotification {
		return collect(texts, func(text string) sarifNotification { return sarifNotification{level, sarifMessage(text)} })
	}
	return sarifInvocation{
		Successful:    s.Outcome != result.Incomplete,
		Notifications: slices.Concat(notify("error", s.blockers()), notify("warning", s.notChecked(false)), notify("note", s.notes())),
	}
}
