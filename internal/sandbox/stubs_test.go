package sandbox

import (
	"net/http"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/driftgate/driftgate/internal/object"
)

func TestWhichKindsGetAStub(t *testing.T) {
	for want, kinds := range map[bool]string{
		false: `Deployment.apps Deployment.app Deploymnet.apps Deployment.apps.k8s.io Deployment.apps.kubernetes.io ConfigMap.core.k8s.io
			CronJob.batch.k8s.io Ingress.network.k8s.io Ingress.gateway.networking.k8s.io HorizontalPodAutoscaler.autoscaling.k8s.io
			Role.rbac.authorisation.k8s.io Role.rbac.authorization.k8.io Role.rbac.authorization Ingress.networking.k8s.oi
			CustomResourceDefinition.apiextension.k8s.io Widget.nodot`,
		true: `HTTPRoute.gateway.networking.k8s.io VolumeSnapshot.snapshot.storage.k8s.io VerticalPodAutoscaler.autoscaling.k8s.io
			Service.serving.knative.dev Ingress.networking.internal.knative.dev NetworkPolicy.projectcalico.org Role.iam.aws.upbound.io
			PodGroup.scheduling.x-k8s.io PodGroup.scheduling.sigs.k8s.io StorageVersionMigration.migration.k8s.io
			NetworkPolicy.networking.gke.io ServiceMonitor.monitoring.coreos.com`,
	} {
		for kind := range strings.FieldsSeq(kinds) {
			if definable(schema.ParseGroupKind(kind)) != want {
				t.Errorf("%s gets a stub: %t", kind, !want)
			}
		}
	}
}

func TestOnlyAMalformedStubOrNamespaceIsLeftToTheInstall(t *testing.T) {
	invalid := func(cause metav1.StatusCause) *metav1.Status {
		refused := refusal(422, metav1.StatusReasonInvalid, "a policy says no")
		refused.Details = &metav1.StatusDetails{Causes: []metav1.StatusCause{cause}}
		return refused
	}
	for name, c := range map[string]struct {
		answer *metav1.Status
		fails  bool
	}{
		"an invalid name": {invalid(metav1.StatusCause{Field: "metadata.name"}), false},
		"a policy":        {invalid(metav1.StatusCause{Message: "no"}), true},
		"a webhook":       {refusal(400, "", "admission webhook denied the request"), true},
		"a broken one":    {refusal(500, metav1.StatusReasonInternalError, "failed calling webhook"), true},
		"a busy server":   {refusal(429, metav1.StatusReasonTooManyRequests, "later"), true},
	} {
		t.Run(name, func(t *testing.T) {
			s := newServer(t)
			s.refuse = func(method, _, _ string) *metav1.Status {
				if method == http.MethodGet {
					return nil
				}
				return c.answer
			}
			box := s.open(onEmbedded)
			made, err := box.SupplyCRDs(t.Context(), []object.Manifest{{Unstructured: parse(t, "{apiVersion: example.org/v1, kind: Widget, metadata: {name: a}}")}})
			if made || (err != nil) != c.fails {
				t.Errorf("the stub: %t, %v", made, err)
			}
			if err := box.EnsureNamespace(t.Context(), parse(t, stated("Namespace", "", "shop")), true); (err != nil) != c.fails {
				t.Errorf("the namespace: %v", err)
			}
		})
	}
}
