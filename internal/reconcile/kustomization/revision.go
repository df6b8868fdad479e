package kustomization

import (
	"context"
	"fmt"
	"slices"

	"github.com/fluxcd/pkg/ssa"
	"github.com/fluxcd/pkg/ssa/normalize"
	ssautils "github.com/fluxcd/pkg/ssa/utils"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"

	"github.com/driftgate/driftgate/internal/object"
	"github.com/driftgate/driftgate/internal/sandbox"
	"github.com/driftgate/driftgate/internal/source/render"
	"github.com/driftgate/driftgate/internal/unit"
)

var owner = ssa.Owner{Field: manager, Group: group}

// revision is one build of the source, and the Kustomization's settings with it.
type revision struct {
	settings unit.KustomizationSettings
	// manifests are the objects as they are written, with the Kustomization's labels and annotations.
	manifests []object.Manifest
	// sent are the same as the controller sends them.
	sent object.Set
	// withoutNamespace are the namespaced objects that name no namespace, and that nothing gives one.
	withoutNamespace []object.Ref
	notes            []string
}

// settingsOf gives a chart a Kustomization that is named after its release, and prunes.
func settingsOf(in render.Input) unit.KustomizationSettings {
	if in.Kustomization == nil {
		return unit.KustomizationSettings{Name: in.Name, Namespace: in.Namespace, Prune: true}
	}
	return *in.Kustomization
}

func build(ctx context.Context, box *sandbox.Sandbox, in render.Input) (revision, error) {
	output, err := render.Offline(ctx, box, in)
	if err != nil {
		return revision{}, err
	}
	crds, err := in.CRDs()
	if err != nil {
		return revision{}, err
	}
	all := slices.Concat(crds, output.Manifests)
	box.PlaceAll(all, in.Namespace)
	next, err := newRevision(all, settingsOf(in))
	if err != nil {
		return revision{}, err
	}
	for _, manifest := range output.WithoutNamespace {
		if box.NeedsNamespace(manifest) && !skipped(manifest.Unstructured) {
			next.withoutNamespace = append(next.withoutNamespace, manifest.Ref())
		}
	}
	if len(output.Hooks) > 0 {
		next.notes = append(next.notes, "A Kustomization runs no hooks, so the chart's hooks were left out.")
	}
	return next, nil
}

func newRevision(manifests []object.Manifest, settings unit.KustomizationSettings) (revision, error) {
	next := revision{settings: settings, manifests: manifests, sent: object.Set{}}
	for _, manifest := range manifests {
		if next.sent[manifest.Ref()] != nil {
			return revision{}, fmt.Errorf("%s: kustomize may not add %s with an already registered id", manifest.Source, manifest.Ref())
		}
		sent, err := asSent(manifest.Unstructured, settings)
		if err != nil {
			return revision{}, err
		}
		next.sent[manifest.Ref()] = sent
		if skipped(sent) {
			next.notes = append(next.notes, fmt.Sprintf("kustomize-controller does not apply %s, which is marked `reconcile: disabled` or `ssa: Ignore`.", manifest.Ref()))
		} else {
			next.notes = append(next.notes, dropped(manifest)...)
		}
		mark(manifest.Unstructured, settings)
	}
	return next, nil
}

// builtIn is client-go's scheme as the controller has it. Helm adds CRDs to the global one.
var builtIn = func() *runtime.Scheme {
	scheme := runtime.NewScheme()
	utilruntime.Must(clientgoscheme.AddToScheme(scheme))
	return scheme
}()

// asSent takes a copy through the controller's steps before an apply.
func asSent(written *unstructured.Unstructured, settings unit.KustomizationSettings) (*unstructured.Unstructured, error) {
	objects := []*unstructured.Unstructured{written.DeepCopy()}
	ssa.NewResourceManager(nil, nil, owner).SetOwnerLabels(objects, settings.Name, settings.Namespace)
	if err := normalize.UnstructuredListWithScheme(objects, builtIn); err != nil {
		return nil, err
	}
	if common := settings.CommonMetadata; common != nil {
		ssautils.SetCommonMetadata(objects, common.Labels, common.Annotations)
	}
	return objects[0], nil
}

func ownerLabels(settings unit.KustomizationSettings) map[string]string {
	return ssa.NewResourceManager(nil, nil, owner).GetOwnerLabels(settings.Name, settings.Namespace)
}

// mark adds the Kustomization's labels and annotations, and keeps the rest as it is written.
func mark(obj *unstructured.Unstructured, settings unit.KustomizationSettings) {
	set := func(section string, entries map[string]string) {
		for key, value := range entries {
			object.SetMetadata(obj, section, key, value)
		}
	}
	set("labels", ownerLabels(settings))
	if common := settings.CommonMetadata; common != nil {
		set("labels", common.Labels)
		set("annotations", common.Annotations)
	}
}
