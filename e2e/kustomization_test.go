package e2e

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"

	kustomizev1 "github.com/fluxcd/kustomize-controller/api/v1"
	"github.com/fluxcd/pkg/apis/kustomize"

	"github.com/driftgate/driftgate/internal/edit"
	"github.com/driftgate/driftgate/internal/object"
	"github.com/driftgate/driftgate/internal/reconcile"
	"github.com/driftgate/driftgate/internal/reconcile/spec"
	"github.com/driftgate/driftgate/internal/reconcile/tools"
	"github.com/driftgate/driftgate/internal/result"
	"github.com/driftgate/driftgate/internal/sandbox"
	"github.com/driftgate/driftgate/internal/source/render"
	"github.com/driftgate/driftgate/internal/trial"
	"github.com/driftgate/driftgate/internal/unit"
)

const fluxKey = "kustomize.toolkit.fluxcd.io/"

// deployer applies revisions in a new namespace of the shared cluster.
type deployer struct {
	reconcile.Reconciler
	t         *testing.T
	box       *sandbox.Sandbox
	namespace string
	settings  unit.KustomizationSettings
}

func newDeployer(t *testing.T, specText string, settings unit.KustomizationSettings) *deployer {
	t.Helper()
	namespaces++
	settings.Name, settings.Namespace = "apps", "flux-system"
	d := &deployer{t: t, box: openSandbox(t, sharedAccess(t)), namespace: fmt.Sprint("test-", namespaces), settings: settings}
	t.Cleanup(func() {
		must(t, d.box.ClusterErr())
		must(t, d.box.Reset(context.Background()))
	})
	must(t, d.box.Prepare(t.Context(), nil, d.namespace))
	under, err := spec.Parse(specText)
	must(t, err)
	d.Reconciler, err = tools.New(d.box, under)
	must(t, err)
	return d
}

func (d *deployer) deploy(documents ...string) error {
	d.t.Helper()
	dir := newWorkspace(d.t).chart("web", strings.Join(documents, "\n---\n")).path("web")
	release, err := render.Load(unit.Release{Name: "web", Namespace: d.namespace, Chart: unit.Chart{Name: "web", Dir: dir}, Kustomization: &d.settings})
	must(d.t, err)
	return d.Upgrade(d.t.Context(), render.Input{Release: release})
}

// names returns those of the objects that are there.
func (d *deployer) names() string {
	d.t.Helper()
	remaining, err := d.box.Remaining(d.t.Context())
	must(d.t, err)
	var names []string
	for _, live := range remaining {
		names = append(names, live.GetName())
	}
	slices.Sort(names)
	return strings.Join(names, " ")
}

func annotatedMap(name, annotation, rest string) string {
	return "{apiVersion: v1, kind: ConfigMap, metadata: {name: " + name + ", annotations: {" + annotation + "}}, " + rest + "}"
}

func TestWhatAKustomizationPrunes(t *testing.T) {
	stays, dropped := annotatedMap("stays", "", ""), annotatedMap("dropped", "", "")
	spared := annotatedMap("spared", fluxKey+"prune: disabled", "")
	unsent := annotatedMap("unsent", fluxKey+"ssa: Ignore", "")
	for name, c := range map[string]struct {
		settings          unit.KustomizationSettings
		upgraded, removed string
	}{
		"prune":                {unit.KustomizationSettings{Prune: true}, "spared stays", "spared"},
		"no prune":             {unit.KustomizationSettings{}, "dropped spared stays", "dropped spared stays"},
		"orphan":               {unit.KustomizationSettings{Prune: true, DeletionPolicy: "Orphan"}, "spared stays", "spared stays"},
		"delete with no prune": {unit.KustomizationSettings{DeletionPolicy: "Delete"}, "dropped spared stays", "dropped spared"},
	} {
		t.Run(name, func(t *testing.T) {
			d := newDeployer(t, "flux-kustomize", c.settings)
			must(t, d.deploy(stays, dropped, spared, unsent))
			must(t, d.deploy(stays))
			wantEqual(t, "after the upgrade", d.names(), c.upgraded)
			must(t, d.Uninstall(t.Context()))
			wantEqual(t, "after the removal", d.names(), c.removed)
			remaining, err := d.box.Remaining(t.Context())
			must(t, err)
			for _, live := range remaining {
				wantEqual(t, live.GetName()+" is kept on purpose", d.Keeps(live), true)
			}
		})
	}
}

func TestAnEmptyRevisionPrunesAllAndARevertBringsItBack(t *testing.T) {
	for _, name := range []string{"flux-kustomize", "argocd"} {
		d := newDeployer(t, name, unit.KustomizationSettings{Prune: true})
		must(t, d.deploy(annotatedMap("a", "", ""), annotatedMap("b", "", "")))
		must(t, d.deploy())
		wantEqual(t, name+", after the upgrade", d.names(), "")
		must(t, d.Rollback(t.Context()))
		wantEqual(t, name+", after the rollback", d.names(), "a b")
	}
}

func TestAKustomizationAppliesNothingOfAStageThatFails(t *testing.T) {
	d := newDeployer(t, "flux-kustomize", unit.KustomizationSettings{Prune: true})
	must(t, d.deploy(annotatedMap("old", "", "")))
	const role = "{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: first-stage}}"
	err := d.deploy(role, annotatedMap("good", "", ""), annotatedMap("bad", "", "data: {'a b': c}"), annotatedMap("worse", "", "data: {a: [b]}"))
	wantText(t, fmt.Sprint(err), "/bad dry-run failed")
	wantEqual(t, "refused objects", len(d.box.TakeRefusals()), 2)
	wantEqual(t, "after the failure", d.names(), "first-stage old")
	// The role never reached the inventory.
	must(t, d.Rollback(t.Context()))
	wantEqual(t, "after the rollback", d.names(), "first-stage old")
}

func TestForceRecreatesWhatCannotBeChanged(t *testing.T) {
	for _, c := range []struct{ spec, annotation, finalizers, failure string }{
		{"flux-kustomize", "", "", "immutable"},
		{"flux-kustomize:force", "", "", ""},
		{"flux-kustomize", fluxKey + "force: Enabled", "", ""},
		{"flux-kustomize:force", "", "example.com/held", "nothing removes the finalizer example.com/held"},
	} {
		immutable := func(value string) string {
			return strings.Replace(annotatedMap("a", c.annotation, "immutable: true, data: {k: "+value+"}"), "name: a", "name: a, finalizers: ["+c.finalizers+"]", 1)
		}
		d := newDeployer(t, c.spec, unit.KustomizationSettings{})
		must(t, d.deploy(immutable("old")))
		if err := d.deploy(immutable("new")); c.failure == "" {
			must(t, err)
		} else {
			wantText(t, fmt.Sprint(err), c.failure)
		}
	}
}

func TestDriftUnderAKustomization(t *testing.T) {
	ignoring := func(kind string) unit.KustomizationSettings {
		return unit.KustomizationSettings{Ignore: []kustomizev1.IgnoreRule{{Paths: []string{"/data/k"}, Target: &kustomize.Selector{Kind: kind}}}}
	}
	for name, c := range map[string]struct {
		settings                 unit.KustomizationSettings
		options                  string
		annotation, editor, path string
		want                     result.Verdict
		remedy                   string
	}{
		"kubectl's field":         {path: "/data/added", want: result.Converged},
		"another manager's field": {path: "/data/added", editor: "ops", want: result.Survived, remedy: "--override-manager=ops"},
		"an overridden manager's": {path: "/data/added", editor: "ops", want: result.Converged, options: ":override-manager=op"},
		"added under Merge":       {path: "/data/added", annotation: fluxKey + "ssa: Merge", want: result.Ignored},
		"changed under Merge":     {path: "/data/k", annotation: fluxKey + "ssa: Merge", want: result.Converged},
		"IfNotPresent":            {path: "/data/k", annotation: fluxKey + "ssa: IfNotPresent", want: result.Ignored},
		"an ignore rule":          {path: "/data/k", settings: ignoring("ConfigMap"), want: result.Ignored},
		"another kind's rule":     {path: "/data/k", settings: ignoring("Secret"), want: result.Converged},
		"switched off by hand":    {path: "/metadata/labels/kustomize.toolkit.fluxcd.io~1reconcile", want: result.Ignored},
	} {
		t.Run(name, func(t *testing.T) {
			d := newDeployer(t, "flux-kustomize"+c.options, c.settings)
			must(t, d.deploy(annotatedMap("a", c.annotation, "data: {k: v}")))
			outcome, err := d.subject().Try(t.Context(), edit.Edit{Manager: c.editor, Patch: []edit.Operation{{Op: "add", Path: c.path, Value: []byte(`"disabled"`)}}}, true)
			must(t, err)
			wantEqual(t, "the verdict", outcome.Verdict, c.want)
			wantEqual(t, "there is a remedy", outcome.Remedy != nil, c.remedy != "")
			if outcome.Remedy != nil {
				wantText(t, outcome.Remedy.Setting, c.remedy)
			}
		})
	}
}

func (d *deployer) subject() *trial.Subject {
	d.t.Helper()
	desired := d.Manifests()[0].Unstructured
	live, err := d.box.Get(d.t.Context(), desired)
	must(d.t, err)
	subject, err := trial.NewSubject(d.box, d.Reconciler, desired, live)
	must(d.t, err)
	return subject
}

func TestAManifestWithKubectlsCopyIsNeverInSync(t *testing.T) {
	d := newDeployer(t, "flux-kustomize", unit.KustomizationSettings{})
	must(t, d.deploy(annotatedMap("a", object.LastApplied+": '{}'", "")))
	outcome, err := d.subject().Control(t.Context())
	must(t, err)
	wantEqual(t, "the verdict", outcome.Verdict, result.Flapping)
	wantText(t, strings.Join(outcome.Last.Seen.Fields(), " "), object.LastApplied)
}
