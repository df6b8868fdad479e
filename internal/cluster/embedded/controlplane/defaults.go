package controlplane

import (
	"context"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/client-go/kubernetes"
	schedulingv1 "k8s.io/kubernetes/pkg/apis/scheduling/v1"
	"k8s.io/kubernetes/plugin/pkg/auth/authorizer/rbac/bootstrappolicy"
)

// createDefaults makes the priority classes and the RBAC policy that every cluster has.
// The server's own hooks for these sleep for a second first, and then read each object before they write it.
func createDefaults(ctx context.Context, client kubernetes.Interface) error {
	var group errgroup.Group
	group.SetLimit(2 * workers)
	for _, class := range schedulingv1.SystemPriorityClasses() {
		createAll(ctx, &group, client.SchedulingV1().PriorityClasses().Create, *class)
	}
	rbac := client.RbacV1()
	createAll(ctx, &group, rbac.ClusterRoles().Create, defaultClusterRoles()...)
	createAll(ctx, &group, rbac.ClusterRoleBindings().Create, append(bootstrappolicy.ClusterRoleBindings(), bootstrappolicy.ControllerRoleBindings()...)...)
	for namespace, roles := range bootstrappolicy.NamespaceRoles() {
		createAll(ctx, &group, rbac.Roles(namespace).Create, roles...)
	}
	for namespace, bindings := range bootstrappolicy.NamespaceRoleBindings() {
		createAll(ctx, &group, rbac.RoleBindings(namespace).Create, bindings...)
	}
	return group.Wait()
}

func createAll[T any](ctx context.Context, group *errgroup.Group, create func(context.Context, *T, metav1.CreateOptions) (*T, error), objects ...T) {
	for _, obj := range objects {
		group.Go(func() error {
			_, err := create(ctx, &obj, metav1.CreateOptions{FieldManager: "kube-apiserver"})
			return err
		})
	}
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
