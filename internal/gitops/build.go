package gitops

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	fluxkustomize "github.com/fluxcd/pkg/kustomize"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/kustomize/api/konfig"
	"sigs.k8s.io/kustomize/api/krusty"
	"sigs.k8s.io/kustomize/api/resmap"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/filesys"
	"sigs.k8s.io/yaml"

	"github.com/driftgate/driftgate/internal/source/kustomize"
	helmvalues "github.com/driftgate/driftgate/internal/source/values"
)

// mountPoint is where kustomize sees a view. It is not "/", so that a path with too many ".." is outside it.
const mountPoint = "/source"

// build is one run of kustomize, and the file system that it sees: a view, read-only and without what is remote.
type build struct {
	// FileSystem is empty and in memory; it takes the calls that a build does not need.
	filesys.FileSystem
	index *index
	view  view
	// overlay holds the contents that replace a file's own.
	overlay map[string][]byte
	// read lists the checkout's files that went into the build.
	read []string
	// above gives a file the kustomizations among those that lead to it, and naming a Kind/name the files that have it.
	above, naming map[string][]string
	// leftOut says what could not be followed, and broken which files had documents that do not parse.
	leftOut []string
	broken  []string
	// unfollowed are the files and folders that say what was left out, or that it may read.
	unfollowed []string
	// refusal is kept here because kustomize takes a kustomization that it cannot read for one that is not there.
	refusal error
}

func newBuild(x *index, v view) *build {
	return &build{FileSystem: filesys.MakeFsInMemory(), index: x, view: v, overlay: map[string][]byte{}}
}

// amender writes a unit's own options into the kustomization of its folder.
type amender func(kustomization []byte) ([]byte, error)

// run builds a folder. Without an amender, that is a plain kustomize build.
func (b *build) run(dir string, amend amender) ([]object, error) {
	file, ok := b.view.kustomizationIn(dir)
	var data []byte
	var err error
	if ok {
		b.read = append(b.read, b.view.origin(file))
		data, err = b.view.read(file)
	} else {
		file = path.Join(dir, konfig.DefaultKustomizationFileName())
		data, err = yaml.Marshal(types.Kustomization{Resources: b.resourcesIn(dir)})
	}
	if err == nil && amend != nil {
		data, err = amend(data)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %s", b.view.origin(file), redact(err))
	}
	b.overlay[file] = data
	resources, err := b.kustomize(dir)
	if b.refusal != nil {
		return nil, b.refusal
	}
	if err != nil {
		return nil, fmt.Errorf("kustomize cannot build %s: %s", path.Dir(b.view.origin(file)), kustomizeCause(err))
	}
	return b.objects(dir, resources)
}

// resourcesIn lists what Flux applies from a folder with no kustomization.
func (b *build) resourcesIn(dir string) []string {
	var resources []string
	for _, file := range b.view.filesIn(dir) {
		resource := file
		for at := path.Dir(file); at != dir && at != "."; at = path.Dir(at) {
			if _, ok := b.view.kustomizationIn(at); ok {
				resource = at
			}
		}
		if strings.Contains("/"+relative(resource, dir), "/.") || resource == file && !b.isManifest(file) {
			continue
		}
		if name := "./" + relative(resource, dir); !slices.Contains(resources, name) {
			resources = append(resources, name)
		}
	}
	return resources
}

func (b *build) isManifest(file string) bool {
	if !isYAML(file) || b.view.omits != nil && b.view.omits(b.view.origin(file)) {
		return false
	}
	parsed := b.index.manifests(b.view.origin(file))
	return len(parsed.objects) > 0 || slices.ContainsFunc(parsed.broken, brokenDocument.isManifest)
}

// amendForFlux adds a Flux Kustomization's namespace, patches, images and components. Flux's generator wants a folder.
func amendForFlux(kustomization []byte, flux unstructured.Unstructured) (amended []byte, err error) {
	dir, err := os.MkdirTemp("", "driftgate-kustomize-")
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(dir)) }()
	if err := os.WriteFile(filepath.Join(dir, konfig.DefaultKustomizationFileName()), kustomization, 0o600); err != nil {
		return nil, err
	}
	amended, _, _, err = fluxkustomize.NewGenerator(dir, flux).GenerateManifest(dir)
	return amended, err
}

// kustomize has the options of Flux's Build, which would parse the Kubernetes schema anew for every folder.
func (b *build) kustomize(dir string) (resmap.ResMap, error) {
	options := &krusty.Options{LoadRestrictions: types.LoadRestrictionsNone, PluginConfig: types.DisabledPluginConfig()}
	return kustomize.Build(options, b, filepath.FromSlash(path.Join(mountPoint, dir)))
}

// triedAsFolder is the error for a resource that could be read neither as a file nor as a folder, with the first cause.
var triedAsFolder = regexp.MustCompile(`^'accumulating resources from '([^']*)': (?:\S+: (file does not exist)|(.*))': must build at directory.*`)

// kustomizeCause drops the chain of folders through which kustomize came to its error.
func kustomizeCause(err error) string {
	text := err.Error()
	for _, step := range []string{"accumulating resources: ", "accumulation err="} {
		if i := strings.LastIndex(text, step); i >= 0 {
			text = text[i+len(step):]
		}
	}
	text = triedAsFolder.ReplaceAllString(text, "$1: $2$3")
	return strings.ReplaceAll(redact(errors.New(text)), mountPoint+"/", "")
}

func (b *build) objects(dir string, resources resmap.ResMap) ([]object, error) {
	var objects []object
	for _, resource := range resources.Resources() {
		origin, err := resource.GetOrigin()
		if err != nil {
			return nil, err
		}
		file := dir
		if origin != nil {
			file = path.Join(dir, filepath.ToSlash(origin.Path+origin.ConfiguredIn))
		}
		file = b.view.origin(file)
		err = resource.SetOrigin(nil)
		data, marshalErr := resource.MarshalJSON()
		o, objectErr := newObject(file, data)
		if err := errors.Join(err, marshalErr, objectErr); err != nil {
			return nil, fmt.Errorf("%s: %s", file, redact(err))
		}
		if o.leadsToRelease() {
			o.trail = b.filesAbout(o)
		}
		objects = append(objects, o)
	}
	return objects, nil
}

// filesAbout lists the build's kustomizations above the object, and the files that patch it by name.
func (b *build) filesAbout(o object) []string {
	if b.above == nil {
		b.above, b.naming = map[string][]string{}, map[string][]string{}
		for _, file := range slices.Compact(slices.Sorted(slices.Values(b.read))) {
			if isKustomizationFile(file) {
				for _, reached := range b.index.reach(file) {
					b.above[reached] = append(b.above[reached], file)
				}
			}
			for _, written := range b.index.parsed[file].objects {
				b.naming[written.String()] = append(b.naming[written.String()], file)
			}
		}
	}
	return slices.Concat(b.above[o.file], b.naming[o.String()])
}

func unmount(mounted string) (string, error) {
	name := path.Clean(filepath.ToSlash(mounted))
	if !within(name, mountPoint) {
		return "", errors.New("the path is outside the repository")
	}
	return relative(name, mountPoint), nil
}

// CleanedAbs splits a path into its folder and, for a file, its name.
func (b *build) CleanedAbs(mounted string) (filesys.ConfirmedDir, string, error) {
	name, err := unmount(mounted)
	switch {
	case err != nil:
		return "", "", err
	case b.view.isDir(name):
		return filesys.ConfirmedDir(filepath.Clean(mounted)), "", nil
	case b.view.exists(name):
		return filesys.ConfirmedDir(filepath.Dir(mounted)), filepath.Base(mounted), nil
	}
	return "", "", fmt.Errorf("%s: %w", name, fs.ErrNotExist)
}

// ReadFile is kustomize's only way to a file's contents.
func (b *build) ReadFile(mounted string) ([]byte, error) {
	name, err := unmount(mounted)
	if err != nil {
		return nil, err
	}
	data, replaced := b.overlay[name]
	if !replaced {
		data, err = b.view.read(name)
		if err != nil {
			return nil, err
		}
	}
	b.read = append(b.read, b.view.origin(name))
	if isKustomizationFile(name) {
		return b.offline(name, data)
	}
	// Kustomize expands aliases without a limit. Any other fault is for it to tell, as the file need not be YAML.
	if err := helmvalues.CheckAliases(data); errors.Is(err, helmvalues.ErrAliasBomb) {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return data, nil
}
