package e2e

import (
	"context"
	"fmt"
	"log/slog"
	"sync"
	"testing"

	"github.com/go-logr/logr"
	"k8s.io/klog/v2"
	ctrllog "sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/driftgate/driftgate/internal/cluster"
	"github.com/driftgate/driftgate/internal/cluster/embedded"
	"github.com/driftgate/driftgate/internal/edit"
	"github.com/driftgate/driftgate/internal/object"
	"github.com/driftgate/driftgate/internal/reconcile"
	"github.com/driftgate/driftgate/internal/reconcile/spec"
	"github.com/driftgate/driftgate/internal/reconcile/tools"
	"github.com/driftgate/driftgate/internal/record"
	"github.com/driftgate/driftgate/internal/sandbox"
	"github.com/driftgate/driftgate/internal/source/render"
	"github.com/driftgate/driftgate/internal/trial"
	"github.com/driftgate/driftgate/internal/unit"
)

// shared is the embedded cluster of the tests that read one themselves.
var shared struct {
	once    sync.Once
	cluster cluster.Cluster
	err     error
}

func sharedAccess(t *testing.T) cluster.Access {
	t.Helper()
	shared.once.Do(func() {
		klog.SetLogger(logr.Discard())
		ctrllog.SetLogger(logr.Discard())
		slog.SetDefault(slog.New(slog.DiscardHandler))
		shared.cluster, shared.err = embedded.Starter(scratch, nil)(context.Background())
	})
	must(t, shared.err)
	return shared.cluster.Access()
}

func closeSharedCluster() error {
	if shared.cluster == nil {
		return nil
	}
	return shared.cluster.Close()
}

func openSandbox(t *testing.T, access cluster.Access) *sandbox.Sandbox {
	t.Helper()
	box, err := sandbox.Open(sandbox.Options{Access: access, Pods: cluster.PodsSimulated})
	must(t, err)
	return box
}

var namespaces int

// installed is a release in the shared cluster.
type installed struct {
	Sandbox    *sandbox.Sandbox
	Release    *render.Release
	Reconciler reconcile.Reconciler
	Fresh      record.State
}

// look returns the release's present state.
func (i installed) look(t *testing.T) record.State {
	t.Helper()
	live, err := i.Sandbox.Snapshot(t.Context(), i.Reconciler.Manifests())
	must(t, err)
	return record.NewState(i.Reconciler.Manifests(), live)
}

// install installs a chart as a worker does, but in this process, in a new namespace of the shared cluster.
// Its test must not be parallel: Helm keeps its field manager in a global.
func install(t *testing.T, dir, specText string) installed {
	t.Helper()
	namespaces++
	under, err := spec.Parse(specText)
	must(t, err)
	release, err := render.Load(unit.Release{
		Name: "web", Namespace: fmt.Sprint("test-", namespaces), Chart: unit.Chart{Name: "web", Version: "1.0.0", Dir: dir},
	})
	must(t, err)
	box := openSandbox(t, sharedAccess(t))
	t.Cleanup(func() { must(t, box.Reset(context.Background())) })
	reconciler, err := tools.New(box, under)
	must(t, err)
	in := render.Input{Release: release}
	output, err := render.Offline(t.Context(), box, in)
	must(t, err)
	crds, err := in.CRDs()
	must(t, err)
	_, err = box.SupplyCRDs(t.Context(), append(crds, output.All()...))
	must(t, err)
	must(t, box.Prepare(t.Context(), output.All(), release.Namespace))
	must(t, box.AwaitServiceAccounts(t.Context(), output.All()))
	must(t, reconciler.Install(t.Context(), in))
	i := installed{Sandbox: box, Release: release, Reconciler: reconciler}
	i.Fresh = i.look(t)
	return i
}

// catalogueTrials returns the catalogue's trials on these installed objects, not yet run.
func catalogueTrials(t *testing.T, box *sandbox.Sandbox, r reconcile.Reconciler, manifests []object.Manifest) []*trial.Trial {
	t.Helper()
	var trials []*trial.Trial
	for _, manifest := range manifests {
		if manifest.FromCRDFolder() {
			continue
		}
		live, err := box.Settled(t.Context(), manifest.Unstructured)
		must(t, err)
		subject, err := trial.NewSubject(box, r, manifest.Unstructured, live)
		must(t, err)
		for _, e := range edit.For(edit.Subject{Live: live, Desired: manifest.Unstructured, Custom: sandbox.Custom(manifest.Ref().GroupKind)}) {
			trials = append(trials, &trial.Trial{Subject: subject, Edit: e})
		}
	}
	return trials
}

func trialName(e edit.Edit) string { return e.ID + " on " + e.Object }
