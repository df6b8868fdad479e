package gitops

import (
	"bytes"
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	kustomizev1 "github.com/fluxcd/kustomize-controller/api/v1"
	"github.com/fluxcd/pkg/apis/meta"
	fluxkustomize "github.com/fluxcd/pkg/kustomize"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	kube "github.com/driftgate/driftgate/internal/object"
	"github.com/driftgate/driftgate/internal/reconcile/spec"
	"github.com/driftgate/driftgate/internal/unit"
)

// kustomization is a Flux Kustomization.
type kustomization struct {
	object
	spec kustomizationSpec
	// These are known once it has been followed. top is the folder that its source's paths start at, unless that is an artifact.
	variableSources []object
	top             string
}

type kustomizationSpec struct {
	Path                    string                               `json:"path"`
	SourceRef               helmv2.CrossNamespaceObjectReference `json:"sourceRef"`
	DependsOn               []meta.NamespacedObjectReference     `json:"dependsOn"`
	Components              []string                             `json:"components"`
	IgnoreMissingComponents bool                                 `json:"ignoreMissingComponents"`
	Suspend                 bool                                 `json:"suspend"`
	Prune                   bool                                 `json:"prune"`
	Force                   bool                                 `json:"force"`
	DeletionPolicy          string                               `json:"deletionPolicy"`
	CommonMetadata          *kustomizev1.CommonMetadata          `json:"commonMetadata"`
	Ignore                  []kustomizev1.IgnoreRule             `json:"ignore"`
	KubeConfig              *meta.KubeConfigReference            `json:"kubeConfig"`
	Decryption              *struct{}                            `json:"decryption"`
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
		k.spec, err = kustomizationSpec{Path: k.spec.Sync.Path, Prune: true, DeletionPolicy: kustomizev1.DeletionPolicyOrphan, SourceRef: helmv2.CrossNamespaceObjectReference{Kind: gitRepository, Name: bootstrapName}}, nil
	}
	return k, err
}

func (k *kustomization) dir() string { return path.Join(".", k.spec.Path) }

// amender gives the Kustomization to Flux's generator, which cannot see for itself which components exist.
func (k *kustomization) amender(v view) amender {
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
	return func(data []byte) ([]byte, error) {
		return amendForFlux(data, unstructured.Unstructured{Object: content})
	}
}

// nextKustomization prefers one whose source and variables are known, since another may yet bring those.
func (c *cluster) nextKustomization() *kustomization {
	var waiting *kustomization
	for _, o := range c.waiting(fluxInstanceKind, kustomizationKind) {
		k, err := newKustomization(o)
		switch {
		case err != nil:
			c.takeUp(o)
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

// checkedFields decide what a Kustomization builds, how that is applied, or only when it is.
var checkedFields = []string{
	"path", "patches", "images", "components", "ignoreMissingComponents", "postBuild", "targetNamespace", "namePrefix", "nameSuffix",
	"prune", "force", "deletionPolicy", "commonMetadata", "ignore", "suspend", "dependsOn",
	"interval", "retryInterval", "timeout", "wait", "healthChecks", "healthCheckExprs",
}

// follow builds a Kustomization, adds its objects to the cluster, and records it as a release or as a failure.
func (c *cluster) follow(k *kustomization) {
	self, admitted := c.admit(k.object)
	if !admitted {
		return
	}
	c.followed = append(c.followed, k)
	self.prunes, self.cascades = k.spec.Prune && !k.spec.Suspend, k.deletesOnRemoval()
	r := release{object: k.object, names: c.names(k.object, k.String()), self: self, kustomization: k, destination: kubeConfigName(k.spec.KubeConfig)}
	r.Reconciler, r.Release.Kustomization = k.settingsFor(c.flagsOf("kustomize-controller"))
	v, err := c.sourceView(&r.origin, k.object, k.spec.SourceRef, k.dir())
	if err == nil && !v.isDir(k.dir()) {
		err = k.orUnknown(fmt.Errorf("its path %s is not a folder of this repository: fix spec.path", k.spec.Path))
	}
	if err != nil {
		r.err = err
		c.found = append(c.found, r)
		return
	}
	k.top = v.base
	objects, read, whole := c.build(v, k.dir(), k.object, k)
	for i := range objects {
		objects[i].owner, objects[i].appliedBy = k, self
		objects[i].trail = slices.Concat(k.places(), objects[i].trail)
	}
	variables := c.variables(k, objects)
	k.variableSources = variables.sources
	applied := c.substituteAll(k, variables, objects)
	c.adopt(self, applied)
	if !whole {
		return
	}
	c.territory = append(c.territory, v.origin(k.dir()))
	r.reads, r.inputs, r.resources = read, append(r.inputs, variables.sources...), []Resource{k.settings(checkedFields...)}
	r.takeObjects(applied, unit.DefaultNamespace)
	r.err = k.refusal(applied)
	r.partial = r.err != nil // The units among its objects were followed.
	c.found = append(c.found, r)
}

// deletesOnRemoval reports whether the Kustomization's objects go with it.
func (k *kustomization) deletesOnRemoval() bool {
	policy := cmp.Or(k.spec.DeletionPolicy, kustomizev1.DeletionPolicyMirrorPrune)
	return !k.spec.Suspend && policy != kustomizev1.DeletionPolicyOrphan && (k.spec.Prune || policy != kustomizev1.DeletionPolicyMirrorPrune)
}

// settingsFor splits how its objects are applied into a SPEC and the rest.
func (k *kustomization) settingsFor(flags string) (string, *unit.KustomizationSettings) {
	options := overrideManagers(flags)
	if k.spec.Force {
		options = slices.Insert(options, 0, "force")
	}
	return strings.TrimSuffix(string(spec.FluxKustomize)+":"+strings.Join(options, ","), ":"), &unit.KustomizationSettings{
		Name: k.name, Namespace: k.effectiveNamespace(), Prune: k.spec.Prune, DeletionPolicy: k.spec.DeletionPolicy,
		CommonMetadata: k.spec.CommonMetadata, Ignore: k.spec.Ignore,
	}
}

// refusal says why kustomize-controller applies none of the objects that it has built, if that is so.
func (k *kustomization) refusal(objects []object) error {
	if k.spec.Suspend {
		return unsupportedf("it is suspended, so Flux does nothing with it")
	}
	for _, o := range objects {
		// A FluxInstance sets decryption in a patch, which is not applied here.
		if o.kind == kube.SecretKind && k.spec.Decryption == nil && k.kind == kustomizationKind && bytes.Contains(o.json, []byte(`"sops":{`)) {
			return danglingf("%s in %s is encrypted with SOPS, and the Kustomization has no spec.decryption: add it", o, o.file)
		}
	}
	return nil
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
			c.takeUp(substituted)
			c.fail(substituted, err)
		default:
			// The objects beside it are still checked, so that an old fault does not hide a change to them.
			c.failReading(k.object, origin{partial: true, refused: !isSkip(err) && !k.spec.Suspend}, asSkip(fmt.Errorf("%s in %s: %w", o, o.file, err)))
			applied = append(applied, substituted)
		}
	}
	return applied
}
