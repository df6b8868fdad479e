package checks

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/driftgate/driftgate/internal/record"
)

// Perform runs the experiments of these checks, and adds their records to the run. It calls begin before each check,
// and what that returns after it. With an error, the run has the records of the checks before the one that failed.
func Perform(ctx context.Context, e Experiments, run *record.Run, asked []string, begin func(check string) (end func() error)) error {
	for _, check := range All {
		canRun := run.Installed() || check.Name == Upgrade && run.KeptValues
		if check.Name != Install && (check.Run == nil || !slices.Contains(needed(asked, run), check.Name) || !canRun) {
			continue
		}
		// What a check saw of a failing cluster is no verdict, so it writes to a copy.
		attempt := *run
		end := begin(check.Name)
		err := check.Run(ctx, e, &attempt)
		err = cmp.Or(end(), err)
		if err != nil {
			return fmt.Errorf("the %s check could not finish: %w", check.Name, err)
		}
		*run = attempt
	}
	return nil
}

// needed returns those of the asked checks that can show something new.
func needed(asked []string, run *record.Run) []string {
	if !run.Unaffected() {
		return asked
	}
	return slices.DeleteFunc(slices.Clone(asked), func(name string) bool { return name != Install && name != Upgrade })
}
