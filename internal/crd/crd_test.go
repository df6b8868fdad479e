package crd_test

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/driftgate/driftgate/internal/crd"
	"github.com/driftgate/driftgate/internal/object"
)

func definition(t testing.TB, spec string) *unstructured.Unstructured {
	t.Helper()
	manifests, err := object.Parse("apiVersion: apiextensions.k8s.io/v1\nkind: CustomResourceDefinition\nmetadata: {name: widgets.example.test}\nspec: {"+spec+"}", "test")
	if err != nil {
		t.Fatal(err)
	}
	return manifests[0].Unstructured
}

// withField is a CRD's spec whose objects have one field, f.
func withField(schema string) string {
	return "versions: [{name: v1, served: true, schema: {openAPIV3Schema: {type: object, properties: {f: {" + schema + "}}}}}]"
}

func compare(t *testing.T, before, after string) []string {
	t.Helper()
	breaks, err := crd.Compare(definition(t, before), definition(t, after))
	if err != nil {
		t.Fatal(err)
	}
	var texts []string
	for _, b := range breaks {
		texts = append(texts, b.String())
	}
	return texts
}

const (
	withA  = "type: object, properties: {a: {type: string}}"
	withAB = "type: object, properties: {a: {type: string}, b: {type: string}}"
	open   = "x-kubernetes-preserve-unknown-fields: true"
)

func rule(text string) string { return `, x-kubernetes-validations: [{rule: "` + text + `"}]` }

func TestATighterSchemaBreaksAndTheWayBackDoesNot(t *testing.T) {
	for _, c := range []struct{ loose, tight, want string }{
		{withAB, withA, "f.b: The field is dropped."},
		{"type: array, items: {" + withAB + "}", "type: array, items: {" + withA + "}", "f[*].b: The field is dropped."},
		{"type: object, additionalProperties: {" + withAB + "}", "type: object, additionalProperties: {" + withA + "}", "f[*].b: The field is dropped."},
		{withA + ", " + open, withA, "f: Fields that the schema does not name are no longer kept."},
		{"type: object, additionalProperties: {type: string}", withA, "f: Fields that the schema does not name are no longer kept."},
		{"type: object, " + open, "type: object, additionalProperties: {type: string}", "f[*]: The type changes from any to string."},
		{withA, withA + ", required: [a]", "f.a: The field is now required."},
		{"type: number", "type: integer", "f: The type changes from number to integer."},
		{"x-kubernetes-int-or-string: true, anyOf: [{type: integer}, {type: string}]", "type: string", "f: The type changes from integer or string to string."},
		{open, withA, "f: The type changes from any to object."},
		{"type: string, nullable: true", "type: string", "f: It can no longer be null."},
		{"type: string", "type: string, enum: [a, b]", `f: It now takes only "a", "b".`},
		{"type: string, enum: [a, b]", "type: string, enum: [a]", `f: It no longer takes "b".`},
		{"type: integer", "type: integer, maximum: 5", "f: It now has a maximum of 5."},
		{"type: number, minimum: 0", "type: number, minimum: 0, exclusiveMinimum: true", "f: The minimum changes from 0 to 0 (exclusive)."},
		{"type: string, maxLength: 9", "type: string, maxLength: 8", "f: The maxLength changes from 9 to 8."},
		{"type: string", "type: string, minLength: 1", "f: The minLength changes from 0 to 1."},
		{"type: array", "type: array, maxItems: 1", "f: It now has a maxItems of 1."},
		{"type: array", "type: array, minItems: 1", "f: The minItems changes from 0 to 1."},
		{"type: object", "type: object, maxProperties: 1", "f: It now has a maxProperties of 1."},
		{"type: object", "type: object, minProperties: 1", "f: The minProperties changes from 0 to 1."},
		{"type: integer, multipleOf: 2", "type: integer, multipleOf: 4", "f: It must now be a multiple of 4."},
		{"type: string", "type: string, format: date-time", "f: It must now have the format date-time."},
		{"type: string", "type: string, pattern: ^a", "f: It must now match a pattern."},
		{"type: string, pattern: '^(0|[0-9]+[smh])$'", "type: string, pattern: '^[0-9]+[hms]$'", `f: Its pattern now refuses "0", for example.`},
		{"type: array", "type: array, x-kubernetes-list-type: set", "f: Its items must now be unique."},
		{"type: array, x-kubernetes-list-type: map, x-kubernetes-list-map-keys: [a, b]", "type: array, x-kubernetes-list-type: map, x-kubernetes-list-map-keys: [a]", "f: Its items must now be unique by a."},
		{withAB + ", anyOf: [{required: [a]}, {required: [b]}]", withAB + ", anyOf: [{required: [a]}]", "f: Its allOf, anyOf, oneOf or not is new or changed, and may refuse what it took."},
		{withA, withA + rule("has(self.a)"), `f: A validation rule is new or changed: "has(self.a)".`},
		{withAB + rule("has(self.b) || has(self.a)"), withAB + rule("has(self.a)"), `f: A validation rule is new or changed: "has(self.a)".`},
		{withAB + rule("has(self.a)"), withAB + rule("has(self.a) && has(self.b)"), `f: A validation rule is new or changed: "has(self.a) && has(self.b)".`},
		{withAB, withAB + rule("!has(self.b)"), `f: A validation rule is new or changed: "!has(self.b)".`},
	} {
		if got := compare(t, withField(c.loose), withField(c.tight)); !slices.Equal(got, []string{"v1 " + c.want}) {
			t.Errorf("{%s} to {%s}: got %q, want %q", c.loose, c.tight, got, c.want)
		}
		if got := compare(t, withField(c.tight), withField(c.loose)); len(got) > 0 {
			t.Errorf("{%s} to {%s}: got %q", c.tight, c.loose, got)
		}
	}
}

func TestWhatBreaksNothing(t *testing.T) {
	for name, c := range map[string]struct{ before, after string }{
		"a description":                 {"type: string, description: a", "type: string, description: b"},
		"required, with a default":      {withA, "type: object, required: [b], properties: {a: {type: string}, b: {type: string, default: x}}"},
		"required within a new field":   {"type: object", "type: object, properties: {n: {" + withA + ", required: [a]}}"},
		"a field that is still kept":    {withAB, withA + ", " + open},
		"an embedded object's kind":     {"type: object, properties: {kind: {type: string}}", "type: object, x-kubernetes-embedded-resource: true"},
		"the same bound":                {"type: integer, minimum: 1", "type: integer, minimum: 0, exclusiveMinimum: true"},
		"a bound that binds nothing":    {"type: string", "type: string, minLength: 0, pattern: '.*', format: unheard-of"},
		"a pattern for the same values": {"type: string, enum: [a, b]", "type: string, pattern: '^[a-c]$'"},
		"a rule in other spelling":      {withA + rule("self.a=='x'"), withA + rule("(self.a == 'x')")},
		"a rule about a new field":      {withA, withAB + rule("!(has(self.a) && has(self.b)) && (has(self.b) ? self.b != '' : true)")},
	} {
		if got := compare(t, withField(c.before), withField(c.after)); len(got) > 0 {
			t.Errorf("%s: got %q", name, got)
		}
	}
}

func TestVersionsAndScopeInOrder(t *testing.T) {
	got := compare(t,
		"scope: Namespaced, names: {kind: A}, versions: [{name: v3, served: true}, {name: v2, served: true}, {name: v1, served: false}, {name: v0, served: false}]",
		"scope: Cluster, names: {kind: B}, versions: [{name: v4, served: true}, {name: v2, served: false}, {name: v0, served: false}]")
	want := []string{
		"The kind changes from A to B.", "The scope changes from Namespaced to Cluster.",
		"v1: The version is dropped.", "v2: The version is no longer served.", "v3: The version is dropped.",
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

func TestWhatCannotBeReadIsAnError(t *testing.T) {
	for _, spec := range []string{"versions: 1", withField("$ref: elsewhere")} {
		if _, err := crd.Compare(definition(t, withField(withA)), definition(t, spec)); err == nil || !strings.Contains(err.Error(), "widgets.example.test") {
			t.Errorf("%s: got %v", spec, err)
		}
	}
}

// The server matches patterns with Go's regexp, which is the oracle here.
func TestPatternsAreComparedByWhatTheyMatch(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	pick := func(choices ...string) string { return choices[random.IntN(len(choices))] }
	randomPattern := func() string {
		text := pick("^", "^", "")
		for range 1 + random.IntN(2) {
			text += pick("a", "b", "[ab]", "[^a]", ".", "(a|b-)", `(a\b)`, "(?i:A)") + pick("", "*", "+", "?", "{1,2}")
		}
		return text + pick("$", "$", "")
	}
	texts := []string{""}
	for i := 0; len(texts[i]) < 4; i++ {
		texts = append(texts, texts[i]+"a", texts[i]+"b", texts[i]+"-", texts[i]+"A")
	}
	for range 400 {
		before, after := regexp.MustCompile(randomPattern()), regexp.MustCompile(randomPattern())
		refused := func(text string) bool { return before.MatchString(text) && !after.MatchString(text) }
		got := compare(t, withField("type: string, pattern: '"+before.String()+"'"), withField("type: string, pattern: '"+after.String()+"'"))
		if len(got) == 0 {
			if i := slices.IndexFunc(texts, refused); i >= 0 {
				t.Fatalf("%s to %s: no break, but %q is refused", before, after, texts[i])
			}
			continue
		}
		if example, err := strconv.Unquote(regexp.MustCompile(`".*"`).FindString(got[0])); err != nil || !refused(example) {
			t.Fatalf("%s to %s: %s", before, after, got[0])
		}
	}
}

func BenchmarkAMegabyte(b *testing.B) {
	large := func(description string) *unstructured.Unstructured {
		schema := "type: string, description: " + strings.Repeat(description, 200)
		for range 6 {
			schema = fmt.Sprintf("type: array, items: {type: object, properties: {a: {%[1]s}, b: {%[1]s}, c: {%[1]s}, d: {%[1]s}}}", schema)
		}
		return definition(b, withField(schema))
	}
	before, after := large("a"), large("b")
	for b.Loop() {
		if breaks, err := crd.Compare(before, after); err != nil || len(breaks) > 0 {
			b.Fatal(breaks, err)
		}
	}
}
