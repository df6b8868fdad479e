package object

import (
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"
)

// The kinds with which Flux and Argo CD deploy other objects.
var (
	HelmReleaseKind    = schema.GroupKind{Group: "helm.toolkit.fluxcd.io", Kind: "HelmRelease"}
	KustomizationKind  = schema.GroupKind{Group: "kustomize.toolkit.fluxcd.io", Kind: "Kustomization"}
	ResourceSetKind    = schema.GroupKind{Group: "fluxcd.controlplane.io", Kind: "ResourceSet"}
	ApplicationKind    = schema.GroupKind{Group: "argoproj.io", Kind: "Application"}
	ApplicationSetKind = schema.GroupKind{Group: "argoproj.io", Kind: "ApplicationSet"}
)

// DeployingKinds lists them.
var DeployingKinds = []schema.GroupKind{HelmReleaseKind, KustomizationKind, ResourceSetKind, ApplicationKind, ApplicationSetKind}

// Deploys reports whether a kind is one of those.
func Deploys(kind schema.GroupKind) bool { return slices.Contains(DeployingKinds, kind) }
