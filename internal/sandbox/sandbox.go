// Package sandbox is one target's and one reconciler's use of a cluster.
//
// Every request, whichever library makes it, passes through the sandbox. So it knows what was made
// and must be removed, what the server refused, and whether the cluster itself failed.
package sandbox

import (
	"cmp"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/version"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/discovery/cached/memory"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/restmapper"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/driftgate/driftgate/internal/cluster"
	"github.com/driftgate/driftgate/internal/object"
)

// Manager is the field manager of driftgate's own writes.
const Manager = "driftgate"

// requestLimit is above the API server's own minute, so that its answer comes first.
const requestLimit = 70 * time.Second

// DefaultPodTimeout is the time that Helm waits, too.
const DefaultPodTimeout = 5 * time.Minute

// Options say which cluster is used, and how.
type Options struct {
	Access cluster.Access
	Pods   cluster.Pods
	// PodTimeout is how long real pods get; 0 means DefaultPodTimeout.
	PodTimeout time.Duration
	// KubeVersion and APIVersions change what templates see of the cluster, as in Helm.
	KubeVersion string
	APIVersions []string
	// OnTrack, if set, hears of each object before it is made, so that another process can remove it.
	OnTrack func(Item) `json:"-"`
}

// Sandbox is a guarded connection to a cluster. It is safe for concurrent use.
type Sandbox struct {
	Options
	// Secrets knows the values of every Secret that was sent to the cluster or read from it.
	Secrets object.Secrets

	config  *rest.Config
	dynamic dynamic.Interface
	// direct goes around the guard, for the requests that the guard itself makes.
	direct    dynamic.Interface
	discovery discovery.CachedDiscoveryInterface
	mapper    *restmapper.DeferredDiscoveryRESTMapper
	version   func() (*version.Info, error)
	clients   sync.Map
	requests  atomic.Int64

	inventory inventory
	journal   journal
	podWatch  podWatch
	services  services
	stubs     sync.Map
	podBans   podBans
	// usedKinds are those of which the release has objects.
	usedKinds sync.Map
}

// Open connects to the cluster. It sends no request.
func Open(options Options) (*Sandbox, error) {
	server, err := clientcmd.RESTConfigFromKubeConfig(options.Access.Kubeconfig)
	if err != nil {
		return nil, err
	}
	server.DisableCompression = options.Access.Disposable
	// With a few requests at a time on loopback, HTTP/1.1 costs both sides less.
	server.NextProtos = []string{"http/1.1"}
	transport, err := rest.TransportFor(server)
	if err != nil {
		return nil, err
	}
	base, _, err := rest.DefaultServerUrlFor(server)
	if err != nil {
		return nil, err
	}
	box := &Sandbox{Options: options}
	transport = box.counting(transport)
	box.config = &rest.Config{
		Host: base.String(), QPS: -1, UserAgent: Manager, Timeout: requestLimit, WarningHandler: rest.NoWarnings{}, Transport: transport,
	}
	box.config.ContentType = runtime.ContentTypeJSON
	box.direct, err = dynamic.NewForConfig(box.config)
	if err != nil {
		return nil, err
	}
	if box.keepsPodsOff() {
		transport = &simulation{next: transport}
	}
	box.config.Transport = &guard{sandbox: box, next: transport, prefix: strings.TrimSuffix(base.Path, "/")}
	box.dynamic, err = dynamic.NewForConfig(box.config)
	if err != nil {
		return nil, err
	}
	client, err := discovery.NewDiscoveryClientForConfig(box.config)
	if err != nil {
		return nil, err
	}
	box.discovery = memory.NewMemCacheClient(client)
	box.mapper = restmapper.NewDeferredDiscoveryRESTMapper(box.discovery)
	box.version = sync.OnceValues(client.ServerVersion)
	return box, nil
}

func (box *Sandbox) counting(next http.RoundTripper) http.RoundTripper {
	return roundTripper(func(request *http.Request) (*http.Response, error) {
		box.requests.Add(1)
		return next.RoundTrip(request)
	})
}

// Requests is how many the sandbox has sent so far.
func (box *Sandbox) Requests() int64 { return box.requests.Load() }

// Config is for a library that makes its own clients. The server names the field manager
// after the agent wherever a request names none.
func (box *Sandbox) Config(agent string) *rest.Config {
	config := rest.CopyConfig(box.config)
	config.UserAgent = agent
	return config
}

// ServerVersion is the cluster's Kubernetes version.
func (box *Sandbox) ServerVersion() (string, error) {
	info, err := box.version()
	if err != nil {
		return "", fmt.Errorf("the cluster does not answer: %w", err)
	}
	return info.GitVersion, nil
}

// RealPods reports whether the chart's containers run.
func (box *Sandbox) RealPods() bool { return box.Pods == cluster.PodsReal }

// keepsPodsOff reports whether pods are simulated on a cluster that would run them.
func (box *Sandbox) keepsPodsOff() bool { return !box.Access.Disposable && !box.RealPods() }

// podTimeout is how long real pods get to become ready, or to finish.
func (box *Sandbox) podTimeout() time.Duration { return cmp.Or(box.PodTimeout, DefaultPodTimeout) }

// timeout is how long controllers get to do their work, which may include stopping pods.
func (box *Sandbox) timeout() time.Duration {
	if box.RealPods() {
		return max(box.podTimeout(), time.Minute)
	}
	return time.Minute
}

type roundTripper func(*http.Request) (*http.Response, error)

func (f roundTripper) RoundTrip(request *http.Request) (*http.Response, error) { return f(request) }
