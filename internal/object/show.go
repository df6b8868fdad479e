package object

import (
	"encoding/json"
	"fmt"
	"reflect"
	"strings"

	"github.com/aymanbagabas/go-udiff"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"
)

// Mask stands for a value that must not be shown.
const Mask = "***"

const (
	excerptChanges = 3
	excerptWidth   = 72
)

// Excerpt shows the first changes to an object as "-" and "+" lines. A Secret's values are masked.
func (c Changes) Excerpt(ref Ref, secrets *Secrets) string {
	var lines []string
	for _, change := range c[:min(len(c), excerptChanges)] {
		show := func(value any, mask string) string {
			if ref.GroupKind == SecretKind && change.Path[0].Key == "data" {
				return mask
			}
			return brief(value, secrets)
		}
		if change.Old != nil {
			lines = append(lines, "- "+change.label()+": "+show(change.Old, Mask))
		}
		if change.New != nil {
			lines = append(lines, "+ "+change.label()+": "+show(change.New, Mask+" (another value)"))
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
	}
	return c.Path.Last()
}

// brief masks before it quotes or cuts, since a secret would then no longer be recognised.
func brief(value any, secrets *Secrets) string {
	text, isText := value.(string)
	if !isText || text == "" || strings.ContainsAny(text, "\r\n") {
		encoded, _ := json.Marshal(secrets.scrubValue(value)) // It was decoded from JSON.
		text = string(encoded)
	}
	if runes := []rune(secrets.Scrub(text)); len(runes) > excerptWidth {
		return string(runes[:excerptWidth]) + "..."
	}
	return secrets.Scrub(text)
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
