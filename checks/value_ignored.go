package checks

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/driftgate/driftgate/internal/object"
	"github.com/driftgate/driftgate/internal/record"
	"github.com/driftgate/driftgate/internal/result"
)

var valueIgnored = rule{applies: triedValues, find: findIgnoredValues, skip: skipUntriedValues, Rule: Rule{
	Name: "value-ignored", Severity: result.Warning,
	Title: "A value had an effect in the base, and has none now",
	Why:   "The upgrade succeeds, and what the user set silently falls back to a default.",
	Mend:  "Go on reading the old key, or stop with fail when it is set, and name the new one. If it is meant, say so in the release notes.",
	More: "It covers the values that the target sets and, in the chart's own repository, the keys that values.yaml loses or the templates stop reading. " +
		"It is an error when a HelmRelease or an Application sets the value.",
}}

func triedValues(run *record.Run) bool { return run.Upgrade.Worked() && run.Upgrade.Values != nil }

func findIgnoredValues(run *record.Run) []finding {
	var findings []finding
	values := run.Upgrade.Values
	for _, ignored := range values.Ignored {
		path := droppedKey(values, ignored.Path)
		fields := object.Changes{{Path: object.PathOf(path...)}}
		if slices.ContainsFunc(findings, func(f finding) bool { return f.fields.Touch(fields[0]) }) {
			continue
		}
		f := finding{ref: run.Ref(), fields: fields, inValues: true, message: fmt.Sprintf("The value `%s` had an effect in %s, and has none now.", fields[0].Path, run.Upgrade.From.Version)}
		successor := likelySuccessor(values, path)
		if successor != nil {
			f.message += " Its likely successor is " + successor.String() + "."
		}
		if ignored.Given && run.Deployed {
			f.circumstance, f.fix = result.SetByDeployment, "Move the value to its new key, as the chart's upgrade notes say, or remove it."
		}
		findings = append(findings, f)
	}
	return findings
}

func hasPath(paths [][]string, path []string) bool {
	return slices.ContainsFunc(paths, func(other []string) bool { return slices.Equal(other, path) })
}

// droppedKey is the outermost key on a value's path that the chart's defaults have lost, or else the value's own.
func droppedKey(values *record.Values, path []string) []string {
	for end := 1; end < len(path); end++ {
		if hasPath(values.BaseKeys, path[:end]) && !hasPath(values.HeadKeys, path[:end]) {
			return path[:end]
		}
	}
	return path
}

// likelySuccessor is the new key of the defaults whose path shares the most words with the old one, and among them the last.
func likelySuccessor(values *record.Values, old []string) object.Path {
	var best []string
	bestScore := 0
	wanted := wordsOf(old)
	for _, path := range values.HeadKeys {
		words := wordsOf(path)
		if len(wanted) == 0 || !slices.Contains(words, wanted[len(wanted)-1]) || hasPath(values.BaseKeys, path) {
			continue
		}
		shared := len(slices.DeleteFunc(slices.Clone(wanted), func(word string) bool { return !slices.Contains(words, word) }))
		// Of two that share as many, the shorter is the likelier.
		score := 100*shared - len(words)
		if score > bestScore {
			best, bestScore = path, score
		}
	}
	if best == nil {
		return nil
	}
	return object.PathOf(best...)
}

var wordOfKey = regexp.MustCompile(`[A-Z]?[a-z0-9]+|[A-Z]+`)

// wordsOf splits keys such as imagePullSecrets, and takes a plural for its singular.
func wordsOf(path []string) []string {
	var words []string
	for _, word := range wordOfKey.FindAllString(strings.Join(path, " "), -1) {
		words = append(words, strings.TrimSuffix(strings.ToLower(word), "s"))
	}
	return words
}

func skipUntriedValues(run *record.Run) []result.Skip {
	untried := run.Upgrade.Values.Untried
	if len(untried) == 0 {
		return nil
	}
	return []result.Skip{{Cause: result.OverLimit, Reason: "too many values may have lost their effect to try them all, such as " + some(untried)}}
}
