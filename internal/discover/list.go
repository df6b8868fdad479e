package discover

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/driftgate/driftgate/internal/gitops"
	"github.com/driftgate/driftgate/internal/reconcile/spec"
	"github.com/driftgate/driftgate/internal/result"
)

// List finds the units. It downloads nothing.
func List(ctx context.Context, options Options) (result.Listing, error) {
	f, candidates, err := search(ctx, options, true)
	if err != nil {
		return result.Listing{}, err
	}
	units := append([]result.Unit{}, f.units...) // The JSON has a list even if it is empty.
	for _, c := range candidates {
		u := c.unit
		u.Name = c.name()
		if !c.isUnit {
			u.Kind, u.Path, u.Source, u.Status = "Chart", c.path, c.path, result.UnitChecked
			u.Reconcilers = f.reconcilersOf(c)
		}
		if f.excludes(c) {
			u.Status = result.UnitExcluded
		}
		units = append(units, u)
	}
	for _, fault := range f.found.Faults {
		f.note("%s (%s): %s", fault.Object, fault.File, fault.Message)
	}
	for _, lib := range f.libraries {
		units = append(units, result.Unit{Name: lib.name, Kind: "Chart", Path: lib.String(), Source: lib.String(), Status: result.UnitNotDeployed, Reason: "it is a library chart"})
	}
	slices.SortStableFunc(units, func(a, b result.Unit) int {
		return cmp.Or(strings.Compare(a.Name, b.Name), strings.Compare(a.Path, b.Path))
	})
	return result.Listing{Units: units, Notes: f.found.Notes}, nil
}

func (f *finder) reconcilersOf(c candidate) []string {
	switch {
	case c.configured != nil && len(c.configured.Reconcilers) > 0:
		return c.configured.Reconcilers
	case len(f.Config.Reconcilers) > 0:
		return f.Config.Reconcilers
	}
	return spec.Defaults
}

func (c *repoChange) unit(m gitops.Manifest, status result.UnitStatus) result.Unit {
	u := result.Unit{Name: m.Name, Kind: cmp.Or(m.Kind, "File"), Path: c.shown(m.Path), Source: m.Source, Status: status, Reason: m.Reason}
	if m.Reconciler != "" {
		u.Reconcilers = []string{m.Reconciler}
	}
	if m.State != gitops.Resolved && status != result.UnitNotDeployed {
		u.Status = result.UnitNotCheckable
	}
	return u
}
