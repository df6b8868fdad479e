package locate

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/aymanbagabas/go-udiff"
)

// pipedInclude is a line like {{- include "web.labels" . | nindent 8 }}.
var pipedInclude = regexp.MustCompile(`^(\s*\{\{-?\s*)(include\s+"[^"]+"\s+[^|]+?)(\s*\|\s*n?indent\s+\d+\s*-?\}\}\s*)$`)

// DropEntries returns a unified diff that takes labels or annotations out at a place, and leaves
// the others. It is empty unless the line sets the one entry, or includes a partial of entries.
func DropEntries(place Place, name string, keys []string) string {
	lines := strings.SplitAfter(place.File.Text, "\n")
	line := lines[place.Line-1]
	key, _, _ := strings.Cut(strings.TrimSpace(line), ":")
	switch match := pipedInclude.FindStringSubmatch(line); {
	case match != nil:
		quoted := make([]string, len(keys))
		for i, key := range keys {
			quoted[i] = strconv.Quote(key)
		}
		line = fmt.Sprintf("%somit (%s | fromYaml) %s | toYaml%s", match[1], match[2], strings.Join(quoted, " "), match[3])
	case len(keys) == 1 && strings.Trim(key, `"'`) == keys[0]:
		line = ""
	default:
		return ""
	}
	lines[place.Line-1] = line
	patch, err := udiff.ToUnified("a/"+name, "b/"+name, place.File.Text, udiff.Lines(place.File.Text, strings.Join(lines, "")), 1)
	if err != nil {
		return ""
	}
	return patch
}
