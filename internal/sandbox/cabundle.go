package sandbox

import (
	"bytes"
	"context"
	"encoding/base64"
	"fmt"
	"strconv"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"github.com/driftgate/driftgate/internal/object"
)

// injectorManager is the field manager that a conflict over a caBundle names.
const injectorManager = "simulated-ca-injector"

// injectedCA is a well-formed certificate, as a CRD demands. Its key was thrown away, so it vouches for nobody.
var injectedCA = base64.StdEncoding.EncodeToString([]byte(`-----BEGIN CERTIFICATE-----
MIIBUzCCAQWgAwIBAgIUEvv4Sjx9KIZQzp50llIVs+4KzAcwBQYDK2VwMB4xHDAa
BgNVBAMME2RyaWZ0Z2F0ZS1zaW11bGF0ZWQwIBcNMjYxMjI1MTYwOTMyWhgPMjEy
NjEyMDExNjA5MzJaMB4xHDAaBgNVBAMME2RyaWZ0Z2F0ZS1zaW11bGF0ZWQwKjAF
BgMrZXADIQCNcqRbencFY/aXLYbE+oGaY7h8p7Lnzk7xHbeIhiRmt6NTMFEwHQYD
VR0OBBYEFEYGL7K2Dvl6bIcrio3D4o6s/DN9MB8GA1UdIwQYMBaAFEYGL7K2Dvl6
bIcrio3D4o6s/DN9MA8GA1UdEwEB/wQFMAMBAf8wBQYDK2VwA0EAT/uqkfnF77SX
tXmj7nbqDyT1KY5bwyFLuExkGzBybfbmICJmWcqxrIQAWLWVIah+0hh/8fedaF78
cA95cNUzDQ==
-----END CERTIFICATE-----
`))

// caller is a place in an object that tells the API server to call a Service, and so needs that Service's CA.
type caller struct {
	// name tells it from the others in the object.
	name, pointer string
	fields        map[string]any
}

func callers(obj *unstructured.Unstructured) []caller {
	var places []caller
	switch kind := object.RefOf(obj).GroupKind; {
	case kind.Group == "admissionregistration.k8s.io":
		for i, webhook := range object.Items(obj.Object, "webhooks") {
			places = append(places, caller{object.Text(webhook, "name"), "/webhooks/" + strconv.Itoa(i) + "/clientConfig", object.Map(webhook, "clientConfig")})
		}
	case kind.Group == "apiregistration.k8s.io":
		places = append(places, caller{pointer: "/spec", fields: object.Map(obj.Object, "spec")})
	case kind == object.CRDKind:
		places = append(places, caller{pointer: "/spec/conversion/webhook/clientConfig", fields: object.Map(obj.Object, "spec", "conversion", "webhook", "clientConfig")})
	}
	var found []caller
	for _, place := range places {
		if place.fields["service"] != nil && place.fields["insecureSkipTLSVerify"] != true {
			found = append(found, place)
		}
	}
	return found
}

// blank also covers a lone newline, which charts state as a placeholder.
func (c caller) blank() bool {
	bundle, err := base64.StdEncoding.DecodeString(object.Text(c.fields, "caBundle"))
	return err == nil && len(bytes.TrimSpace(bundle)) == 0
}

// fillCABundles gives a CA to each caller that has none, as a hook or an injector must for it to work.
func (box *Sandbox) fillCABundles(ctx context.Context, live *unstructured.Unstructured) error {
	var operations []string
	for _, c := range callers(live) {
		if c.blank() {
			operations = append(operations, fmt.Sprintf(`{"op":"add","path":"%s/caBundle","value":%q}`, c.pointer, injectedCA))
		}
	}
	if len(operations) == 0 {
		return nil
	}
	client, err := box.Client(live)
	if err != nil {
		return err
	}
	patch := []byte("[" + strings.Join(operations, ",") + "]")
	if _, err := client.Patch(ctx, live.GetName(), types.JSONPatchType, patch, metav1.PatchOptions{FieldManager: injectorManager}); err != nil {
		return fmt.Errorf("cannot fill in the caBundle of %s: %w", object.RefOf(live), err)
	}
	return nil
}

// hideCABundles puts back the manifest's placeholder, or nothing, in place of the injected CA.
func hideCABundles(live, manifest *unstructured.Unstructured) {
	for _, c := range callers(live) {
		if c.fields["caBundle"] != injectedCA {
			continue
		}
		delete(c.fields, "caBundle")
		for _, stated := range callers(manifest) {
			if placeholder := object.Text(stated.fields, "caBundle"); stated.name == c.name && stated.blank() && placeholder != "" {
				c.fields["caBundle"] = placeholder
			}
		}
	}
}
