package kind

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"os"
	"regexp"

	"go.yaml.in/yaml/v3"
	"sigs.k8s.io/kind/pkg/apis/config/v1alpha4"

	"github.com/driftgate/driftgate/internal/cluster"
	kindconfig "github.com/driftgate/driftgate/kind-config"
)

// Options says what cluster to make. The zero value gives one node, under a random name.
type Options struct {
	// ConfigFile is the path of a kind config, or the name of a built-in one: default or multi-node.
	ConfigFile string
	// NodeImage overrides the config's image and kind's default.
	NodeImage string
	// Name must not be that of a cluster that exists. The name in the config is never used.
	Name string
	// Pods, when real, makes the start wait until every node is ready.
	Pods cluster.Pods
	// Keep leaves the cluster in place, even one that failed to start.
	Keep bool
	// Log gets kind's progress, and how to reach a kept cluster. It may be nil.
	Log io.Writer
	// FullLogs adds, after a failed start, all that the failed program printed and the end of the nodes' logs.
	FullLogs bool
}

// namePattern is kind's own rule, with the length above which kind only warns that hostnames may break.
var namePattern = regexp.MustCompile(`^[a-z0-9.-]{0,50}$`)

// Validate says what is wrong with the options, without touching a container runtime.
func (o Options) Validate() error {
	_, err := o.config()
	return err
}

func (o Options) config() ([]byte, error) {
	if !namePattern.MatchString(o.Name) {
		return nil, fmt.Errorf("kind cluster name %q must be up to 50 lower-case letters, digits, dots and dashes", o.Name)
	}
	if builtIn, err := kindconfig.FS.ReadFile(cmp.Or(o.ConfigFile, "default") + ".yaml"); err == nil {
		return builtIn, nil
	}
	data, err := os.ReadFile(o.ConfigFile)
	if err != nil {
		return nil, fmt.Errorf("kind config: %w; give a file, default or multi-node", err)
	}
	var config v1alpha4.Cluster
	decoder := yaml.NewDecoder(bytes.NewReader(data))
	decoder.KnownFields(true)
	if err := decoder.Decode(&config); err != nil && len(data) > 0 {
		return nil, fmt.Errorf("kind config %s: %w", o.ConfigFile, err)
	}
	if config.Kind != "Cluster" || config.APIVersion != "kind.x-k8s.io/v1alpha4" {
		return nil, fmt.Errorf("kind config %s must have kind: Cluster and apiVersion: kind.x-k8s.io/v1alpha4", o.ConfigFile)
	}
	return data, nil
}
