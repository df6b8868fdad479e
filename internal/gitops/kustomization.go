package gitops

import (
	"cmp"
	"fmt"
	"path"
	"slices"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	"github.com/fluxcd/pkg/apis/meta"
	fluxkustomize "github.com/fluxcd/pkg/kustomize"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// kustomization is a Flux Kustomization.
type kustomization struct {
	object
	spec kustomizationSpec
	// variableSources are known once it has been followed.
	variableSources []object
}

type kustomizationSpec struct {
	Path                    string                               `json:"path"`
	SourceRef               helmv2.CrossNamespaceObjectReference `json:"sourceRef"`
	DependsOn               []meta.NamespacedObjectReference     `json:"dependsOn"`
	Components              []string                             `json:"components"`
	IgnoreMissingComponents bool                                 `json:"ignoreMissingComponents"`
	PostBuild               struct {
		Substitute     map[string]string                   `json:"substitute"`
		SubstituteFrom []fluxkustomize.SubstituteReference `json:"substituteFrom"`
		Strategy       string                              `json:"substituteStrategy"`
	} `json:"postBuild"`
	// Sync is a FluxInstance's, from which the Flux Operator makes the first Kustomization.
	Sync *struct {
		Path string `json:"path"`
	} `json:"sync"`
}

// newKustomization returns nil for an object that applies no folder.
func newKustomization(o object) (*kustomization, error) {
	if o.kind != kustomizationKind && o.kind != fluxInstanceKind {
		return nil, nil
	}
	typed, err := decode[struct {
		Spec kustomizationSpec `json:"spec"`
	}](o)
	k := &kustomization{object: o, spec: typed.Spec}
	if o.kind == fluxInstanceKind {
		// Its other fields are about the controllers, and may not decode as a Kustomization's.
		if k.spec.Sync == nil {
			return nil, nil
		}
		k.spec, err = kustomizationSpec{Path: k.spec.Sync.Path, SourceRef: helmv2.CrossNamespaceObjectReference{Kind: gitRepository, Name: bootstrapName}}, nil
	}
	return k, err
}

func (k *kustomization) dir() string { return path.Join(".", k.spec.Path) }

// forGenerator is the Kustomization for Flux's generator, which cannot see for itself which components exist.
func (k *kustomization) forGenerator(v view) *unstructured.Unstructured {
	if k == nil || k.kind != kustomizationKind {
		return nil
	}
	content, _ := decode[map[string]any](k.object) // It has been decoded before.
	if spec, ok := content["spec"].(map[string]any); ok && k.spec.IgnoreMissingComponents {
		present := []any{}
		for _, component := range k.spec.Components {
			if v.exists(path.Join(k.dir(), component)) {
				present = append(present, component)
			}
		}
		spec["components"], spec["ignoreMissingComponents"] = present, false
	}
	return &unstructured.Unstructured{Object: content}
}

// maxKustomizations ends a Kustomization that keeps making itself anew under another name.
const maxKustomizations = 5000

// nextKustomization prefers one whose source and variables are known, since another may yet bring those.
func (c *cluster) nextKustomization() *kustomization {
	var waiting *kustomization
	for _, o := range slices.Concat(c.all(fluxInstanceKind), c.all(kustomizationKind)) {
		if len(c.followed) >= maxKustomizations || slices.ContainsFunc(c.followed, func(k *kustomization) bool { return k.sameAs(o) }) {
			continue
		}
		k, err := newKustomization(o)
		switch {
		case err != nil:
			c.followed = append(c.followed, k)
			c.fail(o, err)
		case k == nil:
		case c.isReady(k):
			return k
		case waiting == nil:
			waiting = k
		}
	}
	return waiting
}

func (c *cluster) isReady(k *kustomization) bool {
	if k.spec.SourceRef.Kind == externalArtifact && len(c.all(artifactGeneratorKind)) == 0 {
		return false
	}
	return !slices.ContainsFunc(k.spec.PostBuild.SubstituteFrom, func(ref fluxkustomize.SubstituteReference) bool {
		_, found := c.find(k.object, schema.GroupKind{Kind: ref.Kind}, "", ref.Name)
		return !found
	})
}

// followedFields decide what a Kustomization builds, or only when it does.
var followedFields = []string{
	"path", "patches", "images", "components", "ignoreMissingComponents", "postBuild", "targetNamespace", "namePrefix", "nameSuffix",
	"interval", "retryInterval", "timeout",
}

// follow builds a Kustomization, adds its objects to the cluster, and records it as a deployer or as a failure.
func (c *cluster) follow(k *kustomization) {
	if k.isOwnAncestor() {
		return
	}
	deployer := release{object: k.object, names: c.names(k.object, k.String()), plain: true}
	settings, settingsErr := k.settings(followedFields...)
	v, err := c.sourceView(&deployer.origin, k.object, k.spec.SourceRef, k.dir())
	if err == nil && !v.isDir(k.dir()) {
		err = k.orUnknown(fmt.Errorf("its path %s is not a folder of this repository: fix spec.path", k.spec.Path))
	}
	if err := cmp.Or(err, settingsErr); err != nil {
		c.failReading(k.object, deployer.origin, err)
		return
	}
	objects, read, built := c.build(v, k.dir(), k.object, k)
	if !built {
		return
	}
	for i := range objects {
		objects[i].owner = k
		objects[i].trail = slices.Concat(k.places(), objects[i].trail)
	}
	variables := c.variables(k, objects)
	k.variableSources = variables.sources
	applied := c.substituteAll(k, variables, objects)
	c.add(applied)
	deployer.reads, deployer.resources = read, append(resourcesAmong(applied), settings)
	c.found = append(c.found, deployer)
}

func (c *cluster) substituteAll(k *kustomization, v variables, objects []object) []object {
	var applied []object
	strict := v.active && c.substitutesStrictly()
	for _, o := range objects {
		substituted, err := v.substitute(o)
		if strict {
			err = cmp.Or(v.refuses(o), err)
		}
		switch {
		case err == nil:
			applied = append(applied, substituted)
		case o.leadsToRelease():
			c.fail(o, err)
		default:
			// The releases beside it are still checked, since the cluster's Flux may be an older one.
			c.failReading(k.object, origin{partial: true}, asSkip(fmt.Errorf("%s in %s: %w", o, o.file, err)))
			applied = append(applied, o)
		}
	}
	return applied
}

func (k *kustomization) isOwnAncestor() bool {
	for above := k.owner; above != nil; above = above.owner {
		if above.file == k.file && above.dir() == k.dir() && above.spec.SourceRef == k.spec.SourceRef {
			return true
		}
	}
	return false
}
