package experiment

import (
	"bytes"
	"context"
	"encoding/base64"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff"
	"helm.sh/helm/v4/pkg/chart/v2/loader"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/driftgate/driftgate/internal/object"
	"github.com/driftgate/driftgate/internal/record"
	"github.com/driftgate/driftgate/internal/source/render"
)

// valuesTried bounds the renders of one upgrade. Each value takes one or two.
const valuesTried = 100

// tryValues changes one suspect value at a time, and renders both charts with it. Both get the head's
// values, so that a value which the change itself switches off does not count.
func (s *Series) tryValues(ctx context.Context) (*record.Values, error) {
	tried := &record.Values{}
	if s.Revision.Manifests != nil || s.From.Manifests != nil {
		return tried, nil
	}
	head, base := s.Revision.Release, s.From.WithValuesOf(s.Revision.Release)
	if head.Chart.Digest == base.Chart.Digest {
		return tried, nil
	}
	suspects, err := suspectValues(base, head, !s.Deployed)
	if err != nil || len(suspects) == 0 {
		return tried, err
	}
	inHead, inBase := s.newProbe(ctx, head), s.newProbe(ctx, base)
	if inHead == nil || inBase == nil {
		return tried, nil // A chart that refuses these values does not ignore them in silence.
	}
	for i, suspect := range suspects {
		switch {
		case i >= valuesTried:
			tried.Untried = append(tried.Untried, strings.Join(suspect.Path, "."))
		case !inHead.reacts(ctx, suspect.Value) && inBase.reacts(ctx, suspect.Value):
			tried.Ignored = append(tried.Ignored, record.IgnoredValue{Path: suspect.Path, Given: suspect.given})
		}
	}
	tried.BaseKeys, tried.HeadKeys = keyPaths(base.Defaults(), nil), keyPaths(head.Defaults(), nil)
	return tried, s.Sandbox.ClusterErr()
}

// suspect is a value with another content than it has.
type suspect struct {
	render.Value
	given bool
}

// suspectValues returns the given values, and maybe the base's defaults, that the change may have cut off:
// those that the head's defaults dropped, those that its templates name less often, and given ones that a line which is gone has mentioned.
func suspectValues(base, head *render.Release, withDefaults bool) ([]suspect, error) {
	given, err := render.Input{Release: head}.Values()
	if err != nil {
		return nil, err
	}
	all := given
	if withDefaults {
		all = loader.MergeMaps(base.Defaults(), given)
	}
	mentioned := wordsOfRemovedLines(base, head)
	inBase, inHead := templateWords(base), templateWords(head)
	var set, defaults []suspect
	for _, path := range keyPaths(all, nil) {
		if len(object.Map(all, path...)) > 0 {
			continue
		}
		isGiven := hasKey(given, path)
		dropped := slices.ContainsFunc(prefixes(path), func(prefix []string) bool {
			return hasKey(base.Defaults(), prefix) && !hasKey(head.Defaults(), prefix)
		})
		value, _, _ := unstructured.NestedFieldNoCopy(all, path...)
		changed := suspect{render.Value{Path: path, Content: another(value)}, isGiven}
		switch {
		case isGiven && (dropped || slices.ContainsFunc(path, func(key string) bool { return mentioned[key] })):
			set = append(set, changed)
		case dropped || inHead[path[len(path)-1]] < inBase[path[len(path)-1]]:
			defaults = append(defaults, changed)
		}
	}
	// What somebody has set matters most, should there be too many.
	return append(set, defaults...), nil
}

func prefixes(path []string) [][]string {
	all := make([][]string, len(path))
	for i := range path {
		all[i] = path[:i+1]
	}
	return all
}

var word = regexp.MustCompile(`[\w-]+`)

func wordsOfRemovedLines(base, head *render.Release) map[string]bool {
	kept := map[string][]byte{}
	for _, file := range head.Files {
		kept[file.Name] = file.Data
	}
	words := map[string]bool{}
	for _, file := range base.Files {
		readsValues := isTemplate(file.Name) || path.Base(file.Name) == "Chart.yaml"
		if !readsValues || bytes.Equal(file.Data, kept[file.Name]) {
			continue
		}
		before := string(file.Data)
		for _, change := range udiff.Lines(before, string(kept[file.Name])) {
			for _, found := range word.FindAllString(before[change.Start:change.End], -1) {
				words[found] = true
			}
		}
	}
	return words
}

// another returns a different value of the same type.
func another(value any) any {
	switch value := value.(type) {
	case bool:
		return !value
	case float64:
		return value + 1
	case int64:
		return value + 1
	case string:
		return value + "1"
	case map[string]any:
		return map[string]any{"key": "value"}
	case []any:
		if len(value) > 0 {
			return []any{}
		}
		return []any{map[string]any{"name": "item"}}
	}
	return "value"
}

// probe tells whether a value has an effect on a release's render.
type probe struct {
	Site
	release  *render.Release
	plain    object.Set
	unstable record.Fields
}

// newProbe is nil for a release that does not render.
func (s Site) newProbe(ctx context.Context, release *render.Release) *probe {
	first, firstErr := s.renderAll(ctx, render.Input{Release: release})
	second, secondErr := s.renderAll(ctx, render.Input{Release: release})
	if firstErr != nil || secondErr != nil {
		return nil
	}
	return &probe{Site: s, release: release, plain: first, unstable: record.Differences(first, second)}
}

func (s Site) renderAll(ctx context.Context, in render.Input) (object.Set, error) {
	output, err := s.Render(ctx, in)
	return object.SetOf(output.All()), err
}

// reacts also holds if the chart refuses the value: it has read it.
func (p *probe) reacts(ctx context.Context, value render.Value) bool {
	changed, err := p.renderAll(ctx, render.Input{Release: p.release, Overlay: []render.Value{value}})
	if err != nil {
		return true
	}
	for ref, changes := range record.Differences(p.plain, changed) {
		// A value that takes the place of a random one shows only in that its text is there.
		shows := slices.ContainsFunc(changes, func(c object.Change) bool {
			text, isText := value.Content.(string)
			return isText && (c.New == text || c.New == base64.StdEncoding.EncodeToString([]byte(text)))
		})
		if shows || len(changes.Except(p.unstable[ref])) > 0 {
			return true
		}
	}
	return false
}
