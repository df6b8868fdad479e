package discover

import (
	"cmp"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	chartutil "helm.sh/helm/v4/pkg/chart/v2/util"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/driftgate/driftgate/internal/unit"
)

var notInLabel = regexp.MustCompile(`[^a-z0-9]+`)

// releaseName is the chart's name, bent where Helm or an object's name could not take it.
func releaseName(chart string) string {
	name := notInLabel.ReplaceAllString(strings.ToLower(chart), "-")
	return cmp.Or(strings.Trim(name[:min(len(name), unit.MaxReleaseName)], "-"), "release")
}

func checkNames(release, namespace string) error {
	if release != "" && chartutil.ValidateReleaseName(release) != nil {
		return unit.Invalidf("%q is not a valid release name; use up to %d lower-case letters, digits and dashes", release, unit.MaxReleaseName)
	}
	if namespace != "" && len(validation.IsDNS1123Label(namespace)) > 0 {
		return unit.Invalidf("%q is not a valid namespace; use up to 63 lower-case letters, digits and dashes", namespace)
	}
	return nil
}

// uniquelyNamed drops repeats and tells namesakes apart. It sees the unchanged
// candidates too, so that a target's name does not depend on what changed.
func uniquelyNamed(all []candidate) []candidate {
	var unique []candidate
	seen, paths := map[string]bool{}, map[string][]string{}
	for _, c := range all {
		if seen[c.key] {
			continue
		}
		seen[c.key] = true
		unique = append(unique, c)
		if !slices.Contains(paths[c.family()], c.path) {
			paths[c.family()] = append(paths[c.family()], c.path)
		}
	}
	taken := map[string]bool{}
	for i := range unique {
		c := &unique[i]
		if len(paths[c.family()]) > 1 {
			c.stem = c.qualifiedStem()
		}
		for stem, n := c.stem, 2; taken[c.name()]; n++ {
			c.stem = fmt.Sprintf("%s-%d", stem, n)
		}
		taken[c.name()] = true
		// A replay that names only the chart's own folder meets no namesake.
		if last := len(c.replay) - 1; last > 0 && c.replay[0] != c.path {
			c.replay[last] = c.name()
		}
	}
	return unique
}

// family is shared by the targets of one chart. A removed unit is no namesake of the chart that it leaves behind.
func (c candidate) family() string {
	if c.isUnit {
		return c.ownName()
	}
	return c.stem
}

func (c candidate) qualifiedStem() string {
	if path.Base(c.path) == c.stem {
		return c.path
	}
	return c.path + "/" + c.stem
}

// excludes applies the config's globs. A chart that the user named is checked whatever they say,
// though one of its values files may still be left out.
func (f *finder) excludes(c candidate) bool {
	var names []string
	if !c.explicit || c.variant != "" {
		names = append(names, c.name(), c.ownName())
	}
	if !c.explicit {
		names = append(names, c.stem)
		folder, inside := relative(f.Config.Dir, c.folder)
		for ; inside && folder != "."; folder = path.Dir(folder) {
			names = append(names, folder)
		}
	}
	for _, glob := range f.Config.Exclude {
		if c.explicit && !strings.Contains(glob, ":") {
			continue
		}
		for _, name := range names {
			if matched, _ := path.Match(path.Clean(glob), name); matched {
				return true
			}
		}
	}
	return false
}
