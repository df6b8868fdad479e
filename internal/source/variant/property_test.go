package variant_test

import (
	"fmt"
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"

	"github.com/driftgate/driftgate/internal/source/coverage"
	"github.com/driftgate/driftgate/internal/source/variant"
)

func randomCondition(r *rand.Rand, depth int) (text string, holds func(switches int) bool) {
	if depth == 0 || r.IntN(4) == 0 {
		i := r.IntN(4)
		return fmt.Sprint(".Values.s", i), func(switches int) bool { return switches>>i&1 == 1 }
	}
	a, holdsA := randomCondition(r, depth-1)
	b, holdsB := randomCondition(r, depth-1)
	switch r.IntN(4) {
	case 0:
		return "(not " + a + ")", func(s int) bool { return !holdsA(s) }
	case 1:
		return "(or " + a + " " + b + ")", func(s int) bool { return holdsA(s) || holdsB(s) }
	}
	return "(and " + a + " " + b + ")", func(s int) bool { return holdsA(s) && holdsB(s) }
}

func TestALineIsReachedIfAnyValuesReachIt(t *testing.T) {
	capabilities, err := coverage.Capabilities("", nil)
	if err != nil {
		t.Fatal(err)
	}
	for seed := range uint64(40) {
		r := rand.New(rand.NewPCG(seed, 0))
		var conditions []string
		var possible []bool
		for range 5 {
			text, holds := randomCondition(r, 3)
			conditions, possible = append(conditions, text), append(possible, false)
			for switches := range 16 {
				possible[len(possible)-1] = possible[len(possible)-1] || holds(switches)
			}
		}
		contents := switches(len(conditions), func(i int) string { return conditions[i] }, harmless)
		contents["values.yaml"] = "{s0: true, s1: false, s2: true, s3: false}"
		target := pair(t, contents)
		plan := find(t, target)
		if again := find(t, target); !reflect.DeepEqual(plan, again) {
			t.Fatalf("seed %d: first %+v, then %+v", seed, plan, again)
		}
		chart, err := coverage.Parse(target.Head)
		if err != nil {
			t.Fatal(err)
		}
		output, impossible := "", 0
		for _, v := range append(plan.Variants, variant.Variant{}) {
			output += chart.Render(t.Context(), v.On(target.Head), coverage.Setting{Capabilities: capabilities}).Output["web/templates/a.yaml"]
		}
		for i, isPossible := range possible {
			if strings.Contains(output, fmt.Sprint("key", i)) != isPossible {
				t.Errorf("seed %d: %s can hold: %t, but the plan is %s", seed, conditions[i], isPossible, summary(plan))
			}
			if !isPossible {
				impossible++
			}
		}
		if len(plan.Unreached) != impossible {
			t.Errorf("seed %d: %d lines cannot render, but the plan is %s", seed, impossible, summary(plan))
		}
	}
}

// Each of these would fail, or never end, if a render got to it. The search follows them all the same.
func TestOddTemplatesNeitherPanicNorHang(t *testing.T) {
	doubling := "{{ $v := .Values.x }}" + strings.Repeat("{{ $v = and $v $v }}{{ if .Values.y }}{{ $v = list $v $v }}{{ end }}", 60)
	var fanOut strings.Builder
	for i := range 40 {
		fmt.Fprintf(&fanOut, `{{ define "f%d" }}{{ include "f%d" . }}{{ include "f%[2]d" . }}{{ end }}`, i, i+1)
	}
	odd := []string{doubling + "{{ if $v }}", doubling + "{{ if not (toYaml $v) }}", `{{ if include "f0" . }}`, `{{ if include "self" . }}`, `{{ if indent 999999999999 "a" }}`}
	for fn := range strings.FieldsSeq("and or not eq ne lt len index dig get default coalesce ternary set append merge dict list has hasKey kindIs " +
		"include tpl required fail toYaml fromYaml nindent printf semverCompare first keys contains") {
		for _, args := range []string{"", " .Values", " nil .Values.x", " . 1 .Values.x"} {
			odd = append(odd, "{{ "+fn+args+" }}{{ if ("+fn+args+").a }}{{ else if "+fn+args+" }}")
		}
	}
	for _, opening := range odd {
		plan := find(t, pair(t, files{
			"templates/_h.tpl": fanOut.String() + `{{ define "self" }}{{ include "self" . }}{{ end }}`,
			"templates/a.yaml": configMap + `{{ if lookup "v1" "Pod" "" "" }}` + opening + "\n  key: «a¦b»\n{{ end }}{{ end }}",
		}))
		if len(plan.Unreached) != 1 {
			t.Errorf("%.80s: %+v", opening, plan)
		}
	}
}
