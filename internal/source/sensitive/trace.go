package sensitive

import (
	"reflect"
	"slices"
	"strings"
	"text/template"

	"github.com/Masterminds/sprig/v3"

	"github.com/driftgate/driftgate/internal/mask"
	"github.com/driftgate/driftgate/internal/source/render"
)

// trace has the calls of template functions after which an input can no longer be recognised.
type trace map[call]bool

type call struct {
	// from is the last argument, which is what a pipeline passes.
	from, result string
}

var disguising = []string{
	"sha1sum", "sha256sum", "sha512sum", "adler32sum", "encryptAES", "b64dec", "b32dec",
	"upper", "lower", "title", "swapcase", "camelcase", "snakecase", "kebabcase", "nospace", "replace", "trunc", "substr", "trimPrefix", "trimSuffix", "trimAll",
}

type certificate struct{ Cert, Key string }

// functions replace Helm's own. Those that take long get a stub.
func (t trace) functions() template.FuncMap {
	functions, originals := render.Input{}.TemplateFuncs(), sprig.TxtFuncMap()
	for _, name := range disguising {
		original := reflect.ValueOf(originals[name])
		functions[name] = reflect.MakeFunc(original.Type(), func(args []reflect.Value) []reflect.Value {
			results := original.Call(args)
			if c := (call{args[len(args)-1].String(), results[0].String()}); c.from != c.result {
				t[c] = true
			}
			return results
		}).Interface()
	}
	// These stubs show the password where mask.Credentials looks for one.
	functions["bcrypt"] = func(password string) string { return "hash://:" + password + "@" }
	functions["htpasswd"] = func(user, password string) string { return user + ":hash://:" + password + "@" }
	functions["derivePassword"] = func(_ uint32, _, password, _, _ string) string { return "hash://:" + password + "@" }
	functions["genPrivateKey"] = func(string) string { return "generated" }
	for _, name := range []string{"genCA", "genCAWithKey", "genSelfSignedCert", "genSelfSignedCertWithKey", "genSignedCert", "genSignedCertWithKey"} {
		functions[name] = func(...any) certificate { return certificate{"generated", "generated"} }
	}
	functions["buildCustomCert"] = func(cert, key string) certificate { return certificate{cert, key} }
	return functions
}

// origins returns what the results in text were made from, through any number of calls in a row.
func (t trace) origins(text string) string {
	var results mask.Index
	madeFrom := map[string][]string{}
	for c := range t {
		results.Add(c.result)
		madeFrom[c.result] = append(madeFrom[c.result], c.from)
	}
	var origins []string
	for text != "" {
		var found []string
		for _, result := range results.In(text) {
			found = append(found, madeFrom[result]...)
			delete(madeFrom, result)
		}
		slices.Sort(found)
		text = strings.Join(slices.Compact(found), "\n")
		origins = append(origins, text)
	}
	return strings.Join(origins, "\n")
}
