package unit

import (
	"errors"
	"fmt"
)

// ErrUnavailable marks a failure that is not the input's fault, such as a repository that
// does not answer. It makes a run incomplete; any other error from discovery is bad input.
var ErrUnavailable = errors.New("unavailable")

// ErrInvalid marks input that was read whole and is itself at fault.
// A base that fails without this mark is taken to be unreadable, not broken.
var ErrInvalid = errors.New("invalid")

type invalid struct{ error }

func (e invalid) Unwrap() []error { return []error{e.error, ErrInvalid} }

// Invalid makes err an ErrInvalid and keeps its text. Nil stays nil.
func Invalid(err error) error {
	if err == nil {
		return nil
	}
	return invalid{err}
}

// Invalidf is fmt.Errorf for an ErrInvalid.
func Invalidf(format string, args ...any) error {
	return invalid{fmt.Errorf(format, args...)}
}
