package sandbox

import (
	"context"
	"fmt"
	"hash/crc32"
	"regexp"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/driftgate/driftgate/internal/object"
	"github.com/driftgate/driftgate/internal/pod"
)

const podBan = `
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: %[1]s}
spec:
  matchConstraints:
    resourceRules: [{apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [pods]}]
  matchConditions: [{name: ours, expression: %[2]q}]
  validations: [{expression: "false", message: %[1]s}]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: %[1]s}
spec: {policyName: %[1]s, validationActions: [Deny]}
`

// banPods stops controllers from making pods for the release, on a cluster that would run them.
// In a namespace that was there before, the ban covers only the pods of the release's own workloads.
func (box *Sandbox) banPods(ctx context.Context, manifests []object.Manifest) error {
	var patterns []string
	var probe *unstructured.Unstructured
	for _, manifest := range manifests {
		if object.PodTemplatePath(manifest.Unstructured) == nil {
			continue
		}
		namespace := manifest.GetNamespace()
		live, err := box.read(ctx, Item{GroupVersionResource: namespaces, Name: namespace})
		if err != nil {
			return err
		}
		owner, pattern := podOwner(manifest)
		if live == nil || box.inventory.ownsNamespace(namespace) {
			pattern = ".*"
		}
		if live != nil {
			probe = probePod(namespace, owner)
		}
		patterns = append(patterns, fmt.Sprintf("%q", "^"+regexp.QuoteMeta(namespace)+"/"+pattern+"$"))
	}
	slices.Sort(patterns)
	list := strings.Join(slices.Compact(patterns), ", ")
	name := fmt.Sprintf("%s-%08x", simulatedMark, crc32.ChecksumIEEE([]byte(list)))
	if _, done := box.podBans.LoadOrStore(name, true); done || list == "" {
		return nil
	}
	ours := "has(object.metadata.ownerReferences) && object.metadata.ownerReferences.exists(o, o.uid != '" + string(pod.OwnerUID) + "' && [" + list + "].exists(p, (request.namespace + '/' + o.kind + '/' + o.name).matches(p)))"
	ban, err := object.Parse(fmt.Sprintf(podBan, name, ours), "the policy that keeps pods from running")
	if err != nil {
		return err
	}
	if err := box.createPinned(ctx, ban); err != nil {
		return err
	}
	if probe == nil {
		time.Sleep(policyRefresh)
		return nil
	}
	return box.awaitBan(ctx, probe, name)
}

// podOwner returns an owner that the workload's pods could have, and a pattern for Kind/name of all such.
func podOwner(workload object.Manifest) (example metav1.OwnerReference, pattern string) {
	kind, name, suffix := workload.GetKind(), workload.GetName(), ""
	switch {
	case name == "":
		name, suffix = workload.GetGenerateName(), "0"
	case kind == "Deployment" || kind == "Rollout":
		kind, name, suffix = "ReplicaSet", name+"-", "0"
	case kind == "CronJob":
		kind, name, suffix = "Job", name+"-", "0"
	}
	pattern = regexp.QuoteMeta(kind + "/" + name)
	if suffix != "" {
		pattern += "[a-z0-9]+"
	}
	return metav1.OwnerReference{APIVersion: "v1", Kind: kind, Name: name + suffix, UID: "probe"}, pattern
}

func probePod(namespace string, owner metav1.OwnerReference) *unstructured.Unstructured {
	pod := &unstructured.Unstructured{Object: map[string]any{
		"apiVersion": "v1", "kind": "Pod",
		"spec": map[string]any{"containers": []any{map[string]any{"name": "probe", "image": "probe"}}},
	}}
	pod.SetNamespace(namespace)
	pod.SetName(simulatedMark)
	pod.SetOwnerReferences([]metav1.OwnerReference{owner})
	return pod
}

func (box *Sandbox) awaitBan(ctx context.Context, probe *unstructured.Unstructured, name string) error {
	client, err := box.Client(probe)
	if err != nil {
		return err
	}
	var answer error
	banned, err := Poll(ctx, box.timeout(), func() (bool, error) {
		_, answer = client.Create(ctx, probe, metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}})
		// Pod security can refuse the probe before the policy sees it, and then there is no sign to wait for.
		if answer != nil && strings.Contains(answer.Error(), "violates PodSecurity") {
			time.Sleep(policyRefresh)
			return true, nil
		}
		return answer != nil && strings.Contains(answer.Error(), name+"'"), box.ClusterErr()
	})
	if err == nil && !banned {
		err = fmt.Errorf("the cluster does not enforce the admission policy that --pods simulated needs (last answer: %w)", answer)
	}
	return err
}
