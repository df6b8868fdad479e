package gitops

import (
	"bytes"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/fluxcd/pkg/envsubst/parse"
	fluxkustomize "github.com/fluxcd/pkg/kustomize"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/kustomize/api/resource"
)

// variables are a Kustomization's postBuild variables.
type variables struct {
	values map[string]string
	// active is whether Flux substitutes at all.
	active bool
	// incomplete is whether a ConfigMap or Secret that cannot be read may set more of them.
	incomplete bool
	// sealed tells of each one that is set whether SOPS has encrypted its value. Only the others are in values.
	sealed map[string]bool
	// configured are the config's, for those that cannot be known.
	configured map[string]string
	// inherited is what the Kustomization and its sources were made without.
	inherited []string
	// secrets are the values that came from Secrets.
	secrets []string
	// sources are the ConfigMaps and Secrets that were found.
	sources []object
}

func (c *cluster) variables(k *kustomization, built []object) variables {
	postBuild := k.spec.PostBuild
	v := variables{
		values: map[string]string{}, sealed: map[string]bool{}, configured: c.Variables,
		inherited: slices.Clone(k.unknown), secrets: slices.Clone(k.secrets),
	}
	known := cluster{objects: slices.Concat(c.objects, built)}
	for _, ref := range postBuild.SubstituteFrom {
		o, found := known.find(k.object, schema.GroupKind{Kind: ref.Kind}, "", ref.Name)
		if found {
			v.sources, v.inherited, v.secrets = append(v.sources, o), append(v.inherited, o.unknown...), append(v.secrets, o.secrets...)
		}
		data, err := dataOf(o)
		v.incomplete = v.incomplete || !found || err != nil
		for name, value := range data {
			v.values[name], v.sealed[name] = value, isEncrypted(value)
			if v.sealed[name] {
				delete(v.values, name)
			} else if ref.Kind == secretKind {
				// Flux drops the line breaks of a value.
				v.secrets = append(v.secrets, strings.ReplaceAll(value, "\n", ""))
			}
		}
	}
	for name, value := range postBuild.Substitute {
		v.values[name], v.sealed[name] = value, isEncrypted(value)
		if v.sealed[name] {
			delete(v.values, name)
		}
	}
	v.active = len(v.sealed) > 0 || v.incomplete || postBuild.Strategy == "Always"
	return v
}

// isUnknown reports whether the cluster has, or may have, a value that the repository does not show.
func (v variables) isUnknown(name string) bool {
	_, isSet := v.values[name]
	return !isSet && (v.incomplete || v.sealed[name])
}

// substitute fills an object as Flux does when it is not strict. What cannot be known comes from the config, the
// variable's default or a placeholder.
func (v variables) substitute(o object) (object, error) {
	res, uses := v.usesIn(o)
	if res == nil {
		return o, nil
	}
	given := maps.Clone(v.values)
	var unknown, placed []string
	o.undefined = len(v.inherited) == 0
	for name, isNeeded := range uses {
		value, isSet := v.values[name]
		configured, isConfigured := v.configured[name]
		switch {
		case isSet && len(v.inherited) > 0 && hasPlaceholder(value):
			unknown, placed = append(unknown, v.inherited...), append(placed, value)
		case isSet:
		case v.isUnknown(name) && isConfigured:
			given[name] = configured
		case v.isUnknown(name) && isNeeded:
			given[name], o.undefined = placeholderFor(name), false
			unknown, placed = append(unknown, "the postBuild variable "+name), append(placed, given[name])
		case v.isUnknown(name) || isNeeded:
			unknown, o.undefined = append(unknown, "the postBuild variable "+name), o.undefined && !v.isUnknown(name)
		}
		o.secrets = slices.Concat(o.secrets, v.secretsIn(value))
	}
	o.unknown = slices.Compact(slices.Sorted(slices.Values(slices.Concat(o.unknown, unknown))))
	o.secrets = slices.Compact(slices.Sorted(slices.Values(o.secrets)))

	data, err := substituteIn(res, given)
	if err == nil && len(placed) > 0 {
		data, err = fitPlaceholders(data, placed)
	}
	var changed object
	if err == nil {
		changed, err = newObject(o.file, data)
	}
	if err != nil {
		return o, o.orUnknown(fmt.Errorf("postBuild substitution fails: %s", redact(err)))
	}
	o.kind, o.name, o.namespace, o.json = changed.kind, changed.name, changed.namespace, changed.json
	return o, nil
}

func (v variables) secretsIn(value string) []string {
	value = strings.ReplaceAll(value, "\n", "")
	return slices.DeleteFunc(slices.Clone(v.secrets), func(secret string) bool { return secret == "" || !strings.Contains(value, secret) })
}

// refuses says why strict substitution fails for an object as it is written, where the name of every variable is known.
func (v variables) refuses(o object) error {
	if v.incomplete {
		return nil
	}
	_, uses := v.usesIn(o)
	var unset []string
	for _, name := range slices.Sorted(maps.Keys(uses)) {
		_, isSet := v.sealed[name]
		if uses[name] && !isSet {
			unset = append(unset, name)
		}
	}
	if len(unset) == 0 {
		return nil
	}
	return fmt.Errorf("the postBuild variable %s is not set and has no default, which fails the whole Kustomization: set it, or write $$ for a literal $",
		strings.Join(unset, ", "))
}

// usesIn tells of each variable in an object whether some use of it has no default. The resource is nil if Flux leaves the object alone.
func (v variables) usesIn(o object) (*resource.Resource, map[string]bool) {
	const optOut = "kustomize.toolkit.fluxcd.io/substitute"
	var res resource.Resource
	if !v.active || !bytes.Contains(o.json, []byte("$")) {
		return nil, nil
	}
	_ = res.UnmarshalJSON(o.json) // kustomize wrote it.
	if res.GetLabels()[optOut] == fluxkustomize.DisabledValue || res.GetAnnotations()[optOut] == fluxkustomize.DisabledValue {
		return nil, nil
	}
	uses := map[string]bool{}
	// What does not parse here fails the substitution too.
	text, _ := res.AsYAML()
	if tree, err := parse.Parse(string(text)); err == nil {
		collectUses(uses, tree.Root)
	}
	return &res, uses
}

var defaultOperators = []string{"-", "+", "=", "?", ":-", ":+", ":=", ":?"}

func collectUses(uses map[string]bool, nodes ...parse.Node) {
	for _, node := range nodes {
		switch node := node.(type) {
		case *parse.ListNode:
			collectUses(uses, node.Nodes...)
		case *parse.FuncNode:
			uses[node.Param] = uses[node.Param] || !slices.Contains(defaultOperators, node.Name)
			collectUses(uses, node.Args...)
		}
	}
}

func substituteIn(res *resource.Resource, given map[string]string) ([]byte, error) {
	settings := unstructured.Unstructured{Object: map[string]any{}}
	if err := unstructured.SetNestedStringMap(settings.Object, given, "spec", "postBuild", "substitute"); err != nil {
		return nil, err
	}
	_, err := fluxkustomize.SubstituteVariables(context.Background(), nil, settings, res,
		fluxkustomize.SubstituteWithDryRun(true), fluxkustomize.SubstituteWithAlways(true))
	if err != nil {
		return nil, err
	}
	return res.MarshalJSON()
}

func isEncrypted(value string) bool { return strings.Contains(value, "ENC[AES256_GCM,") }
