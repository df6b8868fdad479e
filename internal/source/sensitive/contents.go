package sensitive

import (
	"encoding/base64"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/driftgate/driftgate/internal/mask"
	"github.com/driftgate/driftgate/internal/object"
)

// contents is what the Secrets of a release hold.
type contents struct {
	// whole has the value of each key, and text all of them with whatever they were made from.
	whole map[string]bool
	text  string
	// unknown is set when some Secret could not be rendered.
	unknown bool
}

func (c *contents) add(other contents) {
	maps.Copy(c.whole, other.whole)
	c.text += "\n" + other.text
}

func contentsOf(files map[string]string, calls trace) contents {
	whole := map[string]bool{}
	var texts []string
	for _, name := range slices.Sorted(maps.Keys(files)) {
		if path.Base(name) == "NOTES.txt" || !strings.Contains(files[name], "Secret") {
			continue
		}
		for _, document := range documents(files[name]) {
			entries, written := read(document)
			for _, e := range entries {
				if !mask.Port(e.key, e.value) {
					whole[strings.TrimSpace(e.value)] = true
					// A user may give a value in base64 already.
					whole[base64.StdEncoding.EncodeToString([]byte(e.value))] = true
					texts = append(texts, e.value)
				}
			}
			texts = append(texts, written)
		}
	}
	text := strings.Join(texts, "\n")
	return contents{whole: whole, text: text + "\n" + calls.origins(text)}
}

var (
	separator = regexp.MustCompile(`(?m)^---`)
	anyKind   = regexp.MustCompile(`\bkind["']?\s*:`)
	// ownKind is not the kind of a reference, which is indented.
	ownKind  = regexp.MustCompile(`(?m)^kind\s*:\s*["']?(\w+)`)
	metadata = regexp.MustCompile(`(?m)^(?:metadata:.*(?:\n(?:[ \t#].*)?$)*|(?:apiVersion|kind|type):.*|#.*)`)
	entry    = regexp.MustCompile(`(?m)^([ \t]+)["']?([\w.-]+)["']?: +(.+)$`)
)

// documents splits a file. A piece without a kind is the rest of a value that has "---" in it.
func documents(text string) []string {
	var documents []string
	for _, piece := range separator.Split(text, -1) {
		if len(documents) > 0 && !anyKind.MatchString(piece) {
			documents[len(documents)-1] += "---" + piece
		} else {
			documents = append(documents, piece)
		}
	}
	return documents
}

type keyValue struct{ key, value string }

// read returns the keys of the Secrets in a document, and their text as it is written, without the metadata.
// It needs both: there may be no parsing the text, and a parser changes a value such as 0123 or "a #b".
func read(document string) (entries []keyValue, written string) {
	kind := ""
	if m := ownKind.FindStringSubmatch(document); m != nil {
		kind = m[1]
	}
	if kind != "" && kind != "Secret" && !strings.HasSuffix(kind, "List") || !secretKind.MatchString(document) {
		return nil, ""
	}
	manifests, err := object.Parse(document, "")
	for _, manifest := range manifests {
		for key, value := range object.SecretData(manifest.Unstructured) {
			entries = append(entries, keyValue{key, value})
		}
	}
	if err == nil && kind != "Secret" {
		return entries, "" // In JSON or in a list, only the parser can tell data from metadata.
	}
	raw, written := asWritten(metadata.ReplaceAllString(document, ""))
	return append(entries, raw...), written
}

// asWritten returns the entries of a Secret's data, and its text without their keys. The
// entries are the lines that are indented as the first is, and so not the settings of a config file.
func asWritten(data string) (entries []keyValue, text string) {
	var rest strings.Builder
	first := entry.FindStringSubmatch(data)
	for line := range strings.Lines(data) {
		m := entry.FindStringSubmatch(line)
		if m == nil || first == nil || m[1] != first[1] {
			rest.WriteString(line)
			continue
		}
		key, value := m[2], strings.Trim(strings.TrimSpace(m[3]), `"'`)
		rest.WriteString(m[3] + "\n")
		entries = append(entries, keyValue{key, value})
		if decoded, err := base64.StdEncoding.DecodeString(value); err == nil && utf8.Valid(decoded) {
			entries = append(entries, keyValue{key, string(decoded)})
		}
	}
	return entries, rest.String()
}
