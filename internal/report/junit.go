package report

import (
	"encoding/xml"
	"fmt"
	"slices"
	"strings"

	"github.com/driftgate/driftgate/internal/gate"
	"github.com/driftgate/driftgate/internal/result"
)

type (
	junitSuites struct {
		XMLName xml.Name `xml:"testsuites"`
		junitTotals
		Suites []junitSuite `xml:"testsuite"`
	}
	junitSuite struct {
		junitTotals
		Skipped int         `xml:"skipped,attr"`
		Cases   []junitCase `xml:"testcase"`
		Output  string      `xml:"system-out,omitempty"`
	}
	junitTotals struct {
		Name     string `xml:"name,attr"`
		Tests    int    `xml:"tests,attr"`
		Failures int    `xml:"failures,attr"`
		Errors   int    `xml:"errors,attr"`
	}
	junitCase struct {
		Name    string        `xml:"name,attr"`
		Class   string        `xml:"classname,attr"`
		Failure *junitMessage `xml:"failure"`
		Error   *junitMessage `xml:"error"`
		Skipped *junitMessage `xml:"skipped"`
	}
	junitMessage struct {
		Message string `xml:"message,attr"`
		Body    string `xml:",chardata"`
	}
)

func renderJUnit(r result.Result, _ Options) ([]byte, error) {
	suites := collect(r.Targets, func(t result.Target) junitSuite {
		return newJUnitSuite(t.Name, junitCases(r, t), t.Notes)
	})
	if len(r.Errors)+len(r.Notes)+len(r.Findings) > 0 {
		cases := append(collect(r.Errors, junitError), junitCases(r, result.Target{Findings: r.Findings})...)
		suites = slices.Insert(suites, 0, newJUnitSuite("driftgate", cases, r.Notes))
	}
	all := junitSuites{junitTotals: junitTotals{Name: "driftgate"}, Suites: suites}
	for _, suite := range suites {
		all.Tests += suite.Tests
		all.Failures += suite.Failures
		all.Errors += suite.Errors
	}
	data, err := xml.MarshalIndent(all, "", "  ")
	if err != nil {
		return nil, fmt.Errorf("encode JUnit XML: %w", err)
	}
	return []byte(xml.Header + string(data) + "\n"), nil
}

// junitCases fails exactly what gates. Other findings are skipped, which shows them and fails nothing.
func junitCases(r result.Result, t result.Target) []junitCase {
	s := summarize(result.Result{FailOn: r.FailOn, Rules: r.Rules, Targets: []result.Target{t}}, brief)
	cases := collect(s.blockers(), junitError)
	if gate.Outcome(s.FailOn, t) == result.Passed && len(t.Checks) > 0 {
		cases = append(cases, junitCase{Name: Plain(join(" under ", strings.Join(t.Checks, ", "), strings.Join(t.Reconcilers, ", ")))})
	}
	for _, e := range slices.Concat(s.entries(result.New), s.entries(result.Existing), s.entries(result.Waived)) {
		if gate.Fails(r.FailOn, e.Finding) {
			cases = append(cases, junitCase{Name: e.title, Failure: &junitMessage{Plain(e.Message), e.body}})
		} else {
			reason := join(": ", fmt.Sprintf("%s %s, does not gate", e.State, e.Severity), e.WaiverReason)
			cases = append(cases, junitCase{Name: e.title, Skipped: &junitMessage{Plain(reason), e.body}})
		}
	}
	return append(cases, collect(s.notChecked(false), func(reason string) junitCase {
		return junitCase{Name: "not checked", Skipped: &junitMessage{Message: Plain(reason)}}
	})...)
}

func junitError(reason string) junitCase {
	return junitCase{Name: "could not run", Error: &junitMessage{Message: Plain(reason)}}
}

func newJUnitSuite(name string, cases []junitCase, notes []string) junitSuite {
	suite := junitSuite{junitTotals: junitTotals{Name: Plain(name), Tests: len(cases)}, Output: Plain(strings.Join(notes, "\n"))}
	uses := map[string]int{}
	for _, c := range cases {
		// GitLab shows only one of the cases that share a name.
		uses[c.Name]++
		if uses[c.Name] > 1 {
			c.Name = fmt.Sprintf("%s (%d)", c.Name, uses[c.Name])
		}
		c.Class = suite.Name
		switch {
		case c.Failure != nil:
			suite.Failures++
		case c.Error != nil:
			suite.Errors++
		case c.Skipped != nil:
			suite.Skipped++
		}
		suite.Cases = append(suite.Cases, c)
	}
	return suite
}
