package flow

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"text/template/parse"

	"github.com/driftgate/driftgate/internal/source/coverage"
)

// body is a file or a define.
type body struct {
	template *coverage.Template
	tree     *parse.Tree
}

// bodiesOf gives each name to the body that Helm would: that of the file nearest to the top, then first in the alphabet.
func bodiesOf(instances []instance) map[string]body {
	files := map[string]*coverage.Template{}
	for _, in := range instances {
		for _, t := range in.Chart.Templates {
			files[in.fullName(t)] = t
		}
	}
	bodies := map[string]body{}
	for _, file := range slices.SortedFunc(maps.Keys(files), func(a, b string) int {
		return cmp.Or(strings.Count(a, "/")-strings.Count(b, "/"), cmp.Compare(a, b))
	}) {
		for name, tree := range files[file].Trees {
			if name == files[file].File {
				name = file
			}
			if taken := bodies[name].tree; taken == nil || parse.IsEmptyTree(taken.Root) {
				bodies[name] = body{files[file], tree}
			}
		}
	}
	return bodies
}
