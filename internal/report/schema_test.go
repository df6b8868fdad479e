package report

import (
	"encoding/xml"
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"reflect"
	"strconv"
	"strings"
	"testing"

	"github.com/owenrumney/go-sarif/v3/pkg/report/v210/sarif"
	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/driftgate/driftgate/internal/result"
)

func schemaSamples(t *testing.T) map[string]result.Result {
	all := samples(t)
	all["hostile"] = poisoned(t, strings.Join(hostile, " "))
	return all
}

// assertValid validates every sample, and then shows that each damage, an old text and a new, is noticed.
func assertValid(t *testing.T, format string, validate func(document string) error, damages ...[2]string) {
	t.Helper()
	for name, r := range schemaSamples(t) {
		if err := validate(rendered(t, format, r, Options{})); err != nil {
			t.Errorf("%s: %v", name, err)
		}
	}
	for _, damage := range damages {
		if validate(strings.ReplaceAll(rendered(t, format, pullRequest(), Options{}), damage[0], damage[1])) == nil {
			t.Errorf("the document passes with %s for %s", damage[1], damage[0])
		}
	}
}

// sarifSchema reads the OASIS schema out of go-sarif's source. The library's own
// Validate sees a document only through its structs, which drop unknown fields.
func sarifSchema(t *testing.T) *jsonschema.Schema {
	dir, err := exec.Command("go", "list", "-f", "{{.Dir}}", reflect.TypeFor[sarif.Report]().PkgPath()).Output()
	must(t, err)
	source := string(read(t, filepath.Join(strings.TrimSpace(string(dir)), "schema.go")))
	document, err := jsonschema.UnmarshalJSON(strings.NewReader(source[strings.Index(source, "`")+1 : strings.LastIndex(source, "`")]))
	must(t, err)
	compiler := jsonschema.NewCompiler()
	compiler.AssertFormat()
	must(t, compiler.AddResource("sarif.json", document))
	schema, err := compiler.Compile("sarif.json")
	must(t, err)
	return schema
}

func TestSARIFMatchesItsSchema(t *testing.T) {
	schema := sarifSchema(t)
	assertValid(t, "sarif", func(text string) error {
		document, err := jsonschema.UnmarshalJSON(strings.NewReader(text))
		must(t, err)
		return schema.Validate(document)
	}, [2]string{`"level": "error"`, `"level": "fatal"`}, [2]string{`"ruleId"`, `"ruleName"`}, [2]string{`"startLine": 17`, `"startLine": 0`})
}

func TestJUnitIsWellMadeAndAddsUp(t *testing.T) {
	assertValid(t, "junit", func(text string) error {
		var root element
		must(t, xml.Unmarshal([]byte(text), &root))
		return root.validate("")
	}, [2]string{"testcase", "case"}, [2]string{"classname=", "class="},
		[2]string{"<testsuite name=", "<testsuite id="}, [2]string{`failures="2"`, `failures="0"`})
	for name, r := range schemaSamples(t) {
		report := rendered(t, "junit", r, Options{})
		if red := strings.Contains(report, "<failure") || strings.Contains(report, "<error"); red == r.Passed {
			t.Errorf("%s: JUnit disagrees with the outcome %s", name, r.Outcome)
		}
	}
}

type element struct {
	XMLName    xml.Name
	Attributes []xml.Attr `xml:",any,attr"`
	Children   []element  `xml:",any"`
}

// junitShapes has each element's parent, and its attributes in order.
var junitShapes = map[string]string{
	"testsuites": " name tests failures errors",
	"testsuite":  "testsuites name tests failures errors skipped",
	"system-out": "testsuite",
	"testcase":   "testsuite name classname",
	"failure":    "testcase message",
	"error":      "testcase message",
	"skipped":    "testcase message",
}

// junitCounts has the element that each attribute counts.
var junitCounts = map[string]string{"tests": "testcase", "failures": "failure", "errors": "error", "skipped": "skipped"}

func (e element) validate(parent string) error {
	name, shape := e.XMLName.Local, parent
	for _, a := range e.Attributes {
		shape += " " + a.Name.Local
		if counted, ok := junitCounts[a.Name.Local]; ok && a.Value != strconv.Itoa(e.count(counted)) {
			return fmt.Errorf("%s claims %s %s, and holds %d", name, a.Value, a.Name.Local, e.count(counted))
		}
	}
	if shape != junitShapes[name] {
		return fmt.Errorf("%s has the parent and attributes %q", name, shape)
	}
	return errors.Join(collect(e.Children, func(child element) error { return child.validate(name) })...)
}

func (e element) count(name string) (n int) {
	for _, child := range e.Children {
		n += child.count(name)
		if child.XMLName.Local == name {
			n++
		}
	}
	return n
}
