package record

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/driftgate/driftgate/internal/object"
	"github.com/driftgate/driftgate/internal/pod"
)

// Repeat is the upgrade with nothing changed, which is the control of every other upgrade.
type Repeat struct {
	First Step
	// Second follows a First that failed or changed something, since a first upgrade may differ from an install on purpose.
	Second *Step
}

// Failure is how upgrades with nothing changed fail. Second is rendered at the install's time, so it may pass where any later one fails.
func (r *Repeat) Failure() *Failure {
	if r == nil || r.Second == nil {
		return nil
	}
	return cmp.Or(r.Second.Failure, r.First.Failure)
}

// Unstable returns the fields that change from one render to the next.
func (r *Repeat) Unstable() Fields {
	if r == nil || r.Second == nil {
		return nil
	}
	before, after := r.Second.Before, r.Second.After
	unstable := Differences(before.Live, after.Live)
	for _, ref := range r.Failure().Refs() {
		refused := object.Diff(before.Rendered[ref], after.Rendered[ref])
		if len(refused) > 0 {
			unstable[ref] = refused
		}
	}
	return unstable
}

// Rollout is the upgrades that should replace few pods, or none.
type Rollout struct {
	Images   []ImageStep
	Versions []VersionStep
	// ImagesUntried says that no tag was changed, since the chart does not render without a cluster.
	ImagesUntried bool
}

// VersionStep is an upgrade that changes only the chart's version.
type VersionStep struct {
	Step
	Version string
	// Supposed says that the version has a suffix which only some of Flux's sources add, and nobody named the source.
	Supposed bool
}

// ImageStep is an upgrade that changes one image tag in the values.
type ImageStep struct {
	Step
	Tag Tag
}

// Tag is a changed value that holds an image tag.
type Tag struct {
	// Key is the value's path, with dots.
	Key string
	// Mark is the part of the new value that no other has.
	Mark string
}

// RunBy reports whether a workload among the objects runs an image with the tag.
func (t Tag) RunBy(objects object.Set, ref object.Ref) bool {
	return objects[ref] != nil && slices.ContainsFunc(object.Containers(objects[ref]), func(container map[string]any) bool {
		return strings.Contains(object.Text(container, "image"), t.Mark)
	})
}

// Restarted returns the workloads that replace their pods without using the tag, which another one runs.
func (t Tag) Restarted(before, after object.Set, unstable Fields) Fields {
	restarted, isRun := Fields{}, false
	for ref, workload := range after {
		if t.RunBy(after, ref) {
			isRun = true
			continue
		}
		causes := BesidesImages(before, after, ref, unstable)
		if len(causes) == 0 || strings.Contains(fmt.Sprint(object.Containers(workload)), t.Mark) {
			continue
		}
		readsChangedConfig := slices.ContainsFunc(pod.Reads(workload), func(use pod.Read) bool {
			return len(use.Changes(before, after).Except(unstable[use.Config])) > 0
		})
		if !readsChangedConfig {
			restarted[ref] = causes
		}
	}
	if !isRun {
		return nil
	}
	return restarted
}

// BesidesImages returns what replaces a workload's pods, other than its images and unstable fields.
func BesidesImages(before, after object.Set, ref object.Ref, unstable Fields) object.Changes {
	causes := object.RestartCauses(before[ref], after[ref]).Except(unstable[ref])
	return causes.Where(func(c object.Change) bool { return c.Path.Last() != "image" })
}
