package sandbox

import (
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

func waitingPod(uid, owner types.UID, reason, message string) corev1.Pod {
	return corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{UID: uid, OwnerReferences: []metav1.OwnerReference{{UID: owner}}},
		Status: corev1.PodStatus{Phase: corev1.PodPending, ContainerStatuses: []corev1.ContainerStatus{
			{Name: "app", State: corev1.ContainerState{Waiting: &corev1.ContainerStateWaiting{Reason: reason, Message: message}}},
		}},
	}
}

func warning(about types.UID, reason, message string) corev1.Event {
	return corev1.Event{Type: corev1.EventTypeWarning, InvolvedObject: corev1.ObjectReference{Name: "web", UID: about}, Reason: reason, Message: message}
}

func TestWhyPodsDoNotRun(t *testing.T) {
	deployment := parse(t, `{apiVersion: apps/v1, kind: Deployment, metadata: {name: web, uid: web, annotations: {deployment.kubernetes.io/revision: "2"}}}`)
	var replicaSets []appsv1.ReplicaSet
	for uid, revision := range map[types.UID]string{"old": "1", "new": "2"} {
		replicaSets = append(replicaSets, appsv1.ReplicaSet{ObjectMeta: metav1.ObjectMeta{
			UID: uid, OwnerReferences: []metav1.OwnerReference{{UID: "web"}}, Annotations: map[string]string{"deployment.kubernetes.io/revision": revision},
		}})
	}
	noKey := waitingPod("p", "new", "CreateContainerConfigError", "couldn't find key a")
	creating := waitingPod("p", "new", "ContainerCreating", "")
	crashing := waitingPod("p", "new", "CrashLoopBackOff", "back-off 20s")
	crashing.Status.ContainerStatuses[0].LastTerminationState.Terminated = &corev1.ContainerStateTerminated{Reason: "Error", ExitCode: 2}
	noMount := warning("p", "FailedMount", `configmap "a" not found`)
	refused := warning("new", "FailedCreate", `pods "web-5d9c7b8f6d-x7k2p" is forbidden: no`)
	const keyText, mountText = "container app: CreateContainerConfigError: couldn't find key a; 0/1", `0/1; events: FailedMount: configmap "a" not found`
	type (
		pods   = []corev1.Pod
		events = []corev1.Event
	)
	for name, c := range map[string]struct {
		view     namespaceView
		want     string
		definite bool
	}{
		"a missing key, among what earlier trials left": {namespaceView{
			pods:   pods{noKey, waitingPod("q", "old", "InvalidImageName", "hotfix")},
			events: events{warning("gone", "Failed", "hotfix"), warning("q", "Failed", "hotfix"), warning("p", "Failed", "own")},
		}, keyText + "; events: Failed: own", true},
		"a key that an operator may write": {namespaceView{pods: pods{noKey}, operated: true}, keyText, false},
		"a key that another pod may write": {namespaceView{pods: pods{noKey, waitingPod("q", "job", "ContainerCreating", "")}}, keyText, false},
		"no such image":                    {namespaceView{pods: pods{waitingPod("p", "new", "ErrImagePull", "a:1: not found")}}, "container app: ErrImagePull: a:1: not found; 0/1", true},
		"a slow registry":                  {namespaceView{pods: pods{waitingPod("p", "new", "ErrImagePull", "timeout")}}, "container app: ErrImagePull: timeout; 0/1", false},
		"a crash":                          {namespaceView{pods: pods{crashing}}, "container app: Error, exit code 2; 0/1", false},
		"a missing volume":                 {namespaceView{pods: pods{creating}, events: events{noMount}}, mountText, true},
		"a volume that came":               {namespaceView{pods: pods{creating}, events: events{noMount, {InvolvedObject: noMount.InvolvedObject, Reason: "Pulling"}}}, mountText, false},
		"a refused pod":                    {namespaceView{events: events{refused}}, `0/1; events: FailedCreate: pods "web-*" is forbidden: no`, true},
		"one admitted since":               {namespaceView{pods: pods{creating}, events: events{refused}}, `0/1; events: FailedCreate: pods "web-*" is forbidden: no`, false},
	} {
		c.view.replicaSets = replicaSets
		if d := c.view.diagnose(deployment); d.explain("0/1") != c.want || d.definite != c.definite {
			t.Errorf("%s: %q, definite: %t", name, d.explain("0/1"), d.definite)
		}
	}
}
