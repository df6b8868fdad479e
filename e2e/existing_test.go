package e2e

import (
	"slices"
	"strings"
	"syscall"
	"testing"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/metadata"

	"github.com/driftgate/driftgate/internal/cluster"
)

// inventory names every object, but for those that come and go by themselves.
func (p *controlPlane) inventory(t *testing.T) []string {
	t.Helper()
	lists, err := p.client.Discovery().ServerPreferredResources()
	if !discovery.IsGroupDiscoveryFailedError(err) {
		must(t, err)
	}
	resources, err := discovery.GroupVersionResources(discovery.FilteredBy(discovery.SupportsAllVerbs{Verbs: []string{"list", "delete"}}, lists))
	must(t, err)
	client := metadata.NewForConfigOrDie(p.config)
	var names []string
	for resource := range resources {
		if resource.Resource == "events" {
			continue
		}
		list, err := client.Resource(resource).List(t.Context(), metav1.ListOptions{})
		if apierrors.IsNotFound(err) {
			continue // Its CRD has just gone.
		}
		must(t, err)
		for _, item := range list.Items {
			if !strings.HasPrefix(item.Namespace, "kube-") {
				names = append(names, resource.GroupResource().String()+" "+item.Namespace+"/"+item.Name)
			}
		}
	}
	return slices.Sorted(slices.Values(names))
}

// created counts the objects of a resource that the server has ever stored, by its own metrics.
func (p *controlPlane) created(t *testing.T, resource string) []string {
	t.Helper()
	metrics, err := p.client.Discovery().RESTClient().Get().AbsPath("/metrics").DoRaw(t.Context())
	must(t, err)
	return slices.DeleteFunc(strings.Split(string(metrics), "\n"), func(line string) bool {
		return slices.ContainsFunc([]string{"apiserver_request_total{", `code="201"`, `dry_run=""`, `resource="` + resource + `"`}, func(part string) bool {
			return !strings.Contains(line, part)
		})
	})
}

// lookupOnly has workloads only if there is a cluster to look at.
const lookupOnly = `
apiVersion: v1
kind: ConfigMap
metadata: {name: always}
{{- if lookup "v1" "Namespace" "" "kube-system" }}
{{- $pod := "{metadata: {labels: {app: web}}, spec: {restartPolicy: %s, containers: [{name: app, image: example.invalid/app}]}}" }}
{{- range list "Deployment" "StatefulSet" "ReplicaSet" }}
---
apiVersion: apps/v1
kind: {{ . }}
metadata: {name: {{ lower . }}}
spec:
  {{ if eq . "Deployment" }}paused: false{{ end }}
  selector: {matchLabels: {app: web}}
  template: {{ printf $pod "Always" }}
{{- end }}
---
apiVersion: batch/v1
kind: Job
metadata: {name: hook, annotations: {helm.sh/hook: pre-install}}
spec: {template: {{ printf $pod "Never" }}}
{{- end }}
`

func TestAnExistingCluster(t *testing.T) {
	t.Parallel()
	plane := startControlPlane(t)
	flags := []string{"--cluster", "existing", "--pods", "simulated", "--kubeconfig", plane.kubeconfig}
	configMaps := plane.client.CoreV1().ConfigMaps(metav1.NamespaceDefault)
	theirs, err := configMaps.Create(t.Context(), &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: "app"}}, metav1.CreateOptions{})
	must(t, err)
	eventually(t, "the namespace has its certificate", func() bool {
		_, err := configMaps.Get(t.Context(), "kube-root-ca.crt", metav1.GetOptions{})
		return err == nil
	})
	found := plane.inventory(t)
	// After a signal, driftgate asks for deletions and does not wait for the cluster's controllers.
	run := func(name string, settles bool, test func(*testing.T)) {
		t.Run(name, func(t *testing.T) {
			test(t)
			if settles {
				eventually(t, "the cluster has no more objects than it had", func() bool { return len(plane.inventory(t)) <= len(found) })
			}
			wantEqual(t, "the cluster's objects", plane.inventory(t), found)
			wantEqual(t, "pods created", plane.created(t, "pods"), nil)
		})
	}

	for name, spec := range map[string]string{"switch-to-recreate": "flux", "hook-left-behind": "helm3", "webhook-and-api-service": "argocd"} {
		run(name, false, func(t *testing.T) { checkCase(t, cases(t)[name], []string{spec}, flags...) })
	}
	run("recorded verdicts", false, func(t *testing.T) {
		_, _, want := recordedVerdicts(t)
		target := check(t, fixture(t, "drift").dir, passed, "chart --edits edits.json --checks drift --reconciler helm4", flags...)
		wantEqual(t, "verdicts", verdictsUnder(target, "helm4"), want["helm4"])
		wantEqual(t, "ReplicaSets created", plane.created(t, "replicasets"), nil)
	})
	run("an object that was there", false, func(t *testing.T) {
		c := driftgate(t, newWorkspace(t).chart("chart", configMap).dir, couldNotRun, "check chart --namespace default", flags...)
		wantText(t, c.output(), "ConfigMap/app was in the cluster before this run")
		now, err := configMaps.Get(t.Context(), theirs.Name, metav1.GetOptions{})
		must(t, err)
		wantEqual(t, "the object", now, theirs)
	})
	for _, namespace := range []string{"shop", metav1.NamespaceDefault} {
		run("workloads that only a real render has, in "+namespace, namespace != "shop", func(t *testing.T) {
			w := newWorkspace(t).chart("chart", lookupOnly)
			check(t, w.dir, passed, "chart --reconciler helm4 --checks install --namespace "+namespace, flags...)
		})
	}
	run("an address that does not fit", false, func(t *testing.T) {
		box := openSandbox(t, cluster.Access{Kubeconfig: []byte(plane.read("kubeconfig"))})
		for _, spec := range []string{"clusterIP: 10.43.0.10", "ipFamilies: [IPv6]"} {
			wantEqual(t, spec+" differs", box.Differs(createServices(t, box, spec)), true)
		}
	})
	run("interrupted", true, func(t *testing.T) {
		c := newCommand(t, fixture(t, "drift").dir, "check chart", flags...).startUntil("drift")
		must(t, c.Process.Signal(syscall.SIGINT))
		c.finish(couldNotRun)
	})
	t.Run("a pod would have been seen", func(t *testing.T) {
		pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Name: "app"}, Spec: corev1.PodSpec{Containers: []corev1.Container{{Name: "app", Image: "example.invalid/app"}}}}
		_, err := plane.client.CoreV1().Pods(metav1.NamespaceDefault).Create(t.Context(), pod, metav1.CreateOptions{})
		must(t, err)
		eventually(t, "the metrics count it", func() bool { return len(plane.created(t, "pods")) > 0 })
	})
}
