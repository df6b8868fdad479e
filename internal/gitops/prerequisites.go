package gitops

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"

	"github.com/driftgate/driftgate/internal/unit"
)

// addPrerequisites adds what Flux guarantees to be there before a release, as far as the repository holds it.
func (c *cluster) addPrerequisites(r *release) {
	if r.err == nil {
		r.err = c.addDependencies(r, []object{r.object})
	}
	if isSkip(r.err) {
		return
	}
	before := c.appliedBefore(r.owner)
	for _, o := range c.all(crdKind) {
		// Flux's own CRDs are in every cluster's manifests, and would slow every check.
		if slices.Contains(before, o.owner) && !strings.HasSuffix(o.name, ".fluxcd.io") {
			r.CRDs = append(r.CRDs, unit.Prerequisite{Name: o.String(), Manifest: string(o.json)})
			r.inputs = append(r.inputs, o)
		}
	}
}

// addDependencies adds, deepest first, the releases that the last of chain depends on.
func (c *cluster) addDependencies(r *release, chain []object) error {
	dependent := chain[len(chain)-1]
	hr, err := decode[helmv2.HelmRelease](dependent)
	if err != nil {
		return nil //nolint:nilerr // A broken dependency is told in a note, when it is loaded.
	}
	for _, ref := range hr.Spec.DependsOn {
		o, found := c.find(dependent, helmReleaseKind, ref.Namespace, ref.Name)
		switch {
		case !found:
			r.notes = append(r.notes, fmt.Sprintf("HelmRelease/%s, which it depends on, was not installed first: it is not among the manifests applied with it.", ref.Name))
		case slices.ContainsFunc(chain, o.sameAs):
			return errors.New("dependsOn goes round in a circle through " + o.String() + ", so Flux would never install it: remove one link")
		case !slices.ContainsFunc(r.dependencies, func(known release) bool { return known.sameAs(o) }):
			if err := c.addDependencies(r, append(slices.Clip(chain), o)); err != nil {
				return err
			}
			r.dependencies = append(r.dependencies, c.helmRelease(o))
		}
	}
	return nil
}

// appliedBefore lists k, the Kustomizations above it, and those that any of them depends on. Nil stands for the start.
func (c *cluster) appliedBefore(k *kustomization) []*kustomization {
	before := []*kustomization{k}
	for i := 0; i < len(before); i++ {
		if before[i] == nil {
			continue
		}
		next := []*kustomization{before[i].owner}
		for _, ref := range before[i].spec.DependsOn {
			for _, other := range c.followed {
				if other.name == ref.Name && other.effectiveNamespace() == cmp.Or(ref.Namespace, before[i].effectiveNamespace()) {
					next = append(next, other)
				}
			}
		}
		for _, other := range next {
			if !slices.Contains(before, other) {
				before = append(before, other)
			}
		}
	}
	return before
}
