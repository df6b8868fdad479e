package charts

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"
	ocispec "github.com/opencontainers/image-spec/specs-go/v1"
	"helm.sh/helm/v4/pkg/helmpath"
	"helm.sh/helm/v4/pkg/registry"
	"oras.land/oras-go/v2"
	"oras.land/oras-go/v2/content"
	"oras.land/oras-go/v2/errdef"
	"oras.land/oras-go/v2/registry/remote"
	"oras.land/oras-go/v2/registry/remote/auth"
	"oras.land/oras-go/v2/registry/remote/credentials"
	"oras.land/oras-go/v2/registry/remote/errcode"

	"github.com/driftgate/driftgate/internal/unit"
)

// ociClient uses ORAS as Helm does. Helm's own client takes no context, and drops tags such as v1.2.3.
type ociClient struct {
	auth *auth.Client
}

func newOCIClient() (*ociClient, error) {
	file := cmp.Or(os.Getenv("HELM_REGISTRY_CONFIG"), helmpath.ConfigPath(registry.CredentialsFileBasename))
	helmLogins, err := credentials.NewStore(file, credentials.StoreOptions{DetectDefaultNativeStore: true})
	if err != nil {
		return nil, unavailable("Helm's registry login file", err)
	}
	var logins credentials.Store = helmLogins
	if dockerLogins, err := credentials.NewStoreFromDocker(credentials.StoreOptions{}); err == nil {
		logins = credentials.NewStoreWithFallbacks(helmLogins, dockerLogins)
	}
	client := &auth.Client{
		Client:     &http.Client{Transport: retrying(newTransport(nil))},
		Cache:      auth.NewCache(),
		Credential: credentials.Credential(logins),
	}
	client.SetUserAgent("driftgate")
	return &ociClient{auth: client}, nil
}

// ociCatalog is a chart in a registry.
type ociCatalog struct {
	address    string
	repository *remote.Repository
	tags       once[[]string]
}

func (c *ociClient) catalog(address string) (catalog, error) {
	repository, err := remote.NewRepository(strings.TrimPrefix(address, ociScheme))
	if err != nil {
		return nil, unit.Invalidf("%s is not a valid OCI reference; write oci://HOST/PATH/NAME in lower case", unit.Redact(address))
	}
	repository.Client = c.auth
	repository.PlainHTTP = isLoopback(repository.Reference.Registry)
	return &ociCatalog{address: address, repository: repository}, nil
}

func isLoopback(host string) bool {
	if name, _, err := net.SplitHostPort(host); err == nil {
		host = name
	}
	return host == "localhost" || net.ParseIP(strings.Trim(host, "[]")).IsLoopback()
}

func (c *ociCatalog) versions(ctx context.Context) ([]string, error) {
	return c.tags.do(ctx, "", func() ([]string, error) {
		ctx, cancel := context.WithTimeout(ctx, downloadTimeout)
		defer cancel()
		var versions []string
		err := c.repository.Tags(ctx, "", func(tags []string) error {
			for _, tag := range tags {
				// A tag cannot hold "+", so Helm writes "_".
				versions = append(versions, strings.ReplaceAll(tag, "_", "+"))
			}
			return nil
		})
		return versions, c.explain(c.address, err)
	})
}

func (c *ociCatalog) resolve(ctx context.Context, wanted string, how unit.Artifact) (string, error) {
	_, notExact := semver.StrictNewVersion(wanted)
	_, notRange := semver.NewConstraint(wanted)
	if how.IsTag || !how.IsRange && wanted != "" && (notExact == nil || notRange != nil) {
		return wanted, nil // A version, a plain tag or a digest needs no listing.
	}
	published, err := c.versions(ctx)
	if err != nil {
		return "", err
	}
	return resolveAmong(published, wanted, how.TagFilter, c.address)
}

func (c *ociCatalog) archive(ctx context.Context, version string, how unit.Artifact) ([]byte, error) {
	ctx, cancel := context.WithTimeout(ctx, downloadTimeout)
	defer cancel()
	name := c.address + "@" + version
	_, data, err := oras.FetchBytes(ctx, c.repository, strings.ReplaceAll(version, "+", "_"), oras.DefaultFetchBytesOptions)
	if err != nil {
		return nil, c.explain(name, err)
	}
	var manifest ocispec.Manifest
	if err := json.Unmarshal(data, &manifest); err != nil {
		return nil, unavailable(name, fmt.Errorf("its manifest is not JSON: %w", err))
	}
	i := slices.IndexFunc(manifest.Layers, func(layer ocispec.Descriptor) bool { return takesLayer(how, layer.MediaType) })
	switch {
	case i < 0 && how.MediaType != "":
		return nil, unit.Invalidf("%s has no layer of the type %s; fix spec.layerSelector.mediaType", name, how.MediaType)
	case i < 0:
		return nil, fmt.Errorf("%s is %w; name one that helm push made", name, ErrNoChart)
	case manifest.Layers[i].MediaType == registry.ProvLayerMediaType:
		return nil, unit.Invalidf("the layer that Flux takes from %s is the chart's signature; set spec.layerSelector.mediaType to %s", name, registry.ChartLayerMediaType)
	case manifest.Layers[i].Size > maxChartSize:
		return nil, fmt.Errorf("%s: %w", name, errTooLarge)
	}
	data, err = content.FetchAll(ctx, c.repository, manifest.Layers[i])
	if err != nil {
		return nil, unreachable(name, err)
	}
	return data, nil
}

func takesLayer(how unit.Artifact, mediaType string) bool {
	if how.ByFlux {
		return how.MediaType == "" || how.MediaType == mediaType
	}
	return mediaType == registry.ChartLayerMediaType || mediaType == registry.LegacyChartLayerMediaType
}

// explain keeps a definite 404 apart from everything else: a 403 may hide a chart that exists.
func (c *ociCatalog) explain(name string, err error) error {
	status := 0
	// A token service's 404 says nothing about the chart.
	if response, ok := errors.AsType[*errcode.ErrorResponse](err); ok && strings.Contains(response.URL.Path, c.repository.Reference.Repository) {
		status = response.StatusCode
	}
	switch {
	case err == nil:
		return nil
	case status == http.StatusNotFound, errors.Is(err, errdef.ErrNotFound):
		return unit.Invalidf("%s was %w", name, ErrNotFound)
	case errors.Is(err, errdef.ErrInvalidReference):
		return unit.Invalidf("%s: that is neither a version, a range, a tag nor a digest", name)
	case isDenied(err):
		return unavailable(name, errors.New("access was denied, which some registries also answer for a chart that does not exist; log in with helm registry login"))
	}
	return unreachable(name, err)
}

func isDenied(err error) bool {
	response, ok := errors.AsType[*errcode.ErrorResponse](err)
	return errors.Is(err, auth.ErrBasicCredentialNotFound) ||
		ok && (response.StatusCode == http.StatusUnauthorized || response.StatusCode == http.StatusForbidden)
}
