package edit

import (
	"fmt"
	"reflect"
	"strings"
	"testing"
)

func parseOne(t *testing.T, body string) Edit {
	t.Helper()
	edits, err := Parse("edits.yaml", []byte("- {id: mine, object: Kind/web, "+body+"}"))
	if err != nil {
		t.Fatal(err)
	}
	return edits[0]
}

var goodFiles = []string{
	`[{"id": "a", "object": "Service\/web", "patch": [{"op": "add", "path": "/a~1b", "value": null}]}]`,
	"\ufeff---\r\n- id: a\r\n  object: Service/web\r\n  patch:\r\n    - {op: add, path: /a~1b, value: null}\r\n---\r\n",
}

var badFiles = map[string]string{
	"":                                      "lists no edits",
	"[]":                                    "lists no edits",
	"id: a":                                 "must be a list",
	"[{":                                    "not a JSON or YAML list",
	"[]\n---\n[]":                           "second document",
	"[{id: a, id: b}]":                      "already set",
	`[{"id": "a", "id": "b"}]`:              "duplicate field",
	"[{ID: a}]":                             `unknown field "ID"`,
	"[{id: 1}]":                             "are strings",
	"[null]":                                `entry 1: "id" is missing`,
	"[{id: a b}]":                           "letters, digits",
	"[{id: a, object: web}]":                "Kind/name",
	"[{id: a, object: A/b}]":                "changes nothing",
	`[{id: a, object: A/b, manager: "\n"}]`: "printable",

	"[&e {id: a, object: A/b, delete: true}, *e]":                                                    "entries 1 and 2",
	"[{id: a, object: A/b, delete: true, patch: [{op: remove, path: /a}]}]":                          "two edits",
	"[{id: a, object: A/b, patch: [{op: set, path: /a}]}]":                                           `patch step 1: op "set"`,
	"[{id: a, object: A/b, patch: [{op: add, path: /a}]}]":                                           `needs a "value"`,
	"[{id: a, object: A/b, patch: [{op: move, path: /a}]}]":                                          "JSON pointer",
	"[{id: a, object: A/b, patch: [{op: remove, path: spec.a}]}]":                                    "JSON pointer",
	"[{id: a, object: A/b, patch: [{op: remove, path: /metadata/name}]}]":                            "identifies the object",
	"[{id: a, object: A/b, patch: [{op: remove, path: /status/a}]}]":                                 "status belongs",
	"[{id: a, object: A/b, subresource: status, patch: [{op: remove, path: /a}]}]":                   "not supported",
	"[{id: a, object: A/b, subresource: scale, patch: [{op: add, path: /spec/replicas, value: x}]}]": "whole number",
}

func TestParse(t *testing.T) {
	want := []Edit{{ID: "a", Object: "Service/web", Patch: []Operation{{Op: "add", Path: "/a~1b", Value: []byte("null")}}}}
	for _, file := range goodFiles {
		if got, err := Parse("edits", []byte(file)); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%q: got %+v, %v", file, got, err)
		}
	}
	for file, want := range badFiles {
		_, err := Parse("my-edits", []byte(file))
		if message := fmt.Sprint(err); !strings.HasPrefix(message, "my-edits: ") || !strings.Contains(message, want) {
			t.Errorf("%q: got %s, want %q", file, message, want)
		}
	}
}

func FuzzParse(f *testing.F) {
	for _, file := range goodFiles {
		f.Add([]byte(file))
	}
	for file := range badFiles {
		f.Add([]byte(file))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		edits, err := Parse("fuzz", data)
		if err != nil {
			return
		}
		if again, err := Parse("again", encode(edits)); err != nil || len(again) != len(edits) {
			t.Fatalf("what was accepted does not survive being written: %v", err)
		}
		live := sample(t, "Deployment")
		for _, e := range edits {
			if edited, err := e.Apply(live); (edited == nil) == (err == nil) || !strings.HasPrefix(e.Kubectl(live, strings.Clone), "kubectl ") {
				t.Fatalf("%+v gives %v, %v", e, edited, err)
			}
		}
	})
}

func TestApply(t *testing.T) {
	widget := sample(t, "Widget")
	edited, err := parseOne(t, "patch: [{op: replace, path: /spec/size, value: 9}]").Apply(widget)
	if want := (fields{"size": int64(9), "total": int64(9007199254740993)}); err != nil || !reflect.DeepEqual(edited.Object["spec"], want) {
		t.Errorf("got %#v, %v", edited, err)
	}
	for _, body := range []string{
		"delete: true",
		"patch: [{op: replace, path: /data/missing, value: x}]",
		"patch: [{op: test, path: /data/token, value: x}, {op: remove, path: /data}]",
		"patch: [{op: move, from: /kind, path: /other}]",
	} {
		_, err := parseOne(t, body).Apply(sample(t, "Secret"))
		if message := fmt.Sprint(err); !strings.Contains(message, `edit "mine"`) || strings.Contains(message, "cGFzdGVk") {
			t.Errorf("%s: got %s", body, message)
		}
	}
}

func TestKubectlForTheCatalogue(t *testing.T) {
	for _, test := range []struct{ kind, id, want string }{
		{"Deployment", "replicas-scale", "kubectl scale deployment.apps/web -n shop --replicas=5"},
		{"Deployment", "env-change-set", "kubectl set env deployment.apps/web -n shop -c app PASSWORD=edited"},
		{"Deployment", "env-add-set", "kubectl set env deployment.apps/web -n shop -c app DEBUG=1"},
		{"CronJob", "env-add-set", "kubectl set env cronjob.batch/report -n shop -c report DEBUG=1"},
		{"Deployment", "image-change-set", "kubectl set image deployment.apps/web -n shop app=example.invalid/web:hotfix"},
		{"Deployment", "label-overwrite", "kubectl label deployment.apps/web -n shop --overwrite tier=edited"},
		{"Deployment", "annotation-overwrite", "kubectl annotate deployment.apps/web -n shop --overwrite example.com/team=edited"},
		{"ClusterRoleBinding", "object-delete", "kubectl delete clusterrolebinding.rbac.authorization.k8s.io/web"},
		{"Role", "object-delete", `kubectl delete 'role.rbac.authorization.k8s.io/it'"'"'s $(web)' -n shop`},
		{"Service", "service-port-remove", `kubectl patch service/web -n shop --type=json --field-manager=kubectl-edit -p '[{"op":"remove","path":"/spec/ports/1"}]'`},
	} {
		live := sample(t, test.kind)
		if got := byID(asRendered(live))[test.id].Kubectl(live, strings.Clone); got != test.want {
			t.Errorf("%s:\n got %s\nwant %s", test.id, got, test.want)
		}
	}
}

func TestKubectlForAUsersEdits(t *testing.T) {
	for _, test := range []struct{ kind, body, want string }{
		{"Deployment", "manager: hpa, subresource: scale, patch: [{op: replace, path: /spec/replicas, value: 0}]",
			`--subresource=scale --type=merge --field-manager=hpa -p '{"spec":{"replicas":0}}'`},
		{"Deployment", "manager: kubectl-label, patch: [{op: remove, path: /metadata/labels/helm.sh~1chart}]", "-n shop helm.sh/chart-"},
		{"Deployment", "manager: kubectl-set, patch: [{op: remove, path: " + mainPath + "/image}]", "--type=json --field-manager=kubectl-set"},
		{"Secret", "patch: [{op: test, path: /data/token, value: hunter2}, {op: add, path: /data/a, value: hunter2}]", editedSecretValue},
		{"Secret", "patch: [{op: add, path: /stringData, value: {a: hunter2}}]", `{"a":"` + editedSecretValue},
	} {
		if got := parseOne(t, test.body).Kubectl(sample(t, test.kind), strings.Clone); !strings.Contains(got, test.want) || strings.Contains(got, "hunter2") {
			t.Errorf("%s:\n got %s\nwant %s", test.body, got, test.want)
		}
	}
}
