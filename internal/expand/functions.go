package expand

import (
	"errors"
	"regexp"
	"strings"
	"sync"
	"text/template"

	"github.com/Masterminds/sprig/v3"
	slimsprig "github.com/go-task/slim-sprig/v3"
	"github.com/gosimple/slug"
	"sigs.k8s.io/yaml"

	"github.com/driftgate/driftgate/internal/source/render"
)

// varying are the functions that read the clock or draw at random.
var varying = []string{
	"now", "ago", "date", "dateInZone", "date_in_zone", "htmlDate", "htmlDateInZone",
	"randAlpha", "randAlphaNum", "randAscii", "randBytes", "randInt", "randNumeric", "shuffle", "uuidv4",
	"bcrypt", "htpasswd", "encryptAES", "genPrivateKey",
	"genCA", "genCAWithKey", "genSelfSignedCert", "genSelfSignedCertWithKey", "genSignedCert", "genSignedCertWithKey",
}

// varyingError is the name of such a function.
type varyingError string

func (e varyingError) Error() string { return string(e) + " gives another result each time" }

// repeatable makes the same input give the same text.
func repeatable(functions template.FuncMap) template.FuncMap {
	for _, name := range varying {
		if functions[name] != nil {
			functions[name] = func(...any) (string, error) { return "", varyingError(name) }
		}
	}
	functions["keys"], functions["values"] = render.Input{}.Keys, render.Input{}.MapValues
	return functions
}

var argoFunctions = sync.OnceValue(func() template.FuncMap {
	functions := sprig.TxtFuncMap()
	for _, name := range []string{"env", "expandenv", "getHostByName"} {
		delete(functions, name)
	}
	functions["normalize"], functions["slugify"] = Normalize, argoSlug
	functions["toYaml"] = func(value any) (string, error) {
		text, err := toYAML(value)
		return strings.TrimSuffix(text, "\n"), err
	}
	functions["fromYaml"] = func(text string) (map[string]any, error) { return fromYAML(text, map[string]any{}) }
	functions["fromYamlArray"] = func(text string) ([]any, error) { return fromYAML(text, []any{}) }
	return repeatable(functions)
})

var fluxFunctions = sync.OnceValue(func() template.FuncMap {
	const labelLength = 63
	functions := slimsprig.HermeticTxtFuncMap()
	functions["slugify"] = func(text string) string { return makeSlug(text, labelLength, true) }
	functions["toYaml"], functions["mustToYaml"] = toYAML, toYAML
	return repeatable(functions)
})

func toYAML(value any) (string, error) {
	data, err := yaml.Marshal(value)
	return string(data), err
}

func fromYAML[T any](text string, into T) (T, error) {
	err := yaml.Unmarshal([]byte(text), &into)
	return into, err
}

var notInDNSName = regexp.MustCompile(`[^-a-z0-9.]`)

// Normalize is Argo CD's way to make a DNS name of any text.
func Normalize(name string) string {
	const limit = 253
	name = notInDNSName.ReplaceAllString(strings.ToLower(name), "-")
	return strings.Trim(name[:min(len(name), limit)], "-.")
}

// argoSlug takes the text last, and before it perhaps a length and then whether to cut between words.
func argoSlug(args ...any) (string, error) {
	if len(args) == 0 {
		return "", nil
	}
	text, isText := args[len(args)-1].(string)
	length, isNumber := 50, true
	betweenWords, isBool := true, true
	if len(args) > 1 {
		length, isNumber = args[0].(int)
	}
	if len(args) > 2 {
		betweenWords, isBool = args[1].(bool)
	}
	if !isText || !isNumber || !isBool {
		return "", errors.New("it takes [LENGTH [true|false]] TEXT")
	}
	return makeSlug(Normalize(text), length, betweenWords), nil
}

// slugSettings guards the library's settings, which are globals.
var slugSettings sync.Mutex

func makeSlug(text string, length int, betweenWords bool) string {
	slugSettings.Lock()
	defer slugSettings.Unlock()
	slug.MaxLength, slug.EnableSmartTruncate = length, betweenWords
	return slug.Make(text)
}
