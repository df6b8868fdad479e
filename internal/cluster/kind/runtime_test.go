package kind

import (
	"encoding/base64"
	"encoding/pem"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"
)

const adminConfFormat = `
apiVersion: v1
kind: Config
clusters: [{name: c, cluster: {server: "https://127.0.0.1:1", certificate-authority-data: %s}}]
contexts: [{name: c, context: {cluster: c, user: u}}]
users: [{name: u, user: {token: fake}}]
`

// fakeRuntime is a machine whose only container runtime is testdata/docker, with an API server on loopback.
type fakeRuntime struct {
	t     *testing.T
	state string
	// untouched are the user's home and the temporary folder, which must be left empty.
	untouched []string
	nodeLists atomic.Int32
}

func newFakeRuntime(t *testing.T) *fakeRuntime {
	t.Helper()
	s := &fakeRuntime{t: t, state: t.TempDir(), untouched: []string{t.TempDir(), t.TempDir()}}
	server := httptest.NewTLSServer(http.HandlerFunc(s.serveAPI))
	t.Cleanup(server.Close)
	authority := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})
	s.must(os.Mkdir(filepath.Join(s.state, "nodes"), 0o700))
	s.write("admin.conf", fmt.Sprintf(adminConfFormat, base64.StdEncoding.EncodeToString(authority)))
	programs, err := filepath.Abs("testdata")
	s.must(err)
	for name, value := range map[string]string{
		"REAL_PATH": os.Getenv("PATH"), "PATH": programs, "STATE": s.state, providerVariable: "",
		"API_PORT": server.URL[strings.LastIndex(server.URL, ":")+1:],
		"HOME":     s.untouched[0], "KUBECONFIG": filepath.Join(s.untouched[0], "config"), "TMPDIR": s.untouched[1],
	} {
		t.Setenv(name, value)
	}
	return s
}

// serveAPI has a node that is ready from the third look on.
func (s *fakeRuntime) serveAPI(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Content-Type", "application/json")
	if r.URL.Path != "/api/v1/nodes" {
		_, _ = fmt.Fprint(w, `{"apiVersion": "v1", "kind": "ServiceAccount"}`)
		return
	}
	status := "False"
	if s.nodeLists.Add(1) >= 3 {
		status = "True"
	}
	_, _ = fmt.Fprintf(w, `{"apiVersion": "v1", "kind": "NodeList", "items": [{"status": {"conditions": [{"type": "Ready", "status": %q}]}}]}`, status)
}

func (s *fakeRuntime) must(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatal(err)
	}
}

func (s *fakeRuntime) write(name, content string) {
	s.t.Helper()
	s.must(os.WriteFile(filepath.Join(s.state, name), []byte(content), 0o600))
}

func (s *fakeRuntime) read(name string) string {
	data, _ := os.ReadFile(filepath.Join(s.state, name))
	return string(data)
}

// whenHanging runs the functions, in the background, once the fake runtime has reached the command in $HANG.
func (s *fakeRuntime) whenHanging(functions ...func()) {
	go func() {
		for s.t.Context().Err() == nil {
			if _, err := os.Stat(filepath.Join(s.state, "hanging")); err == nil {
				for _, function := range functions {
					function()
				}
				return
			}
			time.Sleep(10 * time.Millisecond)
		}
	}()
}

func (s *fakeRuntime) wantNodes(count int) {
	s.t.Helper()
	if nodes, _ := os.ReadDir(filepath.Join(s.state, "nodes")); len(nodes) != count {
		s.t.Errorf("got nodes %v, want %d", nodes, count)
	}
}

func (s *fakeRuntime) wantLeft(nodes int) {
	s.t.Helper()
	s.wantNodes(nodes)
	for _, dir := range s.untouched {
		if files, _ := os.ReadDir(dir); len(files) > 0 {
			s.t.Errorf("%v left in %s", files, dir)
		}
	}
}

func wantText(t *testing.T, got string, wants ...string) {
	t.Helper()
	for _, want := range wants {
		if !strings.Contains(got, want) {
			t.Errorf("want %q in:\n%s", want, got)
		}
	}
}
