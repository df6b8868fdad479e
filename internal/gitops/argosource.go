package gitops

import (
	"cmp"
	"fmt"
	"path"
	"reflect"
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"

	"github.com/driftgate/driftgate/internal/unit"
)

type argoSource struct {
	RepoURL        string         `json:"repoURL"`
	Path           string         `json:"path"`
	Chart          string         `json:"chart"`
	TargetRevision string         `json:"targetRevision"`
	Ref            string         `json:"ref"`
	Helm           *argoHelm      `json:"helm,omitempty"`
	Kustomize      values         `json:"kustomize,omitempty"`
	Directory      *argoDirectory `json:"directory,omitempty"`
	Plugin         *struct{}      `json:"plugin,omitempty"`
}

// sources gives for a hydrated Application the source that is rendered. As in Argo CD, options that say nothing name no tool.
func (a application) sources() []argoSource {
	sources := slices.Clone(a.Spec.Sources)
	if a.Spec.SourceHydrator != nil {
		sources = []argoSource{a.Spec.SourceHydrator.DrySource}
	} else if len(sources) == 0 && a.Spec.Source != nil {
		sources = []argoSource{*a.Spec.Source}
	}
	for i, s := range sources {
		if s.Directory != nil && !s.Directory.Recurse && s.Directory.Include+s.Directory.Exclude == "" {
			sources[i].Directory = nil
		}
		if len(s.Kustomize) == 0 {
			sources[i].Kustomize = nil
		}
	}
	return sources
}

// otherTool names the field that makes it something other than a chart, if there is one.
func (s argoSource) otherTool() string {
	switch {
	case s.Kustomize != nil:
		return "kustomize"
	case s.Directory != nil:
		return "directory"
	case s.Plugin != nil:
		return "plugin"
	}
	return ""
}

func (s argoSource) mayBeHelm() bool {
	return s.Chart != "" || s.otherTool() == "" && (s.Path != "" || s.Helm != nil || s.isOCI())
}

func (s argoSource) isOCI() bool { return strings.HasPrefix(s.RepoURL, "oci://") }

func (s argoSource) checkOneTool() error {
	if s.otherTool() != "" && !reflect.ValueOf(*cmp.Or(s.Helm, &argoHelm{})).IsZero() {
		return fmt.Errorf("a source has both helm and %s, which Argo CD refuses: keep one", s.otherTool())
	}
	return nil
}

// useArtifact takes an oci:// source. Argo CD pulls the repoURL itself, and does not read chart.
func (s argoSource) useArtifact(r *release) error {
	r.Remote = ociReference(s.RepoURL, s.TargetRevision)
	_, notVersion := semver.NewVersion(s.TargetRevision)
	r.Remote.Artifact = unit.Artifact{IsTag: notVersion == nil}
	r.mayBeNoChart = s.Chart == "" && s.Helm == nil
	if s.Chart != "" && s.Chart != r.Remote.Name {
		r.hint = fmt.Sprintf("with oci:// in repoURL, Argo CD does not add the chart's name: append /%s, or drop oci://", s.Chart)
	}
	if s.Chart == "" && path.Join(".", s.Path) != "." {
		return unsupportedf("it takes the folder %s of an OCI artifact", s.Path)
	}
	return nil
}
