package discover

import (
	"github.com/driftgate/driftgate/internal/config"
	"github.com/driftgate/driftgate/internal/gitops"
)

// scanOptions are for scanning the tree that c is the config of.
func (f *finder) scanOptions(c config.Config) gitops.Options {
	options := gitops.Options{Variables: c.Flux.Variables, Renderer: f.Renderer}
	for _, cluster := range c.ArgoCD.Clusters {
		options.Clusters = append(options.Clusters, gitops.Cluster(cluster))
	}
	return options
}
