package coverage

import (
	"regexp"
	"strings"
)

// action is one {{ ... }} of a template. Go's parser keeps no end offsets, and no trace of else and end.
type action struct {
	start, end int
	// keyword is the action's first word if that is a keyword, "else if" for any else with a condition, or "/*".
	keyword   string
	trimRight bool
}

var (
	keywordPattern = regexp.MustCompile(`^(?:-\s)?\s*(/\*|else\s+(?:if|with)\b|(?:if|else|end|with|range|define|block|break|continue)\b)`)
	// bodyPattern matches up to the first }} that is in no string.
	bodyPattern = regexp.MustCompile("^(?s:\"(?:[^\"\\\\]|\\\\.)*\"|'(?:[^'\\\\]|\\\\.)*'|`[^`]*`|[^\"'`])*?}}")
	trimPattern = regexp.MustCompile(`\s-}}$`)
)

// scan finds the actions of a text that Go's parser has accepted.
func scan(text string) []action {
	var actions []action
	for offset := 0; ; {
		skipped := strings.Index(text[offset:], "{{")
		if skipped < 0 {
			return actions
		}
		found := action{start: offset + skipped}
		offset = found.start + len("{{")
		if match := keywordPattern.FindStringSubmatch(text[offset:]); match != nil {
			found.keyword = match[1]
			offset += len(match[0])
		}
		if len(strings.Fields(found.keyword)) > 1 {
			found.keyword = "else if"
		}
		if found.keyword == "/*" {
			offset += strings.Index(text[offset:], "*/")
		}
		offset += len(bodyPattern.FindString(text[offset:]))
		found.end = offset
		found.trimRight = trimPattern.MatchString(text[max(found.start, found.end-len(" -}}")):found.end])
		actions = append(actions, found)
	}
}
