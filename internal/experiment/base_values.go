package experiment

import (
	"context"
	"maps"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/driftgate/driftgate/internal/object"
	"github.com/driftgate/driftgate/internal/source/render"
)

// FitValues returns a base with values that it takes. One that has borrowed the head's may refuse them, as for an
// option that it does not have yet. It then goes without the keys that it refuses, or else with only its own values.
func (s Site) FitValues(ctx context.Context, base *render.Release) *render.Release {
	if !base.Borrowed {
		return base
	}
	refusal := s.refusal(ctx, base)
	fitted := base
	for refusal != "" {
		smaller, rest, found := s.withoutRefusedKey(ctx, fitted, refusal)
		if !found {
			break
		}
		fitted, refusal = smaller, rest
	}
	if refusal == "" {
		return fitted
	}
	own := base.WithOwnValues()
	if s.refusal(ctx, own) == "" {
		return own
	}
	return base // The values are not the cause.
}

// refusal is the error of a render; empty if it works.
func (s Site) refusal(ctx context.Context, release *render.Release) string {
	_, err := s.Render(ctx, render.Input{Release: release})
	if err == nil {
		return ""
	}
	return err.Error()
}

// withoutRefusedKey drops one key that the error names, the deepest first, if the error then names it less.
func (s Site) withoutRefusedKey(ctx context.Context, release *render.Release, refusal string) (_ *render.Release, rest string, found bool) {
	values, err := render.Input{Release: release}.Values()
	if err != nil {
		return nil, "", false
	}
	paths := keyPaths(values, nil)
	slices.SortStableFunc(paths, func(a, b []string) int { return len(b) - len(a) })
	for _, path := range paths {
		named := regexp.MustCompile(`\b` + regexp.QuoteMeta(path[len(path)-1]) + `\b`)
		mentions := len(named.FindAllString(refusal, -1))
		if mentions == 0 {
			continue
		}
		smaller := release.Without(path)
		rest := s.refusal(ctx, smaller)
		if len(named.FindAllString(rest, -1)) < mentions {
			return smaller, rest, true
		}
	}
	return nil, "", false
}

// WithoutNewOptions drops from a base's borrowed values the keys that only the head knows, in its defaults or its templates: no user of the base has set them.
func WithoutNewOptions(base, head *render.Release) (*render.Release, error) {
	if !base.Borrowed {
		return base, nil
	}
	values, err := render.Input{Release: base}.Values()
	if err != nil {
		return nil, err
	}
	inBase, inHead := templateWords(base), templateWords(head)
	for _, path := range keyPaths(values, nil) {
		key := path[len(path)-1]
		newlyRead := inHead[key] > 0 && inBase[key] == 0
		if !hasKey(base.Defaults(), path) && (hasKey(head.Defaults(), path) || newlyRead) {
			base = base.Without(path)
		}
	}
	return base, nil
}

// valueName is how a template names a value: after a dot, or in quotes for index and dig.
var valueName = regexp.MustCompile(`[."]([\w-]+)`)

// templateWords counts the names by which a chart's templates may read values.
func templateWords(release *render.Release) map[string]int {
	counts := map[string]int{}
	for _, file := range release.Files {
		if isTemplate(file.Name) {
			for _, match := range valueName.FindAllSubmatch(file.Data, -1) {
				counts[string(match[1])]++
			}
		}
	}
	return counts
}

func isTemplate(name string) bool { return strings.Contains("/"+name, "/templates/") }

func hasKey(values map[string]any, path []string) bool {
	_, found, _ := unstructured.NestedFieldNoCopy(values, path...)
	return found
}

// keyPaths lists every key of nested maps, in order, each before those below it.
func keyPaths(values map[string]any, parent []string) [][]string {
	var paths [][]string
	for _, key := range slices.Sorted(maps.Keys(values)) {
		path := append(slices.Clip(parent), key)
		paths = append(append(paths, path), keyPaths(object.Map(values, key), path)...)
	}
	return paths
}
