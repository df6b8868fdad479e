package sandbox

import (
	"regexp"
	"slices"
	"strings"
)

const longestReason = 500

var (
	// The server quotes a refused value whole, even if that is the whole object.
	quotedValue = regexp.MustCompile(`(?s)Invalid value: (?:"?\{|\[|map\[|\w+\.\w+\{).*?(?:\}"?|\]): `)
	timestamp   = regexp.MustCompile(` at \d{4}-\d\d-\d\dT[\d:]+Z`)
	uid         = regexp.MustCompile(`\b[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}\b`)

	fieldErrors = regexp.MustCompile(`( is invalid: \[)(.*?)(\](?: && |$))`)
	nextField   = regexp.MustCompile(`, (\S+: (?:Invalid value|Required value|Unsupported value|Duplicate value|Forbidden|Not found|Too long|Too many))`)
	bullet      = regexp.MustCompile(`^\s*[-*] `)
)

// Shorten makes an error's text fit for a report: masked, short, and the same from run to run.
func (box *Sandbox) Shorten(message string) string {
	message = box.Secrets.Scrub(message) // First, or a cut could leave half a secret.
	message = quotedValue.ReplaceAllString(message, "Invalid value: ")
	message = uid.ReplaceAllString(timestamp.ReplaceAllString(message, ""), "<uid>")
	message = addressOrPort.ReplaceAllStringFunc(message, func(value string) string {
		if box.services.wasPicked(value) {
			return "<allocated>"
		}
		return value
	})
	lines := strings.Split(message, "\n")
	for i, line := range lines {
		lines[i] = fieldErrors.ReplaceAllStringFunc(line, sortFieldErrors)
	}
	message = strings.Join(strings.Fields(sortBullets(lines)), " ")
	if runes := []rune(message); len(runes) > longestReason {
		return string(runes[:longestReason-200]) + " ... " + string(runes[len(runes)-200:])
	}
	return message
}

// sortFieldErrors orders the server's list of what is invalid, which follows the order of Go's maps.
func sortFieldErrors(list string) string {
	parts := fieldErrors.FindStringSubmatch(list)
	items := strings.Split(nextField.ReplaceAllString(parts[2], "\n$1"), "\n")
	slices.Sort(items)
	return parts[1] + strings.Join(items, ", ") + parts[3]
}

// sortBullets orders each list in the lines, and joins them. Helm lists errors as its goroutines end, or as a
// schema's properties come out of a map. What is indented under an item stays with it.
func sortBullets(lines []string) string {
	var done, list []string
	for len(lines) > 0 {
		head, end := lines[0], 1
		if !bullet.MatchString(head) {
			slices.Sort(list)
			done = append(append(done, list...), head)
			list, lines = nil, lines[1:]
			continue
		}
		for end < len(lines) && indentOf(lines[end]) > indentOf(head) {
			end++
		}
		list, lines = append(list, head+" "+sortBullets(lines[1:end])), lines[end:]
	}
	slices.Sort(list)
	return strings.Join(append(done, list...), " ")
}

func indentOf(line string) int { return len(line) - len(strings.TrimLeft(line, " \t")) }
