package object_test

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"net/url"
	"strconv"
	"strings"
	"testing"

	"github.com/driftgate/driftgate/internal/object"
)

// telltale is in every random secret, and survives any quoting, escaping or folding.
const telltale = "Zq7"

func randomSecret(random *rand.Rand) string {
	var text strings.Builder
	text.WriteString(telltale)
	for range anyOf(random, 1, 3, 10, 60) {
		text.WriteString(anyOf(random, "a", "B", "9", " ", `"`, `\`, "<", "&", "/", "@", "é", ": ", "\t", "\n"))
	}
	return text.String() + anyOf(random, "x", "x\n")
}

func encoded(value string) string { return base64.StdEncoding.EncodeToString([]byte(value)) }

func knowing(values ...string) *object.Secrets {
	secrets := &object.Secrets{}
	for _, value := range values {
		secrets.Learn(withData("Secret", map[string]any{"key": encoded(value)}))
	}
	return secrets
}

func TestNoSpellingOfASecretGetsThrough(t *testing.T) {
	for name, spell := range map[string]func(string) string{
		"plain":   func(value string) string { return value },
		"trimmed": strings.TrimSpace,
		"base64":  encoded,
		"quoted":  strconv.Quote,
		"URL":     url.QueryEscape,
		"JSON":    func(value string) string { text, _ := json.Marshal(value); return string(text) },
	} {
		t.Run(name, func(t *testing.T) {
			random := seeded()
			for range 200 {
				value := randomSecret(random)
				secrets := knowing(value)
				text := anyOf(random, "", "password=", "first line\n", strings.Repeat("word ", 13)) + spell(value) + anyOf(random, "", "@db", "\nlast line")
				holder := withData("ConfigMap", map[string]any{"key": anyOf[any](random, text, []any{text}, []any{map[string]any{"name": "A", "value": text}})})
				empty := withData("ConfigMap", nil)
				for _, shown := range []string{
					secrets.Scrub(text),
					object.Diff(empty, holder).Excerpt(object.RefOf(holder), secrets),
					object.UnifiedDiff(holder, empty, secrets),
				} {
					if strings.Contains(shown, telltale) || strings.Contains(shown, encoded(telltale)) {
						t.Fatalf("%q shows in %s", value, shown)
					}
				}
			}
		})
	}
}

func TestScrub(t *testing.T) {
	const keyLine = "MIIEvQIBADANBgkqhkiG9w0BAQEFAASC"
	secrets := knowing("on", "true", "test", "hunter2", "hunter2-and-more", "BEGIN\n"+keyLine+"\nEND\n")
	for text, want := range map[string]string{
		"turned on":                     "turned on",
		"enabled: true":                 "enabled: true",
		"latest test":                   "latest ***",
		"hunter2,hunter2":               "***,***",
		"xhunter2-and-morex":            "x***x",
		"key: |\n    " + keyLine + "\n": "key: |\n    ***\n",
		`invalid: "user\nhunter2"`:      `invalid: "user\n***"`,
	} {
		if got := secrets.Scrub(text); got != want {
			t.Errorf("%q: got %q, want %q", text, got, want)
		}
	}
}

// The server quotes just these in its refusal: a number where it wants text, and what is not base64.
func TestWhatASecretHoldsByMistakeIsLearnedToo(t *testing.T) {
	var secrets object.Secrets
	secrets.Learn(objectOf(t, "Secret", "stringData: {pin: 48151623, none: null}\ndata: {raw: not-base64!, code: 90210}"))
	secrets.Learn(objectOf(t, "ConfigMap", "data: {level: debug}"))
	if got := secrets.Scrub("48151623 not-base64! 90210 debug <nil>"); got != "*** *** *** debug <nil>" {
		t.Errorf("got %q", got)
	}
}

func TestAValueThatYAMLTookForAListOrAMapIsLearned(t *testing.T) {
	var secrets object.Secrets
	secrets.Learn(objectOf(t, "Secret", "stringData: {a: [first-one], b: {second-one}, c: {auths: [{password: third-one}]}}"))
	if got := secrets.Scrub("first-one second-one password third-one"); got != "*** *** password ***" {
		t.Errorf("got %q", got)
	}
}

func TestLearnValuesGoesByTheKey(t *testing.T) {
	var secrets object.Secrets
	secrets.LearnValues(objectOf(t, "Values", "auth: {adminPassword: first, existingSecret: other, user: admin, createToken: true}\nusers: [{token: second}]").Object)
	if got := secrets.Scrub("first second other admin true"); got != "*** *** other admin true" {
		t.Errorf("got %q", got)
	}
}

func TestASecretShowsItsKeysAndNoValueEvenIfUnknown(t *testing.T) {
	const fields = "metadata: {annotations: {" + object.LastApplied + ": %[1]s}}\nstringData: {changed: %[1]s, kept: k, %[2]s: %[1]s}"
	before, after := objectOf(t, "Secret", fmt.Sprintf(fields, "Zq7a", "dropped")), objectOf(t, "Secret", fmt.Sprintf(fields, "Zq7b", "added"))
	original := after.DeepCopy()
	want := "+ added: *** (another value)\n- changed: ***\n+ changed: *** (another value)\n- dropped: ***"
	if got := object.Diff(before, after).Excerpt(object.RefOf(after), &object.Secrets{}); got != want {
		t.Errorf("got:\n%s\nwant:\n%s", got, want)
	}
	diff := object.UnifiedDiff(before, after, &object.Secrets{})
	for _, line := range []string{"+  added: '***'", "+  changed: '*** (another value)'", "-  dropped: '***'", "   kept: '***'"} {
		if !strings.Contains(diff, "\n"+line+"\n") || strings.Contains(diff, telltale) || strings.Contains(diff, encoded(telltale)) {
			t.Errorf("want %q and no value in:\n%s", line, diff)
		}
	}
	if len(object.DiffContent(original.Object, after.Object)) > 0 {
		t.Errorf("masking changed the Secret: %v", after)
	}
}

func TestAnExcerptIsShort(t *testing.T) {
	long := withData("ConfigMap", map[string]any{"a": strings.Repeat("é", 100), "b": "two\nlines", "c": "", "d": "d", "e": "e"})
	want := "+ a: " + strings.Repeat("é", 72) + "...\n+ b: \"two\\nlines\"\n+ c: \"\"\n  and 2 more"
	if got := object.Diff(withData("ConfigMap", nil), long).Excerpt(object.RefOf(long), &object.Secrets{}); got != want {
		t.Errorf("got:\n%s\nwant:\n%s", got, want)
	}
}

func TestPortsAndPublicNamesStayReadable(t *testing.T) {
	var secrets object.Secrets
	secrets.Public("storefront")
	secrets.Learn(objectOf(t, "Secret", "stringData: {DB_PORT: '5432', user: storefront, pin: '4711'}"))
	secrets.Add("postgres", "storefront-key", "zq8xhunter2zq")
	for _, name := range []string{"web-postgresql", "zq8xhunter2zq"} {
		service := objectOf(t, "Service", "spec: {}")
		service.SetName(name)
		secrets.Learn(service)
	}
	if got := secrets.Scrub("storefront:5432 4711 web-postgresql postgres storefront-key zq8xhunter2zq"); got != "storefront:5432 *** web-postgresql *** *** ***" {
		t.Errorf("got %q", got)
	}
}

func TestASecretNumberIsMaskedInAFieldOfAnotherObject(t *testing.T) {
	diff := object.UnifiedDiff(nil, objectOf(t, "Widget", "spec: {pin: 48151623, port: 8080}"), knowing("48151623", "8080"))
	if !strings.Contains(diff, "pin: '***'") || !strings.Contains(diff, "port: 8080") {
		t.Errorf("got:\n%s", diff)
	}
}

func TestASecretIsMaskedAsAKey(t *testing.T) {
	holder, secrets := withData("ConfigMap", map[string]any{"for-Zq7-long-token": "a", "admin-password": "b"}), knowing("Zq7-long-token", "admin")
	for _, shown := range []string{object.UnifiedDiff(nil, holder, secrets), object.Diff(withData("ConfigMap", nil), holder).Excerpt(object.RefOf(holder), secrets)} {
		if !strings.Contains(shown, "for-***") || !strings.Contains(shown, "admin-password") {
			t.Errorf("got:\n%s", shown)
		}
	}
}
