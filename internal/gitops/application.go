package gitops

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	jsonpatch "github.com/evanphx/json-patch/v5"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"github.com/driftgate/driftgate/internal/unit"
)

// application holds the fields of an Argo CD Application that matter here.
type application struct {
	Metadata struct {
		Annotations map[string]string `json:"annotations"`
	} `json:"metadata"`
	Spec struct {
		Project        string       `json:"project"`
		Source         *argoSource  `json:"source"`
		Sources        []argoSource `json:"sources"`
		SourceHydrator *struct {
			DrySource argoSource `json:"drySource"`
		} `json:"sourceHydrator"`
		Destination struct {
			Namespace string `json:"namespace"`
		} `json:"destination"`
		SyncPolicy struct {
			Automated *struct {
				Enabled  *bool `json:"enabled"`
				Prune    bool  `json:"prune"`
				SelfHeal bool  `json:"selfHeal"`
			} `json:"automated"`
			SyncOptions []string `json:"syncOptions"`
		} `json:"syncPolicy"`
		IgnoreDifferences []unit.IgnoreDifference `json:"ignoreDifferences"`
	} `json:"spec"`
}

// argo resolves Applications.
type argo struct {
	*index
	// own holds the repositories that are known to be this checkout, because a path named in them is here.
	// An exported base has no remotes to compare with.
	own map[string]bool
}

func newArgo(x *index) argo {
	a := argo{x, map[string]bool{}}
	for _, o := range x.objects() {
		if o.kind != applicationKind {
			continue
		}
		app, _ := decode[application](o) // A broken one is reported when its turn comes.
		for _, s := range app.sources() {
			if _, isHere := a.baseFor(o.file, s.Path); isHere && path.Clean(s.Path) != "." {
				a.own[repositoryKey(s.RepoURL)] = true
			}
			for _, file := range cmp.Or(s.Helm, &argoHelm{}).ValueFiles {
				if ref, name, ok := app.referenced(file); ok {
					if _, isHere := a.baseFor(o.file, name); isHere {
						a.own[repositoryKey(ref.RepoURL)] = true
					}
				}
			}
		}
	}
	return a
}

// application gives a release for each Helm source, and a plain one for each other source.
func (a argo) application(c *cluster, o object) []release {
	app, err := decode[application](o)
	if err == nil && o.name == "" {
		err = errors.New("it has no metadata.name")
	}
	if err != nil {
		name := cmp.Or(o.name, o.file)
		return []release{{object: o, names: append([]string{name}, c.names(o, name)...), err: err}}
	}
	var releases []release
	charts := 0
	for _, s := range app.sources() {
		if s.Ref != "" && s.Path == "" && s.Chart == "" && s.Helm == nil {
			continue // It only lends its files.
		}
		r, name := release{object: o}, o.name
		switch err := s.checkOneTool(); {
		case err != nil:
			r.err = err
		case s.mayBeHelm():
			r.err = a.resolveSource(&r, app, s)
		default:
			r.err = a.resolvePlain(&r, s)
		}
		if !r.plain {
			// The first chart keeps the Application's name when another is added.
			if charts > 0 {
				name = path.Join(name, cmp.Or(s.Chart, path.Base(s.Path)))
			}
			charts++
		}
		r.names = append([]string{name}, c.names(o, name)...)
		releases = append(releases, r)
	}
	return releases
}

var pinnedRevision = regexp.MustCompile(`^([0-9a-f]{40}|v?\d+\.\d+.*)$`)

func (a argo) resolveSource(r *release, app application, s argoSource) error {
	var err, skipped error
	dir := path.Join(".", s.Path)
	base, isHere := a.baseFor(r.file, dir)
	isOwn := a.own[repositoryKey(s.RepoURL)]
	switch {
	case s.RepoURL == "":
		return errors.New("a source has no repoURL")
	case s.isOCI():
		skipped = s.useArtifact(r)
	case s.Chart != "":
		r.Remote = unit.Reference{Repository: strings.TrimSuffix(s.RepoURL, "/"), Name: s.Chart, Version: s.TargetRevision}
		if !strings.Contains(s.RepoURL, "://") {
			r.Remote.Repository = "oci://" + r.Remote.Repository
		}
	case isHere && a.isChart(path.Join(base, dir)):
		if _, isOverlay := (view{checkout: a.checkout, base: base}).kustomizationIn(dir); isOverlay && s.Helm == nil {
			return a.resolvePlain(r, s)
		}
		r.LocalChart, r.repository = path.Join(base, dir), repositoryKey(s.RepoURL)
		r.Build = unit.Build{By: unit.ByArgoCD}
		if pinnedRevision.MatchString(s.TargetRevision) {
			r.notes = append(r.notes, pinnedNote)
		}
		if s, err = a.withOverrides(s, r); err != nil {
			return err
		}
	case isOwn && s.Helm != nil:
		return fmt.Errorf("there is no Chart.yaml in %s: fix the source's path", s.Path)
	case isOwn && !isHere:
		return danglingf("its path %s is not in this checkout", s.Path)
	case isOwn || isHere && dir != "." && s.Helm == nil:
		return a.resolvePlain(r, s)
	default:
		// Its values files may still be here.
		r.repository, r.folder = repositoryKey(s.RepoURL), dir
		skipped = elsewheref("%s is in %s, which is not this repository", dir, unit.Redact(s.RepoURL))
	}
	helm := cmp.Or(s.Helm, &argoHelm{})
	r.Bump, r.Unknown = unit.BumpNeedless, slices.Clone(r.unknown)
	r.Release = unit.Release{
		Name:      cmp.Or(helm.ReleaseName, r.name),
		Namespace: cmp.Or(helm.Namespace, app.Spec.Destination.Namespace, metav1.NamespaceDefault),
	}
	r.Reconciler, r.Release.Argo = argoSettings(r.name, app, helm)
	return cmp.Or(skipped, argoValues{a, r, app, s, base}.resolve(helm))
}

// withOverrides applies the .argocd-source files in the chart's folder, which Argo CD Image Updater writes.
func (a argo) withOverrides(s argoSource, r *release) (argoSource, error) {
	for _, name := range []string{".argocd-source.yaml", ".argocd-source-" + r.name + ".yaml"} {
		file := path.Join(r.LocalChart, name)
		if !a.exists(file) {
			continue
		}
		patch, err := a.read(file)
		var merged []byte
		if err == nil {
			merged, err = patched(s, patch)
		}
		s = argoSource{}
		if err == nil {
			err = json.Unmarshal(merged, &s)
		}
		if err != nil {
			return s, fmt.Errorf("%s: %s", file, redact(err))
		}
	}
	return s, nil
}

// patched is the JSON of original with a merge patch written in YAML.
func patched[T any](original T, patch []byte) ([]byte, error) {
	data, err := json.Marshal(original)
	if err != nil {
		return nil, err
	}
	if patch, err = yaml.YAMLToJSON(patch); err != nil || string(patch) == "null" {
		return data, err
	}
	return jsonpatch.MergePatch(data, patch)
}
