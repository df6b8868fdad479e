package argocd

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/driftgate/driftgate/internal/object"
	"github.com/driftgate/driftgate/internal/source/render"
	"github.com/driftgate/driftgate/internal/unit"
)

// revision is one render, which Argo CD caches until the source changes, and the Application's settings with it.
type revision struct {
	settings unit.ArgoSettings
	// manifests are the ordinary objects, which byRef also holds.
	manifests []object.Manifest
	byRef     map[object.Ref]object.Manifest
	hooks     map[phase][]object.Manifest
	// skipped are rendered, and so not pruned, but never sent. excluded are of kinds that Argo CD does not see.
	skipped, excluded []object.Ref
}

func (r *Reconciler) render(ctx context.Context, in render.Input) (revision, error) {
	if err := in.RefuseLargeFiles(); err != nil {
		return revision{}, err
	}
	output, err := render.Offline(ctx, r.sandbox, in)
	if err != nil {
		return revision{}, err
	}
	var crds []object.Manifest
	if !in.Argo.SkipCRDs {
		crds, err = in.CRDs()
		if err != nil {
			return revision{}, err
		}
	}
	all := slices.Concat(crds, output.All())
	r.sandbox.PlaceAll(all, in.Namespace)
	for _, manifest := range all {
		if ref := manifest.Ref(); ref.GroupKind != object.CRDKind {
			id := fmt.Sprintf("%s:%s/%s:%s/%s", cmp.Or(in.Argo.Name, in.Name), ref.Group, ref.Kind, cmp.Or(ref.Namespace, in.Namespace), ref.Name)
			object.SetMetadata(manifest.Unstructured, "annotations", trackingID, id)
		}
	}
	for _, manifest := range output.WithoutNamespace {
		if r.sandbox.NeedsNamespace(manifest) && !object.IsHook(manifest.Unstructured) && !excluded(manifest.Ref().GroupKind) {
			return revision{}, r.sandbox.Refuse(manifest.Ref(), "it names no namespace, and the Application has no destination.namespace: set that")
		}
	}
	return newRevision(all, in.Argo), nil
}

// newRevision takes objects in the order of helm template, which prints hooks last.
func newRevision(all []object.Manifest, settings unit.ArgoSettings) revision {
	next := revision{settings: settings, byRef: map[object.Ref]object.Manifest{}, hooks: map[phase][]object.Manifest{}}
	for _, manifest := range lastOfEach(all) {
		switch ref := manifest.Ref(); {
		case excluded(ref.GroupKind):
			next.excluded = append(next.excluded, ref)
		case !object.IsHook(manifest.Unstructured):
			next.byRef[ref] = manifest
		case slices.Equal(listed(manifest.Unstructured, object.ArgoHook), []string{"Skip"}):
			next.skipped = append(next.skipped, ref)
		default:
			for _, p := range syncPhases {
				if runsIn(manifest.Unstructured, p) {
					next.hooks[p] = append(next.hooks[p], manifest)
				}
			}
		}
	}
	for _, ref := range object.Sorted(next.byRef) {
		next.manifests = append(next.manifests, next.byRef[ref])
	}
	// Deletion renders anew and looks at its own hooks only, so no other object of the same name hides one.
	for _, p := range []phase{preDelete, postDelete} {
		next.hooks[p] = lastOfEach(slices.DeleteFunc(slices.Clone(all), func(m object.Manifest) bool { return !runsIn(m.Unstructured, p) }))
	}
	return next
}

// lastOfEach keeps the last of the objects that have one name, whether or not they are hooks.
func lastOfEach(manifests []object.Manifest) []object.Manifest {
	last := map[object.Ref]int{}
	for i, manifest := range manifests {
		last[manifest.Ref()] = i
	}
	var kept []object.Manifest
	for i, manifest := range manifests {
		if manifest.GetName() == "" || last[manifest.Ref()] == i {
			kept = append(kept, manifest)
		}
	}
	return kept
}

// namedHooks returns a phase's hooks, with a name for each that has only a generateName.
func (v revision) namedHooks(p phase, sync int) []object.Manifest {
	hooks := slices.Clone(v.hooks[p])
	for i, hook := range hooks {
		if hook.GetName() == "" {
			hooks[i].Unstructured = hook.DeepCopy()
			hooks[i].SetName(fmt.Sprintf("%s%s-%d", hook.GetGenerateName(), strings.ToLower(string(p)), sync))
		}
	}
	return hooks
}
