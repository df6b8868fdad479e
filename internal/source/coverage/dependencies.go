package coverage

import (
	"bytes"
	"cmp"
	"maps"
	"slices"

	"go.yaml.in/yaml/v3"
)

// A downloaded dependency has no lines in the checkout. It counts as the one line that declares it, which is
// rendered once the dependency is switched on.

// changedDownloads returns a change for each downloaded dependency that the base lacks, or has in another version or with other files.
func changedDownloads(base, head *Chart) []Change {
	var changes []Change
	for _, d := range head.downloads() {
		old := base.at(d.Folder)
		if old == nil || !slices.EqualFunc(old.All(), d.All(), sameContents) {
			changes = append(changes, Change{d.parent.declaration(d.Metadata.Name), []Block{d.switchedOn}})
		}
	}
	return changes
}

// removedDownloads returns a change for each downloaded dependency that only the base has. Its block is the base's.
func removedDownloads(base, head *Chart) []Change {
	var changes []Change
	for _, d := range base.downloads() {
		if head.at(d.Folder) == nil {
			parent := cmp.Or(head.at(d.parent.Folder), head)
			changes = append(changes, Change{parent.declaration(d.Metadata.Name), []Block{d.switchedOn}})
		}
	}
	return changes
}

// download is a downloaded dependency of a chart that is in the checkout.
type download struct {
	*Chart
	parent *Chart
	// switchedOn runs whenever the dependency is rendered.
	switchedOn Block
}

// downloads leaves out libraries, which render nothing themselves.
func (c *Chart) downloads() []download {
	var all []download
	for _, subchart := range c.Subcharts {
		if !subchart.Downloaded {
			all = append(all, subchart.downloads()...)
			continue
		}
		first := subchart.firstManifest()
		if first != nil {
			all = append(all, download{subchart, c, first.Top})
		}
	}
	return all
}

// firstManifest is the chart's own, if it has any, and else a subchart's.
func (c *Chart) firstManifest() *Template {
	for _, chart := range c.All() {
		for _, t := range chart.Templates {
			if !t.Partial() && !t.Aside {
				return t
			}
		}
	}
	return nil
}

// sameContents passes over the text of the files that "helm package" writes anew, as it does in a published base.
func sameContents(a, b *Chart) bool {
	kept := func(c *Chart) map[string][]byte {
		files := maps.Clone(c.Files)
		delete(files, "Chart.yaml")
		delete(files, "Chart.lock")
		return files
	}
	return a.Metadata.Version == b.Metadata.Version && maps.EqualFunc(kept(a), kept(b), bytes.Equal)
}

// declaration is the line with a dependency's version, or the start of Chart.yaml if none has it.
func (c *Chart) declaration(name string) Line {
	for _, file := range []string{"requirements.yaml", "Chart.yaml"} {
		var declared struct {
			Dependencies []struct {
				Name    string
				Version yaml.Node
			}
		}
		if yaml.Unmarshal(c.Files[file], &declared) != nil {
			continue // Helm's parser is more lenient, and has read it.
		}
		for _, dependency := range declared.Dependencies {
			if dependency.Name == name && !dependency.Version.IsZero() {
				return Line{c.Folder + file, dependency.Version.Line}
			}
		}
	}
	return Line{c.Folder + "Chart.yaml", 1}
}
