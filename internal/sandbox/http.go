package sandbox

import (
	"bytes"
	"encoding/json"
	"io"
	"net/http"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	utiljson "k8s.io/apimachinery/pkg/util/json"
)

// header is what the guard reads of an object.
type header struct {
	Kind     string `json:"kind"`
	Metadata struct {
		Name         string `json:"name"`
		GenerateName string `json:"generateName"`
	} `json:"metadata"`
}

// headerIn heeds the case of keys, as the server does.
func headerIn(body []byte) header {
	var h header
	_ = utiljson.Unmarshal(body, &h) // What is not an object has none.
	return h
}

// requestBody returns a copy. client-go always sends bodies that can be read again.
func requestBody(request *http.Request) []byte {
	if request.GetBody == nil {
		return nil
	}
	reader, err := request.GetBody()
	if err != nil {
		return nil
	}
	body, _ := io.ReadAll(reader) // It is in memory.
	return body
}

// responseBody reads the body, and leaves it there to be read again.
func responseBody(response *http.Response) ([]byte, error) {
	body, err := io.ReadAll(response.Body)
	_ = response.Body.Close()
	response.Body = io.NopCloser(bytes.NewReader(body))
	return body, err
}

// rewound returns the request with its body unread, so that it can be sent once more.
func rewound(request *http.Request) *http.Request {
	if request.GetBody == nil || request.ContentLength == 0 {
		return request
	}
	return withBody(request, requestBody(request))
}

func withBody(request *http.Request, body []byte) *http.Request {
	request = request.Clone(request.Context())
	request.GetBody = func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(body)), nil }
	request.Body, request.ContentLength = io.NopCloser(bytes.NewReader(body)), int64(len(body))
	return request
}

// statusOf returns the server's account of a failure. A proxy in front of it gives none.
func statusOf(response *http.Response, body []byte) metav1.Status {
	var status metav1.Status
	if json.Unmarshal(body, &status) != nil {
		status.Message = response.Status
	}
	return status
}
