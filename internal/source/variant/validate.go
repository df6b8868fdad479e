package variant

import (
	"context"
	"encoding/json"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/apiserver/pkg/endpoints/request"
	"k8s.io/apiserver/pkg/registry/rest"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/kubernetes/pkg/api/legacyscheme"
	_ "k8s.io/kubernetes/pkg/apis/apps/install" // These add defaults and conversions to legacyscheme.
	_ "k8s.io/kubernetes/pkg/apis/autoscaling/install"
	_ "k8s.io/kubernetes/pkg/apis/batch/install"
	"k8s.io/kubernetes/pkg/apis/core"
	_ "k8s.io/kubernetes/pkg/apis/core/install" // So do these.
	_ "k8s.io/kubernetes/pkg/apis/networking/install"
	_ "k8s.io/kubernetes/pkg/apis/policy/install"
	"k8s.io/kubernetes/pkg/capabilities"
	"k8s.io/kubernetes/pkg/registry/apps/daemonset"
	"k8s.io/kubernetes/pkg/registry/apps/deployment"
	"k8s.io/kubernetes/pkg/registry/apps/statefulset"
	"k8s.io/kubernetes/pkg/registry/autoscaling/horizontalpodautoscaler"
	"k8s.io/kubernetes/pkg/registry/batch/cronjob"
	"k8s.io/kubernetes/pkg/registry/batch/job"
	"k8s.io/kubernetes/pkg/registry/core/configmap"
	"k8s.io/kubernetes/pkg/registry/core/persistentvolumeclaim"
	"k8s.io/kubernetes/pkg/registry/core/secret"
	"k8s.io/kubernetes/pkg/registry/core/service"
	"k8s.io/kubernetes/pkg/registry/networking/ingress"
	"k8s.io/kubernetes/pkg/registry/networking/networkpolicy"
	"k8s.io/kubernetes/pkg/registry/policy/poddisruptionbudget"
	kjson "sigs.k8s.io/json"

	"github.com/driftgate/driftgate/internal/object"
)

// strategies are the API server's own, for the kinds whose rules samples are most likely to break.
var strategies = map[string]rest.RESTCreateStrategy{
	"ConfigMap": configmap.Strategy, "CronJob": cronjob.Strategy, "DaemonSet": daemonset.Strategy, "Deployment": deployment.Strategy,
	"HorizontalPodAutoscaler": horizontalpodautoscaler.Strategy, "Ingress": ingress.Strategy, "Job": job.Strategy,
	"NetworkPolicy": networkpolicy.Strategy, "PersistentVolumeClaim": persistentvolumeclaim.Strategy,
	"PodDisruptionBudget": poddisruptionbudget.Strategy, "Secret": secret.Strategy, "Service": service.Strategy, "StatefulSet": statefulset.Strategy,
}

// faultsIn counts what an API server would hold against an object. It only steers the search: the install decides.
// A custom resource has no faults here, and neither has a test, which nothing installs.
func faultsIn(manifest object.Manifest) int {
	kind := manifest.GroupVersionKind()
	typed, err := scheme.Scheme.New(kind)
	if err != nil || strings.HasPrefix(manifest.GetAnnotations()[object.HelmHook], "test") {
		return 0
	}
	encoded, err := json.Marshal(manifest.Object)
	if err != nil {
		return 1
	}
	unknown, err := kjson.UnmarshalStrict(encoded, typed)
	if err != nil {
		return 1
	}
	strategy := strategies[kind.Kind]
	if strategy == nil {
		return len(unknown)
	}
	internal, _, err := legacyscheme.Codecs.UniversalDecoder().Decode(encoded, nil, nil)
	if err != nil {
		return len(unknown) // Its version is no longer served.
	}
	metadata, err := meta.Accessor(internal)
	if err != nil {
		return 1
	}
	metadata.SetNamespace("default")
	metadata.SetUID("sample")
	capabilities.Setup(true, 0) // Privileged containers are allowed, as in the clusters that run the checks.
	ctx := request.WithRequestInfo(context.Background(), &request.RequestInfo{APIGroup: kind.Group, APIVersion: kind.Version})
	if svc, isService := internal.(*core.Service); isService && svc.Spec.ClusterIP != "" && len(svc.Spec.ClusterIPs) == 0 {
		svc.Spec.ClusterIPs = []string{svc.Spec.ClusterIP}
	}
	strategy.PrepareForCreate(ctx, internal)
	return len(unknown) + len(slices.DeleteFunc(strategy.Validate(ctx, internal), isAllocated))
}

// isAllocated reports whether an error is about a field that the server would have filled in by now.
func isAllocated(err *field.Error) bool {
	return err.Type == field.ErrorTypeRequired && (err.Field == "spec.healthCheckNodePort" || err.Field == "spec.ipFamilies")
}
