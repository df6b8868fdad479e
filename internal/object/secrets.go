package object

import (
	"encoding/base64"
	"fmt"
	"iter"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/driftgate/driftgate/internal/mask"
)

const (
	// A field's number up to this length is a port or a count, even if a Secret holds the same digits.
	longestPlainNumber = 5
	// A key or a sentence keeps a word up to this length, even if a Secret holds it.
	longestPlainWord = 8
)

// EditedSecret is what an edit writes into a Secret. It is never masked, so that the edit's command works as shown.
// It is JSON, which the server takes in a registry Secret too.
const EditedSecret = `{"edited":true}`

// Secrets remembers the values of Secrets, to mask them wherever else they turn up.
// The zero value is ready, and safe for concurrent use.
type Secrets struct {
	mu    sync.RWMutex
	index mask.Index
}

// Learn remembers the values of obj, if it is a Secret, and that its name is public.
func (s *Secrets) Learn(obj *unstructured.Unstructured) {
	if obj != nil {
		s.Public(obj.GetName())
	}
	for key, value := range SecretData(obj) {
		if !mask.Port(key, value) {
			s.Add(value)
		}
	}
	if isSecret(obj) {
		for _, section := range []string{"stringData", "data"} {
			for _, value := range Map(obj.Object, section) {
				s.Add(nestedTexts(value)...)
			}
		}
	}
}

// nestedTexts returns what a list or a map holds. An unquoted value in brackets or braces becomes one, and the server quotes it.
func nestedTexts(value any) []string {
	items, _ := value.([]any)
	fields, _ := value.(map[string]any)
	for key, field := range fields {
		if field == nil {
			field = key
		}
		items = append(items, field)
	}
	var texts []string
	for _, item := range items {
		texts = append(append(texts, scalarText(item)), nestedTexts(item)...)
	}
	return texts
}

// SecretData yields a Secret's keys with their decoded values, and nothing for any other object.
func SecretData(obj *unstructured.Unstructured) iter.Seq2[string, string] {
	return func(yield func(key, value string) bool) {
		if !isSecret(obj) {
			return
		}
		for _, section := range []string{"stringData", "data"} {
			for key, value := range Map(obj.Object, section) {
				text := scalarText(value)
				if plain, err := base64.StdEncoding.DecodeString(text); section == "data" && err == nil {
					text = string(plain)
				}
				if !yield(key, text) {
					return
				}
			}
		}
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

// LearnValues remembers chart values under keys such as "password", wherever they go.
// It is a fallback, for a value that no Secret takes with the present settings.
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
				s.Add(value)
			}
		}
	}
}

// Public names what every report shows anyway, such as the release or an object. To mask such a name because
// a Secret holds it too would spoil each diff, and tell what the Secret holds. A name that looks random is not trusted.
func (s *Secrets) Public(names ...string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, name := range names {
		if !mask.Random(name) {
			s.index.Spare(name)
		}
	}
}

// Add remembers these values.
func (s *Secrets) Add(values ...string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, value := range values {
		if value != EditedSecret {
			s.index.Add(value)
		}
	}
}

// Scrub masks every known value in text, also where it is quoted, encoded or cut short.
func (s *Secrets) Scrub(text string) string {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return s.index.Hide(text)
}

// ScrubProse is for a key, a field's path or a sentence of our own. One short word of these stays:
// ***-password beside a user named admin would only give the name away.
func (s *Secrets) ScrubProse(text string) string {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return s.index.HideLongerThan(longestPlainWord, text)
}

func (s *Secrets) scrubValue(value any) any {
	switch value := value.(type) {
	case string:
		return s.Scrub(value)
	case int64, float64:
		if text := scalarText(value); len(text) > longestPlainNumber && s.Scrub(text) != text {
			return Mask
		}
	case []any:
		scrubbed := make([]any, len(value))
		for i, item := range value {
			scrubbed[i] = s.scrubValue(item)
		}
		return scrubbed
	case map[string]any:
		scrubbed := make(map[string]any, len(value))
		// In order, since two keys may be masked to one.
		for _, key := range slices.Sorted(maps.Keys(value)) {
			item := value[key]
			if s.Scrub(key) == Mask {
				key = Mask
			}
			scrubbed[s.ScrubProse(key)] = s.scrubValue(item)
		}
		return scrubbed
	}
	return value
}
