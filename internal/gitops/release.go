package gitops

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"github.com/fluxcd/pkg/chartutil"

	helmvalues "github.com/driftgate/driftgate/internal/source/values"
	"github.com/driftgate/driftgate/internal/unit"
)

// release is a HelmRelease or an Application's Helm source, resolved as far as the checkout allows.
// Whatever else a scan reports has the same form.
type release struct {
	object
	// names go from the most readable to the most specific.
	names []string
	// err makes it a broken entry or, if it is a skip, a skipped one.
	err error
	install
	origin
	notes []string
	// hint follows the error of a chart that cannot be downloaded.
	hint         string
	mayBeNoChart bool
	// plain is set for what deploys resources and no chart.
	plain     bool
	resources []Resource
	manifest  Manifest
	// dependencies are the releases to install first, in order.
	dependencies []release
}

// install is all that decides what is installed, and so makes the fingerprint.
type install struct {
	Release    unit.Release
	Reconciler string
	LocalChart string
	Build      unit.Build
	Remote     unit.Reference
	Bump       unit.BumpPolicy
	// With NewDefaults, Defaults take the place of the chart's values.yaml. Layers go on top.
	NewDefaults bool
	Defaults    []layer
	Layers      []layer
	// Unknown names the values that could not be read, and Sealed holds those that are encrypted.
	Unknown []string
	Sealed  []string
	CRDs    []unit.Prerequisite
}

// layer is values, or the name of a file in a chart that is still to be downloaded.
type layer struct {
	Values   values
	InChart  string
	Optional bool
	// FirstDocument reads no more of the file than that.
	FirstDocument bool
}

func (r release) entry(root, name string) Entry {
	r.manifest.Name = name
	return Entry{
		Manifest: r.manifest, LocalChart: r.LocalChart, MayBeNoChart: r.mayBeNoChart,
		Load: func(ctx context.Context, charts unit.Charts) (unit.Target, error) {
			t, err := r.target(ctx, charts, root)
			if err != nil && r.kind.Kind != "" {
				err = fmt.Errorf("%s: %w", r.object, err)
			}
			if err != nil {
				return unit.Target{}, fmt.Errorf("%s: %w", r.file, err)
			}
			t.Name = name
			return t, nil
		},
	}
}

func (r release) target(ctx context.Context, charts unit.Charts, root string) (unit.Target, error) {
	loaded, err := r.load(ctx, charts, root)
	if err != nil {
		return unit.Target{}, err
	}
	t := unit.Target{
		Path: r.file, Release: loaded, Reconcilers: []string{r.Reconciler}, Deployed: true, ThirdParty: r.LocalChart == "",
		Bump: r.Bump, Notes: slices.Clone(r.notes), Prerequisites: slices.Clone(r.CRDs),
	}
	if loaded.ValuesUnknown {
		t.Notes = append(t.Notes, "Checked without values that cannot be known here: "+strings.Join(r.Unknown, ", ")+".")
	}
	for _, dependency := range r.dependencies {
		first, err := dependency.load(ctx, charts, root)
		switch {
		case ctx.Err() != nil:
			return unit.Target{}, ctx.Err()
		case errors.Is(err, unit.ErrUnavailable):
			return unit.Target{}, fmt.Errorf("%s, which it depends on: %w", dependency.object, err)
		case err != nil:
			t.Notes = append(t.Notes, fmt.Sprintf("%s, which it depends on, was not installed first: %v.", dependency.object, err))
		case first.ValuesUnknown:
			t.Notes = append(t.Notes, fmt.Sprintf("%s, which it depends on, was not installed first: some of its values cannot be known here.", dependency.object))
		default:
			t.Prerequisites = append(t.Prerequisites, unit.Prerequisite{Name: dependency.String(), Release: &first})
		}
	}
	return t, nil
}

func (r release) load(ctx context.Context, charts unit.Charts, root string) (unit.Release, error) {
	loaded, err := r.Release, unit.Invalid(r.err)
	switch {
	case err != nil:
	case r.LocalChart != "":
		loaded.Chart, err = charts.Local(ctx, root, filepath.Join(root, filepath.FromSlash(r.LocalChart)), r.Build)
	default:
		loaded.Chart, err = charts.Remote(ctx, r.Remote)
	}
	if err != nil && r.hint != "" {
		err = fmt.Errorf("%w; %s", err, r.hint)
	}
	if err == nil && r.NewDefaults {
		loaded.Chart, err = r.repackage(ctx, charts, loaded.Chart)
	}
	if err != nil {
		return unit.Release{}, err
	}
	merged, err := merge(r.Layers, loaded.Chart)
	if err != nil {
		return unit.Release{}, err
	}
	loaded.Reconciler, loaded.ValuesUnknown = r.Reconciler, len(r.Unknown) > 0
	loaded.Secrets = r.secrets
	loaded.Values, err = json.Marshal(merged)
	return loaded, err
}

// repackage does what source-controller does for valuesFiles, which adds the HelmChart's generation to the version.
func (r release) repackage(ctx context.Context, charts unit.Charts, chart unit.Chart) (unit.Chart, error) {
	generation := ""
	if len(r.Release.Flux.ValuesFiles) > 0 {
		generation = "1"
		if !newCheckout(chart.Dir).exists("values.yaml") {
			return unit.Chart{}, unit.Invalidf("Flux refuses valuesFiles for a chart that has no values.yaml: add an empty one")
		}
	}
	merged, err := merge(r.Defaults, chart)
	if err != nil {
		return unit.Chart{}, err
	}
	defaults, err := json.Marshal(merged)
	if err != nil {
		return unit.Chart{}, err
	}
	return charts.Repackage(ctx, chart, defaults, generation)
}

func merge(layers []layer, chart unit.Chart) (values, error) {
	merged := values{}
	for _, l := range layers {
		if l.InChart != "" {
			parse := helmvalues.Parse
			if l.FirstDocument {
				parse = helmvalues.ParseFirst
			}
			var err error
			l.Values, err = readValues(newCheckout(chart.Dir).read, parse, l.InChart)
			if err != nil && (!l.Optional || !errors.Is(err, fs.ErrNotExist)) {
				return nil, fmt.Errorf("in the chart: %w", err)
			}
		}
		merged = chartutil.MergeMaps(merged, l.Values)
	}
	return merged, nil
}
