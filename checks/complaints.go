package checks

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// fieldPath is a field as the API server spells it, such as .spec.ports[port=80,protocol="TCP"].name.
const fieldPath = `\.?[A-Za-z][\w/-]*(?:\.[\w/-]+|\[[^]]*\])*`

var (
	// complaintStart begins one entry in a list of errors: the server's, server-side apply's, or a values schema's.
	complaintStart = regexp.MustCompile(`(?:` + fieldPath + `: (?:Invalid value|Required value|Forbidden|Duplicate value|Unsupported value|Too long|Too many|Not found|` +
		`field not declared in schema|duplicate entries for key|expected ))|(?:- at '[^']*': )`)
	// conflictStart begins one field in a list of conflicts.
	conflictStart = regexp.MustCompile(`(?::| -) \.[a-z]`)
	listItem      = regexp.MustCompile(`^([^:\[]*)\[[^]]*\]`)
	refusedValue  = regexp.MustCompile(`(value|Not found): (?:"(?:[^"\\]|\\.)*"|\S+)`)
	notLetters    = regexp.MustCompile(`[^\pL]+`)
	conflictWith  = regexp.MustCompile(`conflicts? with .*`)
)

// complaints splits an error into its separate causes, each in a form that stays the same
// when lines move, versions rise, and other causes come or go.
func complaints(text string) []string {
	if text == "" {
		return nil
	}
	starts := complaintStart.FindAllStringIndex(text, -1)
	if len(starts) == 0 && conflictWith.MatchString(text) {
		starts = conflictStart.FindAllStringIndex(text, -1)
	}
	if len(starts) == 0 {
		return []string{letters(text)}
	}
	var found []string
	seen := map[string]int{}
	for i, start := range starts {
		end := len(text)
		if i+1 < len(starts) {
			end = starts[i+1][0]
		}
		complaint := strings.TrimLeft(text[start[0]:end], ":- ")
		for listItem.MatchString(complaint) {
			complaint = listItem.ReplaceAllString(complaint, "$1")
		}
		complaint = letters(conflictWith.ReplaceAllString(refusedValue.ReplaceAllString(complaint, "$1"), ""))
		// The same mistake in a second list item is a second cause.
		seen[complaint]++
		found = append(found, fmt.Sprintf("%s #%d", complaint, seen[complaint]))
	}
	return found
}

func letters(text string) string { return strings.TrimSpace(notLetters.ReplaceAllString(text, " ")) }

// sameCause reports whether an error complains of nothing that the control does not.
func sameCause(text, control string) bool {
	known := complaints(control)
	return control != "" && !slices.ContainsFunc(complaints(text), func(complaint string) bool { return !slices.Contains(known, complaint) })
}
