package edit

import (
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strings"
	"testing"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"sigs.k8s.io/yaml"

	"github.com/driftgate/driftgate/fixtures"
)

const mainPath = "/spec/template/spec/containers/0"

func TestEveryKindIsListedOnceAndFitsASample(t *testing.T) {
	made := map[string]Edit{}
	for _, obj := range samples(t) {
		maps.Copy(made, byID(asRendered(obj)))
	}
	for _, kind := range Kinds() {
		if _, ok := made[kind.ID]; !ok || kind.Summary == "" || strings.Contains(kind.Summary, "%") {
			t.Errorf("%+v is listed twice, fits no sample or lacks a summary", kind)
		}
		delete(made, kind.ID)
	}
	if len(made) > 0 {
		t.Errorf("not listed: %v", made)
	}
}

func driftChart(t *testing.T) map[string]Subject {
	t.Helper()
	subjects := map[string]Subject{}
	files, _ := fs.Glob(fixtures.FS, "drift/chart/templates/*")
	for _, file := range files {
		data, _ := fixtures.FS.ReadFile(file)
		rendered := strings.ReplaceAll(string(data), `{{ "not-a-real-token" | b64enc }}`, "dG9rZW4=")
		for document := range strings.SplitSeq(rendered, "\n---\n") {
			obj := parseObject(t, document)
			s := asRendered(obj)
			if s.Custom {
				s.Schema = specSchema(t, "{type: object, properties: {size: {type: integer}, colour: {type: string}}}")
			}
			subjects[obj.GetKind()+"/"+obj.GetName()] = s
		}
	}
	return subjects
}

// effect lists the places that an edit adds, removes or changes.
func effect(t *testing.T, e Edit, s Subject) []string {
	t.Helper()
	if e.Delete {
		return []string{"deleted"}
	}
	edited, err := e.Apply(s.Live)
	if err != nil {
		t.Fatal(err)
	}
	return differences("", s.Live.Object, edited.Object)
}

func differences(path string, before, after any) []string {
	oldMap, isMap := before.(fields)
	newMap, _ := after.(fields)
	oldList, isList := before.([]any)
	newList, _ := after.([]any)
	var found []string
	switch {
	case before == nil || after == nil:
		return []string{fmt.Sprintf("%s added=%v", strings.Replace(path, "/data/extra", "/data/hotfix", 1), before == nil)}
	case isMap:
		both := maps.Clone(oldMap)
		maps.Copy(both, newMap)
		for _, key := range slices.Sorted(maps.Keys(both)) {
			found = append(found, differences(path+"/"+key, oldMap[key], newMap[key])...)
		}
	case isList && len(oldList) == len(newList):
		for i := range oldList {
			found = append(found, differences(fmt.Sprint(path, "/", i), oldList[i], newList[i])...)
		}
	case isList:
		return []string{fmt.Sprintf("%s %+d", path, len(newList)-len(oldList))}
	case before != after:
		return []string{path + " changed"}
	}
	return found
}

func TestTheCatalogueMakesTheRecordedEdits(t *testing.T) {
	data, _ := fixtures.FS.ReadFile("drift/edits.json")
	recorded, err := Parse("edits.json", data)
	if err != nil || len(recorded) != 42 {
		t.Fatalf("read %d edits: %v", len(recorded), err)
	}
	subjects := driftChart(t)
	for _, want := range recorded {
		s := subjects[want.Object]
		got, found := byID(s)[want.ID]
		if !found || got.Manager != want.Manager || got.Subresource != want.Subresource {
			t.Errorf("%s: got %+v", want.ID, got)
			continue
		}
		wantEffect := effect(t, want, s)
		if want.ID == "configmap-key-remove" {
			wantEffect = []string{"/data/greeting added=false"} // Either key will do.
		}
		if gotEffect := effect(t, got, s); !slices.Equal(gotEffect, wantEffect) {
			t.Errorf("%s: got %q, want %q", want.ID, gotEffect, wantEffect)
		}
	}
}

func TestTargetsAreStableAndValuesFree(t *testing.T) {
	wantSteps(t, asRendered(sample(t, "Deployment")), map[string]string{
		"label-change":               `replace /metadata/labels/tier "edited"`,
		"annotation-remove":          "remove /metadata/annotations/example.com~1team",
		"pod-annotation-change":      `replace /spec/template/metadata/annotations/example.com~1scrape "edited"`,
		"env-change":                 "replace " + mainPath + `/env/1/value "edited"`,
		"container-port-change":      "replace " + mainPath + "/ports/0/containerPort 8082",
		"request-change":             "replace " + mainPath + `/resources/requests/cpu "50m"`,
		"init-image-change":          `replace /spec/template/spec/initContainers/0/image "example.invalid/wait:hotfix"`,
		"init-limit-change":          `replace /spec/template/spec/initContainers/1/resources/limits/cpu "500m"`,
		"init-container-port-change": "replace /spec/template/spec/initContainers/1/ports/0/containerPort 1",
		"sidecar-image-change":       `replace /spec/template/spec/containers/1/image "example.invalid/logs:hotfix2"`,
		"sidecar-env-add":            `add /spec/template/spec/containers/1/env/- {"name":"DEBUG2","value":"1"}`,
	})
	wantSteps(t, asRendered(sample(t, "DaemonSet")), map[string]string{
		"pod-label-change":      "",
		"container-port-change": "replace " + mainPath + "/ports/0/containerPort 9101; replace " + mainPath + "/ports/0/hostPort 9101",
	})
}

func TestTheAddedRequestExceedsTheOldLimit(t *testing.T) {
	const resources = "/spec/template/spec/containers/0/resources"
	wantSteps(t, asRendered(parseObject(t, `{apiVersion: apps/v1, kind: Deployment,
		spec: {template: {spec: {containers: [{name: app, resources: {limits: {memory: 128Mi}}}]}}}}`)), map[string]string{
		"limit-change-request-add": "replace " + resources + `/limits/memory "256Mi"; add ` + resources + `/requests {"memory":"256Mi"}`,
	})
}

func TestOnlyWhatTheChartStatesIsChanged(t *testing.T) {
	wantSteps(t, Subject{
		Desired: parseObject(t, `{apiVersion: apps/v1, kind: Deployment, spec: {template: {spec: {containers: [
			{name: app, env: [{name: TWICE, value: a}, {name: TWICE, value: b}, {name: MODE, value: c}]}]}}}}`),
		Live: parseObject(t, `{apiVersion: apps/v1, kind: Deployment, metadata: {labels: {injected: x}},
			spec: {replicas: 1, strategy: {type: RollingUpdate}, template: {spec: {containers: [
			{name: injected, image: proxy, env: [{name: MODE, value: c}]},
			{name: app, env: [{name: MODE, value: c}, {name: TWICE, value: a}, {name: TWICE, value: b}]}]}}}}`),
	}, map[string]string{
		"env-remove":    "remove /spec/template/spec/containers/1/env/0",
		"replicas-edit": "", "replicas-scale": "", "strategy-recreate": "", "label-change": "", "sidecar-env-add": "",
	})
	wantSteps(t, Subject{
		Desired: parseObject(t, "{apiVersion: v1, kind: Secret, stringData: {user: app}}"),
		Live:    parseObject(t, "{apiVersion: v1, kind: Secret, type: Opaque, data: {other: eA==, user: YXBw}}"),
	}, map[string]string{"secret-key-remove": "remove /data/user"})
}

func TestObjectsThatTakeFewEdits(t *testing.T) {
	const always = "annotation-add label-add"
	for want, subjects := range map[string][]string{
		always: {"{apiVersion: v1, kind: Namespace}", "{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition}"},
		always + " object-delete": {
			"{apiVersion: batch/v1, kind: Job, spec: {template: {spec: {containers: [{name: a, image: b}]}}}}",
			"{apiVersion: v1, kind: ConfigMap, immutable: true, data: {a: b}}",
			"{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, aggregationRule: {}, rules: [{verbs: [get]}]}",
			`{apiVersion: v1, kind: ServiceAccount, metadata: {labels: {app.kubernetes.io/managed-by: Helm, helm.toolkit.fluxcd.io/name: a},
			  annotations: {meta.helm.sh/release-name: a, argocd.argoproj.io/tracking-id: a, kubectl.kubernetes.io/last-applied-configuration: a}}}`,
		},
		"annotation-add image-change label-add object-delete": {
			"{apiVersion: v1, kind: Pod, spec: {containers: [{name: a, image: b, env: [{name: A, value: b}]}]}}",
		},
	} {
		for _, text := range subjects {
			if got := strings.Join(slices.Sorted(maps.Keys(byID(asRendered(parseObject(t, text))))), " "); got != want {
				t.Errorf("%s:\n got %s\nwant %s", text, got, want)
			}
		}
	}
}

func specSchema(t *testing.T, spec string) *apiextensionsv1.JSONSchemaProps {
	t.Helper()
	var schema apiextensionsv1.JSONSchemaProps
	if err := yaml.UnmarshalStrict([]byte("properties: {spec: "+spec+"}"), &schema); err != nil {
		t.Fatal(err)
	}
	return &schema
}

func TestCustomResourcesKeepToTheirSchema(t *testing.T) {
	const change, add, remove = "custom-resource-change", "custom-resource-field-add", "custom-resource-field-remove"
	for _, test := range []struct{ spec, schema, id, want string }{
		{"a: x", "properties: {a: {type: string, enum: [x, z]}}", change, `replace /spec/a "z"`},
		{"a: x", "properties: {a: {type: string, enum: [x]}}", change, ""},
		{"a: 5", "properties: {a: {type: integer, maximum: 5}}", change, "replace /spec/a 4"},
		{"a: 5", "properties: {a: {type: integer, minimum: 5, maximum: 6, exclusiveMaximum: true}}", change, ""},
		{"a: 10", "properties: {a: {type: integer, multipleOf: 5}}", change, "replace /spec/a 15"},
		{"a: 10m", "properties: {a: {type: string, pattern: '^[0-9]+m$'}}", change, `replace /spec/a "7m"`},
		{"a: x, b: true", "properties: {a: {type: string, format: uri}}", change, "replace /spec/b false"},
		{"a: {b: 1}, c: [{d: 1}]", "properties: {a: {x-kubernetes-validations: [{rule: self == oldSelf}]}}", change, "replace /spec/c/0/d 2"},
		{"podSelector: {app: x}", "", change, ""},
		{"a: 1", "properties: {a: {}, b: {type: string, default: x}, c: {type: integer, minimum: 3}}", add, "add /spec/c 4"},
		{"a: 1", "properties: {a: {}, b: {type: string}}, oneOf: [{required: [a]}, {required: [b]}]", add, ""},
		{"a: 1", "x-kubernetes-preserve-unknown-fields: true", add, `add /spec/hotfix "edited"`},
		{"a: 1", "", add, ""},
		{"a: 1, b: 2, c: 3", "required: [a], properties: {b: {default: 2}}", remove, "remove /spec/c"},
	} {
		s := asRendered(parseObject(t, "{apiVersion: example.com/v1, kind: Widget, spec: {"+test.spec+"}}"))
		s.Schema = specSchema(t, "{type: object, "+test.schema+"}")
		wantSteps(t, s, map[string]string{test.id: test.want})
	}
}
