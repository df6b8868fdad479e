package lab

import (
	"errors"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/driftgate/driftgate/internal/object"
	"github.com/driftgate/driftgate/internal/result"
	"github.com/driftgate/driftgate/internal/sandbox"
	"github.com/driftgate/driftgate/internal/source/locate"
)

// Failure is an action that failed because of the chart.
type Failure struct {
	// Reasons has the server's words for each object that it refused. A failure
	// that is about no one object, such as a template's, is under the chart's Ref.
	Reasons map[object.Ref]string
	// Text is the reconciler's whole error, which may hold secrets.
	Text string
}

func (f *Failure) Error() string {
	ref := object.Sorted(f.Reasons)[0]
	return ref.String() + ": " + f.Reasons[ref]
}

// AsFailure parts the error of an action: the chart's failure, or any other.
func AsFailure(err error) (*Failure, error) {
	if failure, ok := errors.AsType[*Failure](err); ok {
		return failure, nil
	}
	return nil, err
}

// ChartRef stands for the release as a whole.
func (s *Session) ChartRef() object.Ref {
	return object.Ref{GroupKind: schema.GroupKind{Kind: "Chart"}, Name: s.Release.Chart.Name}
}

// Attempt runs a reconciler's action, and returns its error as a *Failure unless the cluster was at fault.
func (s *Session) Attempt(action func() error) error {
	s.Sandbox.TakeRefusals()
	err := action()
	if fault := s.Sandbox.ClusterErr(); fault != nil || err == nil {
		return fault
	}
	reasons := s.Sandbox.TakeRefusals()
	for ref, reason := range reasons {
		if strings.HasPrefix(ref.Name, "sh.helm.release.") || ref.Name == "" {
			delete(reasons, ref)
			reasons[s.ChartRef()] = reason
		}
	}
	addNotReady(err, reasons)
	if len(reasons) == 0 {
		reasons[s.ChartRef()] = s.Sandbox.Shorten(err.Error())
	}
	return &Failure{Reasons: reasons, Text: err.Error()}
}

func addNotReady(err error, reasons map[object.Ref]string) {
	switch err := err.(type) { //nolint:errorlint // It walks the whole tree; errors.As stops at the first.
	case *sandbox.NotReadyError:
		reasons[err.Ref] = "not ready: " + err.Reason
	case interface{ Unwrap() error }:
		addNotReady(err.Unwrap(), reasons)
	case interface{ Unwrap() []error }:
		for _, inner := range err.Unwrap() {
			addNotReady(inner, reasons)
		}
	}
}

// FindFailure records a finding about one object of a failure, pointing at what the error names.
func (s *Session) FindFailure(ref object.Ref, failure *Failure, f result.Finding) {
	f.Detail = failure.Reasons[ref]
	if file, line, found := locate.InError(failure.Text); found && ref == s.ChartRef() {
		f.File, f.Line = s.FileName(file), line
	} else if field, found := locate.FieldInError(f.Detail); found {
		if place, found := s.Locate(ref, field); found {
			f.File, f.Line = s.FileName(place.File.Path), place.Line
		}
	}
	s.Find(ref, nil, f)
}

// Locate returns the template line behind a field of an object or, without a path, behind the object.
func (s *Session) Locate(ref object.Ref, field object.Path) (locate.Place, bool) {
	template, partials := s.Release.Templates(s.sources[ref])
	if template == nil {
		return locate.Place{}, false
	}
	return locate.Field(*template, partials, ref, field), true
}

// FileName is how the user finds a file of the chart.
func (s *Session) FileName(inChart string) string { return s.Release.Path(inChart) }
