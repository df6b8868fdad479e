package values

import (
	"errors"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/driftgate/driftgate/internal/unit"
)

func TestSavedFormsGiveTheCleanResult(t *testing.T) {
	const clean = "a:\n  b: 1\nc:\n  b: 1\n"
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
	want := map[string]any{"a": map[string]any{"b": 1.0}, "c": map[string]any{"b": 1.0}}
	for _, text := range []string{
		clean, utf16, "\ufeff" + clean, strings.ReplaceAll(clean, "\n", "\r\n"), "#\ta\ttab\n" + clean,
		"a: &x\n  b: 1\nc: *x", "---\n---\n" + clean + "---\n# end\n", "a: {b: 2}\n---\n" + clean,
	} {
		path := filepath.Join(t.TempDir(), "values.yml")
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		data, readErr := ReadText(path)
		got, err := Parse(path, data)
		if err := errors.Join(readErr, err); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%q gives %v, %v", text, got, err)
		}
	}
}

func TestErrorsNameTheCauseAndNoValue(t *testing.T) {
	for text, cause := range map[string]string{
		"a: *hunter2":        "no anchor",
		"a: {{ hunter2 }}":   "quote a value",
		"a: !!int hunter2":   "!!tag",
		"hunter2":            "top level",
		"a:\n\tb: hunter2":   "line 2 is indented with a tab",
		"a: 1\nb: hunter2: ": "line 2",
		"a: &a [*a]":         "aliases",
		"a: &a " + strings.Repeat("x", 1<<20) + "\nb: [" + strings.Repeat("*a,", 40) + "]": "aliases",
	} {
		_, err := Parse("v.yaml", []byte(text))
		if err == nil || !strings.Contains(err.Error(), cause) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%.30q gives %v, want %q", text, err, cause)
		}
	}
	if err := CheckOverrides(unit.Overrides{Values: []string{"a=b,hunter2"}}); err == nil || strings.Contains(err.Error(), "hunter2") {
		t.Errorf("a bad --set gives %v", err)
	}
}

func FuzzParse(f *testing.F) {
	f.Add("a: &x [1]\nb: *x\n---\n\tc")
	f.Fuzz(func(t *testing.T, text string) {
		if parsed, err := Parse("v.yaml", []byte(text)); (parsed == nil) == (err == nil) {
			t.Errorf("got %v and %v", parsed, err)
		}
	})
}
