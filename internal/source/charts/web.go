package charts

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"os"
	"sync"
	"time"

	"helm.sh/helm/v4/pkg/helmpath"
	repo "helm.sh/helm/v4/pkg/repo/v1"
	"oras.land/oras-go/v2/registry/remote/retry"

	"github.com/driftgate/driftgate/internal/unit"
)

// web downloads over HTTP, with the settings of the repositories that the user added to Helm.
type web struct {
	repositories func() []*repo.Entry
}

func newWeb() *web {
	return &web{repositories: sync.OnceValue(func() []*repo.Entry {
		// Most CI machines have no such file; where one is unreadable, a 401 names the fix.
		file, err := repo.LoadFile(cmp.Or(os.Getenv("HELM_REPOSITORY_CONFIG"), helmpath.ConfigPath("repositories.yaml")))
		if err != nil {
			return nil
		}
		return file.Repositories
	})}
}

func (w *web) repositoryURL(name string) string {
	for _, entry := range w.repositories() {
		if entry != nil && entry.Name == name {
			return entry.URL
		}
	}
	return ""
}

// settings are those of the user's closest repository that holds address; blank if none does.
func (w *web) settings(address string) repo.Entry {
	var closest repo.Entry
	for _, entry := range w.repositories() {
		if entry != nil && hasURLPrefix(address, entry.URL) && len(entry.URL) > len(closest.URL) {
			closest = *entry
		}
	}
	return closest
}

// get downloads address on behalf of repository, whose credentials go to its own host alone.
func (w *web) get(ctx context.Context, repository, address string, limit int64) ([]byte, error) {
	ctx, cancel := context.WithTimeout(ctx, downloadTimeout)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return nil, fmt.Errorf("%s is not a valid URL", unit.Redact(address))
	}
	request.Header.Set("User-Agent", "driftgate")
	settings := w.settings(repository)
	if settings.Username != "" && (settings.PassCredentialsAll || sameOrigin(request.URL, settings.URL)) {
		request.SetBasicAuth(settings.Username, settings.Password)
	}
	tlsConfig, err := tlsSettings(settings)
	if err != nil {
		return nil, unavailable(unit.Redact(address), err)
	}
	transport := newTransport(tlsConfig)
	defer transport.CloseIdleConnections()
	response, err := (&http.Client{Transport: retrying(transport), CheckRedirect: guardRedirect}).Do(request)
	if err != nil {
		return nil, unreachable(address, err)
	}
	defer func() { _ = response.Body.Close() }()
	return readBody(address, response, limit)
}

func readBody(address string, response *http.Response, limit int64) ([]byte, error) {
	status := fmt.Sprintf("%d %s", response.StatusCode, http.StatusText(response.StatusCode))
	switch response.StatusCode {
	case http.StatusOK:
	case http.StatusNotFound:
		return nil, fmt.Errorf("%s was %w", unit.Redact(address), ErrNotFound)
	case http.StatusUnauthorized, http.StatusForbidden:
		return nil, unavailable(unit.Redact(address), fmt.Errorf("%s; give its credentials with helm repo add", status))
	default:
		return nil, unavailable(unit.Redact(address), errors.New(status))
	}
	data, err := io.ReadAll(io.LimitReader(response.Body, limit+1))
	if err != nil {
		return nil, unreachable(address, err)
	}
	if int64(len(data)) > limit {
		return nil, fmt.Errorf("%s is larger than the limit of %d MiB", unit.Redact(address), limit>>20)
	}
	return data, nil
}

func unreachable(address string, cause error) error {
	if withURL, ok := errors.AsType[*url.Error](cause); ok {
		cause = withURL.Err
	}
	return unavailable(unit.Redact(address), fmt.Errorf("%w; on a closed network, map it under mirrors in .driftgate.yaml", cause))
}

// guardRedirect is stricter than net/http, which passes credentials on to other ports and to subdomains.
func guardRedirect(next *http.Request, earlier []*http.Request) error {
	if len(earlier) >= 10 {
		return errors.New("too many redirects")
	}
	if !sameOrigin(next.URL, earlier[0].URL.String()) {
		next.Header.Del("Authorization")
	}
	return nil
}

func sameOrigin(a *url.URL, address string) bool {
	b, err := url.Parse(address)
	return err == nil && a.Scheme == b.Scheme && a.Host == b.Host
}

// retrying tries again after an answer such as 503, but not after silence, which has had its time.
func retrying(transport *http.Transport) http.RoundTripper {
	policy := &retry.GenericPolicy{
		Retryable: func(response *http.Response, err error) (bool, error) {
			if err != nil {
				return false, err
			}
			return retry.DefaultPredicate(response, nil)
		},
		Backoff: retry.DefaultBackoff, MinWait: 200 * time.Millisecond, MaxWait: 3 * time.Second, MaxRetry: 5,
	}
	return &retry.Transport{Base: transport, Policy: func() retry.Policy { return policy }}
}

func newTransport(tlsConfig *tls.Config) *http.Transport {
	return &http.Transport{
		Proxy:                 http.ProxyFromEnvironment,
		DialContext:           (&net.Dialer{Timeout: answerTimeout}).DialContext,
		TLSClientConfig:       tlsConfig,
		TLSHandshakeTimeout:   answerTimeout,
		ResponseHeaderTimeout: answerTimeout,
		// Some servers label a .tgz as gzip-encoded, and net/http would then unzip it.
		DisableCompression: true,
	}
}

func tlsSettings(settings repo.Entry) (*tls.Config, error) {
	config := &tls.Config{InsecureSkipVerify: settings.InsecureSkipTLSVerify}
	if settings.CertFile != "" {
		certificate, err := tls.LoadX509KeyPair(settings.CertFile, settings.KeyFile)
		if err != nil {
			return nil, fmt.Errorf("its client certificate: %w", err)
		}
		config.Certificates = []tls.Certificate{certificate}
	}
	if settings.CAFile != "" {
		authorities, err := os.ReadFile(settings.CAFile)
		if err != nil {
			return nil, fmt.Errorf("its CA file: %w", err)
		}
		config.RootCAs = x509.NewCertPool()
		if !config.RootCAs.AppendCertsFromPEM(authorities) {
			return nil, fmt.Errorf("its CA file %s holds no certificate: save it as PEM", settings.CAFile)
		}
	}
	return config, nil
}
