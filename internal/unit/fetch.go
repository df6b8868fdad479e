package unit

import "context"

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
