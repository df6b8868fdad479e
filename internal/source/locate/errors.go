package locate

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/driftgate/driftgate/internal/object"
)

// templateName is a template as Helm names it. The name may stand inside a printed map or JSON.
const templateName = `[\w.-]+/((?:charts/[\w.-]+/)*templates/[^\s:,"'\\()<>\[\]{}]*[\w-])`

var (
	// Helm names one place for a parse error and for fail and required. What follows is free text.
	namedPlace = regexp.MustCompile(`(?:parse|execution) error at \(` + templateName + `:(\d+)`)
	// Each include that an error passed through: Helm 3 chains them on one line, Helm 4 gives each a line.
	framePlace = regexp.MustCompile(`(?m)(?:^|: )` + templateName + `:(\d+):\d+(?:$|: executing )`)
	// Any line that comes with such a mention is one of the rendered text.
	mention = regexp.MustCompile(templateName)
)

// InError returns the innermost template that an error of Helm's names, as a path from the top chart's folder.
// The line is 0 where the error gives none of the template's, as for YAML that does not parse.
func InError(text string) (fileInChart string, line int, found bool) {
	match := namedPlace.FindStringSubmatch(text)
	frames := framePlace.FindAllStringSubmatch(text, -1)
	if match == nil && len(frames) > 0 {
		match = frames[len(frames)-1]
	}
	if match != nil {
		line, _ = strconv.Atoi(match[2]) // 0 if it is too long for a number.
		return match[1], line, true
	}
	if match := mention.FindStringSubmatch(text); match != nil {
		return match[1], 0, true
	}
	return "", 0, false
}

var (
	// The first field of a failed validation, or of a failed conversion for server-side apply.
	fieldInError = regexp.MustCompile(`(?:invalid: \[?|(?::\s+|^)\.)((?:spec|metadata|roleRef|data|stringData|binaryData|rules|subjects|type|webhooks)\b(?:[\w./-]|\[[^]]*\])*)`)
	fieldStep    = regexp.MustCompile(`\[[^]]*\]|[^.\[]+`)
	// An item of a keyed list, such as [name="web"] or [containerPort=80,protocol="TCP"].
	keyedItem = regexp.MustCompile(`^\w+="?([^",]*)"?(?:,protocol="(\w+)")?`)
)

// openMaps have keys that may hold dots, and nothing below those keys.
var openMaps = []string{"labels", "annotations", "matchLabels", "nodeSelector", "data", "stringData", "binaryData", "limits", "requests"}

// FieldInError returns the field for which the API server refused an object.
func FieldInError(reason string) (object.Path, bool) {
	match := fieldInError.FindStringSubmatch(reason)
	if match == nil {
		return nil, false
	}
	field := strings.TrimRight(match[1], ".")
	var path object.Path
	for _, at := range fieldStep.FindAllStringIndex(field, -1) {
		inside, bracketed := strings.CutPrefix(strings.TrimSuffix(field[at[0]:at[1]], "]"), "[")
		switch {
		case bracketed:
			path = append(path, bracketStep(inside))
		case len(path) > 0 && slices.Contains(openMaps, path.Last()) && !strings.Contains(field[at[0]:], "["):
			return append(path, object.Step{Key: field[at[0]:]}), true
		default:
			path = append(path, object.Step{Key: inside})
		}
	}
	return path, true
}

// bracketStep reads a list's index, a list's key or a map's key.
func bracketStep(text string) object.Step {
	if item := keyedItem.FindStringSubmatch(text); item != nil {
		return object.Step{Key: strings.TrimSuffix(item[1]+"/"+item[2], "/"), Item: true}
	}
	_, err := strconv.Atoi(text)
	return object.Step{Key: text, Item: err == nil}
}
