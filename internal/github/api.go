package github

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	gh "github.com/google/go-github/v60/github"
)

const (
	requestTimeout = 30 * time.Second
	maxAttempts    = 4
	// maxTotalWait bounds what a comment may add to a job: a limit can last an hour.
	maxTotalWait = 4 * time.Minute
	pageSize     = 100
)

func (r *Run) token() string {
	return cmp.Or(r.input("token"), r.action.Getenv("GITHUB_TOKEN"), r.action.Getenv("GH_TOKEN"))
}

func (r *Run) client() (*gh.Client, error) {
	if r.token() == "" {
		return nil, errors.New("there is no token: set the input token, or GITHUB_TOKEN")
	}
	base, err := url.Parse(strings.TrimSuffix(cmp.Or(r.action.Getenv("GITHUB_API_URL"), "https://api.github.com"), "/") + "/")
	if err != nil {
		return nil, fmt.Errorf("GITHUB_API_URL: %w", err)
	}
	client := gh.NewClient(&http.Client{Timeout: requestTimeout, CheckRedirect: stayOnHost}).WithAuthToken(r.token())
	client.BaseURL = base
	return client, nil
}

var errRedirect = errors.New("the API redirects to another host, or without end")

// stayOnHost keeps the token from other hosts: go-github adds it to every request.
func stayOnHost(next *http.Request, via []*http.Request) error {
	if first := via[0].URL; next.URL.Host != first.Host || next.URL.Scheme != first.Scheme || len(via) > 5 {
		return errRedirect
	}
	return nil
}

// withAPI repeats a whole operation, never one request: a write that seemed to fail may have
// happened. Each attempt gets a new client, since go-github refuses by itself after a limit.
func (r *Run) withAPI(ctx context.Context, operation func(*gh.Client) error) error {
	var waited time.Duration
	for attempt := 0; ; attempt++ {
		client, err := r.client()
		if err != nil {
			return err
		}
		err = operation(client)
		wait, transient := retryDelay(err, attempt)
		waited += wait
		if !transient || attempt+1 == maxAttempts || waited > maxTotalWait {
			return err
		}
		if err := r.sleep(ctx, wait); err != nil {
			return err
		}
	}
}

// refusal is the answer behind an error, whichever of its types go-github chose for it.
func refusal(err error) (response *http.Response, message string) {
	if e, ok := errors.AsType[*gh.RateLimitError](err); ok {
		return e.Response, "rate limit"
	}
	if e, ok := errors.AsType[*gh.AbuseRateLimitError](err); ok {
		return e.Response, "rate limit"
	}
	if e, ok := errors.AsType[*gh.ErrorResponse](err); ok {
		return e.Response, e.Message
	}
	return nil, ""
}

func rateLimited(response *http.Response, message string) bool {
	return response.StatusCode == http.StatusTooManyRequests || response.StatusCode == http.StatusForbidden &&
		(response.Header.Get("Retry-After") != "" || strings.Contains(strings.ToLower(message), "rate limit"))
}

// denied reports whether the token lacks a permission, as a fork's does.
func denied(err error) bool {
	response, message := refusal(err)
	return response != nil && response.StatusCode == http.StatusForbidden && !rateLimited(response, message)
}

func retryDelay(err error, attempt int) (wait time.Duration, transient bool) {
	response, message := refusal(err)
	switch {
	case response == nil:
		_, lost := errors.AsType[*url.Error](err)
		return time.Second << attempt, lost && !errors.Is(err, errRedirect)
	case rateLimited(response, message):
		return limitDelay(response.Header, attempt), true
	}
	return time.Second << attempt, response.StatusCode >= http.StatusInternalServerError
}

func limitDelay(header http.Header, attempt int) time.Duration {
	if seconds, err := strconv.ParseUint(header.Get("Retry-After"), 10, 31); err == nil {
		return time.Duration(seconds) * time.Second
	}
	if reset, err := strconv.ParseUint(header.Get("X-RateLimit-Reset"), 10, 32); err == nil && header.Get("X-RateLimit-Remaining") == "0" {
		return max(time.Until(time.Unix(int64(reset), 0)), 0) + time.Second
	}
	return time.Minute << attempt
}

// allPages follows a listing to its end.
func allPages[T any](list func(gh.ListOptions) ([]T, *gh.Response, error)) ([]T, error) {
	var all []T
	for page := 1; ; {
		items, response, err := list(gh.ListOptions{Page: page, PerPage: pageSize})
		if err != nil {
			return nil, err
		}
		all = append(all, items...)
		if response.NextPage <= page {
			return all, nil
		}
		page = response.NextPage
	}
}
