package gitops

import (
	"cmp"
	"encoding/json"
	"maps"
	"path"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	kube "github.com/driftgate/driftgate/internal/object"
	"github.com/driftgate/driftgate/internal/unit"
)

// site is the units that deploy to one cluster.
type site struct {
	releases []*release
	// namespaces are those that are written as plain manifests, and crds those that are too, or lie in a local chart's crds/.
	namespaces map[string]object
	crds       map[schema.GroupKind]object
	// suppliers are by the name of their object.
	suppliers map[string][]supplier
}

// siteKey has no start for folders that lead to nothing else, which are taken to be parts of one cluster.
type siteKey struct{ start, destination string }

func (r *release) siteKey() siteKey {
	if r.cluster.isLoose() {
		return siteKey{destination: r.destination}
	}
	return siteKey{r.cluster.dir, r.destination}
}

func (c *cluster) isLoose() bool {
	return !c.isRoot && len(c.followed) == 0 && !slices.ContainsFunc(c.appliers, func(a *applier) bool {
		return a.appliedBy != nil && a.appliedBy.kind != applicationSetKind
	})
}

func placeInSites(releases []*release) {
	sites := map[siteKey]*site{}
	for _, r := range releases {
		key := r.siteKey()
		if sites[key] == nil {
			sites[key] = &site{namespaces: map[string]object{}, crds: map[schema.GroupKind]object{}, suppliers: map[string][]supplier{}}
		}
		r.site = sites[key]
		if r.err == nil {
			r.site.add(r)
		}
		// CRDs beside a loose HelmRelease are applied by something that is not known.
		if r.cluster.site == nil && r.destination == "" {
			r.cluster.site = r.site
			r.site.learn(slices.DeleteFunc(slices.Clone(r.cluster.objects), func(o object) bool { return o.appliedBy != nil }))
		}
	}
}

func (s *site) add(r *release) {
	s.releases = append(s.releases, r)
	s.learn(r.objects)
	for _, o := range r.objects {
		if slices.Contains(suppliedKinds, o.kind) {
			s.suppliers[o.name] = append(s.suppliers[o.name], supplier{r.refOf(o), r})
		}
	}
	if r.LocalChart == "" || !r.cluster.isDir(path.Join(r.LocalChart, "crds")) {
		return
	}
	files, _ := r.cluster.walk(path.Join(r.LocalChart, "crds"), nil)
	for _, file := range files {
		s.learn(r.cluster.manifests(file).objects)
	}
}

func (s *site) learn(objects []object) {
	for _, o := range objects {
		switch o.kind {
		case kube.NamespaceKind:
			s.namespaces[o.name] = o
		case crdKind:
			s.crds[definedBy(o)] = o
		}
	}
}

func definedBy(crd object) schema.GroupKind {
	typed, _ := decode[struct {
		Spec struct {
			Group string `json:"group"`
			Names struct {
				Kind string `json:"kind"`
			} `json:"names"`
		} `json:"spec"`
	}](crd) // A broken one fails its own unit, and defines nothing.
	return schema.GroupKind{Group: typed.Spec.Group, Kind: typed.Spec.Names.Kind}
}

// takeSurroundings adds what other units write down and this one is judged by, so that a change to it selects this one too.
func (r *release) takeSurroundings() {
	if r.err != nil {
		return
	}
	kinds, namespaces := r.customKinds(), map[string]bool{}
	for _, o := range r.objects {
		namespaces[r.refOf(o).Namespace] = true
	}
	if !r.isPlain() {
		namespaces[r.Release.Namespace] = true
	}
	r.suppliers = r.site.suppliersOf(r, namespaces)
	for _, other := range r.suppliers {
		r.Supplied = append(r.Supplied, other.ref)
	}
	slices.SortFunc(r.Supplied, kube.Ref.Compare)
	if r.LocalChart != "" && len(r.site.crds) > 0 {
		kinds = r.cluster.mentionsIn(r.LocalChart).among(r.site.crds)
	}
	for _, kind := range kinds {
		crd, found := r.site.crds[kind]
		if found && (r.LocalChart == "" || !within(crd.file, r.LocalChart)) {
			r.CRDs = append(r.CRDs, digest(crd.json))
		}
	}
	for _, name := range slices.Sorted(maps.Keys(namespaces)) {
		isOwn := slices.ContainsFunc(r.objects, func(o object) bool { return o.kind == kube.NamespaceKind && o.name == name })
		guarded := podSecurityOf(r.site.namespaces[name])
		if !isOwn && guarded != "" {
			r.Namespaces = append(r.Namespaces, unit.Prerequisite{Name: "Namespace/" + name, Manifest: guarded})
		}
	}
}

// podSecurityOf is a namespace with only the labels that make it refuse pods; empty if it has none.
func podSecurityOf(namespace object) string {
	if namespace.json == nil || len(namespace.unknown) > 0 {
		return ""
	}
	labels := namespace.metadata().Labels
	if cmp.Or(labels["pod-security.kubernetes.io/enforce"], "privileged") == "privileged" {
		return ""
	}
	maps.DeleteFunc(labels, func(key, _ string) bool { return !strings.HasPrefix(key, "pod-security.kubernetes.io/enforce") })
	text, _ := json.Marshal(values{"apiVersion": "v1", "kind": "Namespace", "metadata": values{"name": namespace.name, "labels": labels}}) // Texts always marshal.
	return string(text)
}

// neighbours are the plain manifests of all units but one source of one applier.
func (s *site) neighbours(self *applier, part string) []unit.Neighbour {
	var neighbours []unit.Neighbour
	for _, other := range s.releases {
		name := other.String()
		if other.self == self {
			if other.part == part {
				continue
			}
			name = ""
		}
		for _, o := range other.objects {
			neighbours = append(neighbours, unit.Neighbour{Ref: other.refOf(o), Unit: name})
		}
	}
	return neighbours
}

// chartNamespaces are those in which the other units install a chart.
func (s *site) chartNamespaces(own *release) []string {
	var namespaces []string
	for _, other := range s.releases {
		if other != own && !other.isPlain() && !slices.Contains(namespaces, other.Release.Namespace) {
			namespaces = append(namespaces, other.Release.Namespace)
		}
	}
	return namespaces
}
