package gitops

import (
	"bytes"
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/fluxcd/pkg/envsubst"
	fluxkustomize "github.com/fluxcd/pkg/kustomize"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/kustomize/api/resource"
	"sigs.k8s.io/yaml"
)

// variables are a Kustomization's postBuild variables.
type variables struct {
	values map[string]string
	// active is whether Flux substitutes at all.
	active bool
	// incomplete is whether a ConfigMap or Secret that cannot be read may set more of them.
	incomplete bool
	// inherited is what the Kustomization itself was made without.
	inherited []string
	// secrets are the values that came from Secrets.
	secrets []string
	// sources are the ConfigMaps and Secrets that were found.
	sources []object
}

func (c *cluster) variables(k *kustomization, built []object) variables {
	postBuild := k.spec.PostBuild
	v := variables{values: map[string]string{}, inherited: k.unknown, secrets: slices.Clone(k.secrets)}
	known := cluster{objects: slices.Concat(c.objects, built)}
	for _, ref := range postBuild.SubstituteFrom {
		o, found := known.find(k.object, schema.GroupKind{Kind: ref.Kind}, "", ref.Name)
		if found {
			v.sources = append(v.sources, o)
		}
		data, err := dataOf(o)
		v.incomplete = v.incomplete || !found || err != nil
		for name, value := range data {
			v.values[name] = value
			if isEncrypted(value) {
				delete(v.values, name)
				v.incomplete = true
			} else if ref.Kind == secretKind {
				v.secrets = append(v.secrets, value)
			}
		}
	}
	for name, value := range postBuild.Substitute {
		v.values[name] = value
	}
	v.active = len(v.values) > 0 || v.incomplete || postBuild.Strategy == "Always"
	return v
}

func (v variables) substitute(o object) (object, error) {
	if !v.active || !bytes.Contains(o.json, []byte("$")) {
		return o, nil
	}
	substituted, err := v.apply(o, false)
	if err == nil && substituted == nil {
		return o, nil // The object opts out.
	}
	o.unknown, o.secrets = v.usedIn(o)
	o.undefined = !v.incomplete && len(v.inherited) == 0
	var changed object
	if err == nil {
		changed.json, err = substituted.MarshalJSON()
	}
	if err == nil {
		changed, err = newObject(o.file, changed.json)
	}
	if err != nil {
		return o, o.orUnknown(fmt.Errorf("postBuild substitution fails: %s", redact(err)))
	}
	o.name, o.namespace, o.json = changed.name, changed.namespace, changed.json
	return o, nil
}

// refuses says why strict substitution fails for an object as it is written, where every variable is known.
func (v variables) refuses(o object) error {
	if !v.active || v.incomplete || len(v.inherited) > 0 || !bytes.Contains(o.json, []byte("$")) {
		return nil
	}
	if _, err := v.apply(o, true); err == nil {
		return nil
	}
	unset, _ := v.usedIn(o)
	if len(unset) == 0 {
		return nil // It fails for another cause, which substitute tells.
	}
	return fmt.Errorf("%s is not set and has no default, which fails the whole Kustomization: set it, or write $$ for a literal $", strings.Join(unset, ", "))
}

// apply returns nil for an object that opts out.
func (v variables) apply(o object, strict bool) (*resource.Resource, error) {
	var res resource.Resource
	settings := unstructured.Unstructured{Object: map[string]any{}}
	if err := unstructured.SetNestedStringMap(settings.Object, v.values, "spec", "postBuild", "substitute"); err != nil {
		return nil, err
	}
	if err := res.UnmarshalJSON(o.json); err != nil {
		return nil, err
	}
	return fluxkustomize.SubstituteVariables(context.Background(), nil, settings, &res,
		fluxkustomize.SubstituteWithDryRun(true), fluxkustomize.SubstituteWithAlways(true), fluxkustomize.SubstituteWithStrict(strict))
}

// usedIn returns what the object needs and cannot be known, and the secrets that go into it.
func (v variables) usedIn(o object) (unknown, secrets []string) {
	text, _ := yaml.JSONToYAML(o.json) // It came from YAML.
	_, _ = envsubst.Eval(string(text), func(name string) (string, bool) {
		value, isSet := v.values[name]
		switch {
		case isSet && o.owner.passesOn(name):
			unknown = append(unknown, v.inherited...)
		case !isSet && (v.incomplete || lacksDefault(text, name)):
			unknown = append(unknown, "the postBuild variable "+name)
		}
		for _, secret := range v.secrets {
			if strings.Contains(value, secret) {
				secrets = append(secrets, secret)
			}
		}
		return value, true
	})
	slices.Sort(unknown)
	return slices.Compact(unknown), secrets
}

func lacksDefault(text []byte, name string) bool {
	return regexp.MustCompile(`\$\{` + regexp.QuoteMeta(name) + `(\}|[^-=:\w]|:[^-=])`).Match(text)
}

// passesOn reports whether the Kustomization may have filled a variable from one of its own owner's.
func (k *kustomization) passesOn(name string) bool {
	_, inline := k.spec.PostBuild.Substitute[name]
	return inline && len(k.unknown) > 0
}

func isEncrypted(value string) bool { return strings.Contains(value, "ENC[AES256_GCM,") }
