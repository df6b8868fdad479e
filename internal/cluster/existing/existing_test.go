package existing

import (
	"context"
	"encoding/pem"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

const kubeconfigFormat = `
apiVersion: v1
kind: Config
current-context: test
contexts:
  - {name: test, context: {cluster: test, user: test}}
  - {name: production, context: {cluster: test, user: production}}
clusters:
  - {name: test, cluster: {server: %q, certificate-authority: ca.crt}}
users:
  - {name: test, user: {tokenFile: token}}
  - {name: production, user: {token: production-token}}
`

func write(t *testing.T, path, content string) {
	t.Helper()
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
}

// serve starts an API server that knows one token, and writes a kubeconfig for it that names two files.
func serve(t *testing.T) (*httptest.Server, string) {
	t.Helper()
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "Bearer good-token" {
			http.Error(w, "who are you", http.StatusUnauthorized)
			return
		}
		w.Header().Set("Content-Type", "application/json")
		_, _ = fmt.Fprint(w, `{"apiVersion": "v1", "kind": "NamespaceList"}`)
	}))
	t.Cleanup(server.Close)
	dir := t.TempDir()
	write(t, filepath.Join(dir, "ca.crt"), string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})))
	write(t, filepath.Join(dir, "token"), "good-token\n")
	write(t, filepath.Join(dir, "config"), fmt.Sprintf(kubeconfigFormat, server.URL))
	return server, filepath.Join(dir, "config")
}

func TestAccessIsWholeAndHoldsOnlyTheCurrentContext(t *testing.T) {
	_, path := serve(t)
	started, err := Starter(path)(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	access := started.Access()
	if access.Disposable || strings.Contains(string(access.Kubeconfig), "production") {
		t.Errorf("disposable: %v, kubeconfig:\n%s", access.Disposable, access.Kubeconfig)
	}
	if err := os.RemoveAll(filepath.Dir(path)); err != nil {
		t.Fatal(err)
	}
	if err := errors.Join(probe(t.Context(), access.Kubeconfig), started.Close()); err != nil {
		t.Errorf("with the files gone: %v", err)
	}
}

func TestAnUnusableServerFailsTheStartButNotValidation(t *testing.T) {
	for name, spoil := range map[string]func(*httptest.Server, string){
		"down":        func(server *httptest.Server, _ string) { server.Close() },
		"wrong token": func(_ *httptest.Server, dir string) { write(t, filepath.Join(dir, "token"), "stale") },
	} {
		server, path := serve(t)
		spoil(server, filepath.Dir(path))
		if err := Validate(path); err != nil {
			t.Errorf("%s: %v", name, err)
		}
		if _, err := Starter(path)(t.Context()); err == nil || !strings.Contains(err.Error(), server.URL) {
			t.Errorf("%s: got %v, want an error that names the server", name, err)
		}
	}
}

func TestCancel(t *testing.T) {
	_, path := serve(t)
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := Starter(path)(ctx); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func TestBadFilesAreRefusedWhateverTheEnvironmentOffers(t *testing.T) {
	server, good := serve(t)
	t.Setenv("KUBECONFIG", good)
	whole := fmt.Sprintf(kubeconfigFormat, server.URL)
	for content, want := range map[string]string{
		"":                                "no current context",
		"[1, 2":                           "yaml",
		"[1, 2]":                          "cannot unmarshal",
		fmt.Sprintf(kubeconfigFormat, ""): "no server",
		strings.Replace(whole, "current-context: test", "current-context: gone", 1): "gone",
		strings.Replace(whole, "ca.crt", "lost.crt", 1):                             "lost.crt",
		strings.Replace(whole, "tokenFile: token", "tokenFile: lost-token", 1):      "lost-token",
	} {
		path := filepath.Join(filepath.Dir(good), "bad")
		write(t, path, content)
		if err := Validate(path); err == nil || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), path) {
			t.Errorf("got %v, want %q and the file's name", err, want)
		}
	}
	for path, want := range map[string]string{"": "--kubeconfig", good + ".missing": "no such file"} {
		if _, err := Starter(path)(t.Context()); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", path, err, want)
		}
	}
}
