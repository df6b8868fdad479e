package sandbox

import (
	"bytes"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"
	apirequest "k8s.io/apiserver/pkg/endpoints/request"
)

// guard is the transport under every client of a sandbox.
type guard struct {
	sandbox *Sandbox
	next    http.RoundTripper
	// prefix is the path under which a proxy serves the API.
	prefix string
}

var requestParser = apirequest.RequestInfoFactory{APIPrefixes: sets.NewString("api", "apis"), GrouplessAPIPrefixes: sets.NewString("api")}

// subject returns what a request is about. Discovery is about no resource.
func (g *guard) subject(request *http.Request) Item {
	info, err := requestParser.NewRequestInfo(&http.Request{Method: request.Method, URL: &url.URL{Path: strings.TrimPrefix(request.URL.Path, g.prefix)}})
	if err != nil || !info.IsResourceRequest {
		return Item{}
	}
	item := Item{
		GroupVersionResource: schema.GroupVersionResource{Group: info.APIGroup, Version: info.APIVersion, Resource: info.Resource},
		Namespace:            info.Namespace, Name: info.Name,
	}
	if item.GroupVersionResource == namespaces {
		item.Namespace = ""
	}
	if item.Name == "" && request.Method == http.MethodPost {
		item.Name = headerIn(requestBody(request)).Metadata.Name
	}
	return item
}

func (g *guard) RoundTrip(request *http.Request) (*http.Response, error) {
	subject := g.subject(request)
	writes := request.Method != http.MethodGet
	persists := writes && !request.URL.Query().Has("dryRun")
	if persists {
		if err := g.beforeWrite(request, subject); err != nil {
			g.sandbox.journal.fail(err)
			return nil, err
		}
	}
	if writes && subject.Resource == "secrets" {
		g.learnSecret(requestBody(request))
	}
	send := g.send
	if writes && subject.GroupVersionResource == serviceResource {
		send = g.sendService
	}
	response, err := send(request)
	if err != nil {
		g.sandbox.journal.fail(fmt.Errorf("the cluster does not answer: %w", err))
		return nil, err
	}
	switch {
	case subject.Resource == "":
	case response.StatusCode >= http.StatusBadRequest:
		return response, g.noteFailure(subject, writes, response)
	case persists && response.StatusCode == http.StatusCreated:
		return response, g.noteCreation(subject, response)
	case writes:
		g.sandbox.journal.accept(subject)
	}
	return response, nil
}

// schemaDelay covers the five seconds by which an admission policy lags behind a new CRD's schema.
const schemaDelay = 30 * time.Second

// send repeats a request for as long as the server says that it is not yet ready for that kind.
func (g *guard) send(request *http.Request) (response *http.Response, err error) {
	_, err = Poll(request.Context(), schemaDelay, func() (bool, error) {
		response, err = g.next.RoundTrip(rewound(request))
		if err != nil || response.StatusCode != http.StatusServiceUnavailable {
			return true, err
		}
		body, err := responseBody(response)
		return !bytes.Contains(body, []byte("There can be a delay between when CustomResourceDefinitions are created")), err
	})
	return response, err
}

// beforeWrite returns nil once the write can do no harm: its object will be cleaned up, and its pods will not run.
func (g *guard) beforeWrite(request *http.Request, subject Item) error {
	box := g.sandbox
	if isPodBan(subject) {
		return fmt.Errorf("%s keeps simulated pods from running, and a release cannot change it: rename the object", subject.Name)
	}
	subject.Aggregated = subject.Resource == clusterRoles.Resource && bytes.Contains(requestBody(request), []byte(`"aggregationRule":{`))
	if subject.Name != "" {
		if err := g.admit(request, subject); err != nil {
			return err
		}
	}
	if !box.keepsPodsOff() || request.Method == http.MethodDelete || box.inventory.created(subject.address()) {
		return nil
	}
	if written, ok := workloadAt(subject, requestBody(request)); ok {
		return box.banPods(request.Context(), written)
	}
	return nil
}

// admit adds the object to the inventory before its first write, and refuses to touch one that was there before.
func (g *guard) admit(request *http.Request, subject Item) error {
	box := g.sandbox
	if !box.inventory.has(subject.address()) && !box.inventory.ownsNamespace(subject.Namespace) {
		live, err := box.read(request.Context(), subject)
		switch {
		case err != nil:
			return err
		case live != nil && request.Method == http.MethodPost:
			return nil // The server will refuse it.
		case live != nil && !box.Access.Disposable:
			return errTaken(live)
		}
		subject.Foreign = live != nil
	}
	box.track(subject, func(*entry) {})
	return nil
}

func errTaken(live *unstructured.Unstructured) error {
	return fmt.Errorf("%s/%s was in the cluster before this run, and driftgate takes over nothing: "+
		"use a cluster without it, another --namespace or --release-name, or --cluster embedded", live.GetKind(), live.GetName())
}

func (g *guard) noteCreation(subject Item, response *http.Response) error {
	if subject.Name == "" {
		body, err := responseBody(response)
		if err != nil {
			return err
		}
		subject.Name = headerIn(body).Metadata.Name
	}
	g.sandbox.track(subject, func(e *entry) { e.created = true })
	g.sandbox.journal.accept(subject)
	return nil
}

func (g *guard) learnSecret(body []byte) {
	// Helm's release records are large, and hold nothing that the release's own Secrets do not.
	if bytes.Contains(body, []byte(`"type":"`+releaseRecordType+`"`)) {
		return
	}
	secret := &unstructured.Unstructured{}
	if secret.UnmarshalJSON(body) == nil {
		g.sandbox.Secrets.Learn(secret)
	}
}
