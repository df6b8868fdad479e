package charts

import (
	"context"
	"errors"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"sync/atomic"
	"testing"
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
