package discover

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/driftgate/driftgate/internal/unit"
)

// choose makes plans of the candidates that are neither excluded nor unchanged.
func (f *finder) choose(candidates []candidate) error {
	var excluded []string
	var checked []candidate
	for _, c := range candidates {
		c.changed = c.changed || f.prerequisitesChanged(c)
		if f.excludes(c) {
			if c.changed {
				excluded = append(excluded, c.name())
			}
		} else if c.changed || f.All {
			f.found.Plans = append(f.found.Plans, f.plan(c))
			checked = append(checked, c)
		}
	}
	f.accountForLibraries(checked)
	excluded = append(excluded, f.excludedSkips...)
	slices.SortFunc(f.found.Plans, func(a, b unit.Plan) int { return strings.Compare(a.Name, b.Name) })
	f.noteList("Excluded by the config", excluded)
	f.noteList("Already published with the same contents", f.settled)
	leftOut := len(excluded) + f.excludedByChartTesting + len(f.found.ChartTestingChanges) + len(f.found.Skipped)
	switch {
	case len(f.found.Plans) > 0 || len(f.settled) > 0 || len(f.found.Faults) > 0:
	case f.Base == "":
		return f.nothingToCheck()
	case f.hasUnits && leftOut > 0:
		f.note("Nothing that can be checked changed against %s.", unit.Redact(f.Base))
	case f.hasUnits:
		f.note("No chart or manifest that is deployed changed against %s.", unit.Redact(f.Base))
	case leftOut > 0:
		f.note("No chart that can be checked changed against %s.", unit.Redact(f.Base))
	default:
		f.note("No chart changed against %s.", unit.Redact(f.Base))
	}
	return nil
}

func (f *finder) nothingToCheck() error {
	reasons := slices.Clone(f.found.Notes)
	for _, skipped := range f.found.Skipped {
		reasons = append(reasons, skipped.Name+": "+skipped.Reason+".")
	}
	return fmt.Errorf("nothing is left to check. %s", strings.Join(reasons[:min(len(reasons), 5)], " "))
}

func (f *finder) plan(c candidate) unit.Plan {
	return unit.Plan{Name: c.name(), Reconcilers: c.unit.Reconcilers, Load: func(ctx context.Context) (unit.Target, error) {
		loaded, err := c.load(ctx)
		if err != nil {
			return unit.Target{}, err
		}
		if err := f.addPrerequisites(ctx, c, &loaded); err != nil {
			return unit.Target{}, err
		}
		loaded.Name = c.name()
		loaded.ReplayArgs = f.replayArgs(c)
		return loaded, nil
	}}
}

func (f *finder) note(format string, args ...any) {
	if note := fmt.Sprintf(format, args...); !slices.Contains(f.found.Notes, note) {
		f.found.Notes = append(f.found.Notes, note)
	}
}

// noteList says many names in one line.
func (f *finder) noteList(heading string, names []string) {
	if len(names) > 0 {
		f.note("%s: %s.", heading, listed(names, 10))
	}
}

func listed(names []string, shown int) string {
	if len(names) > shown {
		names = append(names[:shown:shown], fmt.Sprintf("and %d more", len(names)-shown))
	}
	return strings.Join(names, ", ")
}

// skip lists something once, if it changed or everything is asked for. The config's exclusions hold for it as for a target.
func (f *finder) skip(skipped Skipped) {
	switch {
	case skipped.Unchanged && !f.All, slices.Contains(f.found.Skipped, skipped):
	case f.excludes(candidate{stem: skipped.Name, folder: from(f.cwd, skipped.Path)}):
		if !skipped.Unchanged && !slices.Contains(f.excludedSkips, skipped.Name) {
			f.excludedSkips = append(f.excludedSkips, skipped.Name)
		}
	default:
		f.found.Skipped = append(f.found.Skipped, skipped)
	}
}

// Shard returns the plans of shard index, counted from 1, of count. Dealing the sorted plans in
// turn spreads one chart's many targets, which cost about the same, over all the shards.
func Shard(plans []unit.Plan, index, count int) []unit.Plan {
	sorted := slices.SortedFunc(slices.Values(plans), func(a, b unit.Plan) int { return strings.Compare(a.Name, b.Name) })
	var shard []unit.Plan
	for i := index - 1; i >= 0 && count > 0 && i < len(sorted); i += count {
		shard = append(shard, sorted[i])
	}
	return shard
}
