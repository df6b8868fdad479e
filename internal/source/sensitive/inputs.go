package sensitive

import (
	"iter"
	"regexp"
	"strconv"
	"strings"

	"helm.sh/helm/v4/pkg/chart/common"

	"github.com/driftgate/driftgate/internal/mask"
)

// input is one string or number of the values.
type input struct {
	key, text string
	// given is set for the user's value, and not for the chart's default.
	given bool
}

func inputsOf(merged, given map[string]any) []input {
	users := map[string]bool{}
	for _, text := range leaves(given) {
		users[text] = true
	}
	var inputs []input
	for key, text := range leaves(merged) {
		inputs = append(inputs, input{key: key, text: text, given: users[text]})
	}
	return inputs
}

// leaves yields each string and number with the key that says most about it.
func leaves(values map[string]any) iter.Seq2[string, string] {
	return func(yield func(key, text string) bool) { walk("", values, yield) }
}

func walk(key string, value any, yield func(key, text string) bool) bool {
	switch value := value.(type) {
	case string:
		return value == "" || yield(key, value)
	case int64:
		return yield(key, strconv.FormatInt(value, 10))
	case float64:
		return yield(key, strconv.FormatFloat(value, 'f', -1, 64))
	case common.Values:
		return walk(key, map[string]any(value), yield)
	case []any:
		for _, item := range value {
			if !walk(key, item, yield) {
				return false
			}
		}
	case map[string]any:
		for inner, item := range value {
			if !walk(keyWithin(key, value, inner), item, yield) {
				return false
			}
		}
	}
	return true
}

// keyWithin names a label by its map, and an entry such as an environment variable by its name.
func keyWithin(outer string, entries map[string]any, key string) string {
	if name, named := entries["name"].(string); named && key == "value" {
		return name
	}
	if strings.HasSuffix(strings.ToLower(outer), "labels") && !mask.CredentialKey(key) {
		return outer
	}
	return key
}

// makesSecret is true of the extra objects that many charts take as values.
func (in input) makesSecret() bool { return in.text == "Secret" || secretKind.MatchString(in.text) }

var plainWord = regexp.MustCompile(`^[a-zA-Z][a-z]{1,15}$`)

// secretAsPart weighs an input that is one part of a longer text in a Secret. A chart's default is
// public unless it looks secret, and a user's value is secret unless it looks public.
func (in input) secretAsPart(manual string) bool {
	switch {
	case mask.Ordinary(in.key, in.text):
		return false
	case mask.CredentialKey(in.key):
		return true
	case !in.given:
		return mask.Random(in.text) || len(mask.Credentials(in.text)) > 0
	}
	return !plainWord.MatchString(in.text) || !hasWord(manual, in.text)
}

func hasWord(text, word string) bool {
	return strings.Contains(text, word) && regexp.MustCompile(`\b`+word+`\b`).MatchString(text)
}
