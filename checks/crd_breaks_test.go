package checks

import (
	"slices"
	"strings"
	"testing"

	"github.com/driftgate/driftgate/internal/record"
	"github.com/driftgate/driftgate/internal/result"
)

const gadgets = `{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: gadgets}, spec: {versions: [
{name: v1, served: true, schema: {openAPIV3Schema: {type: object, properties: {size: {type: integer}}}}}, {name: v1alpha1, served: true}]}}`

func TestCRDBreaks(t *testing.T) {
	narrowed := edited(gadgets, ", {name: v1alpha1, served: true}", "", "size", "count")
	const both = "v1alpha1: The version is dropped. v1 size: The field is dropped."
	for name, c := range map[string]struct {
		head   string
		change func(*record.Run)
		want   string
	}{
		"two breaks, one finding": {narrowed, func(*record.Run) {}, both},
		"in crds/, and not upgraded": {narrowed, func(r *record.Run) {
			r.Install.Manifests[0].Source = "shop/crds/gadgets.yaml"
			r.Upgrade.After.Live = r.Upgrade.Before.Live
		}, both},
		"the upgrade fails": {narrowed, func(r *record.Run) {
			r.Upgrade.Failure, r.Upgrade.After = refusal(whole, "no"), r.Upgrade.Before
		}, both},
		"only the upgrade works": {narrowed, func(r *record.Run) { r.Install = &record.Install{Failure: refusal(whole, "no")} }, both},
		"many breaks": {edited(gadgets, "type: object", "type: object, required: [a, b, c, d, e, f, g]"), func(*record.Run) {},
			"v1 e: The field is now required. And 2 more."},
		"not structural": {edited(gadgets, "type: integer", "$ref: elsewhere"), func(*record.Run) {}, "cannot be compared with the base's."},
		"a new field":    {edited(gadgets, "size:", "shape: {type: string}, size:"), func(*record.Run) {}, ""},
		"deleted":        {configMap, func(*record.Run) {}, ""},
	} {
		run := cleanRun(c.head)
		run.Upgrade.Before = stateOf(gadgets)
		c.change(run)
		got := slices.DeleteFunc(read(run, Upgrade).Findings, func(f result.Raised) bool { return f.Rule != "crd-breaks" })
		if c.want == "" && len(got) > 0 || c.want != "" && (len(got) != 1 || !strings.HasSuffix(got[0].Message, c.want)) {
			t.Errorf("%s: got %+v, want %q", name, got, c.want)
		}
	}
}
