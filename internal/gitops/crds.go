package gitops

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/kustomize/kyaml/openapi"
	kyaml "sigs.k8s.io/kustomize/kyaml/yaml"

	kube "github.com/driftgate/driftgate/internal/object"
	"github.com/driftgate/driftgate/internal/sandbox"
	"github.com/driftgate/driftgate/internal/unit"
)

// fewCharts is how many other published charts are all searched for a CRD. Among more, only the likely ones are.
const fewCharts = 8

// supply gives a loaded target the real CRDs of the kinds that it uses, from the repository's other units.
// It installs the releases that it depends on only if its chart does not render without a cluster, and so may look for them.
func (r *release) supply(ctx context.Context, charts unit.Charts, t *unit.Target) {
	siblings := r.siblings()
	if len(siblings)+len(r.site.crds)+len(r.dependencies) == 0 {
		return
	}
	used, defined := r.customKinds(), r.definedKinds()
	var mentioned []schema.GroupKind
	if !r.isPlain() {
		rendered, err := r.inventory(ctx, charts)
		if err != nil {
			defined = r.installDependencies(ctx, charts, t)
		} else {
			used, defined = rendered.used, rendered.crds
		}
		// A template may wait for the cluster to serve its kind.
		mentioned = newCheckout(t.Release.Chart.Dir).mentionsIn(".").among(r.site.crds)
	}
	var crds []unit.Prerequisite
	var missing []schema.GroupKind
	for _, kind := range slices.Compact(slices.SortedFunc(slices.Values(slices.Concat(used, mentioned)), compareKinds)) {
		crd, isWritten := r.site.crds[kind]
		switch {
		case defined[kind].Manifest != "" || r.LocalChart != "" && isWritten && within(crd.file, r.LocalChart):
		case isWritten:
			crds = append(crds, unit.Prerequisite{Name: crd.String(), Manifest: string(crd.json)})
		case !isControllerObject(object{kind: kind}):
			missing = append(missing, kind)
		}
	}
	found, notes := r.searchCharts(ctx, charts, siblings, missing)
	t.Prerequisites, t.Notes = slices.Concat(crds, found, t.Prerequisites), append(t.Notes, notes...)
}

// customKinds are those of the plain objects that need a CRD.
func (r *release) customKinds() []schema.GroupKind {
	var kinds []schema.GroupKind
	for _, o := range r.objects {
		if sandbox.Custom(o.kind) && !slices.Contains(kinds, o.kind) {
			kinds = append(kinds, o.kind)
		}
	}
	slices.SortFunc(kinds, compareKinds)
	return kinds
}

func (r *release) definedKinds() map[schema.GroupKind]unit.Prerequisite {
	defined := map[schema.GroupKind]unit.Prerequisite{}
	for _, o := range r.objects {
		if o.kind == crdKind {
			defined[definedBy(o)] = unit.Prerequisite{Name: o.String(), Manifest: string(o.json)}
		}
	}
	return defined
}

// inventory is the objects that a chart renders, hooks aside, the custom kinds that it uses, and the CRDs that it brings.
type inventory struct {
	objects []kube.Ref
	used    []schema.GroupKind
	crds    map[schema.GroupKind]unit.Prerequisite
}

func (x *index) inventoryOf(ctx context.Context, release unit.Release) (inventory, error) {
	text, err := x.renderer().Chart(ctx, release)
	if err != nil {
		return inventory{}, err
	}
	manifests, err := kube.Parse(text, release.Chart.Name)
	if err != nil {
		return inventory{}, fmt.Errorf("its chart renders something that is not a manifest: %s", redact(err))
	}
	found := inventory{crds: map[schema.GroupKind]unit.Prerequisite{}}
	for _, manifest := range manifests {
		ref, kind := manifest.Ref(), manifest.Ref().GroupKind
		if !openapi.IsCertainlyClusterScoped(kyaml.TypeMeta{APIVersion: manifest.GetAPIVersion(), Kind: kind.Kind}) {
			ref.Namespace = cmp.Or(ref.Namespace, release.Namespace)
		}
		if !kube.IsHook(manifest.Unstructured) {
			found.objects = append(found.objects, ref)
		}
		if sandbox.Custom(kind) {
			found.used = append(found.used, kind)
		}
		if kind != crdKind {
			continue
		}
		data, err := manifest.MarshalJSON()
		if err != nil {
			return inventory{}, err
		}
		found.crds[kube.DefinedKind(manifest.Unstructured)] = unit.Prerequisite{Name: manifest.Ref().String(), Manifest: string(data)}
	}
	return found, nil
}

// lazyInventory is a release's, worked out when it is first asked for.
type lazyInventory struct {
	once sync.Once
	inventory
	err error
}

func (r *release) inventory(ctx context.Context, charts unit.Charts) (inventory, error) {
	lazy := r.lazy
	lazy.once.Do(func() {
		var loaded unit.Release
		loaded, lazy.err = r.load(ctx, charts, r.cluster.checkout)
		if lazy.err == nil {
			lazy.inventory, lazy.err = r.cluster.inventoryOf(ctx, loaded)
		}
	})
	return lazy.inventory, lazy.err
}

// siblings are the other charts of the site, each once.
func (r *release) siblings() []*release {
	var siblings []*release
	seen := map[string]bool{r.source(): true}
	for _, other := range r.site.releases {
		if !other.isPlain() && !seen[other.source()] {
			seen[other.source()], siblings = true, append(siblings, other)
		}
	}
	return siblings
}

// searchCharts looks for CRDs in other charts, the likeliest first, and stops when it has all.
func (r *release) searchCharts(ctx context.Context, charts unit.Charts, siblings []*release, missing []schema.GroupKind) (crds []unit.Prerequisite, notes []string) {
	if len(missing) == 0 {
		return nil, nil
	}
	likelihood := map[*release]int{}
	for _, sibling := range siblings {
		likelihood[sibling] = r.likelihoodOf(sibling, missing)
	}
	slices.SortStableFunc(siblings, func(a, b *release) int { return cmp.Compare(likelihood[b], likelihood[a]) })
	var lost []string
	var cause error
	for _, sibling := range siblings {
		if len(missing) == 0 || len(siblings) > fewCharts && r.likelihoodOf(sibling, missing) == 0 {
			continue
		}
		found, err := sibling.inventory(ctx, charts)
		if err != nil && (likelihood[sibling] > 1 || len(siblings) <= fewCharts) {
			lost, cause = append(lost, sibling.String()), cmp.Or(cause, err)
		}
		missing = slices.DeleteFunc(missing, func(kind schema.GroupKind) bool {
			crd, isThere := found.crds[kind]
			if isThere {
				crds = append(crds, crd)
			}
			return isThere
		})
	}
	if len(missing) == 0 || len(lost) == 0 {
		return crds, nil
	}
	note := fmt.Sprintf("No CRDs could be taken from %s (%v)", lost[0], cause)
	if len(lost) > 1 {
		note += ", nor from " + strings.Join(lost[1:], ", ")
	}
	return crds, []string{note + "."}
}

// chartWords are what the usual chart of an API group is called, where the group does not say.
var chartWords = map[string][]string{
	"monitoring.coreos.com":     {"kube-prometheus", "prometheus-operator"},
	"gateway.networking.k8s.io": {"gateway"},
	"postgresql.cnpg.io":        {"cnpg", "cloudnative-pg"},
}

// likelihoodOf is 0 if nothing suggests that a sibling defines one of the kinds.
func (r *release) likelihoodOf(sibling *release, kinds []schema.GroupKind) int {
	likelihood := 0
	names := sibling.name + " " + sibling.Remote.Name + " " + sibling.LocalChart
	isNamed := slices.ContainsFunc(kinds, func(kind schema.GroupKind) bool {
		words, isKnown := chartWords[kind.Group]
		if !isKnown {
			words = strings.Split(kind.Group, ".")
		}
		return slices.ContainsFunc(words, func(word string) bool { return len(word) > 3 && strings.Contains(names, word) })
	})
	if isNamed {
		likelihood += 4
	}
	if strings.Contains(names, "crd") || isNamed && (strings.Contains(names, "operator") || strings.Contains(names, "stack")) {
		likelihood += 2
	}
	if r.waitsFor(sibling) || sibling.LocalChart != "" && r.cluster.mentionsIn(sibling.LocalChart).kinds[crdKind.Kind] {
		likelihood++
	}
	return likelihood
}

// waitsFor reports whether the release, or the Kustomization that applies it, depends on another's.
func (r *release) waitsFor(other *release) bool {
	if slices.ContainsFunc(r.dependencies, func(d release) bool { return d.sameAs(other.object) }) {
		return true
	}
	own := cmp.Or(r.kustomization, r.owner)
	return own != nil && other.owner != nil && slices.Contains(r.cluster.dependenciesOf(own), other.owner)
}

// installDependencies adds the HelmReleases that it depends on as prerequisites, and returns the CRDs that those bring.
func (r *release) installDependencies(ctx context.Context, charts unit.Charts, t *unit.Target) map[schema.GroupKind]unit.Prerequisite {
	brought := map[schema.GroupKind]unit.Prerequisite{}
	for _, dependency := range r.dependencies {
		first, err := dependency.load(ctx, charts, r.cluster.checkout)
		switch {
		case err != nil:
			t.Notes = append(t.Notes, fmt.Sprintf("%s, which it depends on, was not installed first: %v.", dependency.object, err))
		case first.ValuesUnknown:
			t.Notes = append(t.Notes, fmt.Sprintf("%s, which it depends on, was not installed first: some of its values cannot be known here.", dependency.object))
		default:
			t.Prerequisites = append(t.Prerequisites, unit.Prerequisite{Name: dependency.String(), Release: &first})
			found, _ := r.cluster.inventoryOf(ctx, first) // If it does not render, its install says why.
			maps.Copy(brought, found.crds)
		}
	}
	return brought
}
