package gitops

import (
	"fmt"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/fluxcd/pkg/chartutil"
	"sigs.k8s.io/kustomize/api/konfig"
	"sigs.k8s.io/yaml"

	helmvalues "github.com/driftgate/driftgate/internal/source/values"
)

// view is the files of a Flux source: a folder of the checkout, or an artifact put together from its files.
type view struct {
	checkout checkout
	base     string
	// artifact maps each path to the checkout's files that are merged into it; nil for a folder.
	artifact map[string][]string
	// omits reports whether the source leaves out a file of the checkout. It is nil if it takes all.
	omits func(file string) bool
}

// origin is the checkout's path for one of the view's.
func (v view) origin(name string) string {
	if sources := v.artifact[name]; len(sources) > 0 {
		return sources[0]
	}
	return path.Join(v.base, name)
}

func (v view) read(name string) ([]byte, error) {
	if v.artifact == nil {
		return v.checkout.read(v.origin(name))
	}
	switch sources := v.artifact[name]; len(sources) {
	case 0:
		return nil, fmt.Errorf("%s: %w in the artifact", name, fs.ErrNotExist)
	case 1:
		return v.checkout.read(sources[0])
	default:
		merged := values{}
		for _, source := range sources {
			layer, err := readValues(v.checkout.read, helmvalues.Parse, source)
			if err != nil {
				return nil, err
			}
			merged = chartutil.MergeMaps(merged, layer)
		}
		return yaml.Marshal(merged)
	}
}

func (v view) exists(name string) bool {
	if v.artifact == nil {
		return v.checkout.exists(v.origin(name))
	}
	return v.artifact[name] != nil || v.isDir(name)
}

func (v view) isDir(name string) bool {
	if v.artifact == nil {
		return v.checkout.isDir(v.origin(name))
	}
	return v.artifact[name] == nil && len(v.filesIn(name)) > 0
}

func (v view) filesIn(dir string) []string {
	if v.artifact != nil {
		return slices.DeleteFunc(slices.Sorted(maps.Keys(v.artifact)), func(name string) bool { return !within(name, dir) })
	}
	files, _ := v.checkout.walk(v.origin(dir), nil)
	for i, file := range files {
		files[i] = relative(file, v.base)
	}
	return files
}

func (v view) kustomizationIn(dir string) (string, bool) {
	for _, name := range konfig.RecognizedKustomizationFileNames() {
		if file := path.Join(dir, name); v.exists(file) {
			return file, true
		}
	}
	return "", false
}

type artifactGenerator struct {
	Spec struct {
		Artifacts []struct {
			Name string     `json:"name"`
			Copy []copyStep `json:"copy"`
		} `json:"artifacts"`
	} `json:"spec"`
}

type copyStep struct {
	From     string   `json:"from"`
	To       string   `json:"to"`
	Exclude  []string `json:"exclude"`
	Strategy string   `json:"strategy"`
}

// artifact is the ExternalArtifact that an ArtifactGenerator of the cluster makes from this checkout.
func (c *cluster) artifact(from *origin, namespace, name string) (view, error) {
	for _, o := range c.all(artifactGeneratorKind) {
		generator, err := decode[artifactGenerator](o)
		if err != nil {
			return view{}, fmt.Errorf("%s: %w", o, err)
		}
		for _, artifact := range generator.Spec.Artifacts {
			if artifact.Name != name || o.effectiveNamespace() != namespace {
				continue
			}
			from.refer(Source, externalArtifact, namespace, name, true)
			from.inputs = append(from.inputs, o)
			v := view{checkout: c.checkout, artifact: map[string][]string{}}
			for _, step := range artifact.Copy {
				if err := v.copy(step, o.file); err != nil {
					return view{}, fmt.Errorf("%s: %w", o, err)
				}
			}
			return v, nil
		}
	}
	from.refer(Source, externalArtifact, namespace, name, false)
	return view{}, danglingf("no ArtifactGenerator in this repository makes the ExternalArtifact %s/%s", namespace, name)
}

// copy works like cp -r: a folder keeps its name, and a glob's matches keep their path below its fixed part.
func (v view) copy(step copyStep, manifest string) error {
	_, from, _ := strings.Cut(step.From, "/")
	_, to, _ := strings.Cut(step.To, "/")
	base, found := v.checkout.baseFor(manifest, fixedPrefix(from))
	if step.Strategy == "Extract" {
		return unsupportedf("%s is an archive to extract", step.From)
	}
	if !found {
		return unsupportedf("%s is not plain files of this repository", step.From)
	}
	pattern := path.Join(base, from)
	top := fixedPrefix(pattern)
	if top == pattern {
		top = path.Dir(pattern)
		if v.checkout.isDir(pattern) {
			pattern = path.Join(pattern, "**")
		}
	}
	files, err := v.checkout.glob(pattern)
	if err != nil {
		return err
	}
	for _, exclusion := range step.Exclude {
		excluded, err := matcher(exclusion)
		if err != nil {
			return err
		}
		files = slices.DeleteFunc(files, func(file string) bool {
			return excluded(relative(file, base)) || excluded(relative(file, top)) || excluded(path.Base(file))
		})
	}
	for _, file := range files {
		name := path.Join(to, relative(file, top))
		if file == pattern && to != "" && !strings.HasSuffix(to, "/") {
			name = path.Clean(to)
		}
		if step.Strategy != "Merge" {
			delete(v.artifact, name)
		}
		v.artifact[name] = append(v.artifact[name], file)
	}
	return nil
}
