package sandbox

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/driftgate/driftgate/internal/object"
)

// diagnosis is why a workload's real pods do not run.
type diagnosis struct {
	// containers has the state of each that waits or has failed, and events the warnings.
	containers, events []string
	// definite says that waiting will not help.
	definite bool
}

// explain puts the likeliest cause first, and the workload's own status before the events.
func (d diagnosis) explain(state string) string {
	const shown = 3
	parts := slices.Concat(d.containers[:min(len(d.containers), shown)], []string{state})
	if len(d.events) > 0 {
		parts = append(parts, "events: "+strings.Join(d.events[:min(len(d.events), shown)], "; "))
	}
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), "; ")
}

// namespaceView is what a namespace holds that bears on its pods.
type namespaceView struct {
	pods        []corev1.Pod
	replicaSets []appsv1.ReplicaSet
	events      []corev1.Event
	// operated says that the release has custom resources, for which an operator may make what a pod lacks.
	operated bool
}

func (box *Sandbox) viewOf(ctx context.Context, namespace string) (*namespaceView, error) {
	pods, podsErr := listAs[corev1.Pod](ctx, box, object.PodKind, namespace)
	replicaSets, replicaSetsErr := listAs[appsv1.ReplicaSet](ctx, box, schema.GroupKind{Group: appsv1.GroupName, Kind: "ReplicaSet"}, namespace)
	events, eventsErr := listAs[corev1.Event](ctx, box, schema.GroupKind{Kind: "Event"}, namespace)
	custom := box.inventory.list(func(e entry) bool { return Custom(schema.GroupKind{Group: e.Group}) })
	pods = slices.DeleteFunc(pods, func(p corev1.Pod) bool { return p.DeletionTimestamp != nil })
	return &namespaceView{pods, replicaSets, events, len(custom) > 0}, errors.Join(podsErr, replicaSetsErr, eventsErr)
}

func listAs[T any](ctx context.Context, box *Sandbox, kind schema.GroupKind, namespace string) ([]T, error) {
	found, err := box.List(ctx, kind, namespace, "")
	typed := make([]T, len(found))
	for i, obj := range found {
		if err := runtime.DefaultUnstructuredConverter.FromUnstructured(obj.Object, &typed[i]); err != nil {
			return nil, err
		}
	}
	return typed, err
}

var (
	// The kubelet and the controllers have only these words for it.
	noSuchImage = regexp.MustCompile(`^(InvalidImageName|ErrImageNeverPull):|^(ErrImagePull|ImagePullBackOff):.*(not found|manifest unknown|pull access denied)`)
	noSuchFile  = regexp.MustCompile(`^FailedMount:.*(" not found|references non-existent)`)
	refusedPod  = regexp.MustCompile(`^FailedCreate:.* is (forbidden|invalid)`)
	generated   = regexp.MustCompile(`\b([Pp]ods? "?[a-z0-9.-]+?)(?:-[b-z2-9]{6,10})?-[b-z2-9]{5}(["_])`)
)

// diagnose goes by UID: events outlive their objects, and an earlier trial or run had objects of the same names.
func (v *namespaceView) diagnose(workload *unstructured.Unstructured) diagnosis {
	const revision = "deployment.kubernetes.io/revision"
	family := sets.New(workload.GetUID())
	owned := func(obj metav1.Object) bool {
		return slices.ContainsFunc(obj.GetOwnerReferences(), func(owner metav1.OwnerReference) bool { return family.Has(owner.UID) })
	}
	for _, set := range v.replicaSets {
		if owned(&set) && set.Annotations[revision] == object.Annotation(workload, revision) {
			family.Insert(set.UID)
		}
	}
	pods := slices.DeleteFunc(slices.Clone(v.pods), func(p corev1.Pod) bool { return p.UID != workload.GetUID() && !owned(&p) })
	events := v.warnings(family.Has)
	lacks := len(pods) == 0 && slices.ContainsFunc(events, refusedPod.MatchString)
	var d diagnosis
	for _, p := range pods {
		d.containers = append(d.containers, containerTroubles(p)...)
		events = append(events, v.warnings(func(uid types.UID) bool { return uid == p.UID })...)
		lacks, d.definite = lacks || v.lacksObject(p), d.definite || lacksImage(p)
	}
	d.containers, d.events = sets.List(sets.New(d.containers...)), sets.List(sets.New(events...))
	d.definite = d.definite || lacks && !v.operated && !slices.ContainsFunc(v.pods, v.atWork)
	return d
}

// warnings returns those of some objects, without the random ends of pods' names.
func (v *namespaceView) warnings(about func(types.UID) bool) []string {
	var texts []string
	for _, event := range v.events {
		if event.Type == corev1.EventTypeWarning && about(event.InvolvedObject.UID) {
			texts = append(texts, event.Reason+": "+generated.ReplaceAllString(event.Message, "$1-*$2"))
		}
	}
	return texts
}

func containerStatuses(p corev1.Pod) []corev1.ContainerStatus {
	return slices.Concat(p.Status.InitContainerStatuses, p.Status.ContainerStatuses)
}

func containerTroubles(p corev1.Pod) []string {
	var troubles []string
	for _, container := range containerStatuses(p) {
		waiting, ended := container.State.Waiting, cmp.Or(container.State.Terminated, container.LastTerminationState.Terminated)
		switch {
		case ended != nil && ended.ExitCode != 0 && !container.Ready && (waiting == nil || waiting.Reason == "CrashLoopBackOff"):
			troubles = append(troubles, fmt.Sprintf("container %s: %s, exit code %d", container.Name, ended.Reason, ended.ExitCode))
		case waiting != nil && waiting.Message != "":
			troubles = append(troubles, fmt.Sprintf("container %s: %s: %s", container.Name, waiting.Reason, waiting.Message))
		}
	}
	return troubles
}

func lacksImage(p corev1.Pod) bool {
	return slices.ContainsFunc(containerStatuses(p), func(container corev1.ContainerStatus) bool {
		waiting := container.State.Waiting
		return waiting != nil && noSuchImage.MatchString(waiting.Reason+": "+waiting.Message)
	})
}

// lacksObject reports whether the pod waits for a ConfigMap, a Secret or a key, or has a setting that the kubelet refuses.
func (v *namespaceView) lacksObject(p corev1.Pod) bool {
	misconfigured := slices.ContainsFunc(containerStatuses(p), func(container corev1.ContainerStatus) bool {
		return container.State.Waiting != nil && container.State.Waiting.Reason == "CreateContainerConfigError"
	})
	// No event says that a mount has worked after all, but images are pulled only after it.
	mounted := p.Status.Phase != corev1.PodPending || slices.ContainsFunc(v.events, func(event corev1.Event) bool {
		return event.InvolvedObject.UID == p.UID && (event.Reason == "Pulling" || event.Reason == "Pulled")
	})
	return misconfigured || !mounted && slices.ContainsFunc(v.warnings(func(uid types.UID) bool { return uid == p.UID }), noSuchFile.MatchString)
}

// atWork reports whether a pod is starting or is a running Job's, and so may yet make what another lacks.
func (v *namespaceView) atWork(p corev1.Pod) bool {
	owner := metav1.GetControllerOf(&p)
	return p.Status.Phase == corev1.PodPending && !lacksImage(p) && !v.lacksObject(p) ||
		p.Status.Phase == corev1.PodRunning && owner != nil && owner.Kind == object.JobKind.Kind
}
