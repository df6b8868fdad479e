package sandbox

import (
	"net/http"
	"slices"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// install makes the objects as a worker does, and returns what its parent hears of them.
func install(t *testing.T, s *fakeServer, options Options, texts ...string) []Item {
	var items []Item
	options.OnTrack = func(item Item) { items = append(items, item) }
	create(t, s.open(options), texts...)
	s.takeWrites()
	return items
}

func TestTheOrderOfCleanup(t *testing.T) {
	s := newServer(t)
	items := install(t, s, onExisting, stated("Namespace", "", "shop"), stated("PersistentVolumeClaim", "shop", "data"),
		stated("Deployment", "shop", "web"), stated("ValidatingWebhookConfiguration", "", "veto"))
	must(t, s.open(onExisting).Cleanup(t.Context(), items))
	want := []string{"validatingwebhookconfigurations/veto", "deployments/web", "persistentvolumeclaims/data", "namespaces/shop", "validatingadmission", "validatingadmission"}
	if got := s.takeWrites(); !slices.EqualFunc(got, want, strings.Contains) || len(s.objects) > 0 {
		t.Errorf("deletions are %q, want %q; left: %v", got, want, s.objects)
	}
}

func TestAHurriedCleanupLiftsTheBanOnlyAfterTheRest(t *testing.T) {
	s := newServer(t)
	items := install(t, s, onExisting, stated("Namespace", "", "shop"), stated("Deployment", "shop", "web"))
	s.refuse = func(_, resource, _ string) *metav1.Status {
		if resource != "namespaces" {
			return nil
		}
		return refusal(403, "", "not now")
	}
	wantError(t, s.open(onExisting).StartCleanup(t.Context(), items), "not now")
	s.wantWrites()
	s.refuse = nil
	must(t, s.open(onExisting).StartCleanup(t.Context(), items))
	if got := s.takeWrites(); len(got) != 3 || got[0] != "DELETE namespaces/shop" {
		t.Errorf("deletions are %q", got)
	}
}

func TestAnotherProcessRemovesAnAggregatedRoleThatComesBack(t *testing.T) {
	plain, aggregated := stated("ClusterRole", "", "all"), stated("ClusterRole", "", "all", "aggregationRule: {clusterRoleSelectors: [{}]}")
	for name, versions := range map[string][]string{"installed": {aggregated}, "by an upgrade": {plain, aggregated}, "until an upgrade": {aggregated, plain}} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newServer(t)
			var items []Item
			options := onEmbedded
			options.OnTrack = func(item Item) { items = append(items, item) }
			worker := s.open(options)
			for _, text := range versions {
				_, err := apply(t, worker, text)
				must(t, err)
			}
			// The controller's late write comes after the role has been seen to be gone.
			var seenGone, back bool
			s.refuse = func(method, _, _ string) *metav1.Status {
				if seenGone && !back {
					back = true
					s.has(plain)
				}
				seenGone = seenGone || method == http.MethodGet && len(s.objects) == 0
				return nil
			}
			must(t, s.open(onEmbedded).Cleanup(t.Context(), items))
			if !back || len(s.objects) > 0 {
				t.Errorf("it looked again: %t; left: %v", back, s.objects)
			}
		})
	}
}

func TestResetKeepsWhatIsPinnedAndClearDoesNot(t *testing.T) {
	s := newServer(t)
	box := s.open(onEmbedded)
	create(t, box, stated("ConfigMap", "shop", "prerequisite"))
	box.Pin()
	create(t, box, stated("ConfigMap", "shop", "app"))
	remaining, err := box.Remaining(t.Context())
	if err != nil || len(remaining) != 1 || remaining[0].GetName() != "app" {
		t.Errorf("remaining: %v, %v", remaining, err)
	}
	s.takeWrites()
	must(t, box.Reset(t.Context()))
	s.wantWrites("DELETE configmaps/app")
	must(t, box.Clear(t.Context()))
	s.wantWrites("DELETE configmaps/prerequisite")
}
