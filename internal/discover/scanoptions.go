package discover

import (
	"cmp"
	"path/filepath"

	"github.com/driftgate/driftgate/internal/config"
	"github.com/driftgate/driftgate/internal/gitops"
	"github.com/driftgate/driftgate/internal/unit"
)

// scanOptions are for scanning the folder root or, if base is set, that copy of it. The config's variables
// and clusters say what is so outside the repository, which no change to the repository alters; so both sides get the head's.
func (f *finder) scanOptions(root string, base *baseTree) gitops.Options {
	options := gitops.Options{Variables: f.Config.Flux.Variables, Renderer: f.Renderer, Charts: f.store, Home: root, Edited: f.Edited}
	for _, cluster := range f.Config.ArgoCD.Clusters {
		options.Clusters = append(options.Clusters, gitops.Cluster(cluster))
	}
	for _, configured := range f.Config.Targets {
		if base != nil {
			before, found := base.config.target(&configured)
			if found {
				configured = before
			}
		}
		asRoot, inside := f.rootFor(root, configured)
		if inside {
			options.Roots = append(options.Roots, asRoot)
		}
	}
	return options
}

// rootFor reports false for a target that reads something outside the folder root.
func (f *finder) rootFor(root string, configured config.Target) (_ gitops.Root, inside bool) {
	r := configuredRecipe(f.Config.Dir, root, configured)
	asRoot := gitops.Root{Name: configured.Name, Remote: r.chart.ref, Release: unit.Release{
		Name: cmp.Or(r.name, releaseName(cmp.Or(r.chart.ref.Name, filepath.Base(r.chart.path)))), Namespace: cmp.Or(r.namespace, unit.DefaultNamespace), Set: r.set,
	}}
	asRoot.File, inside = relative(root, f.Config.File)
	if !r.chart.isRemote() {
		asRoot.Chart, inside = relative(root, r.chart.path)
		asRoot.File = asRoot.Chart + "/Chart.yaml"
	}
	for _, file := range r.files {
		rel, within := relative(root, file.path)
		asRoot.ValuesFiles, inside = append(asRoot.ValuesFiles, rel), inside && within
	}
	return asRoot, inside
}
