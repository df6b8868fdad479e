package gitops

import (
	"errors"
	"fmt"
	"strings"
)

// skip is the reason why something that is not known to be invalid cannot be checked.
type skip struct {
	error
	state State
}

func unsupportedf(format string, args ...any) error {
	return skip{fmt.Errorf(format, args...), Unsupported}
}

func danglingf(format string, args ...any) error { return skip{fmt.Errorf(format, args...), Dangling} }

func elsewheref(format string, args ...any) error {
	return skip{fmt.Errorf(format, args...), Elsewhere}
}

func stateOf(err error) State {
	if skipped, ok := errors.AsType[skip](err); ok {
		return skipped.state
	}
	if err != nil {
		return Invalid
	}
	return Resolved
}

func isSkip(err error) bool { return errors.As(err, &skip{}) }

// asSkip is for a fault in something that would not be checked anyway. It then fails only the change that brings it.
func asSkip(err error) error {
	if err == nil || isSkip(err) {
		return err
	}
	return skip{err, Dangling}
}

// orUnknown excuses an error in an object that was made without some of its variables.
func (o object) orUnknown(err error) error {
	if len(o.unknown) == 0 || isSkip(err) {
		return err
	}
	return o.lacksVariables("it")
}

func (o object) lacksVariables(subject string) error {
	err := fmt.Errorf("%s cannot be read without %s", subject, strings.Join(o.unknown, ", "))
	if o.undefined {
		return skip{err, Dangling}
	}
	return skip{err, Unsupported}
}
