package checks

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
	"github.com/driftgate/driftgate/internal/result"
	"github.com/driftgate/driftgate/internal/source/render"
)

var unrelatedRollout = Rule{
	Name: "unrelated-rollout", Severity: result.Warning,
	Title: "One workload's image changed in the values, and another workload rolled",
	Why:   "Deploying one service restarts others.",
	Mend:  "Hash only the values that this workload reads, and take its version label from its own image." + restartsOnce,
	More:  "A workload uses a tag if it runs the image, has the tag in its containers' arguments or environment, or reads a ConfigMap or Secret that has it.",
}

// changeImages upgrades with one image tag changed at a time. A tag whose change renders no difference
// in another workload needs no upgrade, and in most charts one render shows that for all tags at once.
func (e *experiment) changeImages(ctx context.Context) error {
	rolling := slices.DeleteFunc(object.Sorted(e.state.Live), func(ref object.Ref) bool { return !object.Rolls(e.state.Live[ref]) })
	if len(rolling) < 2 {
		return nil
	}
	tags, err := imageTags(e.plain())
	if err != nil || len(tags) == 0 {
		return err
	}
	plain, err := e.renderWith(ctx, nil)
	if err != nil {
		e.Skip(result.NotChecked{Check: rolloutName, Reason: "image tags were not changed, since the chart renders only with a cluster to look things up in"})
		return nil
	}
	if all, err := e.renderWith(ctx, tags); err == nil {
		if !slices.ContainsFunc(rolling, func(ref object.Ref) bool { return len(e.besidesImages(plain, all, ref)) > 0 }) {
			return nil
		}
		tags = slices.DeleteFunc(tags, func(tag render.Value) bool {
			return !slices.ContainsFunc(rolling, func(ref object.Ref) bool { return runs(all, ref, tag) })
		})
	}
	for _, tag := range tags {
		// A chart may refuse a tag, as when it demands that two agree.
		if changed, err := e.renderWith(ctx, []render.Value{tag}); err == nil && len(e.bystanding(plain, changed, tag)) > 0 {
			if err := e.tryTag(ctx, tag); err != nil {
				return err
			}
		}
	}
	return nil
}

func (e *experiment) renderWith(ctx context.Context, tags []render.Value) (object.Set, error) {
	in := e.plain()
	in.Overlay = tags
	output, err := e.Render(ctx, in)
	rendered := object.Set{}
	for _, manifest := range output.Manifests {
		rendered[manifest.Ref()] = manifest.Unstructured
	}
	return rendered, err
}

func (e *experiment) tryTag(ctx context.Context, tag render.Value) error {
	in := e.plain()
	in.Overlay = []render.Value{tag}
	before, _, err := e.step(ctx, in)
	if err != nil {
		return err
	}
	rolled := e.bystanding(before.Live, e.state.Live, tag)
	for _, ref := range object.Sorted(rolled) {
		f := unrelatedRollout.finding(fmt.Sprintf("It does not use %s, yet a new tag there replaces its pods, because it changes %s.",
			strings.Join(tag.Path, "."), fieldsOf(rolled[ref])))
		f.Diff = e.Excerpt(ref, rolled[ref])
		e.Find(ref, rolled[ref], f)
	}
	_, _, err = e.step(ctx, e.plain())
	return err
}

func (e *experiment) besidesImages(before, after object.Set, ref object.Ref) object.Changes {
	return object.RestartCauses(before[ref], after[ref]).Except(e.Unstable[ref]).Where(func(c object.Change) bool { return c.Path.Last() != "image" })
}

// bystanding returns the workloads, not reported yet, that rolled without using a tag that another one runs.
func (e *experiment) bystanding(before, after object.Set, tag render.Value) map[object.Ref]object.Changes {
	rolled, run := map[object.Ref]object.Changes{}, false
	for ref, workload := range after {
		if runs(after, ref, tag) {
			run = true
			continue
		}
		causes := e.besidesImages(before, after, ref)
		if len(causes) == 0 || e.Found(unrelatedRollout.Name, ref) || mentions(object.Containers(workload), tag) {
			continue
		}
		if !slices.ContainsFunc(configUses(workload), func(use configUse) bool {
			return len(use.changes(before, after).Except(e.Unstable[use.config])) > 0
		}) {
			rolled[ref] = causes
		}
	}
	if !run {
		return nil
	}
	return rolled
}

func runs(objects object.Set, ref object.Ref, tag render.Value) bool {
	return objects[ref] != nil && slices.ContainsFunc(object.Containers(objects[ref]), func(container map[string]any) bool {
		return strings.Contains(object.Text(container, "image"), marked(tag))
	})
}

func mentions(containers []map[string]any, tag render.Value) bool {
	return strings.Contains(fmt.Sprint(containers), marked(tag))
}

// marked is the part of a changed value that no other has.
func marked(tag render.Value) string { return tag.Text[strings.LastIndex(tag.Text, ":")+1:] }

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
					tags = append(tags, render.Value{Path: here, Text: version + suffix})
				}
			}
		}
	}
	visit(nil, all)
	return tags, nil
}
