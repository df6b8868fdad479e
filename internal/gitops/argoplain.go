package gitops

import (
	"cmp"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/gobwas/glob"

	"github.com/driftgate/driftgate/internal/unit"
)

type argoDirectory struct {
	Recurse bool   `json:"recurse"`
	Include string `json:"include"`
	Exclude string `json:"exclude"`
}

// resolvePlain lists what a source that is no chart deploys from this checkout, so that a change to it is not passed in silence.
func (a argo) resolvePlain(r *release, s argoSource) error {
	dir := path.Join(".", s.Path)
	r.plain, r.repository, r.folder = true, repositoryKey(s.RepoURL), dir
	base, isHere := a.baseFor(r.file, dir)
	isOwn := a.own[r.repository]
	switch {
	case isOwn && !isHere && !s.isOCI():
		return danglingf("its path %s is not in this checkout", s.Path)
	case s.isOCI() || !isOwn && (!isHere || dir == "."):
		return elsewheref("%s is in %s, which is not this repository", dir, unit.Redact(s.RepoURL))
	case s.Plugin != nil:
		r.reads = append(r.reads, path.Join(base, dir))
		return unsupportedf("a plugin renders it")
	}
	v := view{checkout: a.checkout, base: base}
	read := a.readDirectory
	if _, isOverlay := v.kustomizationIn(dir); isOverlay && s.Directory == nil {
		read = a.readOverlay
	}
	objects, err := read(r, v, dir, s)
	if err != nil {
		return err
	}
	settings, err := r.settings()
	r.resources = append(resourcesAmong(objects), settings)
	return err
}

func (a argo) readOverlay(r *release, v view, dir string, _ argoSource) ([]object, error) {
	b := newBuild(a.index, v)
	objects, err := b.run(dir, nil)
	r.reads = slices.Concat(b.read, b.unfollowed)
	switch {
	case len(b.leftOut) > 0:
		return nil, unsupportedf("it is built from something that is not checked: %s", strings.Join(b.leftOut, "; "))
	case err != nil:
		return nil, danglingf("%w", err)
	case len(b.broken) > 0:
		return nil, danglingf("%s: %w", b.broken[0], a.manifests(b.broken[0]).broken[0].err)
	}
	return objects, nil
}

func (a argo) readDirectory(r *release, v view, dir string, s argoSource) ([]object, error) {
	options := cmp.Or(s.Directory, &argoDirectory{})
	var objects []object
	var failure error
	for _, file := range v.filesIn(dir) {
		taken, err := options.takes(relative(file, dir))
		if err != nil {
			return nil, danglingf("directory: %w", err)
		}
		if !taken {
			continue
		}
		r.reads = append(r.reads, v.origin(file))
		if path.Ext(file) == ".jsonnet" {
			r.reads = append(r.reads, v.origin(dir))
			return nil, unsupportedf("it is written in Jsonnet")
		}
		parsed := a.manifests(v.origin(file))
		if len(parsed.broken) > 0 && failure == nil {
			failure = danglingf("%s: %w", v.origin(file), parsed.broken[0].err)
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
