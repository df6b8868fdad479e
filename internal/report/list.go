package report

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/driftgate/driftgate/internal/result"
)

// List is the text of driftgate list: a table of what a check takes, then what it does not, and the counts.
func List(listing result.Listing) string {
	var out strings.Builder
	table := tabwriter.NewWriter(&out, 0, 0, 2, ' ', 0)
	row := func(cells ...string) {
		for i, cell := range cells {
			cells[i] = cmp.Or(oneLine(Plain(cell)), "-")
		}
		_, _ = fmt.Fprintln(table, strings.Join(cells, "\t")) // A strings.Builder takes everything.
	}
	byStatus, kinds := map[result.UnitStatus][]result.Unit{}, map[string]int{}
	var taken []result.Unit
	for _, u := range listing.Units {
		byStatus[u.Status] = append(byStatus[u.Status], u)
		kinds[u.Kind]++
		if u.Status == result.UnitChecked || u.Status == result.UnitFollowed {
			taken = append(taken, u)
		}
	}
	if len(taken) > 0 {
		row("NAME", "KIND", "RECONCILER", "SOURCE")
	}
	for _, u := range taken {
		row(u.Name, u.Kind, strings.Join(u.Reconcilers, " "), u.Source)
	}
	_ = table.Flush()

	for _, section := range listSections {
		if section.heading != "" && len(byStatus[section.status]) > 0 {
			out.WriteString("\n" + section.heading + ":\n")
			for _, u := range byStatus[section.status] {
				out.WriteString("  " + oneLine(Plain(strings.TrimSuffix(fmt.Sprintf("%s (%s): %s", u.Name, u.Path, u.Reason), ": "))) + "\n")
			}
		}
	}
	for _, note := range listing.Notes {
		out.WriteString("\n" + oneLine(Plain(note)) + "\n")
	}

	if len(listing.Units) == 0 {
		return strings.TrimPrefix(out.String()+"\nNo units were found.\n", "\n")
	}
	var ofKind, ofStatus []string
	for _, kind := range slices.Sorted(maps.Keys(kinds)) {
		ofKind = append(ofKind, count(kinds[kind], Plain(kind)))
	}
	for _, section := range listSections {
		if len(byStatus[section.status]) > 0 {
			ofStatus = append(ofStatus, fmt.Sprint(len(byStatus[section.status]), " ", section.words))
		}
	}
	out.WriteString("\n" + strings.Join(ofKind, ", ") + ": " + strings.Join(ofStatus, ", ") + ".\n")
	return strings.TrimPrefix(out.String(), "\n")
}

var listSections = []struct {
	status         result.UnitStatus
	heading, words string
}{
	{result.UnitChecked, "", "can be checked"},
	{result.UnitFollowed, "", "only leading to others"},
	{result.UnitNotCheckable, "Cannot be checked", "cannot be checked"},
	{result.UnitNotDeployed, "Not deployed", "not deployed"},
	{result.UnitExcluded, "Excluded by the config", "excluded"},
}
