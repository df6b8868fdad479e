package sandbox

import (
	"net/http"
	"net/http/httptest"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/driftgate/driftgate/internal/object"
)

func TestARefusalIsAboutTheObjectAndAFailureAboutTheCluster(t *testing.T) {
	for _, c := range []struct {
		code    int32
		message string
		failure bool
	}{
		{422, "data[a b]: Invalid value", false},
		{403, "exceeded quota", false},
		{409, "Apply failed with 1 conflict", false},
		{500, "failed to create typed patch object", false},
		{500, "etcdserver: request is too large", false},
		{500, "etcdserver: request timed out", true},
		{500, "rpc error: code = Unavailable", true},
		{500, "conversion webhook for example.com/v1 failed", true},
		{503, "the server is shutting down", true},
		{401, "Unauthorized", true},
		{403, `User "ci" cannot create resource "configmaps"`, true},
	} {
		t.Run(c.message, func(t *testing.T) {
			s := newServer(t)
			s.refuse = func(method, _, _ string) *metav1.Status {
				if method == http.MethodGet {
					return nil
				}
				return refusal(c.code, "", c.message)
			}
			box, obj := s.open(onEmbedded), parse(t, stated("ConfigMap", "shop", "app"))
			wantError(t, box.create(t.Context(), obj), c.message)
			reason := box.TakeRefusals()[object.RefOf(obj)]
			if (box.ClusterErr() != nil) != c.failure || (reason == c.message) == c.failure {
				t.Errorf("the cluster's error is %v, and the refusal %q", box.ClusterErr(), reason)
			}
		})
	}
}

func TestAClusterThatDoesNotAnswerHasFailed(t *testing.T) {
	gone := httptest.NewServer(nil)
	gone.Close()
	box := (&fakeServer{t: t, url: gone.URL}).open(onEmbedded)
	_, err := box.ServerVersion()
	wantError(t, err, "does not answer")
	wantError(t, box.ClusterErr(), "does not answer")
}

func TestAnAcceptedWriteWithdrawsItsRefusal(t *testing.T) {
	s := newServer(t)
	box := s.open(onEmbedded)
	create(t, box, stated("Namespace", "", "shop"))
	s.refuse = func(_, _, _ string) *metav1.Status { return refusal(409, "", "conflict") }
	_, err := apply(t, box, stated("ConfigMap", "shop", "app"))
	wantError(t, err, "conflict")
	s.refuse = nil
	create(t, box, stated("ConfigMap", "shop", "app"))
	if refusals := box.TakeRefusals(); len(refusals) > 0 {
		t.Errorf("refusals are %v", refusals)
	}
}

func TestNothingIsTakenOver(t *testing.T) {
	theirs := stated("ConfigMap", "shop", "app")
	for name, write := range map[string]func(*Sandbox) error{
		"apply":  func(box *Sandbox) error { _, err := apply(t, box, theirs); return err },
		"delete": func(box *Sandbox) error { return box.Delete(t.Context(), parse(t, theirs)) },
		"prepare": func(box *Sandbox) error {
			return box.Prepare(t.Context(), []object.Manifest{{Unstructured: parse(t, theirs)}})
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := newServer(t)
			s.has(stated("Namespace", "", "shop"), theirs)
			box := s.open(onExisting)
			wantError(t, write(box), "ConfigMap/app was in the cluster before this run")
			must(t, box.Clear(t.Context()))
			s.wantWrites()
		})
	}
}

func TestAnObjectIsInTheInventoryBeforeItIsStored(t *testing.T) {
	s := newServer(t)
	s.has(stated("ConfigMap", "shop", "theirs"))
	options := onExisting
	options.OnTrack = func(item Item) {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.writes = append(s.writes, "track "+item.Name)
	}
	box := s.open(options)
	create(t, box, stated("ConfigMap", "shop", "made"))
	for range 2 {
		_, err := apply(t, box, stated("ConfigMap", "shop", "applied"))
		must(t, err)
	}
	wantError(t, box.create(t.Context(), parse(t, stated("ConfigMap", "shop", "theirs"))), "it exists")
	tried := parse(t, stated("ConfigMap", "shop", "tried"))
	client, err := box.Client(tried)
	must(t, err)
	_, err = client.Create(t.Context(), tried, metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}})
	must(t, err)
	s.wantWrites("track made", "POST configmaps/made", "track applied", "PATCH configmaps/applied", "PATCH configmaps/applied")
}

func TestADisposableClusterThatWasChangedIsNotClean(t *testing.T) {
	s := newServer(t)
	s.has(stated("ClusterRole", "", "view"))
	var items []Item
	options := onEmbedded
	options.OnTrack = func(item Item) { items = append(items, item) }
	_, err := apply(t, s.open(options), stated("ClusterRole", "", "view"))
	must(t, err)
	wantError(t, s.open(onEmbedded).Cleanup(t.Context(), items), "clusterroles view was there before")
}
