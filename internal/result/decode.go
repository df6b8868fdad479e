package result

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
)

const howToSave = "save one with --output json=FILE"

// Decode reads a saved result, which may come from anyone. Its outcome is for the gate to work out afresh.
func Decode(data []byte) (Result, error) {
	data = bytes.TrimPrefix(data, []byte("\ufeff"))
	// The schema is read first: in a newer one, any other field may have another type.
	var head struct {
		Schema int `json:"schema"`
	}
	if err := json.Unmarshal(data, &head); err != nil {
		return Result{}, explain(data, err)
	}
	if head.Schema > Schema {
		return Result{}, fmt.Errorf("the result has schema %d, and this driftgate reads schema %d: upgrade driftgate", head.Schema, Schema)
	}
	var r Result
	if err := json.Unmarshal(data, &r); err != nil {
		return Result{}, explain(data, err)
	}
	if r.Schema != Schema || r.Targets == nil {
		return Result{}, fmt.Errorf(`not a driftgate result, which has "schema": %d and "targets": %s`, Schema, howToSave)
	}
	r.FailOn = cmp.Or(r.FailOn, FailOnError)
	if err := r.validate(); err != nil {
		return Result{}, fmt.Errorf("%w: the file is damaged, or from a newer driftgate", err)
	}
	return r, nil
}

func explain(data []byte, err error) error {
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		line := bytes.Count(data[:min(int(syntax.Offset), len(data))], []byte("\n")) + 1
		return fmt.Errorf("not JSON (line %d: %w): %s", line, err, howToSave)
	}
	if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return fmt.Errorf("not a driftgate result (%s is a JSON %.40s): %s", cmp.Or(mismatch.Field, "the document"), mismatch.Value, howToSave)
	}
	return fmt.Errorf("not a driftgate result (%w): %s", err, howToSave)
}

// validate refuses the values that the gate would not know, and so would let pass.
func (r Result) validate() error {
	if s := r.Shard; s != nil && (s.Index < 1 || s.Index > s.Count) {
		return fmt.Errorf("there is no shard %d of %d", s.Index, s.Count)
	}
	for _, t := range r.Targets {
		if err := t.validate(); err != nil {
			return fmt.Errorf("target %.80q: %w", t.Name, err)
		}
	}
	if err := (Target{Findings: r.Findings}).validate(); err != nil {
		return err
	}
	return oneOf("failOn", r.FailOn, FailOnError, FailOnWarning, FailNever)
}

func (t Target) validate() error {
	for _, f := range t.Findings {
		if f.Rule == "" {
			return errors.New("a finding names no rule")
		}
		if err := cmp.Or(oneOf("severity", f.Severity, Error, Warning), oneOf("state", f.State, New, Existing, Fixed, Waived)); err != nil {
			return err
		}
	}
	for _, trial := range t.Trials {
		if err := oneOf("verdict", trial.Verdict, Converged, Survived, Stuck, Flapping, Reported, Ignored); err != nil {
			return err
		}
	}
	return nil
}

func oneOf[T ~string](field string, value T, known ...T) error {
	if slices.Contains(known, value) {
		return nil
	}
	return fmt.Errorf("%s is %.40q, not one of %q", field, value, known)
}
