package gitops

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"

	"github.com/driftgate/driftgate/internal/expand"
	"github.com/driftgate/driftgate/internal/unit"
)

const resourcesFinalizer = "resources-finalizer.argocd.argoproj.io"

type applicationSet struct {
	Spec struct {
		GoTemplate        bool     `json:"goTemplate"`
		GoTemplateOptions []string `json:"goTemplateOptions"`
		Generators        []values `json:"generators"`
		Template          values   `json:"template"`
		TemplatePatch     string   `json:"templatePatch"`
		SyncPolicy        struct {
			ApplicationsSync            string `json:"applicationsSync"`
			PreserveResourcesOnDeletion bool   `json:"preserveResourcesOnDeletion"`
		} `json:"syncPolicy"`
	} `json:"spec"`
}

// generate returns the Applications that could be made, and records in the cluster why others could not.
func (a argo) generate(c *cluster, o object) []object {
	set, err := decode[applicationSet](o)
	if err != nil {
		c.fail(o, o.orUnknown(err))
		return nil
	}
	t := templater{index: a.index, dialect: expand.ArgoPlain, set: o}
	if set.Spec.GoTemplate {
		t.dialect, t.options = expand.ArgoGo, set.Spec.GoTemplateOptions
	}
	var apps []object
	named := map[string]bool{}
	for _, entry := range set.Spec.Generators {
		e := newExpansion(a, c, t)
		made, err := e.applications(set, entry)
		for _, app := range made {
			if named[app.name] {
				err = cmp.Or(err, fmt.Errorf("it generates two Applications named %s, which Argo CD refuses: put a parameter in the name that tells them apart", app.name))
				continue
			}
			named[app.name], apps = true, append(apps, app)
		}
		// A known cluster that is no longer selected loses its Application, so such a gap must not hide that.
		isPartial := err == nil && errors.Is(e.gap, errNoCluster)
		err = cmp.Or(err, e.gap)
		if err != nil {
			isPartial = isPartial || stateOf(err) == Unsupported && (len(made) > 0 || len(set.Spec.Generators) > 1)
			isPartial = isPartial || e.unmatched && len(set.Spec.Generators) > 1
			c.failReading(o, origin{reads: a.pathsNamedIn(o), partial: isPartial, unmatched: e.unmatched}, o.orUnknown(err))
		}
		if errors.Is(err, unit.ErrInvalid) {
			break // A template that breaks a limit would break it again.
		}
	}
	return apps
}

// applications returns those that could be made even if another could not.
func (e *expansion) applications(set applicationSet, entry values) ([]object, error) {
	g, err := parseGenerator(entry)
	if err != nil {
		return nil, err
	}
	var apps []object
	var errs []error
	for _, kind := range g.kinds() {
		sets, err := e.run(g, kind, 0)
		if err == nil {
			err = e.checkRepositories(sets)
		}
		if err != nil {
			return apps, err
		}
		template := overlay(set.Spec.Template, g.specs[kind].Template)
		fillings, err := e.fill(append(keysAndTexts(template), set.Spec.TemplatePatch), sets)
		if err != nil {
			return apps, err
		}
		for i, f := range fillings {
			app, err := e.newApplication(set, template, f, len(sets[i]) > 0)
			if err == nil {
				apps = append(apps, app)
			}
			errs = append(errs, err)
		}
	}
	return apps, cmp.Or(errs...)
}

// matchesFor reports whether a set has the generators of another, and each of them that reads Git matches something.
func (a *applier) matchesFor(other *applier) bool {
	own, ownErr := decode[applicationSet](a.object)
	others, otherErr := decode[applicationSet](other.object)
	isUnmatched := slices.ContainsFunc(a.cluster.found, func(r release) bool { return r.unmatched && r.instance() == a.instance() })
	return ownErr == nil && otherErr == nil && !isUnmatched && !a.failed() && reflect.DeepEqual(own.Spec.Generators, others.Spec.Generators)
}

// deletesApplications tells whether an Application that the set no longer generates is deleted,
// and whether the resources of an Application go with it, be it deleted in that way or with the set.
func deletesApplications(set object) (applications, resources bool) {
	typed, err := decode[applicationSet](set)
	if err != nil {
		return true, true
	}
	policy := typed.Spec.SyncPolicy
	applications = policy.ApplicationsSync != "create-only" && policy.ApplicationsSync != "create-update"
	// A finalizer that the set names itself holds whatever the policy. Any other keeps Argo CD from adding its own.
	spec, _ := json.Marshal(typed.Spec) // It came from JSON.
	metadata, _ := typed.Spec.Template["metadata"].(values)
	finalizers, _ := metadata["finalizers"].([]any)
	return applications, bytes.Contains(spec, []byte(resourcesFinalizer)) || !policy.PreserveResourcesOnDeletion && len(finalizers) == 0
}
