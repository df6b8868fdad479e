package runner

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/driftgate/driftgate/internal/child"
	"github.com/driftgate/driftgate/internal/cluster"
	"github.com/driftgate/driftgate/internal/reconcile/spec"
	"github.com/driftgate/driftgate/internal/unit"
	"github.com/driftgate/driftgate/internal/worker"
)

func TestMain(m *testing.M) {
	if len(os.Args) == 2 && os.Args[1] == string(child.Worker) {
		os.Exit(worker.Main())
	}
	os.Exit(m.Run())
}

// deafCluster takes jobs, and answers none of their requests.
type deafCluster struct{ url string }

func (c deafCluster) Access() cluster.Access {
	return cluster.Access{Disposable: true, Kubeconfig: fmt.Appendf(nil,
		"{current-context: c, contexts: [{name: c, context: {cluster: c}}], clusters: [{name: c, cluster: {server: %q}}]}", c.url)}
}

func (deafCluster) Close() error { return nil }

func TestASlotWithoutAClusterLeavesItsJobsToTheOthers(t *testing.T) {
	server := httptest.NewServer(http.NotFoundHandler())
	defer server.Close()
	plan := unit.Plan{Name: "web", Load: func(context.Context) (unit.Target, error) { return unit.Target{}, nil }}
	for failing, want := range map[int32]string{1: "the cluster does not answer", 2: errNoCluster.Error()} {
		var starts atomic.Int32
		r, err := Run(t.Context(), []unit.Plan{plan}, Options{Clusters: 2, TempDir: t.TempDir(), Start: func(context.Context) (cluster.Cluster, error) {
			if starts.Add(1) <= failing {
				return nil, errors.New("no room")
			}
			return deafCluster{server.URL}, nil
		}})
		if err != nil || !slices.Contains(r.Errors, "no room") || len(r.Targets[0].NotChecked) != len(spec.Defaults) {
			t.Fatalf("got %+v, %v", r, err)
		}
		for _, skipped := range r.Targets[0].NotChecked {
			if !strings.HasPrefix(skipped.Reason, want) {
				t.Errorf("with %d of 2 failing, got %q, want %q", failing, skipped.Reason, want)
			}
		}
	}
}

func TestAUnitThatNamesItsReconcilerExpectsOneJob(t *testing.T) {
	named, chart := unit.Plan{Reconcilers: []string{"flux"}}, unit.Plan{}
	for want, got := range map[int]int{
		1: Options{}.expectedJobs([]unit.Plan{named}),
		5: Options{}.expectedJobs([]unit.Plan{named, chart}),
		2: Options{Reconcilers: []string{"helm3", "helm4"}}.expectedJobs([]unit.Plan{named}),
	} {
		if got != want {
			t.Errorf("got %d jobs, want %d", got, want)
		}
	}
}
