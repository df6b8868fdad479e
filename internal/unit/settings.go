package unit

import (
	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	kustomizev1 "github.com/fluxcd/kustomize-controller/api/v1"
)

// FluxSettings are the parts of a HelmRelease that a SPEC cannot say. The zero value is Flux's defaults.
type FluxSettings struct {
	// Name and Namespace are the HelmRelease's own; empty for the release's.
	Name      string
	Namespace string
	// StorageNamespace holds the release Secrets; empty for the release's namespace.
	StorageNamespace string
	Ignore           []helmv2.IgnoreRule
	PostRenderers    []helmv2.PostRenderer
	// ValuesFiles are those that have taken the place of the chart's values.yaml.
	ValuesFiles []string
	// PostRenderStrategy says whether hooks are post-rendered; empty for Helm 4's default, with them.
	PostRenderStrategy helmv2.PostRenderStrategy
	CommonMetadata     *helmv2.CommonMetadata
	// These give each action's apply method and its hook, CRD, validation and ownership options.
	// The upgrade's force is in the SPEC, and the SPEC's server-side=false overrides every apply method.
	Install   helmv2.Install
	Upgrade   helmv2.Upgrade
	Rollback  helmv2.Rollback
	Uninstall helmv2.Uninstall
}

// KustomizationSettings are the parts of a Flux Kustomization that decide how its objects are applied. Its force is in the SPEC.
type KustomizationSettings struct {
	Name, Namespace string
	Prune           bool
	DeletionPolicy  string
	CommonMetadata  *kustomizev1.CommonMetadata
	Ignore          []kustomizev1.IgnoreRule
}

// ArgoSettings are the parts of an Application that a SPEC cannot say.
// The zero value is automated sync with self-heal and prune.
type ArgoSettings struct {
	// Name is the Application's; empty for the release's.
	Name              string
	IgnoreDifferences []IgnoreDifference
	// SyncOptions are the Application's other options, such as "Validate=false".
	SyncOptions []string
	// MigrationManager is the field manager whose fields a server-side apply takes over; empty for kubectl's.
	MigrationManager     string
	SkipCRDs             bool
	SkipSchemaValidation bool
	// RenderNamespace is the source's helm.namespace, which templates see. It places no object.
	RenderNamespace string
	// NoNamespace is an Application without destination.namespace, whose objects must each name their own.
	NoNamespace bool
	// NoSelfHeal leaves drift until the next sync; NoPrune leaves objects that the chart dropped.
	NoSelfHeal bool
	NoPrune    bool
	// KubeVersion and APIVersions are the source's own overrides for rendering.
	KubeVersion string
	APIVersions []string
}

// IgnoreDifference is one entry of an Application's ignoreDifferences.
type IgnoreDifference struct {
	Group                 string   `json:"group,omitempty"`
	Kind                  string   `json:"kind"`
	Name                  string   `json:"name,omitempty"`
	Namespace             string   `json:"namespace,omitempty"`
	JSONPointers          []string `json:"jsonPointers,omitempty"`
	JQPathExpressions     []string `json:"jqPathExpressions,omitempty"`
	ManagedFieldsManagers []string `json:"managedFieldsManagers,omitempty"`
}
