package argocd

import (
	"context"
	"encoding/json"
	"fmt"
	"path"
	"time"

	"github.com/fluxcd/pkg/ssa/jsondiff"
	"github.com/itchyny/gojq"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	utiljson "k8s.io/apimachinery/pkg/util/json"

	"github.com/driftgate/driftgate/internal/object"
	"github.com/driftgate/driftgate/internal/unit"
)

// jqLimit is Argo CD's own.
const jqLimit = time.Second

func (r *Reconciler) rulesFor(obj *unstructured.Unstructured) []unit.IgnoreDifference {
	ref := object.RefOf(obj)
	var rules []unit.IgnoreDifference
	for _, rule := range r.current.settings.IgnoreDifferences {
		group, _ := path.Match(rule.Group, ref.Group) // A malformed pattern matches nothing.
		kind, _ := path.Match(rule.Kind, ref.Kind)
		if group && kind && (rule.Name == "" || rule.Name == ref.Name) && (rule.Namespace == "" || rule.Namespace == ref.Namespace) {
			rules = append(rules, rule)
		}
	}
	return rules
}

// withoutIgnored removes from both objects what ignoreDifferences covers. It may change them.
// As in Argo CD, a rule that does not fit the object is passed over.
func (r *Reconciler) withoutIgnored(ctx context.Context, desired, live *unstructured.Unstructured) (_, _ *unstructured.Unstructured) {
	var managers []string
	for _, rule := range r.rulesFor(live) {
		managers = append(managers, rule.ManagedFieldsManagers...)
	}
	if owned, err := ownedBy(live, managers...); err == nil && !owned.Empty() {
		if comparison, values, err := r.compareTyped(ctx, desired, live); err == nil {
			theirs := owned.Intersection(comparison.Modified)
			for i, obj := range []*unstructured.Unstructured{desired, live} {
				if content, ok := values[i].RemoveItems(theirs).AsValue().Unstructured().(map[string]any); ok {
					obj.Object = content
				}
			}
		}
	}
	return r.withoutPaths(desired), r.withoutPaths(live)
}

// withoutPaths also normalises known types, which Argo CD does in the same pass.
func (r *Reconciler) withoutPaths(obj *unstructured.Unstructured) *unstructured.Unstructured {
	for _, rule := range r.rulesFor(obj) {
		for _, pointer := range rule.JSONPointers {
			_ = jsondiff.ApplyPatchToUnstructured(obj, jsondiff.GenerateRemovePatch(pointer))
		}
		for _, expression := range rule.JQPathExpressions {
			if content := jqDelete(expression, obj.Object); content != nil {
				obj.Object = content
			}
		}
	}
	normalizeRollout(obj)
	return obj
}

// validateIgnoreRules fails as Argo CD's comparison does, whichever kinds the rule is for. Nothing is synced then.
func validateIgnoreRules(rules []unit.IgnoreDifference) error {
	for _, rule := range rules {
		for _, expression := range rule.JQPathExpressions {
			if _, err := compileDeletion(expression); err != nil {
				return fmt.Errorf("ComparisonError: %q in the Application's ignoreDifferences is not a valid jq expression: %w", expression, err)
			}
		}
	}
	return nil
}

func compileDeletion(expression string) (*gojq.Code, error) {
	query, err := gojq.Parse("del(" + expression + ")")
	if err != nil {
		return nil, err
	}
	return gojq.Compile(query)
}

func jqDelete(expression string, content map[string]any) map[string]any {
	query, err := compileDeletion(expression)
	if err != nil {
		return nil
	}
	var input, output map[string]any
	if json.Unmarshal(encode(content), &input) != nil { // gojq takes no int64.
		return nil
	}
	ctx, cancel := context.WithTimeout(context.Background(), jqLimit)
	defer cancel()
	value, _ := query.RunWithContext(ctx, input).Next()
	if _, isObject := value.(map[string]any); !isObject || utiljson.Unmarshal(encode(value), &output) != nil {
		return nil
	}
	return output
}

// keepIgnored is RespectIgnoreDifferences: it returns the desired object with the live values of the ignored fields.
func (r *Reconciler) keepIgnored(ctx context.Context, desired, live *unstructured.Unstructured) (*unstructured.Unstructured, error) {
	if len(r.rulesFor(live)) == 0 {
		return desired, nil
	}
	restDesired, restLive := r.withoutIgnored(ctx, desired.DeepCopy(), live.DeepCopy())
	kind := desired.GroupVersionKind()
	ignored, err := createPatch(kind, encode(object.Content(restLive)), encode(object.Content(live)))
	if err != nil {
		return nil, err
	}
	content, err := applyPatch(kind, restDesired.Object, ignored)
	return &unstructured.Unstructured{Object: content}, err
}

// Ignores implements reconcile.Reconciler.
func (r *Reconciler) Ignores(ctx context.Context, before, after *unstructured.Unstructured) bool {
	if after == nil || len(r.rulesFor(before)) == 0 {
		return false
	}
	return len(object.Diff(r.withoutIgnored(ctx, before.DeepCopy(), after.DeepCopy()))) == 0
}

// Withholds implements reconcile.Withholder. A change to an ignored field alone starts no sync.
func (r *Reconciler) Withholds(ctx context.Context, fresh, upgraded *unstructured.Unstructured) bool {
	return r.Ignores(ctx, fresh, upgraded)
}
