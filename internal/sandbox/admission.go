package sandbox

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/driftgate/driftgate/internal/object"
	"github.com/driftgate/driftgate/internal/pod"
)

// cacheLag covers the time that admission takes to see a new LimitRange or a namespace's new labels. It gives no sign of it.
const cacheLag = 300 * time.Millisecond

// admitPods asks the API server about the pod of each start, and fills in its refusal.
func (box *Sandbox) admitPods(ctx context.Context, release pod.Release, starts []pod.Start, workloads object.Set) error {
	lag := admissionLag(release)
	settle := sync.OnceFunc(func() { time.Sleep(lag) })
	quotas := map[string]func() ([]corev1.ResourceQuota, error){}
	var asked []*pod.Start
	for i, start := range starts {
		// A bare Pod that is there has been admitted.
		if namespace := start.Workload.Namespace; start.Workload.GroupKind != object.PodKind {
			asked = append(asked, &starts[i])
			quotas[namespace] = sync.OnceValues(func() ([]corev1.ResourceQuota, error) { return box.quotasIn(ctx, namespace) })
		}
	}
	return Each(asked, func(start *pod.Start) error {
		workload := workloads[start.Workload]
		candidate, leftOut := candidatePod(workload, start.Missing)
		key := fmt.Sprint(pod.Count(workload), candidate.Object)
		// The answer can change only if the release has a say in it.
		if refusal, known := box.podWatch.refusals.Load(key); known && lag == 0 {
			start.Refusal = refusal.(string)
			return nil
		}
		settle()
		admitted, refusal, err := box.dryRun(ctx, candidate)
		if admitted != nil {
			refusal, err = overQuota(admitted, pod.Count(workload), quotas[start.Workload.Namespace])
		}
		if err != nil {
			return err
		}
		if !slices.ContainsFunc(leftOut, func(topic string) bool { return policyOn(topic, refusal) }) {
			start.Refusal = box.Shorten(podInRefusal.ReplaceAllString(refusal, ""))
		}
		if lag == 0 {
			box.podWatch.refusals.Store(key, start.Refusal)
		}
		return nil
	})
}

// admissionLag is how long the API server may take to act on the release's own rules for pods; 0 if it has none.
func admissionLag(release pod.Release) time.Duration {
	var lag time.Duration
	for _, version := range []object.Set{release.Now, release.Earlier} {
		for ref, obj := range version {
			if ref.Group == "" && slices.Contains([]string{"LimitRange", "ResourceQuota", "Namespace"}, ref.Kind) {
				lag = cacheLag
			}
			for _, rule := range object.Items(obj.Object, "spec", "matchConstraints", "resourceRules") {
				resources, _, _ := unstructured.NestedStringSlice(rule, "resources")
				if IsPolicy(ref) && slices.ContainsFunc(resources, func(r string) bool { return r == "pods" || strings.HasPrefix(r, "*") }) {
					return policyRefresh
				}
			}
		}
	}
	return lag
}

// admissionFields are the fields of a pod's spec that go with each kind, and the word for it in a policy's message.
var admissionFields = map[schema.GroupKind]struct {
	topic  string
	fields []string
}{
	pod.AccountKind:       {"account", []string{"serviceAccountName", "serviceAccount"}},
	pod.PriorityClassKind: {"priority", []string{"priorityClassName", "priority", "preemptionPolicy"}},
	pod.RuntimeClassKind:  {"runtime", []string{"runtimeClassName", "overhead"}},
}

// candidatePod returns the workload's pod without the account and classes that are missing,
// so that the rest of admission still runs, and the topics of what it left out.
func candidatePod(workload *unstructured.Unstructured, missing []pod.Missing) (_ *unstructured.Unstructured, leftOut []string) {
	candidate := pod.Of(workload)
	for _, need := range missing {
		if need.ForAdmission() {
			leftOut = append(leftOut, admissionFields[need.Object.GroupKind].topic)
			for _, field := range admissionFields[need.Object.GroupKind].fields {
				unstructured.RemoveNestedField(candidate.Object, "spec", field)
			}
		}
	}
	// These differ each time that a Job is made.
	unstructured.RemoveNestedField(candidate.Object, "metadata", "labels", batchv1.ControllerUidLabel)
	unstructured.RemoveNestedField(candidate.Object, "metadata", "labels", "controller-uid")
	return candidate, leftOut
}

var (
	podInRefusal   = regexp.MustCompile(`^(pods "[^"]*" is forbidden|Pod "[^"]*" is invalid): `)
	deniedByPolicy = regexp.MustCompile(`(?s)denied (?:the )?request: (.*)`)
	// These are of objects that have just been seen to exist, or that a controller is about to write.
	notSeenYet = regexp.MustCompile(`error looking up service account|no PriorityClass with name|status unknown for quota`)
)

// policyOn reports whether a refusal is an admission policy's or a webhook's, and speaks of the topic.
func policyOn(topic, refusal string) bool {
	match := deniedByPolicy.FindStringSubmatch(refusal)
	return match != nil && strings.Contains(strings.ToLower(match[1]), topic)
}

// dryRun returns the pod as the API server would store it, or the server's refusal. It goes around the guard,
// which would take that refusal for a reconciler's.
func (box *Sandbox) dryRun(ctx context.Context, candidate *unstructured.Unstructured) (admitted *unstructured.Unstructured, refusal string, _ error) {
	client := box.direct.Resource(corev1.SchemeGroupVersion.WithResource("pods")).Namespace(candidate.GetNamespace())
	var answer error
	answered, err := Poll(ctx, box.timeout(), func() (bool, error) {
		admitted, answer = client.Create(ctx, candidate, metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}})
		if apierrors.IsAlreadyExists(answer) {
			// The StatefulSet's controller has made that pod, which no kubelet runs.
			candidate.SetName(candidate.GetName() + "x")
			return false, nil
		}
		return answer == nil || !notSeenYet.MatchString(answer.Error()), nil
	})
	if err != nil || answer == nil {
		return admitted, "", err
	}
	if answered && isRefusal(answer) {
		return nil, answer.Error(), nil
	}
	err = fmt.Errorf("the cluster failed the dry run of a pod in namespace %s: %w", candidate.GetNamespace(), answer)
	box.journal.fail(err)
	return nil, "", err
}

// isRefusal tells an answer about the pod from one about the cluster, or about driftgate's own rights.
func isRefusal(answer error) bool {
	status, isStatus := errors.AsType[*apierrors.StatusError](answer)
	if !isStatus || deniedByRBAC.MatchString(status.Error()) {
		return false
	}
	codes := []int32{http.StatusBadRequest, http.StatusForbidden, http.StatusUnprocessableEntity}
	return slices.Contains(codes, status.Status().Code) || deniedByPolicy.MatchString(status.Error())
}
