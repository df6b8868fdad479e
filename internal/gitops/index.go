package gitops

import (
	"bytes"
	"cmp"
	"context"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/types"

	"github.com/driftgate/driftgate/internal/source/confine"
	"github.com/driftgate/driftgate/internal/unit"
)

var (
	// These folders hold other people's files or samples. "test" is missing: it often names an environment.
	foreignFolders = []string{"node_modules", "vendor", "testdata", "fixtures", "examples"}
	// These do so at the top and in a chart. Further down they may name an app or an environment.
	topFolders   = []string{"tests", "e2e", "docs"}
	chartFolders = []string{"templates", "ci", "charts", "crds", "files", "unittests", "test"}

	manifestLines   = regexp.MustCompile(`(?ms)^apiVersion:.*^kind:|^kind:.*^apiVersion:`)
	releaseKindLine = regexp.MustCompile(`(?m)^kind: *["']?(HelmRelease|Application|ApplicationSet)["']?\s*(#.*)?$`)
)

// index knows the manifests of a checkout as they are written, before any kustomization.
type index struct {
	checkout
	Options
	// ctx is the scan's. An index does not outlive it.
	ctx context.Context
	// files are the YAML files that may be manifests, sorted.
	files []string
	// parsed holds those that mention Flux or Argo CD, and others once they are asked for.
	parsed map[string]manifests
	// written are the objects of those; nil until they are asked for, which is after every file has been added.
	written []object
	// uses maps a kustomization file to the manifests and kustomization files that it names.
	uses map[string][]string
	// partial holds the files that some kustomization names, and components: none is applied alone.
	partial map[string]bool
	// ignores are the .sourceignore files; nil until they are asked for.
	ignores []unit.IgnoreFile
	// mentions are by chart folder.
	mentions map[string]mentions
	// ownRepositories are those that Applications take from, and that are known to be this checkout; nil until they are asked for.
	ownRepositories map[string]bool
	notes           []string
}

func newIndex(c checkout) *index {
	return &index{checkout: c, parsed: map[string]manifests{}, uses: map[string][]string{}, partial: map[string]bool{}, mentions: map[string]mentions{}}
}

func (x *index) add(start string) {
	files, _ := x.walk(start, x.holdsNoManifests)
	for _, file := range files {
		if !isYAML(file) && !isKustomizationFile(file) && file != start {
			continue
		}
		if i, known := slices.BinarySearch(x.files, file); !known {
			x.files = slices.Insert(x.files, i, file)
			x.examine(file)
		}
	}
}

func (x *index) holdsNoManifests(name string) bool {
	base := path.Base(name)
	if strings.HasPrefix(base, ".") || slices.Contains(foreignFolders, base) {
		return true
	}
	parent := path.Dir(name)
	if slices.Contains(topFolders, base) {
		return parent == "." || parent == "test" || x.isChart(parent)
	}
	return (slices.Contains(chartFolders, base) || strings.HasPrefix(base, "values")) && x.isChart(path.Dir(name))
}

func (x *index) examine(file string) {
	data, err := x.read(file)
	switch {
	case err != nil:
	case isKustomizationFile(file) && !bytes.Contains(data, []byte(kustomizationKind.Group+"/v")):
		x.link(file, data)
	case mentionsGitOps(data):
		x.parsed[file] = parseManifests(file, data)
		// A kustomization that patches Flux's Kustomizations mentions them, and is not one.
		if isKustomizationFile(file) && !x.declaresRelease(file) {
			x.link(file, data)
		}
	}
}

func mentionsGitOps(data []byte) bool {
	return bytes.Contains(data, []byte("fluxcd.")) || bytes.Contains(data, []byte("argoproj.io/v")) || bytes.Contains(data, []byte(secretTypeLabel))
}

func (x *index) link(file string, data []byte) {
	var k types.Kustomization
	x.uses[file] = nil
	if k.Unmarshal(data) != nil {
		// Its build will say what is wrong. Until then it stands for what lies beside it.
		x.uses[file], _ = x.walk(path.Dir(file), nil)
		x.uses[file] = slices.DeleteFunc(x.uses[file], func(name string) bool { return name == file || path.Dir(name) != path.Dir(file) })
	}
	k.FixKustomization()
	x.partial[file] = x.partial[file] || k.Kind == types.ComponentKind
	names := slices.Concat(k.Resources, k.Components, k.Transformers, k.Generators)
	for _, patch := range slices.Concat(k.Patches, k.PatchesJson6902) { //nolint:staticcheck // Repositories still use it.
		names = append(names, patch.Path)
	}
	for _, patch := range k.PatchesStrategicMerge { //nolint:staticcheck // Repositories still use it.
		names = append(names, string(patch))
	}
	for _, name := range names {
		used := path.Join(path.Dir(file), name)
		if nested, ok := (view{checkout: x.checkout, base: "."}).kustomizationIn(used); ok {
			used = nested
		}
		if name != "" && used != file {
			x.uses[file] = append(x.uses[file], used)
		}
	}
	for _, used := range x.uses[file] {
		x.partial[used] = true
	}
}

// shown is a file as reports name it.
func (x *index) shown(file string) string {
	return confine.Display(filepath.Join(cmp.Or(x.Home, string(x.root)), filepath.FromSlash(file)))
}

// manifests parses a file once.
func (x *index) manifests(file string) manifests {
	parsed, ok := x.parsed[file]
	if !ok {
		if data, err := x.read(file); err == nil {
			parsed = parseManifests(file, data)
		}
		x.parsed[file] = parsed
	}
	return parsed
}

func (x *index) declaresRelease(file string) bool {
	parsed := x.parsed[file]
	return slices.ContainsFunc(parsed.objects, object.leadsToRelease) || slices.ContainsFunc(parsed.broken, brokenDocument.isRelease)
}

func (d brokenDocument) isRelease() bool {
	return releaseKindLine.Match(d.text) && mentionsGitOps(d.text) || bytes.Contains(d.text, []byte("apiVersion: "+kustomizationKind.Group))
}

// isManifest tells a broken manifest from a template, and from other YAML that does not parse.
func (d brokenDocument) isManifest() bool {
	return d.isRelease() || manifestLines.Match(d.text) && !bytes.Contains(d.text, []byte("{{"))
}

// reach lists a file and all that it uses, directly or not.
func (x *index) reach(file string) []string {
	reached, seen := []string{file}, map[string]bool{file: true}
	for i := 0; i < len(reached); i++ {
		for _, used := range x.uses[reached[i]] {
			if !seen[used] {
				seen[used] = true
				reached = append(reached, used)
			}
		}
	}
	return reached
}

// objects lists every object in the files that mention Flux or Argo CD.
func (x *index) objects() []object {
	if x.written == nil {
		x.written = []object{}
		for _, file := range x.files {
			x.written = append(x.written, x.parsed[file].objects...)
		}
	}
	return x.written
}
