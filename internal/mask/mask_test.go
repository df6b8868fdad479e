package mask_test

import (
	"encoding/base32"
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6/kind"
	"golang.org/x/text/language"
	"golang.org/x/text/message"
	"sigs.k8s.io/yaml"

	"github.com/driftgate/driftgate/internal/mask"
)

func knowing(values ...string) *mask.Index {
	index := &mask.Index{}
	for _, value := range values {
		index.Add(value)
	}
	return index
}

func pick[T any](random *rand.Rand, choices ...T) T { return choices[random.IntN(len(choices))] }

func randomSecret(random *rand.Rand) string {
	text := "Zq7w"
	for range pick(random, 1, 2, 3, 10, 60) {
		text += pick(random, "a", "n", "B", "9", "41", " ", `"`, "'", `\`, "%", "+", "<", "&", "/", "?", "~", "@", "é", ": ", "\t", "\n", "\u2028", "\x01")
	}
	return text + "x8Kp"
}

func onBytes(encode func([]byte) string) func(string) string {
	return func(text string) string { return encode([]byte(text)) }
}

var spellings = []struct {
	name  string
	spell func(string) string
}{
	{"plain", strings.Clone},
	{"base64", onBytes(base64.StdEncoding.EncodeToString)},
	{"URL-safe base64", onBytes(base64.RawURLEncoding.EncodeToString)},
	{"base32", onBytes(base32.StdEncoding.EncodeToString)},
	{"hex", onBytes(hex.EncodeToString)},
	{"capital hex", func(text string) string { return fmt.Sprintf("%X", text) }},
	{"query", url.QueryEscape},
	{"path", url.PathEscape},
	{"Go", strconv.Quote},
	{"ASCII", strconv.QuoteToASCII},
	{"JSON", func(text string) string { out, _ := json.Marshal(text); return string(out) }},
	{"schema error", func(text string) string {
		return (&kind.Pattern{Got: text, Want: "^x$"}).LocalizedString(message.NewPrinter(language.English))
	}},
	{"indented", func(text string) string { return strings.ReplaceAll(text, "\n", "\n      ") }},
}

func TestAValueIsFoundInsideAnyTwoSpellings(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, inner := range spellings {
		for _, outer := range spellings {
			for range 30 {
				value := randomSecret(random)
				index := knowing(value)
				// The lengths of these put the value at each alignment.
				around := func(text string) string {
					return pick(random, "", ":", "u:", "us:", "user=") + text + pick(random, "", "@", "@d", "@db")
				}
				text := "before " + outer.spell(around(inner.spell(around(value)))) + " after"
				hidden := index.Hide(text)
				if !slices.Equal(index.In(text), []string{value}) || len(index.In(hidden)) > 0 || strings.Contains(hidden, "Zq7w") || strings.Contains(hidden, "x8Kp") {
					t.Fatalf("%s in %s: %q shows in %q, from %q", inner.name, outer.name, value, hidden, text)
				}
				if !strings.HasPrefix(hidden, "before ") || !strings.HasSuffix(hidden, " after") {
					t.Fatalf("%s in %s: too much is masked in %q", inner.name, outer.name, hidden)
				}
			}
		}
	}
}

func TestTextWithoutAValueStaysAsItIs(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	index := knowing("hunter2", "Pw7kTopSecret9", "Zq7w-another-one")
	for range 2000 {
		text := pick(random, spellings...).spell(randomSecret(random))
		if got := index.Hide(text); got != text {
			t.Fatalf("%q became %q", text, got)
		}
	}
}

func TestHide(t *testing.T) {
	const config = "host: db.prod.svc.cluster.local\nkubernetes_sd_configs:\n  password: swordfish\n  token: ${TOKEN}\n  motto: correct horse battery staple\n"
	wrapped := base64.StdEncoding.EncodeToString([]byte(strings.Repeat("-", 43) + " hunter2 and so on"))
	for name, c := range map[string]struct{ value, text, want string }{
		"after other base64 characters": {"Pw7kTopSecret9", "Basic x-dXNlcjpQdzdrVG9wU2VjcmV0OQ==.", "Basic ***."},
		"over wrapped lines":            {"hunter2", "a: |\n  " + wrapped[:64] + "\n  " + wrapped[64:] + "\nb: c", "a: |\n  ***\nb: c"},
		"a long line, then a key":       {"hunter2", "a: " + wrapped[:80] + "\nnext: c", "a: ***\nnext: c"},
		"cut with dots":                 {"swordfish-trombone", "cannot unmarshal !!str `swordfi...` into", "cannot unmarshal !!str `***...` into"},
		"cut at a dot":                  {"sword.fish", "`sword...`", "`***...`"},
		"cut without a sign":            {"Zq8xHunter2ZqPw7kTop", `name "Zq8xHunter2ZqP" is`, `name "***" is`},
		"the same ordinary start":       {"https://example.com/hook/Zq8xH2", "https://example.com/", "https://example.com/"},
		"a number in a template":        {"7319004412", "pin: 7.319004412e+09", "pin: ***"},
		"a number from a template":      {"7.319004412e+09", "pin: 7319004412", "pin: ***"},
		"short lines, indented":         {"a: b1\nc: d2\n", "x:\n    a: b1\n    c: d2\ny: z", "x:\n    ***\ny: z"},
		"the password of a URL":         {"postgres://app:sw%40rdfish@db/x", "app sw@rdfish db", "app *** db"},
		"the password of a file":        {config, "swordfish ${TOKEN}", "*** ${TOKEN}"},
		"a telling line":                {config, "motto: correct horse battery staple", "***"},
		"ordinary lines":                {config, "kubernetes_sd_configs:\nhost: db.prod.svc.cluster.local", "kubernetes_sd_configs:\nhost: db.prod.svc.cluster.local"},
		"a switch":                      {"false", "debug: false", "debug: false"},
	} {
		if got := knowing(c.value).Hide(c.text); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
	if got := knowing("first-overlap", "overlap-second").Hide("a first-overlap-second b"); got != "a *** b" {
		t.Errorf("values that overlap: got %q", got)
	}
}

func TestAParserErrorQuotesNoPiece(t *testing.T) {
	for _, value := range []string{"*swordfish", "{{swordfish}}", "{[swordfish,x]}"} {
		var content map[string]any
		err := yaml.Unmarshal([]byte("password: "+value), &content)
		if err == nil || !strings.Contains(err.Error(), "swordfish") {
			t.Fatalf("%s: want an error that quotes it, got %v", value, err)
		}
		if got := knowing(value).Hide(err.Error()); strings.Contains(got, "swordfish") {
			t.Errorf("%s shows in %s", value, got)
		}
	}
}

func TestOrdinary(t *testing.T) {
	for want, settings := range map[bool][]string{
		true: {"x=true", "x=5432", "x=30s", "x=512Mi", "x=10.0.0.1:53", "x=db.example.com", "x=http://loki:3100/loki/api/v1/push", "x=/etc/app/tls.crt",
			"dbHost=main.c9ak2iq32xyz.rds.example", "repository=library/nginx", "LOG_LEVEL=debug", "fullnameOverride=shop", "createToken=false"},
		false: {"x=swordfish", "x=48151623", "pin=4711", "adminPassword=db.example.com", "x=postgres://u:p@db/x", "x=https://example.com/hook/T01/Zq8x",
			"x=https://example.com/?sig=abc", "name=Zq8xHunter2Zq", "host=u:p@db", "x=my.password"},
	} {
		for _, setting := range settings {
			if key, value, _ := strings.Cut(setting, "="); mask.Ordinary(key, value) != want {
				t.Errorf("%s: want %t", setting, want)
			}
		}
	}
}

func BenchmarkHide(b *testing.B) {
	text := strings.Repeat("    - name: \"EXAMPLE_SETTING\"\n      value: https://example.com/some/path?q=a%20b\n", 10000)
	for _, count := range []int{10, 10000} {
		b.Run(strconv.Itoa(count), func(b *testing.B) {
			random, index := rand.New(rand.NewPCG(5, 6)), knowing()
			for range count {
				index.Add(strconv.FormatUint(random.Uint64(), 36))
			}
			b.SetBytes(int64(len(text)))
			for b.Loop() {
				index.Hide(text)
			}
		})
	}
}
