package unit

import (
	helmv2 "github.com/fluxcd/helm-controller/api/v2"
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
	CommonMetadata   *helmv2.CommonMetadata
	// Install, Upgrade and Uninstall give the hook, CRD, validation and ownership options.
	// Server-side apply and force are in the SPEC.
	Install   helmv2.Install
	Upgrade   helmv2.Upgrade
	Uninstall helmv2.Uninstall
}

// ArgoSettings are the parts of an Application that a SPEC cannot say.
// The zero value is automated sync with self-heal and prune.
type ArgoSettings struct {
	// Name is the Application's; empty for the release's.
	Name              string
	IgnoreDifferences []IgnoreDifference
	// SyncOptions are the Application's other options, such as "Validate=false".
	SyncOptions          []string
	SkipCRDs             bool
	SkipSchemaValidation bool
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
