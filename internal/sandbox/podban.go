package sandbox

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"sync"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/driftgate/driftgate/internal/object"
)

var (
	podBanPolicies = admissionv1.SchemeGroupVersion.WithResource("validatingadmissionpolicies")
	podBanBindings = admissionv1.SchemeGroupVersion.WithResource("validatingadmissionpolicybindings")
	clusterRoles   = rbacv1.SchemeGroupVersion.WithResource("clusterroles")
)

// The policy also refuses a ClusterRole of its own name. That shows when it is in force,
// where a pod could be refused by Pod Security or for want of a namespace or an account first.
const podBan = `
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: %[1]s}
spec:
  matchConstraints:
    resourceRules:
    - {apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [pods]}
    - {apiGroups: [rbac.authorization.k8s.io], apiVersions: [v1], operations: [CREATE], resources: [clusterroles], resourceNames: [%[1]s]}
  matchConditions: [{name: ours, expression: %[2]q}]
  validations: [{expression: "false", message: %[1]s}]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: %[1]s}
spec: {policyName: %[1]s, validationActions: [Deny]}
`

// bannedPods passes a dry run, and a pod that the simulation has gated: neither runs.
const bannedPods = `request.resource.resource != "pods" || !request.dryRun &&
  !(has(object.spec.schedulingGates) && object.spec.schedulingGates.exists(g, g.name.endsWith(%q))) &&
  (request.namespace in %s || has(object.metadata.ownerReferences) &&
    object.metadata.ownerReferences.exists(o, %s.exists(p, (request.namespace + "/" + o.kind + "/" + o.name).matches(p))))`

// podBans is what the policies in force cover.
type podBans struct {
	// mu is held until a new policy is in force, so that no workload gets ahead of it.
	mu sync.Mutex
	// namespaces are covered whole. owners are patterns, for namespaces that were there before.
	namespaces, owners sets.Set[string]
}

func (b *podBans) clear() {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.namespaces, b.owners = nil, nil
}

func isPodBan(item Item) bool {
	return item.Group == podBanPolicies.Group && strings.HasPrefix(item.Name, simulatedMark)
}

var deniedByBan = regexp.MustCompile(`denied request: (` + simulatedMark + `-\w+)`)

// strayBan returns an error if a pod that was meant to be made was refused by a ban, which can only be another run's.
func strayBan(message string) error {
	match := deniedByBan.FindStringSubmatch(message)
	if match == nil {
		return nil
	}
	return fmt.Errorf("another run of driftgate keeps pods from running here. If it has ended, run: "+
		"kubectl delete validatingadmissionpolicy,validatingadmissionpolicybinding %s", match[1])
}

// banPods returns once controllers cannot make pods for the workloads, on a cluster that would run them.
// In a namespace that was there before, the ban covers only the pods of these workloads.
func (box *Sandbox) banPods(ctx context.Context, workloads ...workload) error {
	bans := &box.podBans
	bans.mu.Lock()
	defer bans.mu.Unlock()
	whole, owners := sets.New[string](), sets.New[string]()
	for _, w := range workloads {
		if bans.namespaces.Has(w.namespace) || whole.Has(w.namespace) || bans.owners.Has(w.ownerPattern()) {
			continue
		}
		live, err := box.read(ctx, Item{GroupVersionResource: namespaces, Name: w.namespace})
		switch {
		case err != nil:
			return err
		case live == nil || box.inventory.ownsNamespace(w.namespace):
			whole.Insert(w.namespace)
		default:
			owners.Insert(w.ownerPattern())
		}
	}
	if len(whole)+len(owners) == 0 {
		return nil
	}
	if err := box.enforce(ctx, fmt.Sprintf(bannedPods, simulatedMark, celList(whole), celList(owners))); err != nil {
		return fmt.Errorf("cannot keep the release's pods from running, for which --pods simulated needs "+
			"a ValidatingAdmissionPolicy (Kubernetes 1.30 or later); or use --cluster embedded: %w", err)
	}
	bans.namespaces, bans.owners = whole.Union(bans.namespaces), owners.Union(bans.owners)
	return nil
}

func celList(texts sets.Set[string]) string {
	quoted := sets.List(texts)
	for i, text := range quoted {
		quoted[i] = strconv.Quote(text)
	}
	return "[" + strings.Join(quoted, ", ") + "]"
}

// enforce makes a policy that refuses what the expression matches, and waits until it does.
func (box *Sandbox) enforce(ctx context.Context, expression string) error {
	// Another run may have a policy in this cluster, or may have left one.
	name := simulatedMark + "-" + strings.ToLower(rand.Text()[:10])
	manifests, err := object.Parse(fmt.Sprintf(podBan, name, expression), name)
	if err != nil {
		return err
	}
	for i, kind := range []schema.GroupVersionResource{podBanPolicies, podBanBindings} {
		item := Item{GroupVersionResource: kind, Name: name}
		box.track(item, func(e *entry) { e.pinned = true })
		if _, err := box.clientFor(item).Create(ctx, manifests[i].Unstructured, metav1.CreateOptions{}); err != nil {
			return err
		}
	}
	probe := &unstructured.Unstructured{}
	probe.SetGroupVersionKind(object.ClusterRoleKind.WithVersion(clusterRoles.Version))
	probe.SetName(name)
	var answer error
	inForce, err := Poll(ctx, box.timeout(), func() (bool, error) {
		_, answer = box.direct.Resource(clusterRoles).Create(ctx, probe, metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}})
		return answer != nil && strings.HasSuffix(answer.Error(), "denied request: "+name), nil
	})
	if err == nil && !inForce {
		err = errors.Join(errors.New("the cluster does not enforce it"), answer)
	}
	return err
}
