package mask

import (
	"encoding/hex"
	"strconv"
	"strings"
)

// view is a text with its escapes undone, which knows where each byte came from.
type view struct {
	text string
	from []span
}

type span struct{ start, end int32 }

// rewrite builds a view. next reads the start of the text that is left: it returns what that stands for, and its length.
// A run of spaces becomes one.
func rewrite(text string, next func(rest string) (string, int)) view {
	out, from := make([]byte, 0, len(text)), make([]span, 0, len(text))
	for i := 0; i < len(text); {
		meaning, length := next(text[i:])
		if meaning != " " || len(out) == 0 || out[len(out)-1] != ' ' {
			out = append(out, meaning...)
			for range len(meaning) {
				from = append(from, span{int32(i), int32(i + length)})
			}
		}
		i += length
	}
	return view{string(out), from}
}

// inSource moves matches from the view to the text that it was made from.
func (v view) inSource(matches []match) []match {
	for i, m := range matches {
		matches[i].start, matches[i].end = int(v.from[m.start].start), int(v.from[m.end-1].end)
	}
	return matches
}

func percentDecode(text string) view {
	if !strings.Contains(text, "%") {
		return view{text: text}
	}
	return rewrite(text, func(rest string) (string, int) {
		if rest[0] == '%' && len(rest) >= 3 {
			if decoded, err := hex.DecodeString(rest[1:3]); err == nil {
				return string(decoded), 3
			}
		}
		return rest[:1], 1
	})
}

// loosen gives the same result for a text and for any quoting or indenting of it, as Go, JSON, YAML and
// Helm's schema errors do it, once or more. Backslashes go, and quotes and white space become one space.
func loosen(text string) view {
	if !strings.ContainsFunc(text, func(r rune) bool { return r == '\\' || isSeparator(r) }) {
		return view{text: text}
	}
	return rewrite(text, func(rest string) (string, int) {
		meaning, length := rest[:1], 1
		if rest[0] == '\\' {
			meaning, length = unescape(rest)
		}
		if len(meaning) == 1 && isSeparator(rune(meaning[0])) {
			meaning = " "
		}
		return meaning, length
	})
}

// A plus is how a URL's query spells a space.
func isSeparator(r rune) bool { return r <= ' ' || r == '"' || r == '\'' || r == '+' }

var escapeDigits = map[byte]int{'x': 2, 'u': 4, 'U': 8}

// unescape reads the backslashes that text starts with, and the escape that they introduce, if any.
func unescape(text string) (meaning string, length int) {
	rest := strings.TrimLeft(text, `\`)
	length = len(text) - len(rest)
	if rest == "" {
		return "", length
	}
	if strings.IndexByte("abfnrtv", rest[0]) >= 0 {
		return " ", length + 1
	}
	if digits := escapeDigits[rest[0]]; digits > 0 && len(rest) > digits {
		if decoded, err := strconv.Unquote(`"\` + rest[:1+digits] + `"`); err == nil {
			return strings.Trim(decoded, `\`), length + 1 + digits
		}
	}
	return "", length
}
