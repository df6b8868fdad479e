package object

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

const (
	// A value shorter than this, such as "1" or "app", cannot be told from ordinary text.
	shortestSecret = 4
	// A value shorter than this is masked only as a whole word, so that "true" spares "construe".
	shortestFragment = 8
	// A line of a longer value counts by itself from this length, as the lines of a key do.
	shortestLine = 20
)

// EditedSecret is what an edit writes into a Secret. It is never masked, so that the edit's command works as shown.
// It is JSON, which the server takes in a registry Secret too.
const EditedSecret = `{"edited":true}`

// Secrets remembers the values of Secrets, to mask them wherever else they turn up.
// The zero value is ready, and safe for concurrent use.
type Secrets struct {
	mu    sync.Mutex
	known map[string]bool
	// forms are the spellings of the known values.
	forms  []string
	sorted bool
}

// Learn remembers the values of obj, if it is a Secret.
func (s *Secrets) Learn(obj *unstructured.Unstructured) {
	if !isSecret(obj) {
		return
	}
	for _, value := range Map(obj.Object, "stringData") {
		s.add(scalarText(value))
	}
	for _, value := range Map(obj.Object, "data") {
		text := scalarText(value)
		if plain, err := base64.StdEncoding.DecodeString(text); err == nil {
			text = string(plain)
		}
		s.add(text)
	}
}

// scalarText also spells a number, which is what a template makes of an unquoted PIN.
func scalarText(value any) string {
	switch value.(type) {
	case string, int64, float64:
		return fmt.Sprint(value)
	}
	return ""
}

var sensitiveKey = regexp.MustCompile(`(?i)(password|passwd|secret|token|apikey|api_key|secretkey|accesskey|privatekey)$`)

// LearnValues remembers chart values under keys such as "password", for when no Secret gets rendered.
func (s *Secrets) LearnValues(values map[string]any) {
	for key, value := range values {
		switch value := value.(type) {
		case map[string]any:
			s.LearnValues(value)
		case []any:
			for _, item := range Items(values, key) {
				s.LearnValues(item)
			}
		case string:
			// existingSecret and its like name a Secret, and hold none.
			if sensitiveKey.MatchString(key) && !strings.HasPrefix(key, "existing") {
				s.add(value)
			}
		}
	}
}

// Add remembers these values.
func (s *Secrets) Add(values ...string) {
	for _, value := range values {
		s.add(value)
	}
}

func (s *Secrets) add(value string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(value) < shortestSecret || value == EditedSecret || s.known[value] {
		return
	}
	if s.known == nil {
		s.known = map[string]bool{}
	}
	s.known[value], s.sorted = true, false
	asJSON, _ := json.Marshal(value) // A string always encodes.
	quoted := strconv.Quote(value)
	s.forms = append(s.forms, value, base64.StdEncoding.EncodeToString([]byte(value)),
		string(asJSON[1:len(asJSON)-1]), quoted[1:len(quoted)-1], url.QueryEscape(value))
	if trimmed := strings.TrimSpace(value); len(trimmed) >= shortestSecret {
		s.forms = append(s.forms, trimmed)
	}
	for line := range strings.Lines(value) {
		if line = strings.TrimSpace(line); len(line) >= shortestLine {
			s.forms = append(s.forms, line)
		}
	}
}

// Scrub masks every known value in text, plain, quoted, in a URL or in base64.
func (s *Secrets) Scrub(text string) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.sorted {
		// Longest first, so that a value is not broken up by another that it contains.
		slices.SortFunc(s.forms, func(a, b string) int { return cmp.Or(len(b)-len(a), cmp.Compare(a, b)) })
		s.forms, s.sorted = slices.Compact(s.forms), true
	}
	for _, form := range s.forms {
		if len(form) >= shortestFragment {
			text = strings.ReplaceAll(text, form, Mask)
		} else {
			text = maskWord(text, form)
		}
	}
	return text
}

func maskWord(text, word string) string {
	for from := 0; ; {
		offset := strings.Index(text[from:], word)
		if offset < 0 {
			return text
		}
		start, end := from+offset, from+offset+len(word)
		afterEscape := start >= 2 && text[start-2] == '\\'
		if isAlphanumeric(text, start-1) && !afterEscape || isAlphanumeric(text, end) {
			from = start + 1
			continue
		}
		text, from = text[:start]+Mask+text[end:], start+len(Mask)
	}
}

func isAlphanumeric(text string, i int) bool {
	if i < 0 || i >= len(text) {
		return false
	}
	c := text[i]
	return c >= '0' && c <= '9' || c >= 'a' && c <= 'z' || c >= 'A' && c <= 'Z'
}

func (s *Secrets) scrubValue(value any) any {
	switch value := value.(type) {
	case string:
		return s.Scrub(value)
	case []any:
		scrubbed := make([]any, len(value))
		for i, item := range value {
			scrubbed[i] = s.scrubValue(item)
		}
		return scrubbed
	case map[string]any:
		scrubbed := make(map[string]any, len(value))
		for key, item := range value {
			// One short word of a key stays: ***-password beside a user named admin would only give the name away.
			masked := s.Scrub(key)
			if hidden := len(key) - len(masked) + len(Mask); masked == Mask || hidden > shortestFragment {
				key = masked
			}
			scrubbed[key] = s.scrubValue(item)
		}
		return scrubbed
	}
	return value
}
