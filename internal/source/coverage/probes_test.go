package coverage_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"

	"helm.sh/helm/v4/pkg/chart/common"
	"helm.sh/helm/v4/pkg/chart/common/util"
	"helm.sh/helm/v4/pkg/engine"

	"github.com/driftgate/driftgate/internal/source/charttest"
	"github.com/driftgate/driftgate/internal/source/coverage"
	"github.com/driftgate/driftgate/internal/source/render"
	"github.com/driftgate/driftgate/internal/unit"
)

// writer makes random templates. Each word of text is unique, and has a line to itself.
type writer struct {
	*rand.Rand
	words int
}

func (w *writer) pick(from ...string) string { return from[w.IntN(len(from))] }

func (w *writer) action(body string) string {
	return w.pick("{{", "{{ ", "{{- ", "{{-\n") + body + w.pick("}}", " }}", " -}}", "\t-}}")
}

func (w *writer) list(depth int, inLoop, mayInclude bool) string {
	var text strings.Builder
	for range w.IntN(4) {
		condition := w.pick("true", "false", "0", `"}}"`, `""`, "list 1 2", "list")
		switch kind := w.IntN(10); {
		case kind < 2:
			w.words++
			fmt.Fprintf(&text, "\nword%d.\n", w.words)
		case kind == 2:
			text.WriteString(w.pick(" ", "\r\n", "\n\n", "{ ", "}}", "-", `"`, "é"))
		case kind == 3:
			text.WriteString(w.action(w.pick(`"{{ end }}"`, "`\" -}}\\`", `'"'`, `"\"}}"`, `'\''`, "-3", "$end := 1", "print\n1")))
		case kind == 4:
			text.WriteString(w.pick(`{{/* " }} {{ if */}}`, "{{- /* a\nb */ -}}", "{{/**/}}"))
		case kind == 5 && inLoop:
			text.WriteString(w.action("if "+condition) + w.action(w.pick("break", "continue")) + w.action("end"))
		case kind == 6 && mayInclude:
			text.WriteString(w.action(w.pick(`include "a" .`, `template "b" .`)))
		case kind == 7 && depth > 0:
			text.WriteString(w.action("range "+w.pick("list", "list 1 2")) + w.list(depth-1, true, mayInclude) + w.action("end"))
		case depth > 0:
			keyword := w.pick("if ", "with ")
			text.WriteString(w.action(keyword+condition) + w.list(depth-1, inLoop, mayInclude))
			if w.IntN(2) == 0 {
				text.WriteString(w.action("else "+keyword+w.pick("true", "false")) + w.list(depth-1, inLoop, mayInclude))
			}
			if w.IntN(2) == 0 {
				text.WriteString(w.action("else") + w.list(depth-1, inLoop, mayInclude))
			}
			text.WriteString(w.action("end"))
		}
	}
	return text.String()
}

// helpers may be empty, and then yield to those of another file.
func (w *writer) helpers() string {
	return w.action(`define "a"`) + w.list(2, false, false) + w.action("end") + w.action(`define "b"`) + w.list(1, false, false) + w.action("end")
}

func plainRender(t *testing.T, release *render.Release) map[string]string {
	t.Helper()
	chart, values, err := render.Input{Release: release}.Enabled()
	if err != nil {
		t.Fatal(err)
	}
	top, err := util.ToRenderValues(chart, values, common.ReleaseOptions{}, nil)
	if err != nil {
		t.Fatal(err)
	}
	output, err := engine.Render(chart, top)
	if err != nil {
		t.Fatal(err)
	}
	return output
}

func TestProbesKeepTheOutputAndTellWhatIsInIt(t *testing.T) {
	_, empty := load(t, unit.Chart{Dir: charttest.Write(t, nil)})
	word := regexp.MustCompile(`^word\d+\.$`)
	seen := map[bool]int{}
	for seed := range uint64(150) {
		w := &writer{Rand: rand.New(rand.NewPCG(seed, 0))}
		contents := files{
			"templates/a": w.list(3, false, true), "templates/b": w.list(3, false, true), "templates/_a": w.helpers(), "templates/_b": w.helpers(),
			"templates/test": "helm.sh/hook: test\n" + w.list(2, false, false) + w.pick("", "{", " \n"),
		}
		release, chart := load(t, unit.Chart{Dir: charttest.Write(t, contents)})
		result := chart.Render(t.Context(), release, setting(t))
		if want := plainRender(t, release); !maps.Equal(result.Output, want) {
			t.Fatalf("seed %d: %q\ngot %q (%v)\nwant %q", seed, contents, result.Output, result.Err, want)
		}
		printed := result.Output["web/templates/a"] + result.Output["web/templates/b"]
		for _, change := range coverage.Changes(empty, chart) {
			line := strings.Split(contents[change.File], "\n")[change.Number-1]
			if !word.MatchString(line) {
				continue
			}
			isPrinted := strings.Contains(printed, line)
			seen[isPrinted]++
			if len(change.Blocks) != 1 || result.Reached[change.Blocks[0]] != isPrinted {
				t.Fatalf("seed %d: %s is printed: %t, but not so recorded in %q", seed, line, isPrinted, contents)
			}
		}
	}
	if seen[true] < 50 || seen[false] < 50 {
		t.Errorf("too few cases: %v", seen)
	}
}
