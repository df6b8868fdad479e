package gitops

import (
	"context"

	"github.com/driftgate/driftgate/internal/expand"
	"github.com/driftgate/driftgate/internal/unit"
)

// Options are what a scan cannot read from the manifests.
type Options struct {
	// Variables are postBuild variables that the repository does not hold.
	Variables map[string]string
	// Clusters are those that Argo CD knows, for the clusters generator.
	Clusters []Cluster
	// Renderer runs templates. If it is nil they run in this process and under no limit, which is only fit for a test.
	Renderer Renderer
	// Charts loads the charts that render units. If it is nil, those are not followed.
	Charts unit.Charts
	// Roots are starting points beside those that the manifests make.
	Roots []Root
	// Home is the folder under which findings name files, if the root is a copy of that.
	Home string
	// Edited takes the place of files' contents, by their absolute paths without symlinks. It is for trying a fix.
	Edited map[string][]byte
}

// Cluster is one that is registered with Argo CD.
type Cluster struct {
	// Server may be empty.
	Name, Server        string
	Labels, Annotations map[string]string
}

// Renderer runs untrusted templates. An error wraps unit.ErrInvalid if a template is at fault or breaks a limit.
// Any other error must fail the scan.
type Renderer interface {
	// Chart gives what Helm 4's "helm template" prints with no cluster, less hooks and tests. Its errors are masked.
	Chart(ctx context.Context, release unit.Release) (string, error)
	// Templates fills each text with each input. The result is by input, then by text.
	Templates(ctx context.Context, batch expand.Batch) ([][]expand.Filled, error)
}

func (o Options) renderer() Renderer {
	if o.Renderer == nil {
		return expand.InProcess{}
	}
	return o.Renderer
}
