package checks

import (
	"fmt"
	"strings"

	"github.com/driftgate/driftgate/internal/object"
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

// named returns the changes to the fields that an error names, or all if it names none of them.
func named(changes object.Changes, reason string) object.Changes {
	blamed := changes.Where(func(c object.Change) bool { return strings.Contains(reason, c.Path[:min(len(c.Path), 2)].String()) })
	if len(blamed) == 0 {
		return changes
	}
	return blamed
}
