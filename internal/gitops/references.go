package gitops

import (
	"bytes"
	"cmp"
	"errors"
	"slices"
	"strings"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// Reference is another object that a unit names.
type Reference struct {
	Role Role
	// To is its kind, namespace and name.
	To       string
	Resolves bool
}

// Role is what a unit needs an object for.
type Role string

// The roles.
const (
	Source     Role = "source"
	Dependency Role = "dependency"
	Values     Role = "source of values"
	Project    Role = "project"
)

// InGit reports whether objects in this role are kept with the units that name them. Secrets and projects often are not.
func (r Role) InGit() bool { return r == Source || r == Dependency }

func (from *origin) refer(role Role, kind, namespace, name string, resolves bool) {
	ref := Reference{Role: role, To: kind + " " + namespace + "/" + name, Resolves: resolves}
	if !slices.Contains(from.references, ref) {
		from.references = append(from.references, ref)
	}
}

func (from *origin) lacksSource() bool {
	return slices.ContainsFunc(from.references, func(ref Reference) bool { return ref.Role == Source && !ref.Resolves })
}

// referToValues counts a ConfigMap or a Secret as there if a custom resource beside it has its name in it, as an ExternalSecret would.
func (c *cluster) referToValues(from *origin, referrer object, kind, name string) {
	namespace := referrer.effectiveNamespace()
	resolves := slices.ContainsFunc(c.objects, func(o object) bool {
		if o.effectiveNamespace() != namespace {
			return false
		}
		mayMakeIt := o.kind.Group != "" && !isControllerObject(o) && strings.Contains(o.kind.Kind, kind)
		return o.kind == schema.GroupKind{Kind: kind} && o.name == name || mayMakeIt && bytes.Contains(o.json, []byte(`"`+name+`"`))
	})
	from.refer(Values, kind, namespace, name, resolves)
}

// isWritten looks in the cluster, and for a folder that is only a part of one, in the whole repository.
func (c *cluster) isWritten(referrer object, kind schema.GroupKind, namespace, name string) bool {
	_, found := c.find(referrer, kind, namespace, name)
	return found || !c.rootsKnown() && slices.ContainsFunc(c.index.objects(), func(o object) bool { return o.kind == kind && o.name == name })
}

// addDependencies adds, deepest first, the releases that the last of chain depends on.
func (c *cluster) addDependencies(r *release, chain []object) error {
	dependent := chain[len(chain)-1]
	hr, err := decode[helmv2.HelmRelease](dependent)
	if err != nil {
		return nil //nolint:nilerr // A broken dependency is an entry of its own.
	}
	for _, ref := range hr.Spec.DependsOn {
		if len(chain) == 1 {
			r.refer(Dependency, helmReleaseKind.Kind, cmp.Or(ref.Namespace, r.effectiveNamespace()), ref.Name, c.isWritten(dependent, helmReleaseKind, ref.Namespace, ref.Name))
		}
		o, found := c.find(dependent, helmReleaseKind, ref.Namespace, ref.Name)
		switch {
		case !found:
		case slices.ContainsFunc(chain, o.sameAs):
			return circleThrough(o)
		case !slices.ContainsFunc(r.dependencies, func(known release) bool { return known.sameAs(o) }):
			if err := c.addDependencies(r, append(slices.Clip(chain), o)); err != nil {
				return err
			}
			r.dependencies = append(r.dependencies, c.helmRelease(o))
		}
	}
	return nil
}

func circleThrough(o object) error {
	return errors.New("dependsOn goes round in a circle through " + o.String() + ", so Flux would never install it: remove one link")
}

// dependenciesOf lists the Kustomizations that k depends on, directly or not.
func (c *cluster) dependenciesOf(k *kustomization) []*kustomization {
	var before []*kustomization
	for next := []*kustomization{k}; len(next) > 0; next = next[1:] {
		for _, ref := range next[0].spec.DependsOn {
			for _, other := range c.followed {
				isNamed := other.name == ref.Name && other.effectiveNamespace() == cmp.Or(ref.Namespace, next[0].effectiveNamespace())
				if isNamed && !slices.Contains(before, other) {
					before, next = append(before, other), append(next, other)
				}
			}
		}
	}
	return before
}

// resolveReferences comes when the whole cluster is known, since any unit may bring what another names.
func (c *cluster) resolveReferences(r *release) {
	if r.project != "" {
		isDefined := func(o object) bool { return o.kind == appProjectKind && o.name == r.project }
		resolves := r.project == "default" || slices.ContainsFunc(c.objects, isDefined) || slices.ContainsFunc(c.index.objects(), isDefined)
		r.refer(Project, appProjectKind.Kind, cmp.Or(r.namespace, argoNamespace), r.project, resolves)
	}
	k := r.kustomization
	if k == nil {
		return
	}
	for _, ref := range k.spec.DependsOn {
		r.refer(Dependency, kustomizationKind.Kind, cmp.Or(ref.Namespace, k.effectiveNamespace()), ref.Name, c.isWritten(k.object, kustomizationKind, ref.Namespace, ref.Name))
	}
	for _, ref := range k.spec.PostBuild.SubstituteFrom {
		if !ref.Optional {
			c.referToValues(&r.origin, k.object, ref.Kind, ref.Name)
		}
	}
	// Its source may have come with a unit that was followed after it.
	for i, ref := range r.references {
		if ref.Role == Source && !ref.Resolves {
			_, r.references[i].Resolves = c.find(k.object, schema.GroupKind{Group: sourceGroup, Kind: k.spec.SourceRef.Kind}, k.spec.SourceRef.Namespace, k.spec.SourceRef.Name)
		}
	}
	if r.err == nil && slices.Contains(c.dependenciesOf(k), k) {
		r.err = circleThrough(k.object)
	}
}
