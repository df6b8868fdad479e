// Package spec parses a reconciler SPEC: NAME[:option,...].
package spec

import (
	"fmt"
	"slices"
	"strings"
)

// Mode is Flux's drift detection mode.
type Mode string

// The modes. A SPEC without one means ModeEnabled.
const (
	ModeEnabled  Mode = "enabled"
	ModeWarn     Mode = "warn"
	ModeDisabled Mode = "disabled"
)

// Source is the kind of Flux source that a chart comes from; empty when the user has not said.
type Source string

// The sources. Git and OCI give each revision its own chart version.
const (
	SourceGit  Source = "git"
	SourceOCI  Source = "oci"
	SourceHelm Source = "helm"
)

// TracksRevisions reports whether Flux adds +<12 hex> to the chart's version.
func (s Source) TracksRevisions() bool { return s == SourceGit || s == SourceOCI }

// Spec is a reconciler with its options.
type Spec struct {
	// Text is the SPEC as typed.
	Text string
	Name Name

	// Replace sends whole objects with PUT: force, force-replace or replace.
	Replace        bool
	ForceConflicts bool
	ClientSide     bool
	// ReuseValues upgrades with the last release's values, the old chart's defaults included.
	ReuseValues bool
	// Recreate deletes an object whose change the server refuses, and makes it anew: a Kustomization's force.
	Recreate bool

	OverrideManagers []string
	Mode             Mode
	Source           Source

	ServerSideApply          bool
	ServerSideDiff           bool
	RespectIgnoreDifferences bool
}

// Compares reports whether the reconciler looks for drift, rather than only upgrading.
func (s Spec) Compares() bool {
	return s.Name == ArgoCD || s.Name == FluxKustomize || s.Name == Flux && s.Mode != ModeDisabled
}

// KeepsReleases reports whether the reconciler runs Helm's upgrade. The others render every revision as an install.
func (s Spec) KeepsReleases() bool { return s.Name == Helm3 || s.Name == Helm4 || s.Name == Flux }

// MayTrackRevisions reports whether the chart's version may or may not get a suffix: under Flux, with no source named.
func (s Spec) MayTrackRevisions() bool { return s.Name == Flux && s.Source == "" }

// CRDSetting names the setting under which the tool upgrades a chart's crds/. Helm has none.
func (s Spec) CRDSetting() string {
	switch s.Name {
	case Flux:
		return "spec.upgrade.crds: CreateReplace in the HelmRelease"
	case ArgoCD:
		return "helm.skipCrds: false in the Application's source"
	}
	return ""
}

// ClientSideOnly returns the same tool with client-side apply, for install and upgrade alike. Text stays as typed.
func (s Spec) ClientSideOnly() Spec {
	s.ClientSide, s.ForceConflicts, s.Replace = true, false, false
	s.ServerSideApply, s.ServerSideDiff = false, false
	return s
}

// Parse reads a SPEC.
func Parse(text string) (Spec, error) {
	name, list, hasOptions := strings.Cut(text, ":")
	s := Spec{Text: text, Name: Name(name)}
	known, ok := Options(s.Name)
	if !ok {
		return Spec{}, fmt.Errorf("unknown reconciler %q: use one of %s", name, strings.Join(Names, ", "))
	}
	if hasOptions {
		for option := range strings.SplitSeq(list, ",") {
			option = strings.TrimSpace(option)
			key, value, _ := strings.Cut(option, "=")
			if key == "override-manager" && value != "" {
				option = overrideManager
			}
			if !slices.Contains(known, option) {
				return Spec{}, fmt.Errorf("reconciler %q: %s has no option %q: use %s", text, name, key+prefixed("=", value), strings.Join(known, ", "))
			}
			if err := s.set(key, value); err != nil {
				return Spec{}, fmt.Errorf("reconciler %q: %w", text, err)
			}
		}
	}
	if s.Name == Flux && s.Mode == "" {
		s.Mode = ModeEnabled
	}
	if err := s.validate(); err != nil {
		return Spec{}, fmt.Errorf("reconciler %q: %w", text, err)
	}
	return s, nil
}

func prefixed(prefix, value string) string {
	if value == "" {
		return ""
	}
	return prefix + value
}

func (s *Spec) set(key, value string) error {
	if key == "mode" && s.Mode != "" || key == "source" && s.Source != "" {
		return fmt.Errorf("%s is given twice: keep one", key)
	}
	switch key {
	case "force", "force-replace", "replace":
		s.Replace, s.Recreate = s.Name != FluxKustomize, s.Name == FluxKustomize
	case "force-conflicts":
		s.ForceConflicts = true
	case "server-side":
		s.ClientSide = true
	case "reuse-values":
		s.ReuseValues = true
	case "override-manager":
		s.OverrideManagers = append(s.OverrideManagers, value)
	case "mode":
		s.Mode = Mode(value)
	case "source":
		s.Source = Source(value)
	case "server-side-apply":
		s.ServerSideApply = true
	case "server-side-diff":
		s.ServerSideDiff = true
	case "respect-ignore-differences":
		s.RespectIgnoreDifferences = true
	}
	return nil
}

// validate refuses what Helm 4 itself refuses, which would otherwise be blamed on the chart.
func (s *Spec) validate() error {
	switch {
	case s.Name == Helm4 && s.ForceConflicts && (s.ClientSide || s.Replace):
		return fmt.Errorf("force-conflicts needs server-side apply: drop it, or drop server-side=false and force-replace")
	case s.Name == Helm4 && s.Replace && !s.ClientSide:
		return fmt.Errorf("force-replace does not work with server-side apply: use helm4:server-side=false,force-replace")
	}
	return nil
}
