package e2e

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/driftgate/driftgate/internal/result"
)

// labelledWorkload is a workload whose name is also its label.
func labelledWorkload(kind, name, spec, podSpec, container string) string {
	return fmt.Sprintf(`apiVersion: apps/v1
kind: %s
metadata: {name: %[2]s}
spec: {%[3]s selector: {matchLabels: {app: %[2]s}}, template: {metadata: {labels: {app: %[2]s}},
  spec: {%[4]s containers: [{%[5]s name: app, image: example.invalid/app}]}}}
`, kind, name, spec, podSpec, container)
}

func hookJobOf(name, events, podSpec string) string {
	return fmt.Sprintf(`apiVersion: batch/v1
kind: Job
metadata: {name: %s, annotations: {helm.sh/hook: %q, helm.sh/hook-delete-policy: "before-hook-creation,hook-succeeded"}}
spec: {template: {spec: {%s restartPolicy: Never, containers: [{name: app, image: example.invalid/app}]}}}
`, name, events, podSpec)
}

const podRules = `apiVersion: v1
kind: Namespace
metadata: {name: locked, labels: {pod-security.kubernetes.io/enforce: baseline}}
---
apiVersion: v1
kind: LimitRange
metadata: {name: limits, namespace: locked}
spec: {limits: [{type: Container, max: {cpu: 1}}]}
---
apiVersion: v1
kind: ResourceQuota
metadata: {name: quota, namespace: locked}
spec: {hard: {limits.cpu: 2}}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: pods}
spec:
  matchConstraints: {resourceRules: [{apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [pods]}]}
  validations:
    - {expression: "has(object.metadata.ownerReferences)", message: no bare pods}
    - {expression: "!has(object.spec.hostAliases)", message: no aliases}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: pods}
spec: {policyName: pods, validationActions: [Deny]}
`

// longName leaves no room in a label for a StatefulSet's revision.
var longName = strings.Repeat("x", 55)

var manyPods = strings.Join([]string{
	"{apiVersion: v1, kind: ServiceAccount, metadata: {name: app}}",
	"{apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, metadata: {name: own}, value: 1}",
	"{apiVersion: v1, kind: ConfigMap, metadata: {name: late, annotations: {helm.sh/hook: post-install}}}",
	labelledWorkload("Deployment", "sound", "replicas: 2,", "serviceAccountName: app, priorityClassName: own, nodeName: one,", ""),
	labelledWorkload("StatefulSet", "stateful", "volumeClaimTemplates: [{metadata: {name: data}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}],",
		"", "volumeMounts: [{name: data, mountPath: /data}],"),
	labelledWorkload("Deployment", "assumes", "", "serviceAccountName: theirs, priorityClassName: theirs, runtimeClassName: theirs,", "envFrom: [{secretRef: {name: theirs}}],"),
	labelledWorkload("DaemonSet", "host", "", "serviceAccountName: theirs, hostPID: true,", ""),
	labelledWorkload("Deployment", "large", "", "", "resources: {limits: {cpu: 2}},"),
	labelledWorkload("Deployment", "crowd", "replicas: 3,", "", ""),
	labelledWorkload("Deployment", "aliases", "", "hostAliases: [{ip: 127.0.0.1, hostnames: [a]}],", ""),
	labelledWorkload("StatefulSet", longName, "", "", ""),
	labelledWorkload("Deployment", "waits", "", "", "envFrom: [{configMapRef: {name: late}}],"),
	hookJobOf("early", "pre-install", "serviceAccountName: app,"),
	hookJobOf("in-time", "post-install,pre-delete", "serviceAccountName: app,"),
	hookJobOf("last", "post-delete", "serviceAccountName: app,"),
}, "\n---\n")

func podsThatCannotStart(t *testing.T, flags ...string) {
	t.Helper()
	w := newWorkspace(t).chart("chart", manyPods).write("rules.yaml", podRules).write(".driftgate.yaml", "prerequisites: [{name: rules, manifests: rules.yaml}]\n")
	specs := []string{"helm3", "flux", "argocd"}
	target := check(t, w.dir, failed, "chart -n locked --checks install,uninstall", append(reconcilerFlags(specs), flags...)...)
	for _, spec := range specs {
		want := map[string]string{
			"DaemonSet/host": "violates PodSecurity", "Deployment/large": "maximum cpu usage per Container", "Deployment/crowd": "exceeded quota",
			"Deployment/aliases": "no aliases", "StatefulSet/" + longName: "must be no more than 63",
			"Job/early": "In a fresh install, the hook never finishes", "Job/last": "In the removal of the release",
		}
		if spec != "helm3" {
			want["Deployment/waits"] = "waits for it for ever"
		}
		for _, f := range target.Findings {
			if f.Reconciler != spec || f.Rule == "leftovers" {
				continue
			}
			if f.Rule != "pod-cannot-start" || want[f.Object] == "" {
				t.Errorf("%s: a false %s on %s: %s %s", spec, f.Rule, f.Object, f.Message, f.Detail)
			}
			wantText(t, f.Message+f.Detail, want[f.Object])
			delete(want, f.Object)
		}
		wantEqual(t, "missed under "+spec, len(want), 0)
	}
	wantText(t, strings.Join(target.Notes, " "), "PriorityClass/theirs, RuntimeClass/theirs, Secret/theirs, ServiceAccount/theirs.")
}

// writtenTo refuses an upgrade before which its PersistentVolumeClaim was not bound, or its caBundles not filled.
const writtenTo = `{{- if .Release.IsUpgrade }}
{{- $pvc := lookup "v1" "PersistentVolumeClaim" .Release.Namespace "data" }}
{{- if or (ne $pvc.status.phase "Bound") (not $pvc.spec.volumeName) }}{{ fail "not bound" }}{{ end }}
{{- range (lookup "admissionregistration.k8s.io/v1" "ValidatingWebhookConfiguration" "" "app").webhooks }}
{{- if not (contains "CERTIFICATE" (b64dec .clientConfig.caBundle)) }}{{ fail "not filled" }}{{ end }}
{{- end }}
{{- end }}
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: data}
spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
---
{apiVersion: v1, kind: Service, metadata: {name: app}, spec: {ports: [{port: 443}]}}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata: {name: app}
webhooks:
{{- range $name, $bundle := dict "absent" "" "empty" "caBundle: ''," "placeholder" "caBundle: Cg==," }}
  - {name: {{ $name }}.example.com, admissionReviewVersions: [v1], sideEffects: None, clientConfig: { {{ $bundle }} service: {name: app, namespace: {{ $.Release.Namespace }}}}}
{{- end }}
`

func whatControllersWrite(t *testing.T, flags ...string) {
	t.Helper()
	w := newWorkspace(t).chart("old/chart", writtenTo).chart("new/chart", writtenTo)
	specs := []string{"helm3", "helm4", "flux", "argocd"}
	target := check(t, w.dir, passed, "new/chart --base old/chart --checks rollout,upgrade,uninstall", append(reconcilerFlags(specs), flags...)...)
	for _, f := range target.Findings {
		wantEqual(t, "finding", f.Reconciler+" "+f.Rule+" "+string(f.State), "helm4 version-breaks-upgrade existing")
		wantText(t, f.Detail, "caBundle")
	}
	wantEqual(t, "findings", len(target.Findings), 1)
	wantEqual(t, "upgrades", len(target.Changes), len(specs)-1)
	wantEqual(t, "an upgrade changes an object", slices.ContainsFunc(target.Changes, func(c result.Change) bool { return len(c.Objects) > 0 }), false)
}

func TestPodsThatCannotStart(t *testing.T) {
	t.Parallel()
	podsThatCannotStart(t)
}

func TestWhatControllersWrite(t *testing.T) {
	t.Parallel()
	whatControllersWrite(t)
}

func TestPodsOnAnExistingCluster(t *testing.T) {
	t.Parallel()
	plane := startControlPlane(t)
	flags := []string{"--cluster", "existing", "--pods", "simulated", "--kubeconfig", plane.kubeconfig}
	t.Run("pods that cannot start", func(t *testing.T) { podsThatCannotStart(t, flags...) })
	t.Run("what controllers write", func(t *testing.T) { whatControllersWrite(t, flags...) })
	wantEqual(t, "pods created", plane.created(t, "pods"), nil)
	left := slices.DeleteFunc(plane.inventory(t), func(name string) bool { return !strings.HasPrefix(name, "persistentvolume") })
	wantEqual(t, "volumes left", len(left), 0)
}
