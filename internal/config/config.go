// Package config reads .driftgate.yaml.
package config

import (
	"os"
	"path/filepath"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"

	"github.com/driftgate/driftgate/internal/edit"
	"github.com/driftgate/driftgate/internal/result"
	"github.com/driftgate/driftgate/internal/unit"
)

// FileName is the usual name of the file. The same with .yml works too.
const FileName = ".driftgate.yaml"

// Config is the settings of a repository. Its paths are as written: relative to Dir.
type Config struct {
	// Dir is the absolute path of the folder that holds the file.
	Dir string `json:"-"`
	// File is the absolute path of the file; empty when there is none.
	File string `json:"-"`
	// Version is that of the file's format; 0 when the file does not say.
	Version       int            `json:"version"`
	Reconcilers   []string       `json:"reconcilers"`
	Checks        []string       `json:"checks"`
	FailOn        result.FailOn  `json:"failOn"`
	StrictDrift   bool           `json:"strictDrift"`
	KubeVersion   string         `json:"kubeVersion"`
	APIVersions   []string       `json:"apiVersions"`
	Targets       []Target       `json:"targets"`
	Prerequisites []Prerequisite `json:"prerequisites"`
	// Mirrors maps a chart repository's URL to the one to use in its place.
	Mirrors map[string]string `json:"mirrors"`
	// Exclude holds globs of target names or chart folders.
	Exclude []string `json:"exclude"`
	Flux    Flux     `json:"flux"`
	ArgoCD  ArgoCD   `json:"argocd"`
	// Edits are tried beside the catalogue.
	Edits   []edit.Edit                `json:"edits"`
	Rules   map[string]result.Severity `json:"rules"`
	Waivers []result.Waiver            `json:"waivers"`
}

// Target is a chart with the values to check it with.
type Target struct {
	Name string `json:"name"`
	// Chart is a folder, a .tgz or an oci:// reference.
	Chart         string         `json:"chart"`
	Version       string         `json:"version"`
	Values        []string       `json:"values"`
	Set           []string       `json:"set"`
	Namespace     string         `json:"namespace"`
	ReleaseName   string         `json:"releaseName"`
	Reconcilers   []string       `json:"reconcilers"`
	Prerequisites []Prerequisite `json:"prerequisites"`
}

// Prerequisite is installed before a release. Exactly one of Manifests and Chart is set.
type Prerequisite struct {
	Name string `json:"name"`
	// Manifests is a file or a folder.
	Manifests  string   `json:"manifests"`
	Chart      string   `json:"chart"`
	Repository string   `json:"repository"`
	Version    string   `json:"version"`
	Namespace  string   `json:"namespace"`
	Values     []string `json:"values"`
	// DependsOn names the prerequisites that come first.
	DependsOn []string `json:"dependsOn"`
}

// Flux holds what the repository's manifests do not say of Flux.
type Flux struct {
	// Ignore is for charts that have no HelmRelease.
	Ignore []helmv2.IgnoreRule `json:"ignore"`
	// Variables are postBuild variables that the repository does not hold.
	Variables map[string]string `json:"variables"`
}

// ArgoCD holds what the repository's manifests do not say of Argo CD.
type ArgoCD struct {
	// IgnoreDifferences is for charts that have no Application.
	IgnoreDifferences []unit.IgnoreDifference `json:"ignoreDifferences"`
	// Clusters are for the clusters generator.
	Clusters []Cluster `json:"clusters"`
}

// Cluster is one that is registered with Argo CD.
type Cluster struct {
	Name        string            `json:"name"`
	Server      string            `json:"server"`
	Labels      map[string]string `json:"labels"`
	Annotations map[string]string `json:"annotations"`
}

// Find looks for the file in dir and in its parents, up to the root of the git repository.
// Outside a repository it looks in dir alone, so that a stray file above cannot change a run.
func Find(dir string) (string, bool) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return "", false
	}
	root := RepositoryRoot(dir)
	for {
		for _, name := range []string{FileName, ".driftgate.yml"} {
			if path := filepath.Join(dir, name); exists(path) {
				return path, true
			}
		}
		if dir == root {
			return "", false
		}
		dir = filepath.Dir(dir)
	}
}

// RepositoryRoot is the nearest folder at or above the absolute dir that has a .git, or else dir.
func RepositoryRoot(dir string) string {
	for at := dir; ; at = filepath.Dir(at) {
		if exists(filepath.Join(at, ".git")) {
			return at
		}
		if at == filepath.Dir(at) {
			return dir
		}
	}
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}
