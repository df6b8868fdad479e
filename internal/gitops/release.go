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
	Remote     unit.Reference
	Bump       unit.BumpPolicy
	// Defaults, if there are any, take the place of the chart's values.yaml. Layers go on top.
	Defaults []layer
	Layers   []layer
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
}

func (r release) entry(root, name string) Entry {
	r.manifest.Name = name
	return Entry{
		Manifest: r.manifest, LocalChart: r.LocalChart,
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
		loaded.Chart, err = charts.Local(ctx, root, filepath.Join(root, filepath.FromSlash(r.LocalChart)))
	default:
		loaded.Chart, err = charts.Remote(ctx, r.Remote)
	}
	if err != nil {
		return unit.Release{}, err
	}
	merged, err := r.valuesFor(loaded.Chart)
	if err != nil {
		return unit.Release{}, err
	}
	loaded.Reconciler, loaded.ValuesUnknown = r.Reconciler, len(r.Unknown) > 0
	loaded.Secrets = r.secrets
	loaded.Values, err = json.Marshal(merged)
	return loaded, err
}

func (r release) valuesFor(chart unit.Chart) (values, error) {
	read := newCheckout(chart.Dir).read
	defaults, err := merge(r.Defaults, read)
	if err != nil {
		return nil, err
	}
	if len(r.Defaults) > 0 {
		own, err := merge([]layer{{InChart: "values.yaml", Optional: true}}, read)
		if err != nil {
			return nil, err
		}
		defaults = replacing(own, defaults)
	}
	given, err := merge(r.Layers, read)
	return chartutil.MergeMaps(defaults, given), err
}

func merge(layers []layer, readFromChart func(string) ([]byte, error)) (values, error) {
	merged := values{}
	for _, l := range layers {
		if l.InChart != "" {
			var err error
			l.Values, err = readValues(readFromChart, l.InChart)
			if err != nil && (!l.Optional || !errors.Is(err, fs.ErrNotExist)) {
				return nil, fmt.Errorf("in the chart: %w", err)
			}
		}
		merged = chartutil.MergeMaps(merged, l.Values)
	}
	return merged, nil
}
