package charts

import (
	"cmp"
	"fmt"
	"net/url"
	"strings"

	"github.com/driftgate/driftgate/internal/unit"
)

const ociScheme = "oci://"

// IsReference reports whether text names something published rather than a path.
func IsReference(text string) bool {
	return strings.HasPrefix(text, ociScheme) || isWebURL(text)
}

func isWebURL(text string) bool {
	return strings.HasPrefix(text, "https://") || strings.HasPrefix(text, "http://")
}

// ParseReference reads oci://HOST/PATH/NAME[:TAG][@DIGEST], REPO-URL/NAME[@VERSION], or the URL of a .tgz.
// The last has no Name.
func ParseReference(text string) (unit.Reference, error) {
	address, _, _ := strings.Cut(text, "?")
	if isWebURL(text) && (strings.HasSuffix(address, ".tgz") || strings.HasSuffix(address, ".tar.gz")) {
		return unit.Reference{Repository: text}, nil
	}
	text = strings.TrimRight(text, "/")
	slash := strings.LastIndex(text, "/")
	ref := unit.Reference{Repository: text[:max(slash, 0)]}
	ref.Name, ref.Version, _ = strings.Cut(text[slash+1:], "@")
	if name, tag, tagged := strings.Cut(ref.Name, ":"); tagged {
		ref.Name, ref.Version = name, cmp.Or(ref.Version, tag)
	}
	if parsed, err := url.Parse(ref.Repository); err != nil || parsed.Host == "" || ref.Name == "" || !IsReference(ref.Repository) {
		return unit.Reference{}, fmt.Errorf("%s names no chart; write REPO-URL/NAME[@VERSION], oci://HOST/PATH/NAME[:TAG] or the URL of a .tgz", unit.Redact(text))
	}
	return ref, nil
}

// Describe spells a reference as ParseReference reads it, without credentials.
func Describe(ref unit.Reference) string {
	text := unit.Redact(ref.Repository)
	if ref.Name != "" {
		text = strings.TrimRight(text, "/") + "/" + ref.Name
	}
	if ref.Version != "" {
		text += "@" + ref.Version
	}
	return text
}

// mirrors maps a URL prefix to its replacement.
type mirrors map[string]string

// apply replaces the longest prefix that ends at a path boundary.
func (m mirrors) apply(address string) (mapped string, mirrored bool) {
	mapped, longest := address, ""
	for from, to := range m {
		if hasURLPrefix(address, from) && (len(from) > len(longest) || len(from) == len(longest) && from < longest) {
			mapped, longest = strings.TrimRight(to, "/")+address[len(strings.TrimRight(from, "/")):], from
		}
	}
	return mapped, longest != ""
}

func hasURLPrefix(address, prefix string) bool {
	return strings.HasPrefix(address+"/", strings.TrimRight(prefix, "/")+"/")
}
