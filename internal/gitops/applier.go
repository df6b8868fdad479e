package gitops

import (
	"path"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// applier is an object that deploys others, or a chart that is a root.
type applier struct {
	object
	cluster *cluster
	// prunes says that it deletes an object that it no longer has, and cascades that its objects go when it is deleted.
	prunes, cascades bool
	// appliesItself says that it is among the objects that it leads to.
	appliesItself bool
	// followed says that the units which its chart renders were taken up.
	followed bool
}

// takeUp records that an object deploys others. From then on, its absence from another tree means that it was removed.
func (c *cluster) takeUp(o object) *applier {
	a := &applier{object: o, cluster: c}
	c.appliers = append(c.appliers, a)
	c.takenUp[o.instance()] = a
	return a
}

// instance tells one appearance of an object from another: two units may apply the same file.
type instance struct {
	appliedBy             *applier
	kind                  schema.GroupKind
	file, namespace, name string
}

func (o object) instance() instance {
	return instance{o.appliedBy, o.kind, o.file, o.namespace, o.name}
}

func (a *applier) id() string { return a.cluster.id(a.object) }

// above lists what leads to an object, nearest first.
func (o object) above() []*applier {
	var chain []*applier
	for a := o.appliedBy; a != nil; a = a.appliedBy {
		chain = append(chain, a)
	}
	return chain
}

// ancestor finds the object itself among those that lead to it.
func (o object) ancestor() *applier {
	for _, a := range o.above() {
		if a.kind == o.kind && a.name == o.name && (a.namespace == o.namespace || a.namespace == "") {
			return a
		}
	}
	return nil
}

func (o object) metadata() metav1.ObjectMeta {
	typed, _ := decode[metav1.PartialObjectMetadata](o) // What does not decode has a fault of its own.
	return typed.ObjectMeta
}

// sparedBy reports whether an object's own marks keep its applier from deleting it, in a prune or else in a cascade.
func (o object) sparedBy(a *applier, inPrune bool) bool {
	meta := o.metadata()
	isDisabled := func(key string) bool {
		return strings.EqualFold(meta.Annotations[key], "disabled") || strings.EqualFold(meta.Labels[key], "disabled")
	}
	isKept := meta.Annotations["helm.sh/resource-policy"] == "keep"
	switch a.kind {
	case kustomizationKind, fluxInstanceKind:
		return isDisabled(path.Join(kustomizationKind.Group, "prune")) || isDisabled(path.Join(kustomizationKind.Group, "reconcile"))
	case resourceSetKind:
		return isDisabled(path.Join(resourceSetKind.Group, "prune"))
	case applicationKind:
		options := strings.Split(strings.ReplaceAll(meta.Annotations["argocd.argoproj.io/sync-options"], " ", ""), ",")
		if inPrune {
			return slices.Contains(options, "Prune=false")
		}
		return isKept || slices.Contains(options, "Delete=false")
	case applicationSetKind:
		return false
	}
	return isKept
}

func (o object) appliedByKey() string {
	if o.appliedBy == nil {
		return ""
	}
	return o.appliedBy.key()
}

// failed reports whether what the applier deploys could not all be followed.
func (a *applier) failed() bool {
	return slices.ContainsFunc(a.cluster.found, func(r release) bool { return r.err != nil && !r.partial && r.instance() == a.instance() })
}
