package pod

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/driftgate/driftgate/internal/object"
)

func parse(t *testing.T, documents ...string) object.Set {
	t.Helper()
	manifests, err := object.Parse(strings.Join(documents, "\n---\n"), "test")
	if err != nil {
		t.Fatal(err)
	}
	set := object.Set{}
	for _, manifest := range manifests {
		set[manifest.Ref()] = manifest.Unstructured
	}
	return set
}

func one(t *testing.T, document string) *unstructured.Unstructured {
	t.Helper()
	set := parse(t, document)
	return set[object.Sorted(set)[0]]
}

func workload(kind, spec, podSpec string) string {
	return fmt.Sprintf("apiVersion: apps/v1\nkind: %s\nmetadata: {name: web}\nspec: {%s template: {metadata: {labels: {app: web}}, spec: {%s}}}", kind, spec, podSpec)
}

func TestOf(t *testing.T) {
	const containers = "containers: [{name: c}]"
	for document, want := range map[string]string{
		workload("Deployment", "", containers):                       "web-bcdfghjklm-bcdfg ReplicaSet map[app:web pod-template-hash:bcdfghjklm]",
		workload("DaemonSet", "", containers):                        "web-bcdfg DaemonSet map[app:web]",
		workload("StatefulSet", "ordinals: {start: 3},", containers): "web-3 StatefulSet map[app:web apps.kubernetes.io/pod-index:3 controller-revision-hash:web-bcdfghjklm statefulset.kubernetes.io/pod-name:web-3]",
		"apiVersion: batch/v1\nkind: CronJob\nmetadata: {name: web}\nspec: {jobTemplate: {spec: {template: {spec: {containers: []}}}}}": "web-29000000-bcdfg Job map[batch.kubernetes.io/job-name:web-29000000 job-name:web-29000000]",
	} {
		made := Of(one(t, document))
		if got := fmt.Sprint(made.GetName(), " ", made.GetOwnerReferences()[0].Kind, " ", made.GetLabels()); got != want {
			t.Errorf("got  %s\nwant %s", got, want)
		}
	}
}

func TestCount(t *testing.T) {
	for spec, want := range map[string]int64{"": 1, "replicas: 3,": 3, "replicas: 0,": 0, "paused: true,": 0, "suspend: true,": 0} {
		if got := Count(one(t, workload("Deployment", spec, "containers: []"))); got != want {
			t.Errorf("%q: got %d, want %d", spec, got, want)
		}
	}
}

const busyPod = `serviceAccount: old, priorityClassName: high, runtimeClassName: gvisor,
  initContainers: [{name: init, envFrom: [{configMapRef: {name: env}}, {secretRef: {name: extra, optional: true}}]}],
  containers: [{name: c,
    env: [{name: A, valueFrom: {secretKeyRef: {name: s, key: a}}}, {name: B, valueFrom: {secretKeyRef: {name: s, key: b, optional: true}}}],
    volumeMounts: [{name: files, subPath: one}, {name: whole, subPath: any}, {name: projected}, {name: data}]}],
  volumes: [
    {name: files, secret: {secretName: files, items: [{key: k1, path: one}, {key: k2, path: two}]}},
    {name: whole, configMap: {name: whole}},
    {name: projected, projected: {sources: [{configMap: {name: kube-root-ca.crt}}, {secret: {name: p, items: [{key: k, path: k}]}}]}},
    {name: unmounted, configMap: {name: unmounted}},
    {name: data, persistentVolumeClaim: {claimName: replaced}},
    {name: spare, persistentVolumeClaim: {claimName: spare}}]`

func TestNeeds(t *testing.T) {
	var got []string
	for _, need := range Needs(one(t, workload("StatefulSet", "volumeClaimTemplates: [{metadata: {name: data}}],", busyPod))) {
		got = append(got, need.String())
	}
	want := []string{
		"ServiceAccount/old", "PriorityClass/high", "RuntimeClass/gvisor", "ConfigMap/env", "ConfigMap/whole", "key a of Secret/s",
		"key k1 of Secret/files", "key k2 of Secret/files", "key k of Secret/p", "PersistentVolumeClaim/spare",
	}
	if !slices.Equal(got, want) {
		t.Errorf("got  %q\nwant %q", got, want)
	}
}

func TestReads(t *testing.T) {
	var got []string
	for _, read := range Reads(one(t, workload("Deployment", "", busyPod))) {
		got = append(got, fmt.Sprintf("%s:%s:%t", read.Config.Name, read.Key, read.AtStart))
	}
	want := []string{"env::true", "extra::true", "whole:any:true", "kube-root-ca.crt::false", "s:a:true", "s:b:true", "files:k1:true", "p:k:false"}
	if !slices.Equal(got, want) {
		t.Errorf("got  %q\nwant %q", got, want)
	}
}

func TestUnmet(t *testing.T) {
	const (
		empty       = "apiVersion: v1\nkind: Secret\nmetadata: {name: tls}\n"
		withKey     = empty + "stringData: {key: x}"
		otherKey    = empty + "data: {other: eA==}"
		token       = otherKey + "\ntype: kubernetes.io/service-account-token"
		certificate = "apiVersion: cert-manager.io/v1\nkind: Certificate\nmetadata: {name: c}\nspec: {secretName: tls}"
		monitor     = "apiVersion: monitoring.coreos.com/v1\nkind: ServiceMonitor\nmetadata: {name: tls}\nspec: {jobLabel: tls}"
		job         = "apiVersion: batch/v1\nkind: Job\nmetadata: {name: j}\nspec: {template: {spec: {containers: [{args: [--secret=tls]}]}}}"
		role        = "apiVersion: rbac.authorization.k8s.io/v1\nkind: Role\nmetadata: {name: r}\nrules: [{apiGroups: [''], resources: [secrets], verbs: [create]}]"
	)
	needs := []Need{{Object: object.Ref{GroupKind: object.SecretKind, Name: "tls"}, Key: "key"}}
	for name, c := range map[string]struct {
		now           []string
		earlier, live string
		want          string
	}{
		"there":                             {[]string{withKey}, "", withKey, ""},
		"made by no version":                {nil, "", "", "Secret/tls elsewhere"},
		"made later":                        {[]string{withKey}, "", "", "Secret/tls out-of-order"},
		"being deleted":                     {[]string{withKey}, "", strings.Replace(withKey, "tls}", "tls, deletionTimestamp: '2020-01-01T00:00:00Z'}", 1), "Secret/tls out-of-order"},
		"key added later":                   {[]string{withKey}, otherKey, otherKey, "key key of Secret/tls out-of-order"},
		"no longer made":                    {[]string{monitor}, withKey, "", "Secret/tls dropped"},
		"now made by an operator":           {[]string{certificate}, withKey, "", "Secret/tls elsewhere"},
		"now made by a Job":                 {[]string{job, role}, withKey, "", "Secret/tls elsewhere"},
		"named by a Job that may not write": {[]string{job}, withKey, "", "Secret/tls dropped"},
		"key renamed":                       {[]string{otherKey}, withKey, otherKey, "key key of Secret/tls dropped"},
		"last key removed":                  {[]string{empty}, withKey, empty, "key key of Secret/tls dropped"},
		"key never there":                   {[]string{otherKey}, "", otherKey, "key key of Secret/tls no-such-key"},
		"placeholder":                       {[]string{empty}, "", empty, "key key of Secret/tls elsewhere"},
		"token":                             {[]string{token}, "", token, "key key of Secret/tls elsewhere"},
	} {
		var got string
		for _, missing := range (Release{parse(t, c.now...), parse(t, c.earlier)}).Unmet(needs, parse(t, c.live)) {
			got += missing.String() + " " + string(missing.Cause)
		}
		if got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}
