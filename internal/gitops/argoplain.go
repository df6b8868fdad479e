package gitops

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/gobwas/glob"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/driftgate/driftgate/internal/unit"
)

type argoDirectory struct {
	Recurse bool   `json:"recurse"`
	Include string `json:"include"`
	Exclude string `json:"exclude"`
}

// resolvePlain takes what a source that is no chart deploys from this checkout.
func (a argo) resolvePlain(c *cluster, r *release, app application, s argoSource) error {
	dir := path.Join(".", s.Path)
	r.repository, r.folder = repositoryKey(s.RepoURL), dir
	r.Reconciler, r.Release.Argo = argoSettings(r.name, app, &argoHelm{})
	namespace := cmp.Or(app.Spec.Destination.Namespace, metav1.NamespaceDefault)
	r.takeObjects(nil, namespace)
	base, isHere := a.baseFor(r.file, dir)
	isOwn := a.own[r.repository]
	switch {
	case isOwn && !isHere && !s.isOCI():
		return missingPath(s)
	case s.isOCI() || !isOwn && (!isHere || dir == "."):
		return elsewheref("%s is in %s, which is not this repository", dir, unit.Redact(s.RepoURL))
	case s.Plugin != nil:
		r.reads = append(r.reads, path.Join(base, dir))
		return unsupportedf("a plugin renders it")
	}
	s, err := a.withOverrides(s, path.Join(base, dir), r.name)
	if err != nil {
		return err
	}
	if pinnedRevision.MatchString(s.TargetRevision) {
		r.notes = append(r.notes, pinnedNote)
	}
	v := view{checkout: a.checkout, base: base}
	_, isOverlay := v.kustomizationIn(dir)
	var objects []object
	if isOverlay && s.Directory == nil {
		objects, err = a.readOverlay(r, v, dir, argoValues{argo: a, release: r, app: app, source: s})
		if err == nil && slices.ContainsFunc(objects, object.leadsToRelease) {
			c.territory = append(c.territory, v.origin(dir))
		}
	} else {
		objects, err = a.readDirectory(r, v, dir, s)
	}
	for _, o := range objects {
		o.trail = slices.Concat(r.places(), o.trail)
		if o.namespace == "" && isControllerObject(o) {
			o.namespace = app.Spec.Destination.Namespace
		}
		r.children = append(r.children, o)
	}
	if err != nil && len(objects) == 0 {
		return err
	}
	c.consume(r.reads)
	r.takeObjects(objects, namespace)
	automated := app.Spec.SyncPolicy.Automated
	if len(objects) == 0 && len(app.sources()) == 1 && automated != nil && !automated.AllowEmpty {
		r.Release.Argo.NoPrune = true // Argo CD does not sync by itself to nothing at all.
	}
	return err
}

// readOverlay returns what it could build, even with an error.
func (a argo) readOverlay(r *release, v view, dir string, environment argoValues) ([]object, error) {
	text, err := json.Marshal(environment.source.Kustomize)
	if err != nil {
		return nil, err
	}
	options, err := decode[argoKustomize](object{json: text})
	if err != nil {
		return nil, err
	}
	b := newBuild(a.index, v)
	objects, err := b.run(dir, func(data []byte) ([]byte, error) { return options.amend(data, v, dir, environment.expand) })
	r.reads = slices.Concat(b.read, b.unfollowed)
	switch {
	case len(b.leftOut) > 0:
		return objects, unsupportedf("it is built from something that is not checked: %s", strings.Join(b.leftOut, "; "))
	case len(b.broken) > 0 && err == nil:
		return objects, fmt.Errorf("%s: %w", b.broken[0], a.manifests(b.broken[0]).broken[0].err)
	}
	return objects, err
}

func (a argo) readDirectory(r *release, v view, dir string, s argoSource) ([]object, error) {
	options := cmp.Or(s.Directory, &argoDirectory{})
	var objects []object
	var failure error
	for _, name := range v.filesIn(dir) {
		file := v.origin(name)
		taken, err := options.takes(relative(name, dir))
		if err != nil {
			return nil, fmt.Errorf("directory: %w", err)
		}
		if !taken {
			continue
		}
		if path.Ext(file) == ".jsonnet" {
			r.reads = append(r.reads, v.origin(dir))
			return nil, unsupportedf("it is written in Jsonnet")
		}
		text, err := a.read(file)
		if err == nil && bytes.Contains(text, []byte("+argocd:skip-file-rendering")) {
			continue
		}
		r.reads = append(r.reads, file)
		parsed := a.manifests(file)
		// Argo CD passes over a file that does not parse, unless it looks like a manifest.
		if len(parsed.broken) > 0 && failure == nil && manifestLines.Match(text) {
			failure = fmt.Errorf("%s: %w", file, parsed.broken[0].err)
		}
		objects = append(objects, parsed.objects...)
	}
	return objects, failure
}

// takes applies the options to a path within the folder. As in Argo CD, a * crosses folders.
func (d argoDirectory) takes(file string) (bool, error) {
	if !d.Recurse && strings.Contains(file, "/") || !isYAML(file) && path.Ext(file) != ".json" && path.Ext(file) != ".jsonnet" {
		return false, nil
	}
	included, includeErr := glob.Compile(cmp.Or(d.Include, "*"))
	excluded, excludeErr := glob.Compile(d.Exclude)
	if err := cmp.Or(includeErr, excludeErr); err != nil {
		return false, err
	}
	return included.Match(file) && !excluded.Match(file), nil
}

var (
	namedPaths   = regexp.MustCompile(`"path":"(?:[^"\\]|\\.)*"|"valueFiles":\[(?:[^\]"]|"(?:[^"\\]|\\.)*")*\]`)
	jsonTextOnly = regexp.MustCompile(`[:\[,]"(?:\$[\w-]+/)?((?:[^"\\]|\\.)*)"`)
)

// pathsNamedIn guesses what an object that is not expanded would read: each of its paths, up to the first template or wildcard.
func (x *index) pathsNamedIn(o object) []string {
	var paths []string
	for _, field := range namedPaths.FindAll(o.json, -1) {
		for _, text := range jsonTextOnly.FindAllSubmatch(field, -1) {
			fixed := path.Join(".", fixedPrefix(string(text[1])))
			if base, isHere := x.baseFor(o.file, fixed); isHere && fixed != "." {
				paths = append(paths, path.Join(base, fixed))
			}
		}
	}
	return paths
}
