package object

import (
	"encoding/json"
	"fmt"
	"reflect"
	"strings"

	"github.com/aymanbagabas/go-udiff"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"github.com/driftgate/driftgate/internal/mask"
)

// Mask stands for a value that must not be shown.
const Mask = mask.Text

const (
	excerptChanges = 3
	excerptWidth   = 72
)

// Excerpt shows the first changes to an object as "-" and "+" lines. A Secret's values are masked.
func (c Changes) Excerpt(ref Ref, secrets *Secrets) string {
	var lines []string
	for _, change := range c[:min(len(c), excerptChanges)] {
		old, current := Mask, Mask+" (another value)"
		if ref.GroupKind != SecretKind || change.Path[0].Key != "data" {
			old, current = aroundDifference(spell(change.Old, secrets), spell(change.New, secrets))
		}
		label := secrets.ScrubProse(change.label())
		if change.Old != nil {
			lines = append(lines, "- "+label+": "+old)
		}
		if change.New != nil {
			lines = append(lines, "+ "+label+": "+current)
		}
	}
	if more := len(c) - excerptChanges; more > 0 {
		lines = append(lines, fmt.Sprintf("  and %d more", more))
	}
	return strings.Join(lines, "\n")
}

// label is the end of the path: enough to recognise the field by.
func (c Change) label() string {
	last := len(c.Path) - 1
	switch {
	case c.Reordered:
		return "order of " + c.Path.Last()
	case c.Path[last].Item:
		return c.Path[last-1:].String()
	case last >= 2 && c.Path[last-1].Item:
		return c.Path[last-2:].String()
	case last >= 3 && c.Path[last-2].Item:
		return c.Path[last-1:].String()
	}
	return c.Path.Last()
}

// spell masks before it quotes, since a secret would then no longer be recognised.
func spell(value any, secrets *Secrets) string {
	text, isText := value.(string)
	if !isText || text == "" || strings.ContainsAny(text, "\r\n") {
		encoded, _ := json.Marshal(secrets.scrubValue(value)) // It was decoded from JSON.
		text = string(encoded)
	}
	return secrets.Scrub(text)
}

// aroundDifference cuts two long texts to the part where they begin to differ.
func aroundDifference(first, second string) (_, _ string) {
	a, b := []rune(first), []rune(second)
	same := 0
	for same < min(len(a), len(b)) && a[same] == b[same] {
		same++
	}
	cut := func(text []rune) string {
		if max(len(a), len(b)) > excerptWidth && same > excerptWidth/2 {
			text = append([]rune("..."), text[same-excerptWidth/3:]...)
		}
		if len(text) > excerptWidth {
			return string(text[:excerptWidth]) + "..."
		}
		return string(text)
	}
	return cut(a), cut(b)
}

// UnifiedDiff shows two states of an object as hunks of YAML, with secrets masked.
func UnifiedDiff(before, after *unstructured.Unstructured, secrets *Secrets) string {
	old, current := Content(before), Content(after)
	if isSecret(before) || isSecret(after) {
		maskData(old, current)
	}
	diff := udiff.Unified("a", "b", toYAML(old, secrets), toYAML(current, secrets))
	_, hunks, _ := strings.Cut(diff, "+++ b\n")
	return hunks
}

func isSecret(obj *unstructured.Unstructured) bool {
	return obj != nil && RefOf(obj).GroupKind == SecretKind
}

// maskData hides each value, yet shows which keys changed.
func maskData(old, current map[string]any) {
	oldData, currentData := Map(old, "data"), Map(current, "data")
	oldMasks, currentMasks := map[string]any{}, map[string]any{}
	for key := range oldData {
		oldMasks[key] = Mask
	}
	for key, value := range currentData {
		currentMasks[key] = Mask
		if previous, had := oldData[key]; had && !reflect.DeepEqual(previous, value) {
			currentMasks[key] = Mask + " (another value)"
		}
	}
	if oldData != nil {
		old["data"] = oldMasks
	}
	if currentData != nil {
		current["data"] = currentMasks
	}
}

func toYAML(content map[string]any, secrets *Secrets) string {
	if content == nil {
		return ""
	}
	// Scrubbing comes first, because YAML would fold and indent a long value beyond recognition.
	text, _ := yaml.Marshal(secrets.scrubValue(content)) // It was decoded from JSON.
	return string(text)
}
