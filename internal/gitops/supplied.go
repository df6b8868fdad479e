package gitops

import (
	"bytes"
	"slices"
	"strconv"

	"k8s.io/apimachinery/pkg/runtime/schema"

	kube "github.com/driftgate/driftgate/internal/object"
	"github.com/driftgate/driftgate/internal/pod"
)

// suppliedKinds are those that a pod cannot start without.
var suppliedKinds = []schema.GroupKind{kube.ConfigMapKind, kube.SecretKind, kube.ClaimKind, pod.AccountKind}

// supplier is a plain manifest of one of those kinds, and its unit.
type supplier struct {
	ref kube.Ref
	by  *release
}

// suppliersOf finds the other units' manifests whose names stand in a release's workloads or values, in one of its namespaces.
func (s *site) suppliersOf(r *release, namespaces map[string]bool) []supplier {
	var texts []string
	for _, l := range r.Layers {
		texts = append(texts, textsIn(l.Values)...)
	}
	for _, o := range r.objects {
		if bytes.Contains(o.json, []byte(`"containers":`)) {
			content, _ := decode[values](o) // It was decoded when it was read.
			texts = append(texts, textsIn(content["spec"])...)
		}
	}
	slices.Sort(texts)
	var found []supplier
	for _, text := range slices.Compact(texts) {
		for _, other := range s.suppliers[text] {
			if other.by != r && namespaces[other.ref.Namespace] {
				found = append(found, other)
			}
		}
	}
	return found
}

// Withdrawn returns what an entry took from other units in the base, and the change prunes with nothing in its place.
func (c *Comparison) Withdrawn(entry Entry) []kube.Ref {
	was, site := c.earlier[entry.release], entry.release.site
	if was == nil {
		return nil
	}
	var withdrawn []kube.Ref
	for _, old := range was.suppliers {
		owner := c.deployedSuccessor(old.by.self)
		isPruned := owner == nil && c.losesObjects(old.by.self) || owner != nil && owner.prunes && !owner.failed() && c.continued[old.by]
		isThere := slices.ContainsFunc(site.suppliers[old.ref.Name], func(now supplier) bool { return now.ref == old.ref })
		isKept := slices.ContainsFunc(old.by.objects, func(o object) bool { return old.by.refOf(o) == old.ref && o.sparedBy(old.by.self, owner != nil) })
		if isPruned && !isThere && !isKept && !slices.ContainsFunc(site.releases, func(r *release) bool { return c.mayMake(r, old.ref) }) {
			withdrawn = append(withdrawn, old.ref)
		}
	}
	return withdrawn
}

// mayMake reports whether a release is a new chart beside the object, or has a custom resource that names it, as an ExternalSecret would.
func (c *Comparison) mayMake(r *release, ref kube.Ref) bool {
	if !r.isPlain() {
		return c.earlier[r] == nil && r.Release.Namespace == ref.Namespace
	}
	custom := r.customKinds()
	return slices.ContainsFunc(r.objects, func(o object) bool {
		return slices.Contains(custom, o.kind) && bytes.Contains(o.json, []byte(strconv.Quote(ref.Name)))
	})
}
