package checks

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/base64"
	"encoding/pem"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/driftgate/driftgate/internal/record"
	"github.com/driftgate/driftgate/internal/result"
)

func TestAdviceFitsTheCause(t *testing.T) {
	const (
		notOwned = "exists and cannot be imported into the current release: invalid ownership metadata"
		noKind   = `no matches for kind "Widget" in version "example.com/v1"`
		tooLong  = "data: Too long: may not be more than 1048576 bytes"
		crd      = `{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: widgets}, spec: {names: {kind: Widget}}}`
	)
	asHook := func(document string) string {
		return edited(document, "metadata: {name", "metadata: {annotations: {helm.sh/hook: pre-install}, name")
	}
	inCRDFolder := stateOf(crd)
	inCRDFolder.Manifests[0].Source = "shop/crds/widgets.yaml"
	crdRef := inCRDFolder.Manifests[0].Ref()
	leave := func(hook string, others ...string) func(*record.Run) {
		return func(r *record.Run) {
			r.Install.Hooks = stateOf(append([]string{asHook(hook)}, others...)...).Manifests
			r.Uninstall.Left = []record.Left{{Ref: r.Install.Hooks[0].Ref(), Hook: true}}
		}
	}
	for name, c := range map[string]struct {
		change      func(*record.Run)
		want, never string
	}{
		"an object of another owner": {func(r *record.Run) { r.Upgrade.Failure = refusal(web, notOwned) }, "--take-ownership", "crds/"},
		"a CRD moved to templates/": {func(r *record.Run) {
			r.Upgrade.Before, r.Upgrade.Failure = inCRDFolder, refusal(crdRef, notOwned)
		}, "Keep the CRD there", "another name"},
		"a hook made ordinary": {func(r *record.Run) {
			r.Install.Earlier, r.Upgrade.Failure = stateOf(asHook(deployment)).Live, refusal(web, notOwned)
		}, "what a hook made", "crds/"},
		"a field of another manager": {func(r *record.Run) {
			r.Upgrade.Failure = refusal(web, `Apply failed with 1 conflict: conflict with "operator" using apps/v1: .spec.paused`)
		}, "--force-conflicts --server-side=true", "new name"},
		"a repeated env var in a rollback": {func(r *record.Run) {
			r.Upgrade.Rollback = &record.Rollback{Failure: refusal(web, "The order in patch list: [] doesn't match $setElementOrder list: []")}
		}, "keep the last entry", "Change what"},
		"a repeated env var that the change drops": {func(r *record.Run) {
			withEnv := func(env string) string { return edited(deployment, "envFrom:", "env: ["+env+"], envFrom:") }
			fresh := stateOf(withEnv("{name: A, value: b}"))
			r.Install.State, r.Upgrade.After = fresh, record.NewState(fresh.Manifests, stateOf(deployment).Live)
			r.Upgrade.Before = stateOf(withEnv("{name: A, value: a}, {name: A, value: b}"))
		}, "upgrade twice", "State the field"},
		"a release that is too large": {func(r *record.Run) {
			r.FileSizes = map[string]int{"a.png": 900 << 10, "b.json": 2 << 20, "values.yaml": 100, "Chart.yaml": 50}
			failInstall(r, refusal(whole, tooLong))
		}, "b.json (2048 KiB), a.png (900 KiB), values.yaml (1 KiB).", "Chart.yaml"},
		"an object that is too large": {func(r *record.Run) { failInstall(r, refusal(web, tooLong)) }, "Split the object", ".helmignore"},
		"a kind that nothing defines": {func(r *record.Run) { failInstall(r, refusal(whole, noKind)) }, "--crds", "crds/"},
		"a CRD beside its objects": {func(r *record.Run) {
			failInstall(r, refusal(whole, noKind))
			r.Install.Offline = stateOf(crd).Manifests
		}, "move it to crds/", "Do not move"},
		"the same in a chart that has users": {func(r *record.Run) {
			failInstall(r, refusal(whole, noKind))
			r.Install.Offline, r.Install.Earlier = stateOf(crd).Manifests, stateOf(crd).Live
		}, "Do not move", "move it to"},
		"a hook that a workload reads": {leave(configMap), "Deployment/web needs it", "give it"},
		"a hook that a workload's account is bound to": {func(r *record.Run) {
			*r = *cleanRun(edited(deployment, "containers:", "serviceAccountName: web, containers:"), configMap)
			leave(`{apiVersion: rbac.authorization.k8s.io/v1, kind: Role, metadata: {name: reader}}`,
				asHook(`{apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, metadata: {name: reader},
roleRef: {kind: Role, name: reader}, subjects: [{kind: ServiceAccount, name: web}]}`))(r)
		}, "Deployment/web needs it", "give it"},
		"a hook that no workload reads": {leave(secret), "If only other hooks use it", "needs it"},
	} {
		t.Run(name, func(t *testing.T) {
			run := cleanRun(deployment)
			c.change(run)
			findings := read(run).Findings
			if !slices.ContainsFunc(findings, func(f result.Raised) bool {
				return strings.Contains(f.Advice, c.want) && !strings.Contains(f.Advice, c.never)
			}) {
				t.Errorf("want %q and not %q: %+v", c.want, c.never, findings)
			}
		})
	}
}

// certificate is a new one of this issuer, as a Secret holds it.
func certificate(t *testing.T, issuer string) string {
	t.Helper()
	public, private, err := ed25519.GenerateKey(nil)
	if err != nil {
		t.Fatal(err)
	}
	der, err := x509.CreateCertificate(rand.Reader, &x509.Certificate{}, &x509.Certificate{Subject: pkix.Name{CommonName: issuer}}, public, private)
	if err != nil {
		t.Fatal(err)
	}
	return base64.StdEncoding.EncodeToString(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der}))
}

func TestWhatOneCertificateChangesFollowsFromItsSecret(t *testing.T) {
	render := func(n int) record.State {
		secretOf := func(name, value string) string {
			return fmt.Sprintf(`{apiVersion: v1, kind: Secret, metadata: {name: %s}, data: {key: %s}}`, name, value)
		}
		readerOf := func(name string) string {
			return edited(deployment, "name: web", "name: "+name, "labels: {chart: one}", fmt.Sprintf("annotations: {sum: s%d}", n),
				"configMapRef: {name: config}", "secretRef: {name: "+name+"}")
		}
		return stateOf(secretOf("tls", certificate(t, "ca")), secretOf("other", certificate(t, "another")), secretOf("login", fmt.Sprint("cGFzcw", n, "=")),
			`{apiVersion: apiregistration.k8s.io/v1, kind: APIService, metadata: {name: api}, spec: {caBundle: `+certificate(t, "ca")+`}}`,
			readerOf("tls"), readerOf("login"))
	}
	run := cleanRun(deployment)
	run.Repeat.Second = &record.Step{Before: render(1), After: render(2)}
	got := map[string]string{}
	for _, f := range findUnstableRenders(run) {
		got[f.ref.String()] = f.followsFrom
		if isPassword := f.ref.Name == "login"; isPassword == (f.fix == keepCertificate) {
			t.Errorf("%s: %q", f.ref, f.fix)
		}
	}
	want := map[string]string{
		"APIService/api": "Secret/tls", "Deployment/tls": "Secret/tls", "Secret/tls": "", "Secret/other": "", "Secret/login": "", "Deployment/login": "",
	}
	if !maps.Equal(got, want) {
		t.Error(got)
	}
}
