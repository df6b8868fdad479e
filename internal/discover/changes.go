package discover

import (
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"github.com/driftgate/driftgate/internal/config"
	"github.com/driftgate/driftgate/internal/source/charts"
	"github.com/driftgate/driftgate/internal/source/confine"
)

// untouched reports whether nothing at all differs from the base.
func (b base) untouched() bool {
	return b.tree != nil && len(b.tree.Changes()) == 0
}

// pathChanged is true without a base tree, as is each of the following.
func (b base) pathChanged(path string) bool {
	return b.tree == nil || b.tree.changed(path)
}

func (b base) filesChanged(files []valuesFile) bool {
	return slices.ContainsFunc(files, func(file valuesFile) bool { return b.pathChanged(file.path) })
}

// chartChanged also looks at what the chart's symlinks and file:// dependencies lead to.
func (b base) chartChanged(where location) bool {
	return b.tree == nil || !where.isRemote() && slices.ContainsFunc(reach(where.root, where.path), b.tree.changed)
}

// contentChanged is chartChanged for any file or folder, and passes over a folder's documentation.
func (b base) contentChanged(root, path string) bool {
	return b.tree == nil || slices.ContainsFunc(reach(root, path), func(reached string) bool {
		if !isDir(reached) {
			return b.tree.changed(reached)
		}
		return slices.ContainsFunc(b.tree.Changes(), func(changed string) bool {
			file := filepath.Join(b.tree.head, changed)
			return confine.Within(reached, file) && !isDocumentation(file) || confine.Within(file, reached)
		})
	})
}

func isDocumentation(file string) bool {
	name := strings.ToLower(filepath.Base(file))
	stem, _, _ := strings.Cut(name, ".")
	return slices.Contains([]string{".md", ".rst", ".adoc"}, filepath.Ext(name)) ||
		!isManifest(name) && slices.Contains([]string{"readme", "license", "changelog", "owners", "codeowners"}, stem)
}

// targetChanged reports whether the base's config lacks this target, or has it otherwise.
func (b base) targetChanged(now *config.Target) bool {
	if now == nil || b.tree == nil {
		return false
	}
	before, found := b.tree.config.target(now)
	return !found || !reflect.DeepEqual(before, *now)
}

// reach lists start, and what its symlinks and file:// dependencies lead to within root.
func reach(root, start string) []string {
	reached := []string{start}
	for i := 0; i < len(reached); i++ {
		for _, next := range slices.Concat(localDependencies(root, reached[i]), linkTargets(reached[i])) {
			if confine.Within(root, next) && !slices.Contains(reached, next) {
				reached = append(reached, next)
			}
		}
	}
	return reached
}

// linkTargets gives each link's next step, so that a link that the change leaves dangling still leads to the change.
func linkTargets(dir string) []string {
	var targets []string
	for name, kind := range listFiles(dir).kinds {
		if kind != fs.ModeSymlink {
			continue
		}
		link := filepath.Join(dir, name)
		if target, err := os.Readlink(link); err == nil {
			targets = append(targets, from(filepath.Dir(link), target))
		}
		if resolved, err := filepath.EvalSymlinks(link); err == nil {
			targets = append(targets, resolved)
		}
	}
	return targets
}

// localDependencies lists the folders that the chart in dir names with file://.
func localDependencies(root, dir string) []string {
	metadata, err := charts.ReadMetadata(root, dir)
	if err != nil {
		return nil // It is no chart, or one that fails whatever its dependencies hold.
	}
	var folders []string
	for _, dependency := range metadata.Dependencies {
		if folder, isLocal := charts.LocalDependency(dir, dependency); isLocal {
			folders = append(folders, folder)
		}
	}
	return folders
}
