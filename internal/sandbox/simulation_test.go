package sandbox

import (
	"path"
	"reflect"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"github.com/driftgate/driftgate/internal/object"
)

func TestTheServerGetsTheMarkAndTheReconcilerDoesNot(t *testing.T) {
	for _, c := range []struct{ kind, sent, stored string }{
		{"Pod", "spec: {}", "spec: {schedulingGates: [{name: driftgate-simulated}]}"},
		{"Pod", "spec: {$patch: delete}", "spec: {$patch: delete, schedulingGates: [{name: driftgate-simulated}]}"},
		{"Pod", "spec: {schedulingGates: [{name: own}]}", "spec: {schedulingGates: [{name: own}, {name: driftgate-simulated}]}"},
		{"Pod", "spec: {nodeName: worker}", "spec: {schedulingGates: [{name: worker/driftgate-simulated}]}"},
		{"HorizontalPodAutoscaler", "spec: {scaleTargetRef: {name: web}}", "spec: {scaleTargetRef: {name: web.driftgate-simulated}}"},
		{"ValidatingWebhookConfiguration", "webhooks: [{name: a}]", `webhooks: [{name: a, matchConditions: [{name: driftgate-simulated, expression: "false"}]}]`},
		{"Deployment", "spec: {template: {}}", "spec: {template: {}, paused: true}"},
		{"Deployment", "spec: {paused: true}", "spec: {paused: true}"},
		{"Deployment", "spec: {paused: false}", "spec: {paused: false}"},
		{"ConfigMap", "data: {a: b}", "data: {a: b}"},
	} {
		t.Run(c.kind+" "+c.sent, func(t *testing.T) {
			s := newServer(t)
			box, sent := s.open(onExisting), parse(t, stated(c.kind, "shop", "web", c.sent))
			create(t, box, stated(c.kind, "shop", "web", c.sent))
			stored := s.objects[path.Join(strings.ToLower(c.kind)+"s", sent.GetNamespace(), "web")]
			if want := parse(t, stated(c.kind, "shop", "web", c.stored)).Object; !reflect.DeepEqual(stored, want) {
				t.Errorf("the server has %v, want %v", stored, want)
			}
			applied, err := apply(t, box, stated(c.kind, "shop", "web", c.sent))
			must(t, err)
			read, err := box.Get(t.Context(), sent)
			must(t, err)
			listed, err := box.List(t.Context(), object.RefOf(sent).GroupKind, "", "")
			must(t, err)
			for _, seen := range []*unstructured.Unstructured{applied, read, &listed[0]} {
				if !reflect.DeepEqual(seen, sent) {
					t.Errorf("the reconciler sees %v, want %v", seen, sent)
				}
			}
		})
	}
}

func TestAnEditThatPausesADeploymentGetsTheField(t *testing.T) {
	s := newServer(t)
	box := s.open(onExisting)
	create(t, box, stated("Deployment", "shop", "web", "spec: {}"))
	s.takeWrites()
	edited, err := apply(t, box, stated("Deployment", "shop", "web", "spec: {paused: true}"))
	must(t, err)
	// The first takes the simulation's pause off, so that the second is a change and its writer the field's owner.
	s.wantWrites("PATCH deployments/web", "PATCH deployments/web")
	if object.Map(edited.Object, "spec")["paused"] != true {
		t.Errorf("the edit is hidden: %v", edited)
	}
}

func TestAPodThatCannotBeMarkedIsNotSent(t *testing.T) {
	s := newServer(t)
	client := s.open(onExisting).dynamic.Resource(corev1.SchemeGroupVersion.WithResource("pods")).Namespace("shop")
	_, err := client.Patch(t.Context(), "web", types.ApplyYAMLPatchType, []byte(stated("Pod", "shop", "web", "spec: {}")), metav1.PatchOptions{FieldManager: "test"})
	wantError(t, err, "is not JSON")
	s.wantWrites()
}
