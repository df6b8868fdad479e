package report

import (
	"bytes"
	"encoding/json"
	"fmt"
	"unicode/utf16"

	"github.com/driftgate/driftgate/internal/result"
)

func renderJSON(r result.Result, _ Options) ([]byte, error) { return encodeJSON(r) }

// encodeJSON spells with \u escapes whatever Plain would change, so that
// the document is safe in a CI log and still decodes to the same values.
func encodeJSON[T any](document T) ([]byte, error) {
	var encoded, safe bytes.Buffer
	encoder := json.NewEncoder(&encoded)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	if err := encoder.Encode(document); err != nil {
		return nil, fmt.Errorf("encode JSON: %w", err)
	}
	for _, r := range inlineCommand.ReplaceAllString(encoded.String(), `##${1}\u005b`) {
		if !hidden(r) {
			safe.WriteRune(r)
			continue
		}
		for _, unit := range utf16.AppendRune(nil, r) {
			fmt.Fprintf(&safe, `\u%04x`, unit)
		}
	}
	return safe.Bytes(), nil
}
