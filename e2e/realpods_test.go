package e2e

import (
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/driftgate/driftgate/internal/cluster"
	"github.com/driftgate/driftgate/internal/object"
)

func workloadOf(kind, name, container string) string {
	return fmt.Sprintf(`---
apiVersion: apps/v1
kind: %s
metadata: {name: %[2]s}
spec:
  selector: {matchLabels: {app: %[2]s}}
  template: {metadata: {labels: {app: %[2]s}}, spec: {containers: [{name: app, %s}]}}
`, kind, name, container)
}

const (
	goodContainer = "image: example.invalid/app"
	lacksAKey     = goodContainer + ", env: [{name: A, valueFrom: {configMapKeyRef: {name: app, key: lost}}}]"
	hookOf        = `---
apiVersion: batch/v1
kind: Job
metadata: {name: hook, annotations: {helm.sh/hook: post-install}}
spec: {template: {spec: {restartPolicy: Never, containers: [{name: app, %s}]}}}
`
	imageEdits = `
- {id: image, object: StatefulSet/db, patch: &image [{op: replace, path: /spec/template/spec/containers/0/image, value: "example.invalid/app:hotfix"}]}
- {id: image, object: Deployment/web, patch: *image}
- {id: sidecar, object: StatefulSet/db, patch: &sidecar [{op: add, path: /spec/template/spec/containers/-, value: {name: debug, image: example.invalid/debug}}]}
- {id: sidecar, object: Deployment/web, patch: *sidecar}
`
)

// The subtests use the namespace default, since Kubernetes takes five seconds to delete one.
func TestAClusterWithAKubelet(t *testing.T) {
	t.Parallel()
	// Its one aggregated API is behind an ExternalName on loopback, which aggregator routing cannot reach.
	plane := startControlPlane(t, "--enable-aggregator-routing=false")
	kubelet := startKubelet(t, plane.client)
	flags := []string{"--cluster", "existing", "--kubeconfig", plane.kubeconfig, "--namespace", metav1.NamespaceDefault, "--reconciler", "helm4"}
	failure := func(t *testing.T, template, limit string) string {
		t.Helper()
		w := newWorkspace(t).chart("chart", configMap+template)
		target := check(t, w.dir, failed, "chart --checks install --timeout 50s --pod-timeout "+limit, flags...)
		wantEqual(t, "the number of findings", len(target.Findings), 1)
		return target.Findings[0].Object + ": " + target.Findings[0].Detail
	}

	t.Run("trials pull nothing, and leave the workloads ready", func(t *testing.T) {
		template := workloadOf("Deployment", "web", goodContainer) + workloadOf("StatefulSet", "db", goodContainer) + fmt.Sprintf(hookOf, goodContainer)
		w := newWorkspace(t).chart("chart", template).write("edits.yaml", imageEdits)
		target := check(t, w.dir, passed, "chart --checks drift --edits edits.yaml --pod-timeout 30s", flags...)
		wantEqual(t, "the number of trials", len(target.Trials), 4)
		wantEqual(t, "verdicts", verdictsUnder(target, "helm4"), verdicts{"image": "stuck", "sidecar": "survived"})
		wantEqual(t, "images pulled", kubelet.takePulls(), []string{"example.invalid/app"})
	})
	// In these two, the run's own limit is shorter than that of the pods.
	t.Run("a pod that can never start", func(t *testing.T) {
		earlier := metav1.ObjectMeta{Namespace: metav1.NamespaceDefault, Name: "db-0", UID: "earlier"}
		_, err := plane.client.CoreV1().Events(earlier.Namespace).Create(t.Context(), warningAbout(earlier, "of an earlier trial"), metav1.CreateOptions{})
		must(t, err)
		const cause = "couldn't find key lost in ConfigMap default/app"
		wantEqual(t, "the failure", failure(t, workloadOf("StatefulSet", "db", lacksAKey), "1m"),
			"StatefulSet/db: not ready: container app: CreateContainerConfigError: "+cause+"; Ready: 0/1; events: Failed: Error: "+cause)
	})
	t.Run("a hook that can never start", func(t *testing.T) {
		wantText(t, failure(t, fmt.Sprintf(hookOf, lacksAKey), "1m"), "hook Job/hook cannot start: container app: CreateContainerConfigError")
	})
	t.Run("a pod that is only slow", func(t *testing.T) {
		wantText(t, failure(t, workloadOf("Deployment", "web", "image: example.invalid/slow"), "1s"), "Deployment/web: not ready")
	})
	t.Run("a ban that a killed run left", func(t *testing.T) {
		template := workloadOf("Deployment", "web", goodContainer)
		manifests, err := object.Parse(template, "test")
		must(t, err)
		manifests[0].SetNamespace(metav1.NamespaceDefault)
		killed := openSandbox(t, cluster.Access{Kubeconfig: []byte(plane.read("kubeconfig"))})
		must(t, killed.Prepare(t.Context(), manifests))
		c := driftgate(t, newWorkspace(t).chart("chart", template).dir, couldNotRun, "check chart --checks install --pod-timeout 10s", flags...)
		wantText(t, c.output(), "kubectl delete validatingadmissionpolicy,validatingadmissionpolicybinding driftgate-simulated-")
		must(t, killed.Clear(t.Context()))
	})
	t.Run("an aggregated API", func(t *testing.T) { testAggregatedAPI(t, plane, flags) })
	t.Run("a kept kind cluster has no ban", func(t *testing.T) {
		const service = "---\napiVersion: v1\nkind: Service\nmetadata: {name: web}\nspec: {clusterIP: 10.43.0.10, selector: {app: web}, ports: [{port: 80}]}\n"
		w := newWorkspace(t).chart("chart", workloadOf("Deployment", "web", goodContainer)+service)
		c := newCommand(t, w.dir, "check chart --cluster kind --keep-cluster --namespace default --reconciler helm4 --checks install")
		c.Env = append(c.Env, plane.asKindNode(t)...)
		wantText(t, c.start().finish(passed).output(), "Kept the kind cluster")
		policies, err := plane.client.AdmissionregistrationV1().ValidatingAdmissionPolicies().List(t.Context(), metav1.ListOptions{})
		must(t, err)
		wantEqual(t, "policies", policies.Items, nil)
	})
}

// asKindNode returns an environment whose only container runtime is a fake, with this control plane in each node.
func (p *controlPlane) asKindNode(t *testing.T) []string {
	t.Helper()
	state := newWorkspace(t).write("admin.conf", p.read("kubeconfig"))
	must(t, os.Mkdir(state.path("nodes"), 0o700))
	programs, err := filepath.Abs(filepath.Join(repositoryRoot, "internal", "cluster", "kind", "testdata"))
	must(t, err)
	server, err := url.Parse(p.config.Host)
	must(t, err)
	path := os.Getenv("PATH")
	return []string{
		"PATH=" + strings.Join([]string{programs, path}, string(os.PathListSeparator)), "REAL_PATH=" + path,
		"KIND_EXPERIMENTAL_PROVIDER=docker", "STATE=" + state.dir, "API_PORT=" + server.Port(),
	}
}
