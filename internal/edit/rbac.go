package edit

import (
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"
)

const rbacGroup = "rbac.authorization.k8s.io"

var (
	roleKinds    = []schema.GroupKind{{Group: rbacGroup, Kind: "Role"}, {Group: rbacGroup, Kind: "ClusterRole"}}
	bindingKinds = []schema.GroupKind{{Group: rbacGroup, Kind: "RoleBinding"}, {Group: rbacGroup, Kind: "ClusterRoleBinding"}}
)

var rbacEdits = []entry{
	{"role-verb-add", "Add a verb to a rule of a Role or ClusterRole", "", onRules(addVerb)},
	{"role-rule-add", "Add a rule to a Role or ClusterRole", "", onRules(addRule)},
	{"role-rule-remove", "Remove a rule from a Role or ClusterRole", "", onRules(removeFirst)},
	{"binding-subject-add", "Add a subject to a RoleBinding or ClusterRoleBinding", "", on(addSubject, bindingKinds...)},
	{"binding-subject-remove", "Remove a subject from a RoleBinding or ClusterRoleBinding", "", on(removeSubject, bindingKinds...)},
}

// onRules skips an aggregated ClusterRole, whose rules a controller writes.
func onRules(plan func(rules node) []Operation) func(Subject) []Operation {
	return on(func(root node) []Operation {
		if root.at("aggregationRule").exists() {
			return nil
		}
		return plan(root.at("rules"))
	}, roleKinds...)
}

func addVerb(rules node) []Operation {
	return firstOf(rules.positions(), func(rule node) []Operation {
		verbs := rule.at("verbs")
		return firstOf([]string{"delete", "deletecollection", "watch"}, func(verb string) []Operation {
			if slices.ContainsFunc(verbs.liveItems(), func(granted node) bool { return granted.text() == verb }) {
				return nil
			}
			return verbs.push(verb)
		})
	})
}

// addRule grants next to nothing, since the cluster may be a shared one.
func addRule(rules node) []Operation {
	return rules.push(fields{"apiGroups": []string{"example.invalid"}, "resources": []string{"hotfixes"}, "verbs": []string{"get"}})
}

func removeFirst(list node) []Operation { return firstOf(list.positions(), node.remove) }

func addSubject(root node) []Operation {
	subjects := root.at("subjects")
	return subjects.push(fields{"apiGroup": rbacGroup, "kind": "User", "name": subjects.unusedName("hotfix@example.invalid")})
}

func removeSubject(root node) []Operation { return removeFirst(root.at("subjects")) }
