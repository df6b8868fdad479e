package cli

import (
	"cmp"
	"errors"
	"io"
	"time"

	"github.com/spf13/cobra"

	"github.com/driftgate/driftgate/internal/cluster"
	"github.com/driftgate/driftgate/internal/cluster/embedded"
	"github.com/driftgate/driftgate/internal/cluster/existing"
	"github.com/driftgate/driftgate/internal/cluster/kind"
	"github.com/driftgate/driftgate/internal/runner"
	"github.com/driftgate/driftgate/internal/sandbox"
)

const (
	embeddedCluster = "embedded"
	kindCluster     = "kind"
	existingCluster = "existing"
)

var (
	clusterKinds = []string{embeddedCluster, kindCluster, existingCluster}
	podModes     = []string{string(cluster.PodsSimulated), string(cluster.PodsReal)}
)

type clusterFlags struct {
	kind, kubeconfig, pods string
	kindOptions            kind.Options
	jobs                   int
	podTimeout             time.Duration
	logs                   bool
}

func (f *clusterFlags) register(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringVar(&f.kind, "cluster", embeddedCluster, "`WHERE` to run: embedded, kind or existing")
	flags.StringVar(&f.pods, "pods", "", "`MODE`: simulated or real (default real on an existing cluster, else simulated)")
	flags.DurationVar(&f.podTimeout, "pod-timeout", sandbox.DefaultPodTimeout, "`DURATION` that real pods get to become ready, and hooks to finish")
	flags.IntVar(&f.jobs, "jobs", 0, "`N` embedded clusters at once (default: as cores and memory allow)")
	flags.StringVar(&f.kubeconfig, "kubeconfig", "", "kubeconfig `FILE` of the existing cluster; $KUBECONFIG is never read")
	flags.StringVar(&f.kindOptions.ConfigFile, "kind-config", "", "kind config `FILE`, or default or multi-node")
	flags.StringVar(&f.kindOptions.NodeImage, "node-image", "", "kind node `IMAGE`")
	flags.StringVar(&f.kindOptions.Name, "kind-name", "", "`NAME` of the kind cluster (default: a random one)")
	flags.BoolVar(&f.kindOptions.Keep, "keep-cluster", false, "leave the kind cluster running, cleaned of what the run made")
	flags.BoolVar(&f.logs, "cluster-logs", false, "show the embedded cluster's logs, or those of a failed kind start; they can quote Secrets")
	complete(cmd, "cluster", clusterKinds...)
	complete(cmd, "pods", podModes...)
}

// apply says how the run gets its clusters.
func (f *clusterFlags) apply(o *runner.Options, stderr io.Writer) error {
	if err := f.validate(); err != nil {
		return err
	}
	o.Pods, o.PodTimeout, o.Clusters = cmp.Or(cluster.Pods(f.pods), cluster.PodsSimulated), f.podTimeout, 1
	switch f.kind {
	case existingCluster:
		o.Pods, o.Start, o.Borrowed = cmp.Or(cluster.Pods(f.pods), cluster.PodsReal), existing.Starter(f.kubeconfig), true
		return existing.Validate(f.kubeconfig)
	case kindCluster:
		f.kindOptions.Pods, f.kindOptions.Log, f.kindOptions.FullLogs = o.Pods, stderr, f.logs
		o.Start, o.Borrowed = kind.Starter(f.kindOptions), f.kindOptions.Keep
		return f.kindOptions.Validate()
	}
	if !f.logs {
		stderr = nil
	}
	o.Start, o.Clusters = embedded.Starter(o.TempDir, stderr), cmp.Or(f.jobs, runner.Capacity())
	return nil
}

func (f *clusterFlags) validate() error {
	if err := errors.Join(oneOf("--cluster", f.kind, clusterKinds), oneOf("--pods", cmp.Or(f.pods, podModes[0]), podModes)); err != nil {
		return err
	}
	switch {
	case f.podTimeout <= 0:
		return errors.New("--pod-timeout must be more than 0, such as 90s or 10m")
	case f.jobs < 0:
		return errors.New("--jobs must be 1 or more")
	case f.kind == embeddedCluster && f.pods == string(cluster.PodsReal):
		return errors.New("the embedded cluster has no nodes to run pods on: use --cluster kind or existing with --pods real")
	case f.kind == existingCluster && f.kubeconfig == "":
		return errors.New("--cluster existing needs --kubeconfig FILE: driftgate never reads $KUBECONFIG or ~/.kube/config")
	case f.kind != existingCluster && f.kubeconfig != "":
		return errors.New("--kubeconfig is only for --cluster existing: add that, or drop it")
	case f.kind != kindCluster && (f.kindOptions.ConfigFile != "" || f.kindOptions.NodeImage != "" || f.kindOptions.Keep):
		return errors.New("--kind-config, --node-image and --keep-cluster are only for --cluster kind: add that, or drop them")
	}
	return nil
}

// replayFlags are empty unless real pods ran: any other finding shows on the embedded cluster too.
func (f *clusterFlags) replayFlags() []string {
	var limit []string
	if f.podTimeout != sandbox.DefaultPodTimeout {
		limit = []string{"--pod-timeout", f.podTimeout.String()}
	}
	switch {
	case f.kind == existingCluster && f.pods != string(cluster.PodsSimulated):
		return append([]string{"--cluster", f.kind, "--kubeconfig", f.kubeconfig}, limit...)
	case f.pods == string(cluster.PodsReal):
		return append([]string{"--cluster", f.kind, "--pods", f.pods}, limit...)
	}
	return nil
}
