package sandbox

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/driftgate/driftgate/internal/object"
)

var banned = []string{
	"POST validatingadmissionpolicies/" + simulatedMark, "POST validatingadmissionpolicybindings/" + simulatedMark, "ban in force",
}

func TestNoWorkloadIsStoredBeforeItsBan(t *testing.T) {
	s := newServer(t)
	s.has(stated("Namespace", "", "theirs"))
	box := s.open(onExisting)
	for _, c := range []struct {
		kind, namespace, name string
		newBan                bool
	}{
		{"Namespace", "", "ours", false},
		{"ConfigMap", "ours", "app", false},
		{"Deployment", "ours", "web", true},
		{"Job", "ours", "hook", false},
		{"Deployment", "theirs", "web", true},
		{"Deployment", "theirs", "web", false},
		{"StatefulSet", "theirs", "web", true},
		{"Database", "theirs", "db", true},
		{"Job", "not-made-yet", "hook", true},
	} {
		_, err := apply(t, box, stated(c.kind, c.namespace, c.name))
		must(t, err)
		want := []string{"PATCH " + strings.ToLower(c.kind) + "s/" + c.name}
		if c.newBan {
			want = slices.Concat(banned, want)
		}
		s.wantWrites(want...)
	}
	must(t, box.Clear(t.Context()))
	s.takeWrites()
	create(t, box, stated("Deployment", "theirs", "web"))
	s.wantWrites(append(banned, "POST deployments/web")...)
}

func TestOneBanCoversAllThatWasRenderedAndOutlivesReset(t *testing.T) {
	s := newServer(t)
	s.has(stated("Namespace", "", "theirs"))
	box := s.open(onExisting)
	texts := []string{stated("Deployment", "theirs", "web"), stated("Job", "theirs", "hook")}
	manifests, err := object.Parse(strings.Join(texts, "\n---\n"), "test")
	must(t, err)
	must(t, box.Prepare(t.Context(), manifests))
	must(t, box.Reset(t.Context()))
	create(t, box, texts...)
	s.wantWrites(append(banned, "POST deployments/web", "POST jobs/hook")...)
}

func TestWithoutABanTheWorkloadIsNotStored(t *testing.T) {
	s := newServer(t)
	s.refuse = func(_, resource, _ string) *metav1.Status {
		if resource != podBanPolicies.Resource {
			return nil
		}
		return refusal(404, metav1.StatusReasonNotFound, "the server could not find the requested resource")
	}
	box := s.open(onExisting)
	for range 2 {
		wantError(t, box.create(t.Context(), parse(t, stated("Deployment", "shop", "web"))), "cannot keep the release's pods from running")
	}
	wantError(t, box.ClusterErr(), "Kubernetes 1.30 or later")
	s.wantWrites()
}

func TestAReleaseCannotLiftTheBan(t *testing.T) {
	s := newServer(t)
	box := s.open(onExisting)
	create(t, box, stated("Deployment", "shop", "web"))
	s.takeWrites()
	ban := box.inventory.list(func(e entry) bool { return isPodBan(e.Item) })[0]
	wantError(t, box.dynamic.Resource(ban.GroupVersionResource).Delete(t.Context(), ban.Name, metav1.DeleteOptions{}), "a release cannot change it")
	s.wantWrites()
}

func TestNoBanWherePodsAreRealOrThereIsNoNode(t *testing.T) {
	for _, options := range []Options{onEmbedded, withPods} {
		s := newServer(t)
		create(t, s.open(options), stated("Deployment", "shop", "web"))
		s.wantWrites("POST deployments/web")
	}
}

func TestOwnerPatterns(t *testing.T) {
	long := strings.Repeat("a", 250)
	for _, c := range []struct {
		workload
		banned, free string
	}{
		{workload{"Deployment", "shop", "web", ""}, "shop/ReplicaSet/web-5d9c7", "shop/ReplicaSet/web-api-5d9c7"},
		{workload{"Deployment", "shop", "web", ""}, "shop/ReplicaSet/web-5d9c7", "workshop/ReplicaSet/web-5d9c7"},
		{workload{"Deployment", "shop", "", "web-"}, "shop/ReplicaSet/web-x7k2p-5d9c7", "shop/ReplicaSet/web-5d9c7"},
		{workload{"Deployment", "shop", long, ""}, "shop/ReplicaSet/" + long[:242] + "-5d9c7b8f6d", "shop/ReplicaSet/a-5d9c7"},
		{workload{"Rollout", "shop", "web", ""}, "shop/ReplicaSet/web-5d9c7", "shop/StatefulSet/web"},
		{workload{"StatefulSet", "shop", "db.a", "x"}, "shop/StatefulSet/db.a", "shop/StatefulSet/db-a"},
		{workload{"DaemonSet", "shop", "agent", ""}, "shop/DaemonSet/agent", "shop/DaemonSet/agent2"},
		{workload{"CronJob", "shop", "report", ""}, "shop/Job/report-29312345", "shop/Job/report"},
		{workload{"Job", "shop", "", "hook-"}, "shop/Job/hook-x7k2p", "shop/Job/hook"},
		{workload{"Job", "shop", "", long[:60] + "-"}, "shop/Job/" + long[:58] + "x7k2p", "shop/Job/a"},
	} {
		if pattern := regexp.MustCompile(c.ownerPattern()); !pattern.MatchString(c.banned) || pattern.MatchString(c.free) {
			t.Errorf("%s must match %s, and not %s", pattern, c.banned, c.free)
		}
	}
}
