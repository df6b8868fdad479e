package experiment

import (
	"context"
	"errors"
	"regexp"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/driftgate/driftgate/internal/object"
	"github.com/driftgate/driftgate/internal/record"
	"github.com/driftgate/driftgate/internal/sandbox"
)

// attempt runs a reconciler's action. It returns the chart's failure or, if the cluster was the cause, an error.
func (r *release) attempt(ctx context.Context, action func() error) (*record.Failure, error) {
	r.Sandbox.TakeRefusals()
	refusal := action()
	err := errors.Join(r.Sandbox.ClusterErr(), context.Cause(ctx))
	if err != nil || refusal == nil {
		return nil, err
	}
	manifests := slices.Concat(r.offline.All(), r.reconciler.Manifests())
	failure := &record.Failure{Reasons: r.reasons(refusal, manifests), Text: refusal.Error(), Unrendered: len(r.offline.All()) == 0}
	if err := r.blameCluster(failure, manifests); err != nil {
		return nil, err
	}
	return failure, r.listUnknownFields(ctx, failure, object.SetOf(manifests))
}

// notOwned is how Helm names an object that it will not take over. It sends no write, so the sandbox sees no refusal.
var notOwned = regexp.MustCompile(`(\w+) "([^"]+)" in namespace "([^"]*)" exists and cannot be imported`)

func (r *release) reasons(refusal error, manifests []object.Manifest) map[object.Ref]string {
	whole := r.revision.Describe().Ref()
	reasons := map[object.Ref]string{}
	refused := r.Sandbox.TakeRefusals()
	for _, ref := range object.Sorted(refused) {
		if strings.HasPrefix(ref.Name, "sh.helm.release.") || ref.Name == "" {
			reasons[whole] = refused[ref]
		} else {
			reasons[ref] = refused[ref]
		}
	}
	addNotReady(refusal, reasons)
	if len(reasons) > 0 {
		return reasons
	}
	if match := notOwned.FindStringSubmatch(refusal.Error()); match != nil {
		for _, manifest := range manifests {
			if manifest.GetKind() == match[1] && manifest.GetName() == match[2] && manifest.GetNamespace() == match[3] {
				whole = manifest.Ref()
			}
		}
	}
	reasons[whole] = r.Sandbox.Shorten(refusal.Error())
	return reasons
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

const undeclared = "field not declared in schema"

var unknownField = regexp.MustCompile(`unknown field "([^"]+)"`)

// listUnknownFields completes the reasons that name an unknown field. Server-side apply
// stops at the first that it meets, in no fixed order, and strict decoding lists them all.
func (r *release) listUnknownFields(ctx context.Context, failure *record.Failure, rendered object.Set) error {
	for _, ref := range failure.Refs() {
		if rendered[ref] == nil || !strings.Contains(failure.Reasons[ref], undeclared) {
			continue
		}
		client, err := r.Sandbox.Client(rendered[ref])
		if err != nil {
			return err
		}
		_, answer := client.Create(ctx, rendered[ref], metav1.CreateOptions{
			DryRun: []string{metav1.DryRunAll}, FieldValidation: metav1.FieldValidationStrict,
		})
		if answer == nil {
			continue
		}
		var complaints []string
		for _, match := range unknownField.FindAllStringSubmatch(answer.Error(), -1) {
			complaints = append(complaints, "."+match[1]+": "+undeclared)
		}
		if len(complaints) > 1 {
			failure.Reasons[ref] = r.Sandbox.Shorten(strings.Join(complaints, "; "))
		}
	}
	return r.Sandbox.ClusterErr()
}
