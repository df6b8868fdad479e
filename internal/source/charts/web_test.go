package charts

import (
	"context"
	"encoding/pem"
	"errors"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	repo "helm.sh/helm/v4/pkg/repo/v1"
)

func TestSilenceIsNotTriedAgain(t *testing.T) {
	var requests atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if requests.Add(1) == 1 && r.URL.Path == "/busy" {
			w.WriteHeader(http.StatusServiceUnavailable)
		}
	}))
	defer server.Close()
	response, err := (&http.Client{Transport: retrying(newTransport(nil))}).Get(server.URL + "/busy")
	must(t, err)
	must(t, response.Body.Close())
	if response.StatusCode != http.StatusOK {
		t.Errorf("a 503 was not tried again: %s", response.Status)
	}

	attempts, silent := 0, newTransport(nil)
	silent.DialContext = func(context.Context, string, string) (net.Conn, error) {
		attempts++
		return nil, os.ErrDeadlineExceeded
	}
	if _, err := (&http.Client{Transport: retrying(silent)}).Get(server.URL); !errors.Is(err, os.ErrDeadlineExceeded) || attempts != 1 {
		t.Errorf("got %v after %d attempts", err, attempts)
	}
}

func TestACAFileWithoutACertificateIsNamed(t *testing.T) {
	server := httptest.NewTLSServer(http.NotFoundHandler())
	defer server.Close()
	raw := server.Certificate().Raw
	for name, c := range map[string]struct {
		content []byte
		refused bool
	}{"PEM": {pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: raw}), false}, "DER": {raw, true}, "empty": {nil, true}} {
		file := filepath.Join(t.TempDir(), "ca.crt")
		if err := os.WriteFile(file, c.content, 0o600); err != nil {
			t.Fatal(err)
		}
		_, err := tlsSettings(repo.Entry{CAFile: file})
		if (err != nil) != c.refused || c.refused && !strings.Contains(err.Error(), file) {
			t.Errorf("%s: got %v", name, err)
		}
	}
}
