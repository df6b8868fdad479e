package spec

import (
	"slices"
	"strings"
)

// Name is a reconciler's name.
type Name string

// The reconcilers.
const (
	Helm3  Name = "helm3"
	Helm4  Name = "helm4"
	Flux   Name = "flux"
	ArgoCD Name = "argocd"
	// FluxKustomize is Flux's kustomize-controller, and Flux its helm-controller.
	FluxKustomize Name = "flux-kustomize"
)

type entry struct {
	name    Name
	options []string
	// byDefault runs it when no reconciler is named.
	byDefault bool
}

const overrideManager = "override-manager=PREFIX"

// table is the one list of reconcilers. A new one also needs a constructor in package tools.
var table = []entry{
	{name: Helm3, byDefault: true, options: []string{"force", "reuse-values"}},
	{name: Helm4, byDefault: true, options: []string{"force-conflicts", "force-replace", "server-side=false", "reuse-values"}},
	{name: Flux, byDefault: true, options: []string{overrideManager, "mode=enabled", "mode=warn", "mode=disabled",
		"source=git", "source=oci", "source=helm", "server-side=false", "force"}},
	{name: ArgoCD, byDefault: true, options: []string{"server-side-apply", "server-side-diff", "replace", "respect-ignore-differences"}},
	{name: FluxKustomize, options: []string{"force", overrideManager}},
}

var (
	// Names are all reconcilers.
	Names = namesWhere(func(entry) bool { return true })
	// Defaults are the reconcilers that run when none is named.
	Defaults = namesWhere(func(e entry) bool { return e.byDefault })
)

func namesWhere(keep func(entry) bool) []string {
	var names []string
	for _, e := range table {
		if keep(e) {
			names = append(names, string(e.name))
		}
	}
	return names
}

// Options returns the options that a reconciler takes, and whether there is one of that name.
func Options(name Name) (options []string, found bool) {
	i := slices.IndexFunc(table, func(e entry) bool { return e.name == name })
	if i < 0 {
		return nil, false
	}
	return slices.Clone(table[i].options), true
}

// Usage is the help of the flag that takes SPECs.
func Usage() string {
	defaults := "all"
	if len(Defaults) < len(Names) {
		defaults = strings.Join(Defaults, ", ")
	}
	return "`SPEC`: one of " + strings.Join(Names, ", ") + ", then :option,... (repeatable; default: " + defaults + ")"
}
