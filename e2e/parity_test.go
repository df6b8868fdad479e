package e2e

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"testing"

	"github.com/driftgate/driftgate/internal/cluster"
	"github.com/driftgate/driftgate/internal/edit"
	"github.com/driftgate/driftgate/internal/object"
	"github.com/driftgate/driftgate/internal/reconcile"
)

// helmProgram is the real helm with one release. Of a reconciler it has only what undoing an edit needs.
type helmProgram struct {
	reconcile.Reconciler
	workspace
	path, kubeconfig, namespace string
}

func (h helmProgram) run(ctx context.Context, args ...string) (string, error) {
	cmd := exec.CommandContext(ctx, h.path, append(args, "--namespace", h.namespace, "--kubeconfig", h.kubeconfig)...)
	cmd.Dir, cmd.Env = h.dir, []string{"HOME=" + h.dir}
	output, err := cmd.CombinedOutput()
	if err != nil {
		err = fmt.Errorf("helm %v: %w: %s", args, err, output)
	}
	return string(output), err
}

func (h helmProgram) Resend(ctx context.Context, _ object.Ref) error {
	// Validation is of the chart, which does not change, and would take most of the time.
	_, err := h.run(ctx, "upgrade", "web", "chart", "--disable-openapi-validation", "--history-max=3")
	return err
}

func TestParityWithTheHelmPrograms(t *testing.T) {
	t.Parallel()
	programs := map[string]string{"helm3": outside(t, "DRIFTGATE_HELM3"), "helm4": outside(t, "DRIFTGATE_HELM4")}
	plane := startControlPlane(t)
	for spec, program := range programs {
		t.Run(spec, func(t *testing.T) {
			w := driftChartWithLookup(t)
			for _, part := range []string{"crds", "templates/widget.yaml", "templates/role.yaml", "templates/config.yaml"} {
				must(t, os.RemoveAll(w.path("chart/"+part)))
			}
			ours := verdicts{}
			for _, trial := range check(t, w.dir, passed, "chart --checks drift --reconciler "+spec).Trials {
				ours[trialName(edit.Edit{ID: trial.Edit, Object: trial.Object})] = trial.Verdict
			}
			theirs := helmVerdicts(t, helmProgram{workspace: w, path: program, kubeconfig: plane.kubeconfig, namespace: spec})
			if len(theirs) < 40 {
				t.Errorf("only %d edits were made", len(theirs))
			}
			wantEqual(t, "driftgate's verdicts", ours, theirs)
		})
	}
}

func helmVerdicts(t *testing.T, h helmProgram) verdicts {
	t.Helper()
	_, err := h.run(t.Context(), "install", "web", "chart", "--create-namespace")
	must(t, err)
	text, err := h.run(t.Context(), "get", "manifest", "web")
	must(t, err)
	manifests, err := object.Parse(text, "the release")
	must(t, err)
	// Disposable lets the sandbox edit objects that it did not make.
	box := openSandbox(t, cluster.Access{Kubeconfig: []byte(readFile(t, h.kubeconfig)), Disposable: true})
	for _, manifest := range manifests {
		box.Place(manifest.Unstructured, h.namespace)
	}
	return wholeVerdicts(t, box, catalogueTrials(t, box, h, manifests), func() error { return h.Resend(t.Context(), object.Ref{}) })
}
