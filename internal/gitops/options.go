package gitops

// Options are what a scan cannot read from the manifests.
type Options struct{}
