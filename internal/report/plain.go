package report

import (
	"regexp"
	"strconv"
	"strings"
	"unicode"
)

var (
	leadingCommand = regexp.MustCompile(`(?m)^([\t\pZ]*)::`)
	inlineCommand  = regexp.MustCompile(`##(vso)?\[`)
)

// Plain makes untrusted text safe to print as whole lines on a terminal or in a CI log.
// Control and invisible characters become visible escapes, and a backslash breaks up
// what a CI runner would obey: "::" at the start of a line, and "##[" anywhere.
func Plain(text string) string {
	var visible strings.Builder
	for _, r := range strings.ReplaceAll(text, "\r\n", "\n") {
		if hidden(r) {
			visible.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		} else {
			visible.WriteRune(r)
		}
	}
	text = leadingCommand.ReplaceAllString(visible.String(), `${1}:\:`)
	return inlineCommand.ReplaceAllString(text, `##${1}\[`)
}

// hidden reports whether a character could steer a terminal, reorder text or pass unseen.
func hidden(r rune) bool {
	if r < unicode.MaxASCII {
		return r < ' ' && r != '\n' && r != '\t'
	}
	return unicode.In(r, unicode.Cc, unicode.Cf, unicode.Zl, unicode.Zp,
		unicode.Other_Default_Ignorable_Code_Point, unicode.Variation_Selector)
}
