package e2e

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/kubernetes"
	"k8s.io/kubernetes/pkg/util/parsers"
)

// fakeKubelet gives each new pod the status that a kubelet would, and runs nothing. An image named slow never arrives.
type fakeKubelet struct {
	client kubernetes.Interface
	mu     sync.Mutex
	pulled map[string]bool
}

func startKubelet(t *testing.T, client kubernetes.Interface) *fakeKubelet {
	k := &fakeKubelet{client: client, pulled: map[string]bool{}}
	var running sync.WaitGroup
	running.Go(func() { wait.UntilWithContext(t.Context(), k.sync, 20*time.Millisecond) })
	t.Cleanup(running.Wait)
	return k
}

// sync leaves whatever fails to its next round.
func (k *fakeKubelet) sync(ctx context.Context) {
	pods, err := k.client.CoreV1().Pods("").List(ctx, metav1.ListOptions{FieldSelector: "status.phase=Pending"})
	if err != nil {
		return
	}
	for _, pod := range pods.Items {
		if len(pod.Status.ContainerStatuses) == 0 && len(pod.Spec.SchedulingGates) == 0 {
			k.start(ctx, &pod)
		}
	}
}

func (k *fakeKubelet) start(ctx context.Context, pod *corev1.Pod) {
	started := true
	for _, container := range pod.Spec.Containers {
		waiting := k.obstacle(ctx, pod.Namespace, container)
		started = started && waiting == nil
		pod.Status.ContainerStatuses = append(pod.Status.ContainerStatuses,
			corev1.ContainerStatus{Name: container.Name, Ready: waiting == nil, State: corev1.ContainerState{Waiting: waiting}})
		if waiting != nil && waiting.Message != "" {
			_, _ = k.client.CoreV1().Events(pod.Namespace).Create(ctx, warningAbout(pod.ObjectMeta, "Error: "+waiting.Message), metav1.CreateOptions{})
		}
	}
	switch {
	case started && pod.Spec.RestartPolicy != corev1.RestartPolicyAlways:
		pod.Status.Phase = corev1.PodSucceeded
	case started:
		pod.Status.Phase = corev1.PodRunning
		pod.Status.Conditions = []corev1.PodCondition{{Type: corev1.PodReady, Status: corev1.ConditionTrue, LastTransitionTime: metav1.Now()}}
	}
	_, _ = k.client.CoreV1().Pods(pod.Namespace).UpdateStatus(ctx, pod, metav1.UpdateOptions{})
}

func (k *fakeKubelet) obstacle(ctx context.Context, namespace string, container corev1.Container) *corev1.ContainerStateWaiting {
	if _, _, _, err := parsers.ParseImageName(container.Image); err != nil {
		return &corev1.ContainerStateWaiting{Reason: "InvalidImageName", Message: err.Error()}
	}
	k.mu.Lock()
	k.pulled[container.Image] = true
	k.mu.Unlock()
	if strings.HasSuffix(container.Image, "/slow") {
		return &corev1.ContainerStateWaiting{Reason: "ContainerCreating"}
	}
	for _, env := range container.Env {
		if env.ValueFrom == nil || env.ValueFrom.ConfigMapKeyRef == nil {
			continue
		}
		ref := env.ValueFrom.ConfigMapKeyRef
		if source, err := k.client.CoreV1().ConfigMaps(namespace).Get(ctx, ref.Name, metav1.GetOptions{}); err != nil || source.Data[ref.Key] == "" {
			return &corev1.ContainerStateWaiting{
				Reason: "CreateContainerConfigError", Message: fmt.Sprintf("couldn't find key %s in ConfigMap %s/%s", ref.Key, namespace, ref.Name),
			}
		}
	}
	return nil
}

// takePulls returns the images that were pulled since it was last called.
func (k *fakeKubelet) takePulls() []string {
	k.mu.Lock()
	defer k.mu.Unlock()
	defer clear(k.pulled)
	return slices.Sorted(maps.Keys(k.pulled))
}

func warningAbout(pod metav1.ObjectMeta, message string) *corev1.Event {
	return &corev1.Event{
		ObjectMeta: metav1.ObjectMeta{GenerateName: "warning-"}, Type: corev1.EventTypeWarning, Reason: "Failed", Message: message,
		InvolvedObject: corev1.ObjectReference{Kind: "Pod", Namespace: pod.Namespace, Name: pod.Name, UID: pod.UID},
	}
}
