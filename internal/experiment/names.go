package experiment

import (
	"context"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/driftgate/driftgate/internal/object"
	"github.com/driftgate/driftgate/internal/record"
	"github.com/driftgate/driftgate/internal/source/render"
)

// The release names that a change is tried under, besides the chart's own.
const (
	OtherReleaseName = "my-release"
	LongReleaseName  = "a-release-name-of-32-characters1"
)

// ChangeDependsOnName reports whether the step from base to head changes other fields under OtherReleaseName than under their own.
func (s Site) ChangeDependsOnName(ctx context.Context, base, head *render.Release) bool {
	own, renders := s.changedFields(ctx, base, head)
	other, rendersOther := s.changedFields(ctx, base.Named(OtherReleaseName), head.Named(OtherReleaseName))
	return renders && (!rendersOther || !slices.Equal(own, other))
}

// changedFields spells what differs between two renders, without the names of objects and list items.
func (s Site) changedFields(ctx context.Context, base, head *render.Release) (fields []string, renders bool) {
	before, baseErr := s.renderAll(ctx, render.Input{Release: base})
	after, headErr := s.renderAll(ctx, render.Input{Release: head})
	if baseErr != nil || headErr != nil {
		return nil, false
	}
	for ref, changes := range record.Differences(before, after) {
		for _, change := range changes {
			keys := slices.DeleteFunc(slices.Clone(change.Path), func(step object.Step) bool { return step.Item })
			fields = append(fields, ref.Kind+" "+keys.String())
		}
	}
	slices.Sort(fields)
	return fields, true
}

// LongNameMayBreak reports whether, under LongReleaseName, the head has a long name or a repeated object that the base lacks.
// Only the server can tell whether it takes them.
func (s Site) LongNameMayBreak(ctx context.Context, base, head *render.Release) bool {
	before, err := s.Render(ctx, render.Input{Release: base.Named(LongReleaseName)})
	if err != nil {
		return false
	}
	after, err := s.Render(ctx, render.Input{Release: head.Named(LongReleaseName)})
	if err != nil {
		return true
	}
	known := riskyNames(before.All())
	return slices.ContainsFunc(riskyNames(after.All()), func(name string) bool { return !slices.Contains(known, name) })
}

// riskyNames lists each name and label that holds the release's name and that a limit may hit, and each object that is there twice.
func riskyNames(manifests []object.Manifest) []string {
	var risky []string
	seen := map[object.Ref]bool{}
	for _, manifest := range manifests {
		ref := manifest.Ref()
		if seen[ref] {
			risky = append(risky, "twice "+ref.String())
		}
		seen[ref] = true
		limit := validation.DNS1123LabelMaxLength
		if ref.Kind == "CronJob" {
			limit -= len("-0123456789") // Its Jobs' names get this suffix.
		}
		visitTexts(manifest.Object, "", func(key, text string) {
			isName := key == "name" || key == "labels" || key == "matchLabels" || key == "selector"
			tooLong := len(text) > limit || strings.HasSuffix(text, "-")
			if strings.Contains(text, LongReleaseName) && (isName && tooLong || key == "ports") {
				risky = append(risky, ref.String()+" "+key+" "+text)
			}
		})
	}
	return risky
}

// visitTexts calls visit with each text and its key. For a label or a port's field, that is the key of their whole section.
func visitTexts(value any, key string, visit func(key, text string)) {
	switch value := value.(type) {
	case string:
		visit(key, value)
	case []any:
		for _, item := range value {
			visitTexts(item, key, visit)
		}
	case map[string]any:
		for inner, item := range value {
			if key == "labels" || key == "matchLabels" || key == "selector" || key == "ports" {
				inner = key
			}
			visitTexts(item, inner, visit)
		}
	}
}
