package coverage

import (
	"strings"
	"unicode"
)

// action is one {{ ... }} of a template. Go's parser keeps no end offsets, and no trace of else and end.
type action struct {
	start, end int
	// word is the action's first word, "else if" for any else with a condition, or "/*".
	word      string
	trimRight bool
}

// scan finds the actions of a text that Go's parser has accepted.
func scan(text string) []action {
	var actions []action
	for offset := 0; ; {
		skipped := strings.Index(text[offset:], "{{")
		if skipped < 0 {
			return actions
		}
		found := action{start: offset + skipped}
		body := text[found.start+len("{{"):]
		if body[0] == '-' && unicode.IsSpace(rune(body[1])) {
			body = body[1:]
		}
		found.word, body = cutWord(body)
		next, _ := cutWord(body)
		if found.word == "else" && next != "" {
			found.word = "else if"
		}
		if strings.HasPrefix(body, "/*") {
			found.word = "/*"
			_, body, _ = strings.Cut(body[len("/*"):], "*/")
		}
		found.end = len(text) - len(afterAction(body))
		found.trimRight = text[found.end-len("-}}")] == '-' && unicode.IsSpace(rune(text[found.end-len(" -}}")]))
		actions = append(actions, found)
		offset = found.end
	}
}

func cutWord(text string) (word, rest string) {
	text = strings.TrimLeftFunc(text, unicode.IsSpace)
	rest = strings.TrimLeftFunc(text, func(r rune) bool { return r == '_' || unicode.IsLetter(r) || unicode.IsDigit(r) })
	return text[:len(text)-len(rest)], rest
}

// afterAction returns what follows the first }} that is in no string.
func afterAction(text string) string {
	var quote byte
	for i := 0; i < len(text); i++ {
		switch char := text[i]; {
		case quote == 0 && strings.HasPrefix(text[i:], "}}"):
			return text[i+len("}}"):]
		case quote == 0 && (char == '"' || char == '\'' || char == '`'):
			quote = char
		case char == quote:
			quote = 0
		case char == '\\' && quote != '`':
			i++
		}
	}
	return ""
}
