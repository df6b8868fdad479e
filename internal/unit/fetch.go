package unit

import (
	"context"
	"encoding/json"
	"regexp"
	"strings"
)

// Charts turns a folder or a published reference into a Chart. It is safe for concurrent use,
// and does each download and each dependency build once.
type Charts interface {
	// Local takes a chart folder or .tgz. Symlinks and file:// dependencies must stay within root.
	Local(ctx context.Context, root, path string, build Build) (Chart, error)
	Remote(ctx context.Context, ref Reference) (Chart, error)
	// Repackage replaces a chart's values.yaml, and the build metadata of the version that its templates see unless that is empty.
	Repackage(ctx context.Context, chart Chart, defaults json.RawMessage, metadata string) (Chart, error)
}

// Build says how a folder becomes a chart. The zero value is helm dependency build.
type Build struct {
	By Builder
	// GitArtifact leaves out the files that Flux does not take from a GitRepository: those that Ignore names, or else its defaults.
	GitArtifact bool
	Ignore      []IgnoreFile
}

// Builder is a tool that fetches a chart's dependencies.
type Builder string

// The builders.
const (
	ByHelm Builder = ""
	// ByArgoCD takes a committed charts/ folder as it is if it has every dependency, and otherwise runs Helm.
	ByArgoCD Builder = "argocd"
	// ByFlux fetches what the committed charts/ folder lacks, as the lock names it, and checks no digest.
	ByFlux Builder = "flux"
)

// IgnoreFile is patterns in the form of .gitignore, for a folder that is relative to the root.
type IgnoreFile struct {
	Dir, Text string
}

// Reference names a published chart.
type Reference struct {
	// Repository is an http(s):// URL with an index.yaml, or the oci:// path that holds the chart, without its name.
	Repository string
	Name       string
	// Version is exact, a SemVer range, or an OCI tag or digest; empty for the highest stable one.
	Version string
	// Artifact matters only in a registry.
	Artifact Artifact
}

// Artifact says how a chart is taken from a registry. The zero value is Helm's way.
type Artifact struct {
	// IsTag and IsRange say what the version is, where its spelling would suggest the other.
	IsTag, IsRange bool
	// TagFilter is a regular expression for the tags that a range may pick.
	TagFilter string
	// ByFlux takes the layer of MediaType, or without one the first, and refuses a chart whose version is not its tag.
	ByFlux    bool
	MediaType string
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
