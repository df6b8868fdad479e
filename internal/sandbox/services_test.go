package sandbox

import (
	"net/http"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/driftgate/driftgate/internal/object"
)

func TestWhichRefusalsAreAboutTheTestCluster(t *testing.T) {
	const outside = ": the provided network does not match the current range"
	for message, differs := range map[string]bool{
		"failed to allocate IP 10.43.0.10" + outside: true,
		"failed to allocate IP 10.43.0.10: the provided IP (10.43.0.10) is not in the valid range. The range of valid IPs is 10.96.0.0/16": true,
		"failed to allocate IP 10.96.0.10: provided IP is already allocated":                                                               true,
		"spec.ports[0].nodePort: Invalid value: 30053: provided port is already allocated":                                                 true,
		`spec.ipFamilies[0]: Invalid value: "IPv6": not configured on this cluster`:                                                        true,
		`spec.clusterIPs[0]: Invalid value: ["fd00::1"]: IPv6 is not configured on this cluster`:                                           true,
		`Invalid value: "RequireDualStack": this cluster is not configured for dual-stack services`:                                        true,
		"failed to allocate IP 127.0.0.1" + outside:                                                                                        false,
		"failed to allocate IP 0.0.0.0" + outside:                                                                                          false,
		"failed to allocate IP 10.96.0.20: provided IP is already allocated":                                                               false,
		"spec.ports[0].nodePort: Invalid value: 30080: provided port is already allocated":                                                 false,
		"spec.ports[0].nodePort: Invalid value: 80: provided port is not in the valid range":                                               false,
		`spec.clusterIPs[0]: Invalid value: "10.43.0.999": must be a valid IP address, (e.g. 10.9.8.7 or )`:                                false,
	} {
		s := newServer(t)
		s.has(stated("Service", "kube-system", "dns", "spec: {clusterIPs: [10.96.0.10], ports: [{nodePort: 30053}]}"))
		box := s.open(onExisting)
		create(t, box, stated("Service", "shop", "first", "spec: {clusterIPs: [10.96.0.20], ports: [{nodePort: 30080}]}"))
		s.takeWrites()
		s.refuse = func(method, resource, _ string) *metav1.Status {
			if method == http.MethodGet || resource != "services" {
				return nil
			}
			return refusal(422, metav1.StatusReasonInvalid, message)
		}
		second := parse(t, stated("Service", "shop", "second"))
		wantError(t, box.create(t.Context(), second), message)
		if reason := box.TakeRefusals()[object.RefOf(second)]; box.Differs(reason) != differs {
			t.Errorf("%q differs: %t", reason, !differs)
		}
		s.wantWrites() // An existing cluster is never made to fit.
	}
}

func TestTheRangeAroundAnAddress(t *testing.T) {
	for ip, want := range map[string]string{
		"10.43.0.10": "10.43.0.0/16", "10.43.0.0": "10.42.0.0/15", "172.20.255.255": "172.20.0.0/15", "fd00::a": "fd00::/112",
		"10.0.0.0": "invalid Prefix", "224.0.0.1": "invalid Prefix", "None": "invalid Prefix",
	} {
		if got := rangeAround(ip).String(); got != want {
			t.Errorf("around %s is %s, want %s", ip, got, want)
		}
	}
}
