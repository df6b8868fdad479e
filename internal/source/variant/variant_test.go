package variant_test

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"strings"
	"testing"

	"github.com/driftgate/driftgate/internal/source/render"
	"github.com/driftgate/driftgate/internal/source/variant"
	"github.com/driftgate/driftgate/internal/unit"
)

func TestConditions(t *testing.T) {
	const values = "{a: false, b: false, yes1: true, mode: one, count: 1, list: [], map: {}, text: '', deep: {x: false}, parts: {api: {enabled: false}}}"
	const helpers = `{{ define "isOn" }}{{ if .Values.a }}{{ if .Values.b }}true{{ end }}{{ end }}{{ end }}
{{ define "mode" }}{{ if .Values.a }}x{{ else }}y{{ end }}{{ end }}
{{ define "config" }}{{ toYaml .Values.deep }}{{ end }}`
	for opening, want := range map[string]string{
		`if .Values.a`:                                                        "--set a=true",
		`if not .Values.yes1`:                                                 "--set yes1=false",
		`if and .Values.a .Values.yes1 .Values.b`:                             "--set a=true --set b=true",
		`if or (and .Values.a .Values.b) .Values.deep.x`:                      "--set deep.x=true",
		`if and (or .Values.yes1 .Values.a) (not .Values.yes1)`:               "--set a=true --set yes1=false",
		`if .Values.yes1 }}{{ else if .Values.b`:                              "--set b=true --set yes1=false",
		`if .Values.yes1 }}{{ else`:                                           "--set yes1=false",
		`with .Values.deep }}{{ else`:                                         "--set deep=null",
		`if eq .Values.mode "two" "three"`:                                    "--set mode=two",
		`if ne .Values.mode "one"`:                                            "--set mode=sample",
		`if eq (.Values.mode | lower) "true"`:                                 "--set-string mode=true",
		`if empty .Values.mode`:                                               "--set mode=",
		`if .Values.text | default .Values.a`:                                 "--set text=sample",
		`if hasKey .Values.map "a.b"`:                                         `--set map.a\.b=true`,
		`if has "x" .Values.list`:                                             `--set-json list=["x"]`,
		`if has .Values.mode (list "p" "q")`:                                  "--set mode=p",
		`if contains "a,b" .Values.text`:                                      `--set text=a\,b`,
		`if kindIs "string" .Values.list`:                                     "--set list=- sample",
		`if gt (int .Values.count) 2`:                                         "--set count=3",
		`if gt .Values.count 2.0`:                                             "--set-json count=3",
		`if gt (len .Values.list) 1`:                                          `--set-json list=["sample","sample2"]`,
		`if index .Values "deep" "x"`:                                         "--set deep.x=true",
		`if dig "deep" "y" "z" false .Values.AsMap`:                           "--set deep.y.z=true",
		`if dig "y" "z" false .Values.deep`:                                   "--set deep.y.z=true",
		`$d := .Values.deep }}{{ if $d.x`:                                     "--set deep.x=true",
		`$on := false }}{{ if .Values.b }}{{ $on = true }}{{ end }}{{ if $on`: "--set b=true",
		`if (merge (dict) .Values.map .Values.deep).x`:                        "--set map.x=true",
		`range .Values.list`:                                                  `--set-json list=["sample"]`,
		`range .Values.parts }}{{ if not .enabled }}{{ continue }}{{ end`:     "--set parts.api.enabled=true",
		`if include "isOn" .`:                                                 "--set a=true --set b=true",
		`if eq (include "mode" .) "x"`:                                        "--set a=true",
		`if (include "config" . | fromYaml).x`:                                "--set deep.x=true",
		`if semverCompare ">=2.1.0" (.Values.text | default "1.0.0")`:         "--set text=2.1.0",
		`if eq (substr 0 1 .Values.text) "s"`:                                 "--set text=sample",
		`if .Capabilities.APIVersions.Has "example.com/v1"`:                   "example.com/v1",
		`if .Release.IsUpgrade`:                                               "",
		`if .Capabilities.APIVersions.Has "policy/v0"`:                        "unreached templates/a.yaml:8",
		`if lookup "v1" "ConfigMap" "a" "b"`:                                  "unreached templates/a.yaml:8",
		`if and .Values.a (not .Values.a)`:                                    "unreached templates/a.yaml:8",
		`if semverCompare "<1.20" .Capabilities.KubeVersion.Version`:          "unreached templates/a.yaml:8",
	} {
		t.Run(opening, func(t *testing.T) {
			template := configMap + "{{ " + opening + " }}\n  key: «a¦b»\n{{ end }}\n"
			expect(t, files{"values.yaml": values, "templates/_h.tpl": helpers, "templates/a.yaml": template}, want)
		})
	}
}

func TestHelpersAndSubcharts(t *testing.T) {
	const inner = "{{ define \"inner\" }}{{ if .opt.on1 }}\n  key: «a¦b»\n{{ end }}{{ end }}"
	chart := func(dependency string) string {
		return "{apiVersion: v2, name: web, version: 1.0.0, dependencies: [{name: sub, version: 1.0.0, " + dependency + "}]}"
	}
	const sub, library = "{apiVersion: v2, name: sub, version: 1.0.0}", "{apiVersion: v2, name: sub, version: 1.0.0, type: library}"
	for _, c := range []struct {
		name    string
		files   files
		changed int
		want    string
	}{
		{"dict through two helpers", files{
			"values.yaml": "{a: false, x: {on1: false}}", "templates/a.yaml": configMap + `{{ if .Values.a }}{{ template "outer" . }}{{ end }}`,
			"templates/_h.tpl": inner + `{{ define "outer" }}{{ include "inner" (dict "opt" .Values.x "root" $) }}{{ end }}`,
		}, 1, "--set a=true --set x.on1=true"},
		{"local library", files{
			"Chart.yaml": chart("repository: 'file://../sub'"), "values.yaml": "opt: {on1: false}", "templates/a.yaml": configMap + `{{ include "inner" .Values }}`,
			"charts/sub/Chart.yaml": library, "charts/sub/templates/_h.tpl": inner + "{{ define \"unused\" }}\n«a¦b»\n{{ end }}",
		}, 1, "--set opt.on1=true"},
		{"unused helper of the chart's own", files{"templates/_h.tpl": inner}, 1, "unreached templates/_h.tpl:2"},
		{"helper of the notes", files{"values.yaml": "opt: {}", "templates/_h.tpl": inner, "templates/NOTES.txt": `{{ include "inner" .Values }}`}, 0, ""},
		{"condition, alias and global", files{
			"Chart.yaml": chart("alias: db, condition: db.enabled"), "values.yaml": "db: {enabled: false}",
			"charts/sub/Chart.yaml": sub, "charts/sub/values.yaml": "{a: false, global: {b: false}}",
			"charts/sub/templates/a.yaml": configMap + "{{ if and .Values.a .Values.global.b }}\n  key: «a¦b»\n{{ end }}",
		}, 1, "--set db.a=true --set db.enabled=true --set global.b=true"},
		{"tag", files{
			"Chart.yaml": chart("tags: [extra]"), "values.yaml": "tags: {extra: false}",
			"charts/sub/Chart.yaml": sub, "charts/sub/templates/a.yaml": configMap + "  key: «a¦b»",
		}, 1, "--set tags.extra=true"},
		{"switched-off subchart that does not parse", files{
			"Chart.yaml": chart("condition: sub.enabled"), "values.yaml": "sub: {enabled: false}",
			"charts/sub/Chart.yaml": sub, "charts/sub/templates/a.yaml": configMap + "  key: «a¦{{ if }}»",
		}, 1, "--set sub.enabled=true"},
		{"chart that does not parse", files{"templates/a.yaml": configMap + "  key: «a¦{{ if }}»"}, 0, ""},
	} {
		t.Run(c.name, func(t *testing.T) {
			if plan := expect(t, c.files, c.want); plan.Changed != c.changed {
				t.Errorf("%d lines changed, want %d", plan.Changed, c.changed)
			}
		})
	}
}

func TestSamples(t *testing.T) {
	const ranged = configMap + "{{- range .Values.items }}\n  {{ .key }}: «a¦b»{{ .to.host }}\n{{- end }}\n"
	const printed = configMap + "{{- with .Values.level }}\n  level: «a¦b»{{ . }}\n{{- end }}\n"
	for _, c := range []struct {
		name  string
		files files
		want  string
	}{
		{"Kubernetes type, whatever the name", files{
			"values.yaml":      "spread: []\n# - effect: NoSchedule|NoExecute\n",
			"templates/a.yaml": deployment + "      {{- with .Values.spread }}\n      tolerations:\n      {{- toYaml . | nindent «6¦8» }}\n      {{- end }}\n",
		}, `--set-json spread=[{"effect":"NoSchedule","key":"spread","operator":"Exists"}]`},
		{"type of the base's place, where the change misspells it", files{
			"templates/a.yaml": deployment + "      {{- with .Values.grace }}\n      «activeDeadlineSeconds¦deadline»: {{ . }}\n      {{- end }}\n",
		}, "--set grace=600"},
		{"volume for a mount", files{
			"values.yaml": "{mounts: [], volumes: []}",
			"templates/a.yaml": deployment + "          {{- with .Values.mounts }}\n          volumeMounts: {{ toYaml . | nindent «10¦12» }}\n          {{- end }}\n" +
				"      volumes: {{ toYaml .Values.volumes | nindent 8 }}\n",
		}, `--set-json mounts=[{"mountPath":"/mounts","name":"mounts"}] --set-json volumes=[{"emptyDir":{},"name":"mounts"}]`},
		{"type for a field of a Service", files{
			"values.yaml": "{type: ClusterIP, policy: ''}",
			"templates/a.yaml": "apiVersion: v1\nkind: Service\nmetadata: {name: web}\nspec:\n  ports: [{port: 80}]\n  type: {{ .Values.type }}\n" +
				"  {{- with .Values.policy }}\n  externalTrafficPolicy: {{ .« ¦ | quote »}}\n  {{- end }}\n",
		}, "--set policy=Local --set type=LoadBalancer"},
		{"host for an Ingress", files{
			"values.yaml": "{enabled: false, names: []}",
			"templates/a.yaml": "{{ if .Values.enabled }}\napiVersion: networking.k8s.io/v1\nkind: Ingress\nmetadata: {name: «a¦b»}\nspec:\n  rules:\n" +
				"  {{- range .Values.names }}\n  - host: {{ . }}\n  {{- end }}\n{{ end }}",
		}, `--set enabled=true --set-json names=["sample.example.com"]`},
		{"fields that the template reads", files{"values.yaml": "items: []", "templates/a.yaml": ranged},
			`--set-json items=[{"key":"sample","to":{"host":"sample.example.com"}}]`},
		{"comment below the key", files{"values.yaml": "items: []\n  # - key: k\n  #   to: {host: h}\n", "templates/a.yaml": ranged},
			`--set-json items=[{"key":"k","to":{"host":"h"}}]`},
		{"key in a comment", files{"values.yaml": "## How much to say.\n## Ref: https://example.com\n# level: debug\n", "templates/a.yaml": printed}, "--set level=debug"},
		{"ci file", files{"ci/a-values.yaml": "level: warn", "templates/a.yaml": printed}, "--set level=warn"},
		{"no ci value for a Secret", files{
			"ci/a-values.yaml": "level: hunter2", "templates/a.yaml": strings.NewReplacer("ConfigMap", "Secret", "data:", "stringData:").Replace(printed),
		}, "--set level=sample"},
		{"schema", files{
			"values.schema.json": `{"properties": {"level": {"$ref": "#/$defs/l"}}, "$defs": {"l": {"enum": ["", "info"]}}}`,
			"ci/a-values.yaml":   "level: refused", "templates/a.yaml": printed,
		}, "--set level=info"},
		{"blank value on a line that renders", files{
			"values.yaml": "labels: {}", "templates/a.yaml": strings.Replace(configMap, "data:", "  labels: {{ toYaml .Values.labels | «nindent¦indent» 4 }}\ndata:", 1),
		}, "--set labels.labels=sample"},
		{"blank value with a default", files{"templates/a.yaml": configMap + `  key: {{ .Values.x | default "«a¦b»" }}`}, ""},
	} {
		t.Run(c.name, func(t *testing.T) { expect(t, c.files, c.want) })
	}
}

func TestRefusalsAndFaults(t *testing.T) {
	on := func(body string) string { return configMap + "{{- if .Values.a }}\n" + body + "\n{{- end }}\n" }
	for _, c := range []struct{ name, template, schema, want string }{
		{"required is supplied", on("  key: «a¦b»\n  queue: {{ required \"x\" .Values.queue }}"), "", "--set a=true --set queue=sample"},
		{"fail is avoided", on("  key: «a¦b»\n{{- if not .Values.b }}{{ fail \"x\" }}{{ end }}"), "", "--set a=true --set b=true"},
		{"fail cannot be avoided", on("  key: «a¦b»\n{{- if not (lookup \"v1\" \"Pod\" \"\" \"\") }}{{ fail \"x\" }}{{ end }}"), "", "unreached templates/a.yaml:8"},
		{"fail is the change", on(`{{ fail "«a¦b»" }}`), "", ""},
		{"schema wants a key", on("  key: «a¦b»"), `{"if": {"properties": {"a": {"const": true}}}, "then": {"required": ["queue"]}}`, "--set a=true --set queue=true"},
		{"schema refuses", on("  key: «a¦b»"), `{"properties": {"a": {"const": false}}}`, "unreached templates/a.yaml:8"},
		{"head fails", on("  key: «a¦{{ .Values.no.such }}b»"), "", "--set a=true; --set a=true --set no.such=sample (new)"},
		{"head is not YAML", on("  key: «a¦a: b»"), "", "--set a=true"},
		{"both fail", on("  key: «a¦b»: c"), "", "--set a=true; unreached templates/a.yaml:8"},
		{"new option", configMap + "«¦{{- if .Values.c }}\n  key: a\n{{- end }}\n»", "", "--set c=true (new)"},
		{"renders alike", on("{{- $unused := «1¦2» }}"), "", ""},
		{"only the base renders otherwise", on("{{- $unused := 1 }}«\n  key: a¦»"), "", "--set a=true"},
	} {
		t.Run(c.name, func(t *testing.T) {
			contents := files{"values.yaml": "{a: false, b: false}", "templates/a.yaml": c.template}
			if c.schema != "" {
				contents["values.schema.json"] = c.schema
			}
			expect(t, contents, c.want)
		})
	}
}

func switches(count int, condition, body func(i int) string) files {
	template := configMap
	for i := range count {
		template += fmt.Sprintf("{{- if %s }}\n  key%d: %s\n{{- end }}\n", condition(i), i, body(i))
	}
	return files{"values.yaml": "mode: none", "templates/a.yaml": template}
}

func own(i int) string       { return fmt.Sprint(".Values.s", i) }
func harmless(int) string    { return "«a¦b»" }
func exclusive(i int) string { return fmt.Sprintf(`eq .Values.mode "m%d"`, i) }

func TestMerging(t *testing.T) {
	if plan := find(t, pair(t, switches(40, own, harmless))); len(plan.Variants) != 1 || len(plan.Variants[0].Lines) != 40 || plan.Renders != 2 {
		t.Errorf("40 switches should take one variant and one render: %+v", plan)
	}
	oneFails := func(i int) string { return map[bool]string{true: "«a¦a: b»", false: "«a¦b»"}[i == 2] }
	expect(t, switches(4, own, oneFails), "--set s2=true; --set s0=true --set s1=true --set s3=true")
	expect(t, switches(2, exclusive, harmless), "--set mode=m0; --set mode=m1")
	expect(t, files{"templates/a.yaml": switches(1, own, harmless)["templates/a.yaml"] + "«¦{{- if .Values.c }}\n  c: a\n{{- end }}\n»"},
		"--set c=true (new); --set s0=true")
}

func TestLimits(t *testing.T) {
	for _, count := range []int{variant.MaxVariants + 2, variant.MaxRenders + 10} {
		plan := find(t, pair(t, switches(count, exclusive, harmless)))
		if len(plan.Variants) != variant.MaxVariants || len(plan.Unreached) != count-variant.MaxVariants || plan.Renders > variant.MaxRenders+3 {
			t.Errorf("%d lines: %d variants, %d unreached, %d renders", count, len(plan.Variants), len(plan.Unreached), plan.Renders)
		}
	}
}

func TestTargets(t *testing.T) {
	chart := pair(t, files{"templates/a.yaml": configMap + "{{- if and .Values.a .Values.m.b }}\n  key: «a¦b»\n{{- end }}\n", "values.yaml": "m: {}"})
	with := func(values string, set unit.Overrides) variant.Pair {
		head, base := *chart.Head, *chart.Base
		head.Values, head.Set, base.Values, base.Set = []byte(values), set, []byte(values), set
		return variant.Pair{Head: &head, Base: &base}
	}
	reaches := with(`{"a": true, "m": {"b": true}}`, unit.Overrides{})
	if plan := find(t, chart, reaches, chart); summary(plan) != "" || plan.Changed != 1 || plan.Renders != 2 {
		t.Errorf("the search should stop at the target that reaches the line: %+v", plan)
	}
	if plan := find(t, chart, with(`{"a": true}`, unit.Overrides{})); summary(plan) != "--set m.b=true" || plan.Variants[0].Target != 1 {
		t.Errorf("the variant should build on the closest target: %+v", plan)
	}
	if plan := find(t, variant.Pair{Head: chart.Head}); !reflect.DeepEqual(plan, variant.Plan{}) {
		t.Errorf("no base, and yet %+v", plan)
	}
	for _, target := range []variant.Pair{
		with(`{"a": false, "m": null}`, unit.Overrides{}),
		with("{}", unit.Overrides{Values: []string{"a=false"}, JSON: []string{`m={"b":false}`}}),
	} {
		plan := find(t, target)
		if len(plan.Variants) != 1 {
			t.Fatalf("%+v", plan)
		}
		values, err := render.Input{Release: plan.Variants[0].On(target.Head)}.Values()
		if want := map[string]any{"a": true, "m": map[string]any{"b": true}}; err != nil || !reflect.DeepEqual(values, want) {
			t.Errorf("the variant should win over the target's values, got %v, %v", values, err)
		}
	}
	// Helm applies --set-string last, and no string is a boolean.
	if got := summary(find(t, with("{}", unit.Overrides{Strings: []string{"a="}}))); got != "--set m.b=true --set-string a=sample" {
		t.Errorf("got %s", got)
	}
}

func TestCancelled(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := variant.Find(ctx, variant.Options{Targets: []variant.Pair{pair(t, switches(2, own, harmless))}}); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}
