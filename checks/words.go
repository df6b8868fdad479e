package checks

import (
	"fmt"
	"strings"

	"github.com/driftgate/driftgate/internal/object"
	"github.com/driftgate/driftgate/internal/record"
)

// some lists the first few names, and counts the rest.
func some(names []string) string {
	const shown = 3
	if len(names) <= shown {
		return strings.Join(names, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(names[:shown], ", "), len(names)-shown)
}

func fieldsOf(changes object.Changes) string { return some(changes.Fields()) }

// refusedChanges returns what a failed step tried to change in an object: in the fields that the error names, or else in all.
func refusedChanges(step record.Step, ref object.Ref, unstable record.Fields) object.Changes {
	if step.Before.Rendered[ref] == nil || step.After.Rendered[ref] == nil {
		return nil
	}
	changes := object.Diff(step.Before.Rendered[ref], step.After.Rendered[ref]).Except(unstable[ref])
	named := changes.Where(func(c object.Change) bool {
		return strings.Contains(step.Failure.Reason(ref), c.Path[:min(len(c.Path), 2)].String())
	})
	if len(named) == 0 {
		return changes
	}
	return named
}
