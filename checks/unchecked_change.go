package checks

import "github.com/driftgate/driftgate/internal/result"

// uncheckedChange reads no record. The gate raises it for a skip that leaves part of a change unseen.
var uncheckedChange = Rule{
	Name: result.UncheckedChange, Severity: result.Warning,
	Title: "The change touches something that is deployed, and that no experiment saw",
	Why:   "A fault there would go unnoticed, so a pass says nothing about it.",
	Mend:  "Review this part by hand.",
	More: "It covers a known limit, such as an encrypted file or a chart from another Git repository, and an upgrade from a base that does not install. " +
		"It is an error when the base could be checked and the change makes that impossible, as with a mistyped path.",
}
