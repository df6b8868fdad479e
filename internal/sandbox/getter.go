package sandbox

import (
	"fmt"
	"path"
	"strconv"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	utilversion "k8s.io/apimachinery/pkg/util/version"
	"k8s.io/apimachinery/pkg/version"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Getter is the sandbox as Helm's and kubectl's libraries take a cluster.
type Getter struct {
	sandbox *Sandbox
	config  *rest.Config
}

// Getter returns one that makes its clients from config.
func (box *Sandbox) Getter(config *rest.Config) Getter { return Getter{box, config} }

// ControllerClient returns a client as Flux's libraries take it.
func (box *Sandbox) ControllerClient(agent string) (client.Client, error) {
	return client.New(box.Config(agent), client.Options{Mapper: box.mapper})
}

// ToRESTConfig returns a copy, since callers change it.
func (g Getter) ToRESTConfig() (*rest.Config, error) { return rest.CopyConfig(g.config), nil }

// ToRESTMapper returns the sandbox's one mapper.
func (g Getter) ToRESTMapper() (meta.RESTMapper, error) { return g.sandbox.mapper, nil }

// ToDiscoveryClient returns the cluster as templates are to see it.
func (g Getter) ToDiscoveryClient() (discovery.CachedDiscoveryInterface, error) {
	return capabilities{g.sandbox.discovery, g.sandbox}, nil
}

// ToRawKubeConfigLoader returns an empty kubeconfig, so that nothing reads the user's.
func (Getter) ToRawKubeConfigLoader() clientcmd.ClientConfig {
	return clientcmd.NewDefaultClientConfig(*clientcmdapi.NewConfig(), &clientcmd.ConfigOverrides{})
}

// capabilities is discovery with --kube-version and --api-versions laid over it.
type capabilities struct {
	discovery.CachedDiscoveryInterface
	sandbox *Sandbox
}

// Invalidate does nothing: the sandbox itself refreshes discovery when a CRD comes or goes.
func (capabilities) Invalidate() {}

func (c capabilities) ServerVersion() (*version.Info, error) {
	if c.sandbox.KubeVersion == "" {
		return c.sandbox.version()
	}
	v, err := utilversion.ParseGeneric(c.sandbox.KubeVersion)
	if err != nil {
		return nil, err
	}
	return &version.Info{
		GitVersion: fmt.Sprintf("v%d.%d.%d", v.Major(), v.Minor(), v.Patch()),
		Major:      strconv.Itoa(int(v.Major())), Minor: strconv.Itoa(int(v.Minor())),
	}, nil
}

func (c capabilities) ServerGroupsAndResources() ([]*metav1.APIGroup, []*metav1.APIResourceList, error) {
	groups, resources, err := c.CachedDiscoveryInterface.ServerGroupsAndResources()
	for _, extra := range c.sandbox.APIVersions {
		groups = append(groups, &metav1.APIGroup{Versions: []metav1.GroupVersionForDiscovery{{GroupVersion: extra}}})
	}
	if discovery.IsGroupDiscoveryFailedError(err) {
		err = nil // An aggregated API that nothing serves.
	}
	return groups, resources, err
}

// Capabilities returns the Kubernetes version and the API versions for a render without a cluster.
func (box *Sandbox) Capabilities() (kubeVersion string, apiVersions []string, err error) {
	c := capabilities{box.discovery, box}
	info, err := c.ServerVersion()
	if err != nil {
		return "", nil, err
	}
	_, lists, err := c.ServerGroupsAndResources()
	apiVersions = append(apiVersions, box.APIVersions...)
	for _, list := range lists {
		apiVersions = append(apiVersions, list.GroupVersion)
		for _, resource := range list.APIResources {
			apiVersions = append(apiVersions, path.Join(list.GroupVersion, resource.Kind))
		}
	}
	return info.GitVersion, apiVersions, err
}
