package fix

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/driftgate/driftgate/internal/object"
	"github.com/driftgate/driftgate/internal/result"
)

// goal is the removal of one cause of a finding.
type goal interface {
	// summary is a sentence on what the fix does.
	summary() string
	// allows reports whether a difference that an edit made is intended.
	allows(difference) bool
	// reached takes renders of the edited release, at its own version and at the next.
	reached(now, next rendering) bool
	// candidates are the edits to a chart that might reach it, best first.
	candidates(scope) []candidate
}

// difference is a field that an edit changed.
type difference struct {
	object.Change
	// in is the object as it was.
	in            *unstructured.Unstructured
	before, after rendering
}

const (
	versionRollout  = "version-rollout"
	autoscalerFight = "autoscaler-fight"
)

// writtenByOthers are the rules whose findings can come from a field that the server or a controller fills.
var writtenByOthers = []string{"never-in-sync", "version-breaks-upgrade", "upgrade-fails"}

// Covers reports whether some findings of a rule can be fixed.
func Covers(rule string) bool {
	return rule == versionRollout || rule == autoscalerFight || slices.Contains(writtenByOthers, rule)
}

// task is the findings on one object that the same goals would end.
type task struct {
	ref      object.Ref
	problems []Problem
	goals    []goal
	// err says why there are no goals.
	err error
}

// tasks leaves out the findings with no cause that an edit is known for.
func (c *control) tasks(ctx context.Context) []task {
	type key struct {
		ref  object.Ref
		rule string
	}
	var order []key
	findings := map[key][]result.Finding{}
	for _, f := range c.Findings {
		ref, found := c.objectOf(f)
		if !found {
			continue
		}
		k := key{ref, f.Rule}
		if findings[k] == nil {
			order = append(order, k)
		}
		findings[k] = append(findings[k], f)
	}
	var tasks []task
	for _, k := range order {
		t := task{ref: k.ref, problems: problemsOf(c.Target, findings[k])}
		switch k.rule {
		case versionRollout:
			t.goals, t.err = c.versionGoals(ctx, k.ref)
		case autoscalerFight:
			t.goals = replicasGoals(c.rendering, k.ref)
		default:
			t.goals = slices.Concat(claimGoals(c.objects[k.ref]), blankGoals(c.objects[k.ref], findings[k]))
		}
		if len(t.goals) > 0 || t.err != nil {
			tasks = append(tasks, t)
		}
	}
	return tasks
}

// objectOf allows for a template that leaves the namespace to the reconciler.
func (c *control) objectOf(f result.Finding) (object.Ref, bool) {
	kind, name, _ := strings.Cut(f.Object, "/")
	ref := object.Ref{Name: name, Namespace: f.Namespace}
	ref.Group, ref.Kind = f.Group, kind
	for _, namespace := range []string{f.Namespace, "", c.Release.Namespace} {
		ref.Namespace = namespace
		if c.objects[ref] != nil {
			return ref, true
		}
	}
	return ref, false
}

// versionGoals has a goal for each field of a workload's pod template that changes with the chart's version.
func (c *control) versionGoals(ctx context.Context, ref object.Ref) ([]goal, error) {
	next, err := c.render(ctx, c.Release, c.nextVersion)
	if err != nil {
		return nil, errors.New("the chart does not render at its next version")
	}
	var goals []goal
	for _, cause := range object.RestartCauses(c.objects[ref], next.objects[ref]).Except(c.unstable[ref]) {
		field := podField{ref: ref, path: cause.Path}
		_, isHash := c.inputOf(cause.Old)
		_, isMetadata := inPodMetadata(c.objects[ref], cause.Path)
		switch {
		case isHash:
			goals = append(goals, checksumGoal{field})
		case isMetadata && spells(cause.New, c.nextVersion):
			goals = append(goals, labelGoal{field})
		default:
			return nil, fmt.Errorf("the version is in %s, which is no label, annotation or checksum", cause.Path)
		}
	}
	return goals, nil
}

// spells tells a plain version from a value that is derived from more, and so may be there to restart the pods.
func spells(value any, version string) bool {
	dotted := strings.NewReplacer("-", ".", "_", ".")
	return strings.Contains(dotted.Replace(fmt.Sprint(value)), version)
}

// podField is a field in a workload's pod template.
type podField struct {
	ref  object.Ref
	path object.Path
}

func (f podField) key() string { return f.path.Last() }

func (f podField) in(r rendering) any {
	if r.objects[f.ref] == nil {
		return nil
	}
	return f.path.In(r.objects[f.ref].Object)
}

// inPodMetadata returns "labels" or "annotations" for the path of such an entry in an object's pod template.
func inPodMetadata(obj *unstructured.Unstructured, path object.Path) (section string, is bool) {
	template := object.PodTemplatePath(obj)
	if template == nil || len(path) != len(template)+3 || !path.Within(object.PathOf(append(template, "metadata")...)) {
		return "", false
	}
	section = path[len(path)-2].Key
	return section, section == "labels" || section == "annotations"
}
