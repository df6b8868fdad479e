package discover

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/driftgate/driftgate/internal/config"
	"github.com/driftgate/driftgate/internal/source/confine"
	"github.com/driftgate/driftgate/internal/source/values"
	"github.com/driftgate/driftgate/internal/unit"
)

// prerequisite is a manifest that has been read, or a chart that has not been loaded.
type prerequisite struct {
	name, manifest string
	release        *recipe
}

// locator gives the place from which a file, folder or chart is read: itself, or its copy in the base.
type locator func(location) (location, error)

func inPlace(where location) (location, error) { return where, nil }

// checkPrerequisites reads those of every target, so that a mistake in them is told once and at the start.
func (f *finder) checkPrerequisites() error {
	for _, typed := range f.CRDs {
		path, err := realPath(typed)
		if err != nil {
			return fmt.Errorf("--crds %s does not exist or cannot be read; name a YAML file or a folder of them", typed)
		}
		f.crdPaths = append(f.crdPaths, path)
	}
	_, err := f.readPrerequisites(f.Config, f.crdPaths, nil, inPlace)
	return err
}

// addPrerequisites puts those of the flags and the config before a target's own, in the head and in the base.
func (f *finder) addPrerequisites(ctx context.Context, c candidate, loaded *unit.Target) error {
	read, err := f.readPrerequisites(f.Config, f.crdPaths, ownPrerequisites(c.configured), inPlace)
	if err != nil {
		return err
	}
	first, err := f.loadPrerequisites(ctx, read)
	if err != nil {
		return err
	}
	loaded.Prerequisites = slices.Concat(first, loaded.Prerequisites)
	if loaded.Base == nil {
		return nil
	}
	if c.base.tree != nil {
		first, err = f.basePrerequisites(ctx, c)
	}
	loaded.BasePrerequisites = slices.Concat(first, loaded.BasePrerequisites)
	return c.base.explain(ctx, loaded, err)
}

// readPrerequisites takes the CRDs, then the config's common prerequisites, then own.
func (f *finder) readPrerequisites(c config.Config, crds []string, own []config.Prerequisite, locate locator) ([]prerequisite, error) {
	var all []prerequisite
	for _, path := range crds {
		manifests, err := readManifests(location{root: f.rootOf(path), path: path}, locate)
		if err != nil {
			return nil, fmt.Errorf("--crds: %w", err)
		}
		all = append(all, manifests...)
	}
	common, commonErr := inOrder(c.Prerequisites, nil)
	own, ownErr := inOrder(own, c.Prerequisites)
	if err := cmp.Or(commonErr, ownErr); err != nil {
		return nil, err
	}
	for _, p := range slices.Concat(common, own) {
		read, err := readPrerequisite(c.Dir, f.configRoot(), p, locate)
		if err != nil {
			return nil, fmt.Errorf("prerequisite %s: %w", cmp.Or(p.Name, p.Manifests, p.Chart), err)
		}
		all = append(all, read...)
	}
	return all, nil
}

func readPrerequisite(dir, root string, p config.Prerequisite, locate locator) ([]prerequisite, error) {
	if p.Manifests != "" {
		return readManifests(location{root: root, path: from(dir, p.Manifests)}, locate)
	}
	r := prerequisiteRecipe(dir, root, p)
	name := cmp.Or(p.Name, r.chart.String())
	for i, file := range r.files {
		where, err := locate(location{root: file.root, path: file.path})
		if err != nil {
			return nil, err
		}
		r.files[i] = valuesFile{root: where.root, path: where.path}
	}
	var err error
	r.chart, err = locate(r.chart)
	return []prerequisite{{name: name, release: &r}}, err
}

func prerequisiteRecipe(dir, root string, p config.Prerequisite) recipe {
	r := recipe{chart: configuredChart(dir, root, p.Chart, p.Version), files: configuredFiles(dir, root, p.Values), namespace: p.Namespace}
	if p.Repository != "" {
		r.chart = location{ref: unit.Reference{Repository: p.Repository, Name: p.Chart, Version: p.Version}}
	}
	if p.Name != "" {
		r.name = releaseName(p.Name)
	}
	return r
}

// inOrder keeps the written order, except that each comes after those that it depends on.
func inOrder(pending, before []config.Prerequisite) ([]config.Prerequisite, error) {
	pending = slices.Clone(pending)
	done := map[string]bool{}
	for _, p := range before {
		done[p.Name] = true
	}
	isWaiting := func(name string) bool { return !done[name] }
	var ordered []config.Prerequisite
	for len(pending) > 0 {
		i := slices.IndexFunc(pending, func(p config.Prerequisite) bool { return !slices.ContainsFunc(p.DependsOn, isWaiting) })
		if i < 0 {
			return nil, unit.Invalidf("prerequisite %q waits for %s, which is missing or part of a cycle; correct dependsOn",
				pending[0].Name, strings.Join(pending[0].DependsOn, ", "))
		}
		done[pending[i].Name] = true
		ordered = append(ordered, pending[i])
		pending = slices.Delete(pending, i, i+1)
	}
	return ordered, nil
}

// readManifests reads a file, or every YAML and JSON file below a folder in the order of their paths.
func readManifests(named location, locate locator) ([]prerequisite, error) {
	where, err := locate(named)
	if err != nil {
		return nil, err
	}
	path, err := confine.Root(where.root).Resolve(where.path)
	if err != nil {
		return nil, err
	}
	files := listFiles(path)
	if files.err != nil {
		return nil, files.err
	}
	var manifests []prerequisite
	for _, name := range files.names() {
		if name != "." && (!isManifest(name) || strings.HasPrefix(filepath.Base(name), "kustomization.")) {
			continue
		}
		file := filepath.Join(path, name)
		text, err := values.ReadConfined(where.root, file)
		if err != nil {
			return nil, err
		}
		if err := values.CheckAliases(text); err != nil {
			return nil, fmt.Errorf("%s: %w", confine.Display(file), err)
		}
		if len(text) > 0 {
			manifests = append(manifests, prerequisite{name: confine.Display(filepath.Join(named.path, name)), manifest: string(text)})
		}
	}
	if len(manifests) == 0 {
		return nil, unit.Invalidf("%s holds no YAML or JSON manifest", confine.Display(path))
	}
	return manifests, nil
}

func (f *finder) loadPrerequisites(ctx context.Context, prerequisites []prerequisite) ([]unit.Prerequisite, error) {
	var all []unit.Prerequisite
	for _, p := range prerequisites {
		loaded := unit.Prerequisite{Name: p.name, Manifest: p.manifest}
		if p.release != nil {
			release, err := f.release(ctx, *p.release)
			if err != nil {
				return nil, fmt.Errorf("prerequisite %s: %w", p.name, err)
			}
			loaded.Release = &release
		}
		all = append(all, loaded)
	}
	return all, nil
}
