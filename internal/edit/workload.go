package edit

import (
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/driftgate/driftgate/internal/object"
)

var (
	scalableKinds = []schema.GroupKind{
		object.DeploymentKind, object.StatefulSetKind, {Group: "apps", Kind: "ReplicaSet"}, {Kind: "ReplicationController"},
	}
	// settableKinds are those whose containers kubectl set can edit.
	settableKinds = append([]schema.GroupKind{object.CronJobKind, {Group: "apps", Kind: "DaemonSet"}}, scalableKinds...)
)

var workloadEdits = []entry{
	{"replicas-edit", "Raise a workload's replicas with kubectl edit", "", editReplicas},
	{"replicas-scale", "Raise a workload's replicas with kubectl scale", scaleManager, onSpec(raiseReplicas, scalableKinds...)},
	{"strategy-recreate", "Switch a Deployment from RollingUpdate to Recreate", "", onSpec(switchToRecreate, object.DeploymentKind)},
	{"sidecar-add", "Add a container to a workload's pods", "", onPodSpec(addSidecar)},
	{"volume-source-swap", "Give a volume another kind of source", "", onPodSpec(swapVolumeSource)},
	{"cronjob-schedule-change", "Change a CronJob's schedule", "", onSpec(changeSchedule, object.CronJobKind)},
	{"cronjob-suspend", "Suspend a CronJob", "", onSpec(suspend, object.CronJobKind)},
}

// podTemplate returns the pod template, if the object has one that the server lets anyone edit.
func (s Subject) podTemplate() (node, bool) {
	path := object.PodTemplatePath(s.Live)
	return s.root().at(path...), path != nil && s.kind() != object.JobKind
}

func onPodSpec(plan func(podSpec node) []Operation) func(Subject) []Operation {
	return func(s Subject) []Operation {
		template, ok := s.podTemplate()
		if !ok {
			return nil
		}
		return plan(template.at("spec"))
	}
}

func editReplicas(s Subject) []Operation {
	if _, ok := s.podTemplate(); !ok {
		return nil
	}
	return raiseReplicas(s.root().at("spec"))
}

func raiseReplicas(spec node) []Operation { return spec.at("replicas").increase(3) }

func switchToRecreate(spec node) []Operation {
	strategy := spec.at("strategy")
	if strategy.at("type").text() != "RollingUpdate" || len(strategy.statedKeys()) == 0 {
		return nil
	}
	return strategy.change(fields{"type": "Recreate"})
}

func addSidecar(pod node) []Operation {
	name := unused("debug", func(name string) bool {
		return pod.at("containers").holds("name", name) || pod.at("initContainers").holds("name", name)
	})
	return pod.at("containers").push(fields{"name": name, "image": "example.invalid/debug:1"})
}

func swapVolumeSource(pod node) []Operation {
	return firstOf(pod.at("volumes").items("name"), func(volume node) []Operation {
		swapped := fields{"emptyDir": fields{}}
		if volume.at("emptyDir").exists() {
			swapped = fields{"configMap": fields{"name": "hotfix", "optional": true}}
		}
		swapped["name"] = volume.at("name").text()
		return volume.change(swapped)
	})
}

func changeSchedule(spec node) []Operation {
	return firstOf([]any{"17 3 29 2 *", "18 3 29 2 *"}, spec.at("schedule").change)
}

func suspend(spec node) []Operation {
	if spec.at("suspend").isTrue() {
		return nil
	}
	return spec.put("suspend", true)
}
