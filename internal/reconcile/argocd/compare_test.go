package argocd

import (
	"reflect"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/managedfields"

	"github.com/driftgate/driftgate/internal/object"
	"github.com/driftgate/driftgate/internal/reconcile/spec"
	"github.com/driftgate/driftgate/internal/unit"
)

func pod(container string) string {
	return "{apiVersion: v1, kind: Pod, metadata: {name: a}, spec: {containers: [{name: c, " + container + "}]}}"
}

func thing(fields string) string {
	return "{apiVersion: example.com/v1, kind: Thing, metadata: {name: a}, spec: {" + fields + "}}"
}

func TestNormalize(t *testing.T) {
	for from, want := range map[string]string{
		pod("resources: {limits: {cpu: 0.5, memory: 1024Mi}}, env: [], tty: false"): pod("resources: {limits: {cpu: 500m, memory: 1Gi}}"),
		pod("colour: blue, env: []"): pod("colour: blue, env: []"),
		thing("cpu: 0.5, env: []"):   thing("cpu: 0.5, env: []"),
		"{apiVersion: v1, kind: Secret, metadata: {name: a, creationTimestamp: null}, stringData: {a: b}, data: {c: null}}": "{apiVersion: v1, kind: Secret, metadata: {name: a}, data: {a: Yg==, c: ''}}",
		"{apiVersion: rbac.authorization.k8s.io/v1, kind: Role, metadata: {name: a}, rules: []}":                            "{apiVersion: rbac.authorization.k8s.io/v1, kind: Role, metadata: {name: a}, rules: null}",
	} {
		original := one(t, from)
		if got := normalize(original); !reflect.DeepEqual(got, one(t, want)) {
			t.Errorf("%s: got %s", from, encode(got))
		}
		if !reflect.DeepEqual(original, one(t, from)) {
			t.Errorf("%s was changed", from)
		}
	}
}

// drift returns the fields that Argo CD sees as out of sync.
func drift(t *testing.T, r *Reconciler, s spec.Spec, desired, live *unstructured.Unstructured) string {
	t.Helper()
	live.SetResourceVersion("1")
	round := r.compare(t.Context(), desired, live, options{Spec: s})
	if round.Err != nil || round.Drift != (len(round.Seen) > 0) {
		t.Fatalf("%s: got %+v", encode(desired), round)
	}
	return strings.Join(round.Seen.Fields(), " ")
}

func TestThreeWay(t *testing.T) {
	set := func(claim string) string {
		return "{apiVersion: apps/v1, kind: StatefulSet, metadata: {name: a}, spec: {volumeClaimTemplates: [{metadata: {name: d}, " + claim + "}]}}"
	}
	rollout := func(cpu string) string {
		return "{apiVersion: argoproj.io/v1alpha1, kind: Rollout, metadata: {name: a}, spec: {template: {spec: {containers: [{name: c, resources: {limits: {cpu: " + cpu + "}}}]}}}}"
	}
	for _, c := range []struct{ name, applied, desired, live, want string }{
		{"an edit", pod("image: a"), pod("image: a"), pod("image: b"), "spec.containers[c].image"},
		{"an edit with no last-applied", "", pod("image: a"), pod("image: b"), "spec.containers[c].image"},
		{"an added item", pod("env: [{name: A}]"), pod("env: [{name: A}]"), pod("env: [{name: A}, {name: B}]"), ""},
		{"a dropped field", pod("workingDir: /a"), pod(""), pod("workingDir: /a"), "spec.containers[c].workingDir"},
		{"a dropped field with no last-applied", "", pod(""), pod("workingDir: /a"), ""},
		{"a dropped default", pod("terminationMessagePolicy: File"), pod(""), pod("terminationMessagePolicy: File"), ""},
		{"a claim template's defaults", set("spec: {}"), set("spec: {}"), set("spec: {volumeMode: Filesystem}, status: {phase: Pending}"), ""},
		{"a custom resource's edit", thing("size: 1"), thing("size: 1"), thing("size: 2, added: true"), "spec.size"},
		{"a custom resource's defaults", thing("list: [{a: 1}]"), thing("list: [{a: 1}]"), thing("list: [{a: 1, b: 2}]"), ""},
		{"an empty list that the server dropped", thing("list: []"), thing("list: []"), thing(""), "spec.list"},
		{"a Rollout's quantities", rollout("0.5"), rollout("0.5"), rollout("500m"), ""},
		{"a Rollout's edit", rollout("0.5"), rollout("0.5"), rollout("600m"), "spec.template.spec.containers[c].resources.limits.cpu"},
	} {
		live := one(t, c.live)
		if c.applied != "" {
			object.SetMetadata(live, "annotations", object.LastApplied, string(encode(one(t, c.applied))))
		}
		if got := drift(t, &Reconciler{}, spec.Spec{}, one(t, c.desired), live); got != c.want {
			t.Errorf("%s: got %q, want %q", c.name, got, c.want)
		}
	}
}

func owned(obj *unstructured.Unstructured, by string, operation metav1.ManagedFieldsOperationType, fields string) *unstructured.Unstructured {
	obj.SetManagedFields([]metav1.ManagedFieldsEntry{{
		Manager: by, Operation: operation, APIVersion: obj.GetAPIVersion(), FieldsType: "FieldsV1", FieldsV1: metav1.NewFieldsV1(fields),
	}})
	return obj
}

func TestEmptyMetadataUnderServerSideApply(t *testing.T) {
	const crd, configMap = "apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition", "apiVersion: v1, kind: ConfigMap"
	for _, c := range []struct{ kind, desired, live, want string }{
		{crd, "labels: {}", "", "metadata.labels"},
		{crd, "annotations: {}", "", "metadata.annotations"},
		{crd, "labels: {}", "labels: {a: b}", ""},
		{crd, "", "", ""},
		{crd, "", "annotations: {" + object.LastApplied + ": '{}'}", ""},
		{configMap, "labels: {}", "", ""},
	} {
		document := func(metadata string) *unstructured.Unstructured {
			return one(t, "{"+c.kind+", metadata: {name: a, "+metadata+"}}")
		}
		r, live := &Reconciler{}, owned(document(c.live), manager, metav1.ManagedFieldsOperationApply, "{}")
		r.converters.Store(live.GroupVersionKind(), managedfields.NewDeducedTypeConverter())
		if got := drift(t, r, spec.Spec{ServerSideApply: true}, document(c.desired), live); got != c.want {
			t.Errorf("%+v: got %q", c, got)
		}
	}
}

func TestIgnoreRules(t *testing.T) {
	const image, pointer = "spec.containers[c].image", "/spec/containers/0/image"
	for _, c := range []struct {
		rule unit.IgnoreDifference
		want string
	}{
		{unit.IgnoreDifference{Kind: "Pod", JSONPointers: []string{"/absent", pointer}}, ""},
		{unit.IgnoreDifference{Group: "*", Kind: "*", JSONPointers: []string{pointer}}, ""},
		{unit.IgnoreDifference{Group: "apps", Kind: "Pod", JSONPointers: []string{pointer}}, image},
		{unit.IgnoreDifference{Kind: "Pod", Name: "other", JSONPointers: []string{pointer}}, image},
		{unit.IgnoreDifference{Kind: "Pod", JQPathExpressions: []string{`.spec.containers[] | select(.name == "c") | .image`}}, ""},
		{unit.IgnoreDifference{Kind: "Pod", JQPathExpressions: []string{".spec.absent[].image"}}, image},
		{unit.IgnoreDifference{Kind: "Pod", ManagedFieldsManagers: []string{"updater"}}, ""},
		{unit.IgnoreDifference{Kind: "Pod", ManagedFieldsManagers: []string{"other"}}, image},
	} {
		r := withSettings(unit.ArgoSettings{IgnoreDifferences: []unit.IgnoreDifference{c.rule}})
		desired := one(t, pod("image: a"))
		live := owned(one(t, pod("image: b")), "updater", metav1.ManagedFieldsOperationUpdate, `{"f:spec":{"f:containers":{"k:{\"name\":\"c\"}":{"f:image":{}}}}}`)
		if got := drift(t, r, spec.Spec{}, desired, live); got != c.want || r.Ignores(t.Context(), desired, live) != (c.want == "") {
			t.Errorf("%+v: got %q, want %q", c.rule, got, c.want)
		}
		sent, err := r.keepIgnored(t.Context(), desired, live)
		if err != nil || (len(object.Diff(sent, live)) == 0) != (c.want == "") {
			t.Errorf("%+v: RespectIgnoreDifferences sends %s (%v)", c.rule, encode(sent), err)
		}
	}
}

func TestAJQExpressionMustCompile(t *testing.T) {
	for expression, valid := range map[string]bool{".spec.replicas": true, ".spec[": false, "unheard(.spec)": false} {
		err := validateIgnoreRules([]unit.IgnoreDifference{{Kind: "Other", JQPathExpressions: []string{expression}}})
		if (err == nil) != valid {
			t.Errorf("%s: got %v", expression, err)
		}
	}
}
