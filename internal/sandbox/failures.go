package sandbox

import (
	"fmt"
	"net/http"
	"regexp"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

var (
	// The server also answers 500 to an object that it cannot apply, so the code alone does not tell.
	storageFailure = regexp.MustCompile(`etcdserver: [^r]|etcdserver: request timed out|rpc error: code = [^R]|context deadline exceeded|no space left`)
	deniedByRBAC   = regexp.MustCompile(`User ".*" cannot |attempting to grant RBAC permissions`)
)

// noteFailure tells a refusal, which is about the object, from a failure, which is about the cluster.
func (g *guard) noteFailure(subject Item, writes bool, response *http.Response) error {
	code := response.StatusCode
	if code == http.StatusNotFound && !writes || code == http.StatusTooManyRequests {
		return nil
	}
	body, err := responseBody(response)
	if err != nil {
		return err
	}
	status := statusOf(response, body)
	if err := strayBan(status.Message); err != nil {
		g.sandbox.journal.fail(err)
		return nil
	}
	switch {
	case !g.sandbox.RealPods() && strings.Contains(status.Message, "conversion webhook for"):
		g.sandbox.journal.fail(fmt.Errorf("%s need their conversion webhook, which only --pods real runs: or write them in the CRD's storage version", subject.Resource))
	case code > http.StatusInternalServerError, code == http.StatusUnauthorized,
		code == http.StatusInternalServerError && storageFailure.MatchString(status.Message),
		code == http.StatusForbidden && deniedByRBAC.MatchString(status.Message):
		g.sandbox.journal.fail(fmt.Errorf("the cluster failed a request for %s (%s): %s", subject.Resource, response.Status, status.Message))
	case writes && status.Reason != metav1.StatusReasonAlreadyExists && (code != http.StatusNotFound || response.Request.Method != http.MethodDelete):
		g.sandbox.journal.refuse(subject, status.Message)
	}
	return nil
}
