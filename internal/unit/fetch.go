package unit

import (
	"context"
	"regexp"
	"strings"
)

// Charts turns a folder or a published reference into a Chart. It is safe for concurrent use,
// and does each download and each dependency build once.
type Charts interface {
	// Local takes a chart folder or .tgz. Symlinks and file:// dependencies must stay within root.
	Local(ctx context.Context, root, path string) (Chart, error)
	Remote(ctx context.Context, ref Reference) (Chart, error)
}

// Reference names a published chart.
type Reference struct {
	// Repository is an http(s):// URL with an index.yaml, or the oci:// path that holds the chart, without its name.
	Repository string
	Name       string
	// Version is exact, a SemVer range, or an OCI tag or digest; empty for the highest stable one.
	Version string
}

// Redact drops the parts of an address that may hold a credential: the user, the password and the query.
// It takes a URL, or an address without a scheme such as git@host:path. A path is left as it is.
func Redact(address string) string {
	prefix, rest := "", address
	if scheme, after, isURL := strings.Cut(address, "://"); isURL {
		prefix, rest = scheme+"://", after
	} else if !schemeless.MatchString(address) {
		return address
	}
	rest, _, _ = strings.Cut(rest, "?")
	host, _, _ := strings.Cut(rest, "/")
	return prefix + rest[strings.LastIndex(host, "@")+1:]
}

// schemeless is a user at a host, or a host and a path with a query. A git ref such as main@{1} is neither.
var schemeless = regexp.MustCompile(`^[^/]+@[\w.-]+[:/]|^[\w-]+(\.[\w-]+)+[:/].*\?`)
