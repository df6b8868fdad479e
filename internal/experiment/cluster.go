package experiment

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	chartutil "helm.sh/helm/v4/pkg/chart/v2/util"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/version"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/driftgate/driftgate/internal/object"
	"github.com/driftgate/driftgate/internal/record"
	"github.com/driftgate/driftgate/internal/sandbox"
	"github.com/driftgate/driftgate/internal/source/render"
)

// ClusterDiffersError is a failure that the user's own cluster would not have.
type ClusterDiffersError struct{ Reason string }

func (e *ClusterDiffersError) Error() string { return e.Reason }

const useAnotherCluster = "use --cluster kind or existing with a cluster like yours"

// blameCluster returns a *ClusterDiffersError if the test cluster may be the cause of a failure.
func (r *release) blameCluster(failure *record.Failure, manifests []object.Manifest) error {
	for _, ref := range failure.Refs() {
		if r.Sandbox.Differs(failure.Reasons[ref]) {
			return &ClusterDiffersError{fmt.Sprintf("%s does not fit the test cluster (%s): %s", ref, failure.Reasons[ref], useAnotherCluster)}
		}
	}
	asked := cmp.Or(r.revision.Argo.KubeVersion, r.Sandbox.KubeVersion)
	if asked == "" {
		return nil
	}
	wanted, err := version.ParseGeneric(asked)
	if err != nil {
		return nil // The render has failed for it.
	}
	server, err := r.serverVersion()
	if err != nil || wanted.Minor() == server.Minor() {
		return err
	}
	differs := func(what string) error {
		return &ClusterDiffersError{fmt.Sprintf("the chart was rendered for Kubernetes %s, and the test cluster, %s, lacks %s: %s", wanted, server, what, useAnotherCluster)}
	}
	if wanted.GreaterThan(server) && strings.Contains(failure.Text, undeclared) {
		return differs("one of its fields")
	}
	for _, manifest := range manifests {
		kind := manifest.GroupVersionKind()
		_, err := r.Sandbox.Client(manifest.Unstructured)
		if meta.IsNoMatchError(err) && !sandbox.Custom(kind.GroupKind()) && mayServe(wanted, server, kind) {
			return differs(kind.Kind + " of " + kind.GroupVersion().String())
		}
	}
	return nil
}

// mayServe reports whether another Kubernetes version may have a built-in kind that the server lacks.
func mayServe(other, server *version.Version, kind schema.GroupVersionKind) bool {
	typed, _ := scheme.Scheme.New(kind) // The types of APIs that are long gone are gone too.
	if lifecycle, known := typed.(interface{ APILifecycleRemoved() (int, int) }); known {
		_, removed := lifecycle.APILifecycleRemoved()
		return other.Minor() < uint(removed)
	}
	return other.GreaterThan(server) || strings.Contains(kind.Version, "alpha") || strings.Contains(kind.Version, "beta")
}

func (s Site) serverVersion() (*version.Version, error) {
	text, err := s.Sandbox.ServerVersion()
	if err != nil {
		return nil, err
	}
	return version.ParseGeneric(text)
}

// FitKubeVersion has templates see the newest Kubernetes that the head allows, and if possible its base too, if nobody
// named one and they refuse the server's. It returns that version, or nothing if it changed nothing. base may be nil.
func (s Site) FitKubeVersion(head, base *render.Release) (string, error) {
	if s.Sandbox.KubeVersion != "" || head.Argo.KubeVersion != "" {
		return "", nil
	}
	server, err := s.serverVersion()
	if err != nil {
		return "", err
	}
	fitting := newestAllowed(server, head, base)
	if fitting == nil || fitting.GreaterThan(server) {
		fitting = newestAllowed(server, head)
	}
	switch {
	case fitting == nil || fitting.EqualTo(server):
		return "", nil // If none is allowed, the install says so.
	case fitting.GreaterThan(server):
		return "", &ClusterDiffersError{fmt.Sprintf("the chart needs Kubernetes %s, and the test cluster is %s: %s", head.KubeVersions(), server, useAnotherCluster)}
	}
	s.Sandbox.KubeVersion = fitting.String()
	return fitting.String(), nil
}

// newestAllowed prefers the server's version, then earlier ones, then the next few. It is nil if none is allowed.
func newestAllowed(server *version.Version, releases ...*render.Release) *version.Version {
	const ahead = 10
	candidates := []*version.Version{server}
	for minor := int(server.Minor()); minor >= 0; minor-- {
		candidates = append(candidates, server.WithMinor(uint(minor)).WithPatch(0))
	}
	for step := range uint(ahead) {
		candidates = append(candidates, server.WithMinor(server.Minor()+step+1).WithPatch(0))
	}
	for _, v := range candidates {
		refuses := func(r *render.Release) bool {
			return r != nil && r.KubeVersions() != "" && !chartutil.IsCompatibleRange(r.KubeVersions(), v.String())
		}
		if !slices.ContainsFunc(releases, refuses) {
			return v
		}
	}
	return nil
}
