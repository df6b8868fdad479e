package mask

import (
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/text/language"
	"golang.org/x/text/message"
)

// A line of a longer value counts by itself from this length, as the lines of a key do.
const shortestLine = 20

// spellings returns the texts that give a value away: itself, and each part that is secret by itself.
func spellings(value string) []string {
	var texts []string
	for _, part := range slices.Concat([]string{value}, numberSpellings(value), tellingLines(value), Credentials(value), yamlPieces(value)) {
		part = strings.TrimSpace(part)
		texts = append(texts, part, strings.TrimSpace(loosen(part).text))
	}
	texts = slices.DeleteFunc(texts, func(text string) bool { return len(text) < shortestSecret || keyword.MatchString(text) })
	slices.Sort(texts)
	return slices.Compact(texts)
}

// numberSpellings are how a template and a schema error print a number that came from a values file.
func numberSpellings(value string) []string {
	number, err := strconv.ParseFloat(value, 64)
	if err != nil || !isDigit(value[len(value)-1]) {
		return nil
	}
	texts := []string{fmt.Sprint(number), message.NewPrinter(language.English).Sprintf("%v", number)}
	if strings.Contains(value, "e+") {
		texts = append(texts, strconv.FormatFloat(number, 'f', -1, 64))
	}
	return texts
}

var (
	setting = regexp.MustCompile(`^(?:- )?["']?([\w./-]+)["']? *[:=] *["']?(.*?)["']?[,;]?$`)
	// frame is a line that only gives a file its structure.
	frame = regexp.MustCompile(`^(?:-----[A-Z ]+-----|\[[\w. -]+\]|[\W_]*|[|>][+-]?)$`)
)

// tellingLines leaves out a config file's ordinary settings, which many a ConfigMap has too.
func tellingLines(value string) []string {
	if !strings.Contains(value, "\n") {
		return nil
	}
	var lines []string
	for line := range strings.Lines(value) {
		line = strings.TrimSpace(line)
		if len(line) < shortestLine || frame.MatchString(line) {
			continue
		}
		// The last line of base64 looks like a key with no value.
		if m := setting.FindStringSubmatch(line); m == nil || Random(m[1]) || !frame.MatchString(m[2]) && !Ordinary(m[1], m[2]) {
			lines = append(lines, line)
		}
	}
	return lines
}

var (
	passwordInURL = regexp.MustCompile(`://[^\s:/@]*:([^\s/]+)@`)
	// credentialSetting finds more than it should, and CredentialKey decides.
	credentialSetting = regexp.MustCompile(`(?i)([\w.-]*(?:pass[a-z]*|pwd?|secret|token|key|pin|salt|credentials?))["']?[ \t]*[:=][ \t]*("[^"\n]*"|'[^'\n]*'|[^\s,;&"'}]+)`)
	// reference stands for a value that is kept elsewhere: a variable, a template, a file.
	reference = regexp.MustCompile(`^(?:\$[{(]|\$[A-Z_]+$|\$__|\{\{|(?:/[a-z][\w.-]*){2,}$)`)
)

// Credentials returns what a URL or a config file gives as a password, a token or the like.
func Credentials(text string) []string {
	if !strings.ContainsAny(text, ":=") {
		return nil
	}
	var found []string
	for _, m := range passwordInURL.FindAllStringSubmatch(text, -1) {
		found = append(found, m[1], percentDecode(m[1]).text)
	}
	for _, m := range credentialSetting.FindAllStringSubmatch(text, -1) {
		if CredentialKey(m[1]) {
			found = append(found, strings.Trim(m[2], `"'`))
		}
	}
	return slices.DeleteFunc(found, reference.MatchString)
}

var anchorName = regexp.MustCompile(`^[*&][\w-]+`)

// yamlPieces are what a parser quotes of a value that a template left unquoted, and that starts like YAML's own syntax.
func yamlPieces(value string) []string {
	if value == "" || strings.IndexByte("*&!{[", value[0]) < 0 || strings.ContainsAny(value, "\n ") || json.Valid([]byte(value)) {
		return nil
	}
	pieces := strings.FieldsFunc(value, func(r rune) bool { return strings.ContainsRune("*&!{}[],", r) })
	return append(pieces, strings.TrimLeft(anchorName.FindString(value), "*&"))
}
