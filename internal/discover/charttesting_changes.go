package discover

import (
	"context"
	"slices"

	"github.com/driftgate/driftgate/internal/result"
	"github.com/driftgate/driftgate/internal/source/confine"
	"github.com/driftgate/driftgate/internal/unit"
)

// accountForChartTesting tells of a change to ct.yaml that lets more pass, as a change to the config would.
// folders are the charts that the head's file leads to.
func (f *finder) accountForChartTesting(ctx context.Context, s *scope, folders []string) error {
	tree, places := s.base.tree, ctPlaces(s.root, s.path)
	if tree == nil || !slices.ContainsFunc(places, func(p ctPlace) bool { return tree.changed(p.file) }) {
		return nil
	}
	before, err := tree.chartTesting(ctx, places)
	if err != nil {
		return err
	}
	// The base's file is applied to the head's folders, so that a chart which moves or goes is not put down to it.
	covered, err := (&scope{location: s.location, ct: before}).chartFolders()
	if err != nil {
		return err
	}
	for _, folder := range covered {
		isLeftOut := !slices.Contains(folders, folder) || s.ct.excludes(s.root, folder)
		if isLeftOut && isChart(folder) && !before.excludes(s.root, folder) {
			f.loosened(result.ConfigChange{Key: "ct.yaml charts", Action: result.Removed, Before: confine.Display(folder)})
		}
	}
	if before.bump() == unit.BumpRequired && s.ct.bump() != unit.BumpRequired {
		f.loosened(result.ConfigChange{Key: "ct.yaml check-version-increment", Action: result.Changed, Before: "true", After: "false"})
	}
	return nil
}

func (f *finder) loosened(change result.ConfigChange) {
	change.Loosens = true
	if !slices.Contains(f.found.ChartTestingChanges, change) {
		f.found.ChartTestingChanges = append(f.found.ChartTestingChanges, change)
	}
}

// chartTesting is the base's ct.yaml, with its paths in the head. One that is invalid counts as none.
func (t *baseTree) chartTesting(ctx context.Context, places []ctPlace) (chartTesting, error) {
	for _, place := range places {
		earlier, err := t.earlierSettings(ctx, place.file)
		if err != nil {
			return chartTesting{}, err
		}
		if earlier == "" {
			continue
		}
		ct, err := parseChartTesting(t.root, place.dir, earlier)
		if err == nil {
			return ct, nil
		}
		break
	}
	return chartTesting{}, nil
}
