package sandbox

import (
	"context"
	"fmt"
	"net/http"
	"net/netip"
	"strings"
	"time"

	networkingv1 "k8s.io/api/networking/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// rangeDelay is how long the server's allocator gets to hear of a new ServiceCIDR.
const rangeDelay = 10 * time.Second

// sendInRange sends a write to a Service. If our own cluster has no range for its address, it adds one and sends it again.
func (g *guard) sendInRange(request *http.Request) (*http.Response, error) {
	var response *http.Response
	var added netip.Prefix
	_, err := Poll(request.Context(), rangeDelay, func() (done bool, err error) {
		response, err = g.send(rewound(request))
		if err != nil || response.StatusCode != http.StatusUnprocessableEntity || !g.sandbox.Access.Own {
			return true, err
		}
		body, err := responseBody(response)
		match := outOfRange.FindSubmatch(body)
		if err != nil || match == nil {
			return true, err
		}
		needed := rangeAround(string(match[1]))
		if needed == added || !needed.IsValid() {
			return !needed.IsValid(), nil
		}
		added = needed
		supported, err := g.sandbox.addRange(request.Context(), needed)
		return !supported, err
	})
	return response, err
}

// rangeAround returns a range in which a Service can have this address, or none if no cluster has such a range.
// It is wide, so that the server is unlikely to pick the address for another Service first.
func rangeAround(text string) netip.Prefix {
	ip, err := netip.ParseAddr(text)
	if err != nil || !ip.IsGlobalUnicast() {
		return netip.Prefix{}
	}
	for hostBits := 16; hostBits <= 24; hostBits++ {
		// The first and the last address of a range are never given out.
		if around := netip.PrefixFrom(ip, ip.BitLen()-hostBits).Masked(); around.Contains(ip.Prev()) && around.Contains(ip.Next()) {
			return around
		}
	}
	return netip.Prefix{}
}

// addRange makes a ServiceCIDR, and reports whether the cluster has that API. It stays out of the inventory:
// it is a setting of a cluster that ends with the run, and Kubernetes takes ten seconds to remove one.
func (box *Sandbox) addRange(ctx context.Context, addresses netip.Prefix) (supported bool, err error) {
	cidr := &unstructured.Unstructured{Object: map[string]any{"spec": map[string]any{"cidrs": []any{addresses.String()}}}}
	cidr.SetGroupVersionKind(networkingv1.SchemeGroupVersion.WithKind("ServiceCIDR"))
	cidr.SetName(Manager + "-" + strings.NewReplacer(":", "-", "/", "-").Replace(addresses.String()))
	_, err = box.direct.Resource(networkingv1.SchemeGroupVersion.WithResource("servicecidrs")).Create(ctx, cidr, metav1.CreateOptions{})
	if err != nil && !apierrors.IsAlreadyExists(err) && !apierrors.IsNotFound(err) {
		return false, fmt.Errorf("cannot add the address range %s: %w", addresses, err)
	}
	return !apierrors.IsNotFound(err), nil
}
