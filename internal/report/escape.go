package report

import (
	"regexp"
	"strings"
)

// Backslash escapes do not stop GitHub from linking @name, #123 or a URL. Code does,
// so a result's text reaches Markdown only through the functions of this file.

var (
	// GitHub's parser caps the length of delimiters, so longer runs could not be enclosed.
	longBacktickRun = regexp.MustCompile("`{40}")
	backtickRun     = regexp.MustCompile("`+")
	// An ordinary word can start no markup, link, mention or emoji.
	ordinaryWord = regexp.MustCompile(`^\(?[A-Za-z0-9]+(['-][A-Za-z]+)*\)?[.,;:]?$`)
	// wordOrCode takes code between backticks, with the punctuation around it, for one word.
	wordOrCode = regexp.MustCompile("(\\(?)`([^`]*[^`\\s][^`]*)`([).,;:]*)(?:\\s|$)|\\S+")
	listMarker = regexp.MustCompile(`^[0-9]+[.)]$`)
)

// enclosable returns the text made safe, and a delimiter longer than any run of backticks in it.
func enclosable(text string, shortest int) (safe, delimiter string) {
	safe = longBacktickRun.ReplaceAllString(Plain(text), "$0 ")
	for _, run := range backtickRun.FindAllString(safe, -1) {
		shortest = max(shortest, len(run)+1)
	}
	return safe, strings.Repeat("`", shortest)
}

func codeSpan(text string) string {
	safe, delimiter := enclosable(oneLine(text), 1)
	if len(delimiter) > 1 {
		safe = " " + safe + " "
	}
	return around(delimiter, safe, delimiter)
}

func codeBlock(language, text string) string {
	safe, fence := enclosable(strings.TrimRight(text, "\r\n"), 3)
	return around(fence+language+"\n", safe, "\n"+fence)
}

// asCode marks a piece of a sentence as code, as advice does.
func asCode(text string) string { return around("`", text, "`") }

// sentence keeps ordinary words as prose and puts all others in code spans. What is marked as code stays in one span.
func sentence(text string) string {
	var parts, code []string
	flush := func() {
		words := strings.Join(code, " ")
		trailing := ""
		if n := len(words); n > 1 && strings.Contains(".,;:", words[n-1:]) && !strings.HasSuffix(words, "..") {
			words, trailing = words[:n-1], words[n-1:]
		}
		parts, code = append(parts, codeSpan(words)+trailing), nil
	}
	for i, match := range wordOrCode.FindAllStringSubmatch(oneLine(text), -1) {
		word, before, marked, after := match[0], match[1], match[2], match[3]
		if marked != "" {
			flush()
			parts = append(parts, before+codeSpan(marked)+after)
			continue
		}
		if !ordinaryWord.MatchString(word) || i == 0 && listMarker.MatchString(word) {
			code = append(code, word)
			continue
		}
		flush()
		parts = append(parts, word)
	}
	flush()
	return join(" ", parts...)
}

// tableRow takes escaped cells. A pipe would end a cell even inside a code span.
func tableRow(cells []string) string {
	cells = collect(cells, func(cell string) string { return strings.ReplaceAll(cell, "|", "¦") })
	return "| " + strings.Join(cells, " | ") + " |"
}
