package discover

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/driftgate/driftgate/internal/config"
	"github.com/driftgate/driftgate/internal/source/charts"
	"github.com/driftgate/driftgate/internal/source/values"
	"github.com/driftgate/driftgate/internal/unit"
)

// prerequisite is a manifest that has been read, or a chart that has not been loaded.
type prerequisite struct {
	name, manifest string
	release        *recipe
}

func (f *finder) readCommonPrerequisites() error {
	for _, typed := range f.CRDs {
		path, err := realPath(typed)
		if err != nil {
			return fmt.Errorf("--crds %s does not exist or cannot be read; name a YAML file or a folder of them", typed)
		}
		manifests, err := readManifests(f.rootOf(path), path)
		if err != nil {
			return fmt.Errorf("--crds: %w", err)
		}
		f.common = append(f.common, manifests...)
	}
	configured, err := f.readPrerequisites(f.Config.Prerequisites, nil)
	f.common = append(f.common, configured...)
	return err
}

func (f *finder) ownPrerequisites(ctx context.Context, configured []config.Prerequisite) ([]unit.Prerequisite, error) {
	own, err := f.readPrerequisites(configured, f.Config.Prerequisites)
	if err != nil {
		return nil, err
	}
	return f.loadPrerequisites(ctx, own)
}

// readPrerequisites orders configured, which may also depend on those that are installed before them.
func (f *finder) readPrerequisites(configured, before []config.Prerequisite) ([]prerequisite, error) {
	ordered, err := inOrder(configured, before)
	if err != nil {
		return nil, err
	}
	var all []prerequisite
	dir, root := f.Config.Dir, f.configRoot()
	for _, p := range ordered {
		if p.Manifests != "" {
			manifests, err := readManifests(root, from(dir, p.Manifests))
			if err != nil {
				return nil, fmt.Errorf("prerequisite %s: %w", cmp.Or(p.Name, p.Manifests), err)
			}
			all = append(all, manifests...)
			continue
		}
		r := recipe{chart: configuredChart(dir, root, p.Chart, p.Version), files: configuredFiles(dir, root, p.Values), namespace: p.Namespace}
		if p.Repository != "" {
			r.chart = location{ref: unit.Reference{Repository: p.Repository, Name: p.Chart, Version: p.Version}}
		}
		if p.Name != "" {
			r.name = releaseName(p.Name)
		}
		all = append(all, prerequisite{name: cmp.Or(p.Name, r.chart.String()), release: &r})
	}
	return all, nil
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
			return nil, fmt.Errorf("prerequisite %q waits for %s, which is missing or part of a cycle; correct dependsOn",
				pending[0].Name, strings.Join(pending[0].DependsOn, ", "))
		}
		done[pending[i].Name] = true
		ordered = append(ordered, pending[i])
		pending = slices.Delete(pending, i, i+1)
	}
	return ordered, nil
}

// readManifests reads a file, or every YAML and JSON file below a folder in the order of their paths.
func readManifests(root, path string) ([]prerequisite, error) {
	path, err := charts.Confine(root, path)
	if err != nil {
		return nil, err
	}
	var manifests []prerequisite
	for _, name := range slices.Sorted(maps.Keys(listFiles(path))) {
		if name != "." && (!isManifest(name) || strings.HasPrefix(filepath.Base(name), "kustomization.")) {
			continue
		}
		file := filepath.Join(path, name)
		text, err := charts.ReadFile(root, file)
		if err != nil {
			return nil, err
		}
		if err := values.CheckAliases(text); err != nil {
			return nil, fmt.Errorf("%s: %w", charts.Display(file), err)
		}
		if len(text) > 0 {
			manifests = append(manifests, prerequisite{name: charts.Display(file), manifest: string(text)})
		}
	}
	if len(manifests) == 0 {
		return nil, fmt.Errorf("%s holds no YAML or JSON manifest", charts.Display(path))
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
