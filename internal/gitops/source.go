package gitops

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/driftgate/driftgate/internal/source/charts"
	"github.com/driftgate/driftgate/internal/unit"
)

const (
	gitRepository    = "GitRepository"
	ociRepository    = "OCIRepository"
	helmRepository   = "HelmRepository"
	externalArtifact = "ExternalArtifact"
)

// source holds the fields of Flux's GitRepository, OCIRepository and HelmRepository that say what is fetched.
type source struct {
	Spec struct {
		URL string `json:"url"`
		Ref struct {
			Tag          string `json:"tag"`
			SemVer       string `json:"semver"`
			SemVerFilter string `json:"semverFilter"`
			Digest       string `json:"digest"`
			Commit       string `json:"commit"`
		} `json:"ref"`
		LayerSelector struct {
			MediaType string `json:"mediaType"`
		} `json:"layerSelector"`
		Ignore string `json:"ignore"`
	} `json:"spec"`
}

// findSource falls back on the rest of the repository, if all sources of that name there agree.
func (c *cluster) findSource(from *origin, referrer object, kind, namespace, name string) (object, error) {
	groupKind := schema.GroupKind{Group: sourceGroup, Kind: kind}
	namespace = cmp.Or(namespace, referrer.effectiveNamespace())
	if o, ok := c.find(referrer, groupKind, namespace, name); ok {
		from.inputs = append(from.inputs, o)
		from.refer(Source, kind, namespace, name, true)
		return o, nil
	}
	var matches []object
	for _, o := range c.index.objects() {
		if o.name == name && o.kind == groupKind && (o.namespace == "" || referrer.namespace == "" || o.namespace == namespace) {
			matches = append(matches, o)
		}
	}
	const absent = "its source, %s %s/%s, is not among the manifests applied with it"
	// The source that flux bootstrap makes need not be in the repository.
	isImplied := name == bootstrapName && kind != helmRepository && (namespace == bootstrapName || referrer.namespace == "" && namespace == metav1.NamespaceDefault)
	from.refer(Source, kind, namespace, name, len(matches) > 0 || isImplied)
	if len(matches) == 0 {
		return object{}, danglingf(absent, kind, namespace, name)
	}
	from.inputs = append(from.inputs, matches...)
	if slices.ContainsFunc(matches, func(o object) bool { return !bytes.Equal(o.json, matches[0].json) }) {
		return object{}, unsupportedf(absent, kind, namespace, name)
	}
	return matches[0], nil
}

func (c *cluster) sourceOf(from *origin, referrer object, kind, namespace, name string) (source, error) {
	o, err := c.findSource(from, referrer, kind, namespace, name)
	if err != nil {
		return source{}, err
	}
	s, err := decode[source](o)
	if err == nil && s.Spec.URL == "" {
		err = errors.New("it has no spec.url")
	}
	if err != nil {
		return source{}, o.orUnknown(fmt.Errorf("%s in %s: %w", o, o.file, err))
	}
	if len(o.unknown) > 0 {
		return source{}, o.lacksVariables("its source " + o.String())
	}
	return s, nil
}

// sourceView gives a source's files if it is this checkout. An exported base has no remotes to compare with,
// so it is when Flux was bootstrapped from it or, failing that knowledge, when the wanted path is here.
func (c *cluster) sourceView(from *origin, referrer object, ref helmv2.CrossNamespaceObjectReference, wanted string) (view, error) {
	if ref.Kind == externalArtifact {
		return c.artifact(from, cmp.Or(ref.Namespace, referrer.effectiveNamespace()), ref.Name)
	}
	base, isHere := c.baseFor(referrer.file, wanted)
	if referrer.owner != nil && referrer.owner.top != "" {
		// Where the repository starts is known by now, and a namesake below that is not meant.
		base, isHere = referrer.owner.top, c.exists(path.Join(referrer.owner.top, wanted))
	}
	isHere = isHere && (wanted != "." || c.isChart(base))
	named, namedErr := c.sourceOf(from, referrer, ref.Kind, ref.Namespace, ref.Name)
	own, ownErr := c.sourceOf(&origin{}, referrer, ref.Kind, bootstrapName, bootstrapName)
	from.repository, from.folder = repositoryKey(named.Spec.URL), wanted
	if ownErr == nil && namedErr == nil {
		isHere = repositoryKey(own.Spec.URL) == from.repository
	}
	switch {
	case isHere || ref.Name == bootstrapName:
		v := view{checkout: c.checkout, base: base}
		if ref.Kind == gitRepository {
			omits := charts.Omitted(string(c.root), unit.Build{GitArtifact: true, Ignore: c.ignoreFiles(base, named.Spec.Ignore)})
			v.omits = func(file string) bool { return omits(filepath.Join(string(c.root), file)) }
		}
		return v, nil
	case from.lacksSource():
		return view{}, danglingf("%s is not in this checkout, nor is its source, %s %s", wanted, ref.Kind, ref.Name)
	}
	return view{}, elsewheref("%s is in %s %s, which is not this repository", wanted, ref.Kind, ref.Name)
}

// repositoryKey is the same for the HTTPS and SSH addresses of one repository.
func repositoryKey(url string) string {
	if _, rest, ok := strings.Cut(url, "://"); ok {
		url = rest
	}
	url = strings.Replace(strings.ToLower(unit.Redact(url)), ":", "/", 1)
	return strings.TrimSuffix(strings.TrimSuffix(url, "/"), ".git")
}
