package report

import (
	"strings"

	"github.com/driftgate/driftgate/internal/result"
)

type (
	sarifFix struct {
		Description sarifText     `json:"description"`
		Changes     []sarifChange `json:"artifactChanges"`
	}
	sarifChange struct {
		Artifact struct {
			URI string `json:"uri"`
		} `json:"artifactLocation"`
		Replacements []sarifReplacement `json:"replacements"`
	}
	sarifReplacement struct {
		Deleted  sarifRegion `json:"deletedRegion"`
		Inserted sarifText   `json:"insertedContent"`
	}
	sarifRegion struct {
		StartLine   int `json:"startLine"`
		StartColumn int `json:"startColumn"`
		EndLine     int `json:"endLine"`
		EndColumn   int `json:"endColumn,omitempty"`
	}
)

func sarifFixes(fix *result.Fix) []sarifFix {
	if fix == nil || len(fix.Edits) == 0 {
		return nil
	}
	changes := collect(groupBy(fix.Edits, func(e result.TextEdit) string { return e.File }), func(edits []result.TextEdit) sarifChange {
		return sarifChange{sarifLocations(edits[0].File, 1)[0].Physical.Artifact, collect(edits, newSARIFReplacement)}
	})
	return []sarifFix{{sarifMessage(fix.Summary), changes}}
}

// newSARIFReplacement ends the region at the start of the next line: without a column, it would leave out the line break.
func newSARIFReplacement(e result.TextEdit) sarifReplacement {
	region := sarifRegion{StartLine: e.Line, StartColumn: 1, EndLine: e.EndLine}
	if strings.HasSuffix(e.OldText, "\n") {
		region.EndLine, region.EndColumn = e.EndLine+1, 1
	}
	return sarifReplacement{region, sarifText{e.NewText}}
}
