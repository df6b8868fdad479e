package controlplane

import (
	"context"
	"errors"
	"net"
	"net/url"

	"k8s.io/apiserver/pkg/util/webhook"
	"k8s.io/client-go/rest"
)

var errNoServices = errors.New("pods are simulated, so nothing serves this webhook or aggregated API")

// noServices refuses every call that the API server would make to a service or a URL.
type noServices struct{}

func (noServices) ResolveEndpoint(string, string, int32) (*url.URL, error) { return nil, errNoServices }

func (noServices) dial(context.Context, string, string) (net.Conn, error) { return nil, errNoServices }

func (n noServices) wrap(webhook.AuthenticationInfoResolver) webhook.AuthenticationInfoResolver {
	return n
}

// ClientConfigFor must succeed: a CRD whose conversion client cannot be built is not served at all.
func (n noServices) ClientConfigFor(string) (*rest.Config, error) {
	return &rest.Config{Dial: n.dial}, nil
}

func (n noServices) ClientConfigForService(string, string, int) (*rest.Config, error) {
	return n.ClientConfigFor("")
}
