package controlplane

import (
	"context"
	"path"
	"slices"
	"strings"

	clientv3 "go.etcd.io/etcd/client/v3"
	"go.etcd.io/etcd/server/v3/embed"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/serializer/protobuf"
	"k8s.io/apiserver/pkg/registry/rest"
	"k8s.io/kubernetes/pkg/api/legacyscheme"
	"k8s.io/kubernetes/pkg/kubeapiserver/options"
	"k8s.io/kubernetes/plugin/pkg/auth/authorizer/rbac/bootstrappolicy"
)

type storable interface {
	metav1.Object
	runtime.Object
}

// storeDefaultPolicy puts the RBAC roles and bindings that every cluster has straight into etcd.
// Through the API server, as its own hook makes them, they would add a third to the start.
func storeDefaultPolicy(ctx context.Context, store clientv3.KV) error {
	encoder := legacyscheme.Codecs.EncoderForVersion(protobuf.NewSerializer(legacyscheme.Scheme, legacyscheme.Scheme), rbacv1.SchemeGroupVersion)
	var puts []clientv3.Op
	for resource, objects := range defaultPolicy() {
		for _, obj := range objects {
			legacyscheme.Scheme.Default(obj)
			rest.FillObjectMetaSystemFields(obj)
			data, err := runtime.Encode(encoder, obj)
			if err != nil {
				return err
			}
			puts = append(puts, clientv3.OpPut(path.Join(options.DefaultEtcdPathPrefix, resource, obj.GetNamespace(), obj.GetName()), string(data)))
		}
	}
	for batch := range slices.Chunk(puts, int(embed.DefaultMaxTxnOps)) {
		if _, err := store.Txn(ctx).Then(batch...).Commit(); err != nil {
			return err
		}
	}
	return nil
}

// defaultPolicy is by resource.
func defaultPolicy() map[string][]storable {
	policy := map[string][]storable{}
	for _, role := range defaultClusterRoles() {
		policy["clusterroles"] = append(policy["clusterroles"], &role)
	}
	for _, binding := range append(bootstrappolicy.ClusterRoleBindings(), bootstrappolicy.ControllerRoleBindings()...) {
		policy["clusterrolebindings"] = append(policy["clusterrolebindings"], &binding)
	}
	for _, roles := range bootstrappolicy.NamespaceRoles() {
		for _, role := range roles {
			policy["roles"] = append(policy["roles"], &role)
		}
	}
	for _, bindings := range bootstrappolicy.NamespaceRoleBindings() {
		for _, binding := range bindings {
			policy["rolebindings"] = append(policy["rolebindings"], &binding)
		}
	}
	return policy
}

// defaultClusterRoles gives view, edit and admin the rules that the aggregation controller would, in its order.
// So they are whole from the first request on, and no chart races with the controller.
func defaultClusterRoles() []rbacv1.ClusterRole {
	roles := append(bootstrappolicy.ClusterRoles(), bootstrappolicy.ControllerRoles()...)
	slices.SortFunc(roles, func(a, b rbacv1.ClusterRole) int { return strings.Compare(a.Name, b.Name) })
	for changed := true; changed; {
		changed = false
		for i, role := range roles {
			if role.AggregationRule != nil {
				roles[i].Rules = aggregate(role.AggregationRule, roles)
				changed = changed || len(roles[i].Rules) != len(role.Rules)
			}
		}
	}
	return roles
}

func aggregate(aggregation *rbacv1.AggregationRule, roles []rbacv1.ClusterRole) []rbacv1.PolicyRule {
	var rules []rbacv1.PolicyRule
	for _, selector := range aggregation.ClusterRoleSelectors {
		for _, source := range roles {
			if !labels.SelectorFromSet(selector.MatchLabels).Matches(labels.Set(source.Labels)) {
				continue
			}
			for _, rule := range source.Rules {
				if !slices.ContainsFunc(rules, func(other rbacv1.PolicyRule) bool { return equality.Semantic.DeepEqual(rule, other) }) {
					rules = append(rules, rule)
				}
			}
		}
	}
	return rules
}
