package fix

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/driftgate/driftgate/internal/object"
	"github.com/driftgate/driftgate/internal/source/coverage"
)

// claimsGoal gives a StatefulSet's volumeClaimTemplates the apiVersion and kind that the server stores.
type claimsGoal struct{ ref object.Ref }

var claimType = [][2]string{{"apiVersion", "v1"}, {"kind", "PersistentVolumeClaim"}}

func claimGoals(obj *unstructured.Unstructured) []goal {
	if object.RefOf(obj).GroupKind != object.StatefulSetKind || claimsAreTyped(obj) {
		return nil
	}
	return []goal{claimsGoal{object.RefOf(obj)}}
}

func claimsAreTyped(obj *unstructured.Unstructured) bool {
	return !slices.ContainsFunc(object.Items(obj.Object, "spec", "volumeClaimTemplates"), func(claim map[string]any) bool {
		return claim["apiVersion"] == nil || claim["kind"] == nil
	})
}

func (claimsGoal) summary() string { return "States apiVersion and kind in volumeClaimTemplates." }

func (claimsGoal) allows(d difference) bool {
	added, _ := d.New.(string)
	return len(d.Path) == 4 && d.Path.Within(object.PathOf("spec", "volumeClaimTemplates")) &&
		d.Old == nil && slices.Contains(claimType, [2]string{d.Path.Last(), added})
}

func (g claimsGoal) reached(now, _ rendering) bool { return claimsAreTyped(now.objects[g.ref]) }

// candidates complete every item of a list, also those that these values leave out.
func (claimsGoal) candidates(s scope) []candidate {
	var candidates []candidate
	for _, list := range s.entries("volumeClaimTemplates") {
		text := list.Text()
		for _, item := range slices.Backward(list.items()) {
			text = text[:item.Start] + withLineEnds(list.missingType(item), text) + text[item.Start:]
		}
		candidates = append(candidates, candidate{list.File, text})
	}
	return candidates
}

// items returns the maps in the list that is the entry's value, each from its first key.
func (e entry) items() []coverage.Span {
	if strings.HasPrefix(strings.TrimSpace(e.outlineOf(e.value)), "[") {
		return e.flowItems()
	}
	var items []coverage.Span
	own, dash := indentOf(e.outlineOf(e.line())), -1
	for line := e.lineAt(e.line().End); line.Start >= e.line().End && line.Start < line.End; line = e.lineAt(line.End) {
		outline := e.outlineOf(line)
		content, indent := strings.Trim(outline, " \r\n"+hidden), indentOf(outline)
		isItem := strings.HasPrefix(outline[indent:], "- ") && (dash < 0 || indent == dash)
		switch {
		case content == "" || strings.HasPrefix(content, "#"):
		case indent < own || indent == own && !isItem:
			return items
		case isItem:
			dash = indent
			start := line.End - len(strings.TrimPrefix(strings.TrimLeft(outline[indent+1:], " "), "{"))
			items = append(items, coverage.Span{Start: start, End: line.End})
		case len(items) > 0:
			items[len(items)-1].End = line.End
		}
		if line.End == len(e.outline) {
			break
		}
	}
	return items
}

func (e entry) flowItems() []coverage.Span {
	var items []coverage.Span
	for at := e.value.Start + strings.Index(e.outlineOf(e.value), "["); e.outline[at] == '[' || e.outline[at] == ','; {
		rest := strings.TrimLeft(e.outline[at+1:], " ")
		start := len(e.outline) - len(rest)
		at = start + flowValueLength(rest)
		if !strings.HasPrefix(rest, "{") || at == len(e.outline) {
			break
		}
		items = append(items, coverage.Span{Start: start + 1, End: at})
	}
	return items
}

// missingType returns what to put before an item's first key.
func (s *source) missingType(item coverage.Span) string {
	margin := "\n" + strings.Repeat(" ", item.Start-s.lineAt(item.Start).Start)
	if s.outline[item.Start-1] == '{' {
		margin = ", "
	}
	var missing strings.Builder
	for _, field := range claimType {
		if !strings.Contains(margin+s.outlineOf(item), margin+field[0]+":") {
			missing.WriteString(field[0] + ": " + field[1] + margin)
		}
	}
	return missing.String()
}
