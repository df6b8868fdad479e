package experiment

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	chartutil "helm.sh/helm/v4/pkg/chart/common/util"

	"github.com/driftgate/driftgate/internal/object"
	"github.com/driftgate/driftgate/internal/record"
	"github.com/driftgate/driftgate/internal/source/render"
)

// tagsWorthTrying returns the image tags whose change renders a difference in a workload that does not use them.
// No other needs an upgrade, and in most charts one render shows that for all tags at once.
func (s Site) tagsWorthTrying(ctx context.Context, revision Revision, control *record.Repeat) (_ []render.Value, rendersOffline bool, err error) {
	live, unstable := control.First.After.Live, control.Unstable()
	rolling := slices.DeleteFunc(object.Sorted(live), func(ref object.Ref) bool { return !object.Rolls(live[ref]) })
	if len(rolling) < 2 {
		return nil, true, nil
	}
	tags, err := imageTags(revision.input())
	if err != nil || len(tags) == 0 {
		return nil, true, err
	}
	renderWith := func(tags ...render.Value) (_ object.Set, renders bool) {
		in := revision.input()
		in.Overlay = tags
		output, err := s.Render(ctx, in)
		return object.SetOf(output.Manifests), err == nil
	}
	plain, renders := renderWith()
	if !renders {
		return nil, false, nil
	}
	if all, renders := renderWith(tags...); renders {
		if !slices.ContainsFunc(rolling, func(ref object.Ref) bool { return len(record.BesidesImages(plain, all, ref, unstable)) > 0 }) {
			return nil, true, nil
		}
		tags = slices.DeleteFunc(tags, func(tag render.Value) bool {
			return !slices.ContainsFunc(rolling, func(ref object.Ref) bool { return tagOf(tag).RunBy(all, ref) })
		})
	}
	var worthTrying []render.Value
	shown := map[object.Ref]bool{}
	for _, tag := range tags {
		changed, renders := renderWith(tag)
		if !renders {
			continue // A chart may refuse a tag, as when it demands that two agree.
		}
		before := len(shown)
		for ref := range tagOf(tag).Restarted(plain, changed, unstable) {
			shown[ref] = true
		}
		if len(shown) > before {
			worthTrying = append(worthTrying, tag)
		}
	}
	return worthTrying, true, nil
}

func tagOf(value render.Value) record.Tag {
	text := fmt.Sprint(value.Content)
	return record.Tag{Key: strings.Join(value.Path, "."), Mark: text[strings.LastIndex(text, ":")+1:]}
}

var (
	tagKey   = regexp.MustCompile(`^(tag|.*Tag)$`)
	imageKey = regexp.MustCompile(`(?i)image$`)
	tagged   = regexp.MustCompile(`^[^\s@{]+:[\w.-]+$`)
)

// imageTags finds the image tags in the values, and returns each with a new one.
func imageTags(in render.Input) ([]render.Value, error) {
	chart, values, err := in.Enabled()
	if err != nil {
		return nil, err
	}
	all, err := chartutil.CoalesceValues(chart, values)
	if err != nil {
		return nil, err
	}
	var tags []render.Value
	var visit func(path []string, values map[string]any)
	visit = func(path []string, values map[string]any) {
		for _, key := range slices.Sorted(maps.Keys(values)) {
			here := append(slices.Clip(path), key)
			// More digits keep a version a version, for templates that compare it.
			suffix := fmt.Sprintf("9%03d7", len(tags))
			switch value := values[key].(type) {
			case map[string]any:
				// Each dependency gets a copy of the global values.
				if key != "global" || len(path) == 0 {
					visit(here, value)
				}
			case bool, []any:
			default:
				text := strings.TrimPrefix(fmt.Sprint(value), "<nil>")
				inImage := len(path) > 0 && imageKey.MatchString(path[len(path)-1])
				if tagKey.MatchString(key) || key == "version" && inImage || imageKey.MatchString(key) && tagged.MatchString(text) {
					version, _, _ := strings.Cut(cmp.Or(text, in.AppVersion(), "1.0.0"), "@")
					tags = append(tags, render.Value{Path: here, Content: version + suffix})
				}
			}
		}
	}
	visit(nil, all)
	return tags, nil
}
