package controlplane

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"time"

	"go.etcd.io/etcd/server/v3/etcdserver"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/apimachinery/pkg/version"
	"k8s.io/apiserver/pkg/admission"
	"k8s.io/apiserver/pkg/endpoints/filters"
	genericapiserver "k8s.io/apiserver/pkg/server"
	utilfeature "k8s.io/apiserver/pkg/util/feature"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/component-base/compatibility"
	"k8s.io/kubernetes/cmd/kube-apiserver/app"
	"k8s.io/kubernetes/cmd/kube-apiserver/app/options"

	"github.com/driftgate/driftgate/internal/cluster/embedded"
)

// unneededHooks serve nodes, peers, other users and OpenAPI readers, of which there are none.
var unneededHooks = []string{
	"apiservice-openapi-controller", "apiservice-openapiv3-controller",
	"start-cluster-authentication-info-controller", "start-legacy-token-tracking-controller",
	"priority-and-fairness-config-producer",
	"scheduling/bootstrap-system-priority-classes",
}

// startAPIServer returns once the server is ready, with the way in.
func startAPIServer(ctx context.Context, store *etcdserver.EtcdServer, owners *ownerWatch) (*rest.Config, error) {
	secrets, err := newCredentials()
	if err != nil {
		return nil, err
	}
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: loopback})
	if err != nil {
		return nil, err
	}
	completed, err := serverOptions(ctx, listener, secrets)
	if err != nil {
		return nil, err
	}
	config, err := app.NewConfig(completed)
	if err != nil {
		return nil, err
	}
	adapt(config, store, secrets, owners)
	completedConfig, err := config.Complete()
	if err != nil {
		return nil, err
	}
	<-store.ReadyNotify()
	if err := storeDefaultPolicy(ctx, newDirectClient(store).KV); err != nil {
		return nil, err
	}
	server, err := app.CreateServerChain(completedConfig)
	if err != nil {
		return nil, err
	}
	prepared, err := server.PrepareRun()
	if err != nil {
		return nil, err
	}
	go func() {
		fmt.Fprintln(os.Stderr, "fatal error: kube-apiserver stopped:", prepared.Run(ctx))
		os.Exit(1)
	}()
	client := &rest.Config{Host: "https://" + listener.Addr().String(), BearerToken: secrets.token, QPS: -1, DisableCompression: true}
	client.CAData = secrets.cert
	return client, awaitReady(ctx, client)
}

func serverOptions(ctx context.Context, listener *net.TCPListener, secrets credentials) (options.CompletedOptions, error) {
	o := options.NewServerRunOptions()
	err := utilfeature.DefaultMutableFeatureGate.SetFromMap(map[string]bool{
		"APIServerIdentity": false, "UnknownVersionInteroperabilityProxy": false, "WatchListClient": false,
	})
	if err != nil {
		return options.CompletedOptions{}, err
	}
	o.SecureServing.Listener = listener
	o.SecureServing.BindAddress, o.SecureServing.ExternalAddress = loopback, loopback
	o.GenericServerRunOptions.AdvertiseAddress = loopback
	o.SecureServing.ServerCert.CertKey.CertFile, o.SecureServing.ServerCert.CertKey.KeyFile = "tls.crt", "tls.key"
	if err := errors.Join(os.WriteFile("tls.crt", secrets.cert, 0o600), os.WriteFile("tls.key", secrets.key, 0o600)); err != nil {
		return options.CompletedOptions{}, err
	}
	o.Etcd.StorageConfig.Transport.ServerList = []string{"unix://" + etcdSocket}
	o.Etcd.EnableWatchCache = false
	o.Etcd.SkipHealthEndpoints = true
	o.Features.EnablePriorityAndFairness = false
	o.Features.EnableProfiling = false
	o.Admission.GenericAdmission.DisablePlugins = []string{"MutatingAdmissionWebhook", "ValidatingAdmissionWebhook"}
	o.Authentication.Anonymous.Allow = false
	o.ServiceClusterIPRanges = "10.96.0.0/16" // kind's, for charts that state an address.
	o.EndpointReconcilerType = "none"
	o.AllowPrivileged = true
	o.Authentication.ServiceAccounts.Issuers = []string{"https://kubernetes.default.svc"}
	return o.Complete(ctx)
}

// adapt changes what no option reaches, in each of the three servers that make up kube-apiserver.
func adapt(config *app.Config, store *etcdserver.EtcdServer, secrets credentials, owners *ownerWatch) {
	client := newDirectClient(store)
	for _, server := range []*genericapiserver.Config{
		config.KubeAPIs.ControlPlane.Generic, &config.ApiExtensions.GenericConfig.Config, &config.Aggregator.GenericConfig.Config,
	} {
		server.Authentication.Authenticator = secrets
		server.EffectiveVersion = trueVersion{server.EffectiveVersion}
		server.RESTOptionsGetter = directStorage{server.RESTOptionsGetter, client}
		server.AdmissionControl = admission.NewChainHandler(server.AdmissionControl, owners)
		server.BuildHandlerChainFunc = handlerChain
		server.SkipOpenAPIInstallation = true
		server.OpenAPIConfig = nil
		server.DisabledPostStartHooks.Insert(unneededHooks...)
	}
	extensions := &config.ApiExtensions.ExtraConfig
	extensions.CRDRESTOptionsGetter = directStorage{extensions.CRDRESTOptionsGetter, client}

	// Nothing serves a chart's aggregated API or conversion webhook, and a chart must not make the server dial out.
	extensions.ServiceResolver, config.Aggregator.ExtraConfig.ServiceResolver = noServices{}, noServices{}
	config.KubeAPIs.ControlPlane.ProxyTransport.DialContext = noServices{}.dial
	extensions.AuthResolverWrapper = noServices{}.wrap
}

// handlerChain leaves out the filters that serve many users and their operators: authorization,
// fairness, auditing, tracing and metrics. Admission and validation are not filters, and stay.
func handlerChain(handler http.Handler, c *genericapiserver.Config) http.Handler {
	handler = filters.WithAuthentication(withSchemas(handler, c), c.Authentication.Authenticator, filters.Unauthorized(c.Serializer), nil, nil)
	handler = filters.WithRequestInfo(handler, c.RequestInfoResolver)
	return filters.WithAuditInit(handler)
}

type trueVersion struct{ compatibility.EffectiveVersion }

func (v trueVersion) Info() *version.Info {
	info := *v.EffectiveVersion.Info()
	info.GitVersion, info.GitCommit = embedded.Version, ""
	return &info
}

func awaitReady(ctx context.Context, config *rest.Config) error {
	client, err := kubernetes.NewForConfig(config)
	if err != nil {
		return err
	}
	return wait.PollUntilContextCancel(ctx, 20*time.Millisecond, true, func(ctx context.Context) (bool, error) {
		_, err := client.RESTClient().Get().AbsPath("/readyz").MaxRetries(0).DoRaw(ctx)
		return err == nil && discoverable(ctx, client), nil
	})
}

// discoverable reports whether discovery lists every API. It fills in after the server calls itself ready.
func discoverable(ctx context.Context, client kubernetes.Interface) bool {
	var services metav1.PartialObjectMetadataList
	body, err := client.Discovery().RESTClient().Get().AbsPath("/apis/apiregistration.k8s.io/v1/apiservices").DoRaw(ctx)
	if err != nil || json.Unmarshal(body, &services) != nil {
		return false
	}
	_, lists, err := client.Discovery().ServerGroupsAndResources()
	return err == nil && len(lists) >= len(services.Items)
}
