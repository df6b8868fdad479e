package sample

import (
	"regexp"
	"slices"
	"strings"

	"github.com/driftgate/driftgate/internal/source/values"
	"github.com/driftgate/driftgate/internal/source/variant/flow"
)

var (
	keyLine     = regexp.MustCompile(`^( *)["']?([\w./-]+)["']?:(?:\s+(.*))?$`)
	commentLine = regexp.MustCompile(`^( *)#+(.*)$`)
	yamlStart   = regexp.MustCompile(`^ *(- \S|-$|["']?[\w./-]+["']?:( |$))`)
	// remark matches prose that looks like YAML.
	remark = regexp.MustCompile(`(?i)^ *(refs?|see|notes?|examples?|e\.g\.?|eg|todo|warning|default|docs?|usage|deprecated|important):`)
	// blankToFill matches what an example leaves to its reader, such as <user-id> or Equal|Exists.
	blankToFill = regexp.MustCompile(`<[\w -]+>|\w\|\w|\.\.\.`)
	emptyValue  = regexp.MustCompile(`^(\[\]|\{\}|~|null|)\s*(#.*)?$`)
)

// key is a line of values.yaml that is in force.
type key struct {
	path    flow.Path
	indent  int
	isEmpty bool
}

// commented returns the examples that a values.yaml has in comments, by the ID of each path that they may be for.
func commented(text string, scope flow.Path) map[string][]any {
	examples := map[string][]any{}
	var open []key
	var chunk []string
	// adjoins says that no blank line lies between the last key and the chunk.
	adjoins, column := false, 0
	flush := func() {
		for path, example := range examplesIn(chunk, open, scope, column, adjoins) {
			examples[path] = append(examples[path], example)
		}
		chunk = nil
	}
	for line := range strings.Lines(text) {
		line = strings.TrimRight(line, " \r\n")
		if comment := commentLine.FindStringSubmatch(line); comment != nil {
			isDeeper := len(chunk) > 0 && indentOf(comment[2]) > indentOf(chunk[0])
			if !isDeeper && (!yamlStart.MatchString(comment[2]) || remark.MatchString(comment[2])) {
				flush()
				// helm-docs and Bitnami describe the next key with these.
				adjoins = adjoins && !strings.HasPrefix(comment[2], " -- ") && !strings.HasPrefix(comment[2], " @param")
				continue
			}
			if len(chunk) == 0 {
				column = len(comment[1])
			}
			chunk = append(chunk, comment[2])
			continue
		}
		flush()
		match := keyLine.FindStringSubmatch(line)
		adjoins = match != nil
		if match != nil {
			open = slices.DeleteFunc(open, func(k key) bool { return k.indent >= len(match[1]) })
			open = append(open, key{parentOf(open, scope, len(match[1])).Child(match[2]), len(match[1]), emptyValue.MatchString(match[3])})
		}
	}
	flush()
	return examples
}

func indentOf(line string) int { return len(line) - len(strings.TrimLeft(line, " ")) }

func parentOf(open []key, scope flow.Path, column int) flow.Path {
	for _, k := range slices.Backward(open) {
		if k.indent < column {
			return k.path
		}
	}
	return scope
}

// examplesIn reads a chunk as keys at its own level, and as the value of the empty key above it.
func examplesIn(chunk []string, open []key, scope flow.Path, column int, adjoins bool) map[string]any {
	text := strings.Join(chunk, "\n  ")
	if len(chunk) == 0 || blankToFill.MatchString(text) {
		return nil
	}
	parsed, err := values.Parse("example", []byte("example:\n  "+text))
	if err != nil {
		return nil // It was prose.
	}
	examples := map[string]any{}
	entries, _ := parsed["example"].(map[string]any)
	for name, value := range entries {
		examples[parentOf(open, scope, column).Child(name).ID()] = value
	}
	if len(open) > 0 && adjoins {
		above := open[len(open)-1]
		_, repeatsKey := entries[above.path.Name()]
		if above.isEmpty && !repeatsKey {
			examples[above.path.ID()] = parsed["example"]
		}
	}
	return examples
}
