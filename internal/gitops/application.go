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

// argoNamespace is where an Application that names no namespace is taken to be.
const argoNamespace = "argocd"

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
				Enabled    *bool `json:"enabled"`
				Prune      bool  `json:"prune"`
				SelfHeal   bool  `json:"selfHeal"`
				AllowEmpty bool  `json:"allowEmpty"`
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

func (x *index) argo() argo {
	if x.ownRepositories == nil {
		x.ownRepositories = map[string]bool{}
		for _, o := range x.objects() {
			if o.kind == applicationKind {
				x.argo().learnOwn(o)
			}
		}
	}
	return argo{x, x.ownRepositories}
}

func (a argo) learnOwn(o object) {
	app, _ := decode[application](o) // A broken one is reported when its turn comes.
	for _, s := range app.sources() {
		_, isHere := a.baseFor(o.file, s.Path)
		if isHere && path.Clean(s.Path) != "." {
			a.own[repositoryKey(s.RepoURL)] = true
		}
		for _, file := range cmp.Or(s.Helm, &argoHelm{}).ValueFiles {
			ref, name, isReferenced := app.referenced(file)
			if !isReferenced {
				continue
			}
			_, isHere := a.baseFor(o.file, name)
			if isHere {
				a.own[repositoryKey(ref.RepoURL)] = true
			}
		}
	}
}

// application gives a release for each source.
func (a argo) application(c *cluster, o object) []release {
	app, err := decode[application](o)
	if err == nil && o.name == "" {
		err = errors.New("it has no metadata.name")
	}
	if err == nil && len(app.sources()) == 0 {
		err = errors.New("it has no source: add spec.source or spec.sources")
	}
	if err != nil {
		return []release{{object: o, names: c.applicationNames(o, cmp.Or(o.name, o.file)), err: err}}
	}
	destination := c.destinationOf(o)
	if destination == inClusterName {
		destination = ""
	}
	var releases []release
	for _, s := range app.sources() {
		if s.Ref != "" && s.Path == "" && s.Chart == "" && s.Helm == nil {
			continue // It only lends its files.
		}
		r := release{object: o, part: cmp.Or(s.Chart, path.Base(s.Path)), destination: destination, project: app.Spec.Project}
		err := s.checkOneTool()
		switch {
		case err != nil:
			r.err = err
		case s.mayBeHelm():
			r.err = a.resolveSource(c, &r, app, s)
		default:
			r.err = a.resolvePlain(c, &r, app, s)
		}
		c.charts[r.LocalChart] = true
		r.resources = append(r.resources, a.unseenSettings(r, s))
		releases = append(releases, r)
	}
	// The first chart keeps the Application's name when another source is added.
	first := max(0, slices.IndexFunc(releases, func(r release) bool { return !r.isPlain() }))
	for i, r := range releases {
		name := path.Join(o.name, r.part)
		if i == first {
			name = o.name
		}
		releases[i].names = c.applicationNames(o, name)
	}
	return releases
}

func (c *cluster) applicationNames(o object, name string) []string {
	if c.prefixesNames {
		return c.names(o, name)
	}
	return append([]string{name}, c.names(o, name)...)
}

// unseenSettings are a source's cluster and, if it is taken to be this checkout, its repository and revision, which are not looked up.
func (a argo) unseenSettings(r release, s argoSource) Resource {
	settings := r.destination
	if r.Remote.Repository == "" {
		settings += "\x00" + repositoryKey(s.RepoURL)
	}
	if r.Remote.Repository == "" && !followsDefaultBranch(s) {
		settings += "\x00" + s.TargetRevision
	}
	return Resource{ID: path.Join(r.key(), r.part), Name: "the repository, the revision or the cluster of " + r.String(), File: r.file, Digest: digest([]byte(settings)), Intrinsic: true}
}

func followsDefaultBranch(s argoSource) bool {
	return slices.Contains([]string{"", "HEAD", "main", "master"}, s.TargetRevision)
}

// missingPath is a fault, unless another revision may have the path.
func missingPath(s argoSource) error {
	if followsDefaultBranch(s) {
		return fmt.Errorf("its path %s is not in this checkout", s.Path)
	}
	return elsewheref("its path %s is not in this checkout, and may be in the revision %s", s.Path, s.TargetRevision)
}

func isResourcesFinalizer(finalizer string) bool {
	return strings.HasPrefix(finalizer, resourcesFinalizer)
}

var pinnedRevision = regexp.MustCompile(`^([0-9a-f]{40}|v?\d+\.\d+.*)$`)

func (a argo) resolveSource(c *cluster, r *release, app application, s argoSource) error {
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
			return a.resolvePlain(c, r, app, s)
		}
		r.LocalChart, r.repository = path.Join(base, dir), repositoryKey(s.RepoURL)
		r.Build = unit.Build{By: unit.ByArgoCD}
		if pinnedRevision.MatchString(s.TargetRevision) {
			r.notes = append(r.notes, pinnedNote)
		}
		s, err = a.withOverrides(s, r.LocalChart, r.name)
		if err != nil {
			return err
		}
	case isOwn && s.Helm != nil:
		return fmt.Errorf("there is no Chart.yaml in %s: fix the source's path", s.Path)
	case isOwn && !isHere:
		r.repository, r.folder = repositoryKey(s.RepoURL), dir
		return missingPath(s)
	case isOwn || isHere && dir != "." && s.Helm == nil:
		return a.resolvePlain(c, r, app, s)
	default:
		// Its values files may still be here.
		r.repository, r.folder = repositoryKey(s.RepoURL), dir
		skipped = elsewheref("%s is in %s, which is not this repository", dir, unit.Redact(s.RepoURL))
	}
	helm := cmp.Or(s.Helm, &argoHelm{})
	r.Bump, r.Unknown = unit.BumpNeedless, slices.Clone(r.unknown)
	r.Release = unit.Release{
		Name:      cmp.Or(helm.ReleaseName, r.name),
		Namespace: cmp.Or(app.Spec.Destination.Namespace, helm.Namespace, metav1.NamespaceDefault),
	}
	r.Reconciler, r.Release.Argo = argoSettings(r.name, app, helm)
	return cmp.Or(skipped, argoValues{a, r, app, s, base}.resolve(helm))
}

// withOverrides applies the .argocd-source files in a source's folder, which Argo CD Image Updater writes.
func (a argo) withOverrides(s argoSource, dir, application string) (argoSource, error) {
	for _, name := range []string{".argocd-source.yaml", ".argocd-source-" + application + ".yaml"} {
		file := path.Join(dir, name)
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
	patch, err = yaml.YAMLToJSON(patch)
	if err != nil || string(patch) == "null" {
		return data, err
	}
	return jsonpatch.MergePatch(data, patch)
}
