package edit

import (
	"slices"
	"strings"

	"github.com/driftgate/driftgate/internal/object"
)

// containerEdit is an edit to one container. Its summary has %s where the container is named.
type containerEdit struct {
	id, summary string
	reach       reach
	plan        func(container node) []Operation
}

// reach says which entries of the catalogue a containerEdit becomes.
type reach int

const (
	// mainOnly edits the first container.
	mainOnly reach = 0
	// others adds the init- and sidecar- forms.
	others reach = 1 << iota
	// viaSet adds the -set form, made with kubectl set.
	viaSet
	// barePod also edits a Pod, of which the server lets little else change.
	barePod
)

var perContainer = []containerEdit{
	{"image-change", "Change the image tag of %s", others | viaSet | barePod, changeImage},
	{"args-add", "Add an argument to %s", mainOnly, addArgument},
	{"env-change", "Change an env value of %s", others | viaSet, changeEnv},
	{"env-add", "Add an env var to %s", others | viaSet, addEnv},
	{"env-remove", "Remove an env var from %s", others, removeEnv},
	{"env-value-to-ref", "Turn an env value of %s into a reference", mainOnly, envValueToReference},
	{"env-ref-to-value", "Paste a value over an env reference of %s", mainOnly, envReferenceToValue},
	{"limit-change", "Raise a resource limit of %s", others, raiseLimit},
	{"limit-change-request-add", "Raise a limit of %s and add a request for it", mainOnly, raiseLimitAndAddRequest},
	{"limit-remove", "Remove a resource limit of %s", mainOnly, removeLimit},
	{"request-change", "Lower a resource request of %s", mainOnly, lowerRequest},
	{"container-port-change", "Renumber a port of %s", others, renumberContainerPort},
	{"container-port-rename", "Rename a port of %s", others, renameContainerPort},
	{"container-port-add", "Add a port to %s", mainOnly, addContainerPort},
	{"container-port-remove", "Remove a port from %s", others, removeContainerPort},
	{"probe-handler-swap", "Give a probe of %s another kind of handler", mainOnly, swapProbeHandler},
	{"probe-remove", "Remove a probe from %s", mainOnly, removeProbe},
	{"mount-path-change", "Move a volume mount of %s", mainOnly, moveMount},
}

var probes = []string{"readinessProbe", "livenessProbe", "startupProbe"}

func containerEdits() []entry {
	var entries []entry
	for _, e := range perContainer {
		main := e.form("", "the main container", mainContainer)
		entries = append(entries, main)
		if e.reach&viaSet != 0 {
			entries = append(entries, entry{main.id + "-set", main.summary + " with kubectl set", setManager, onlySettable(main.plan)})
		}
		if e.reach&others != 0 {
			entries = append(entries, e.form("init-", "an init container", initContainers), e.form("sidecar-", "a sidecar", sidecars))
		}
	}
	return entries
}

func (e containerEdit) form(prefix, which string, containers func(podSpec node) []node) entry {
	plan := func(pod node) []Operation { return firstOf(containers(pod), e.plan) }
	return entry{id: prefix + e.id, summary: strings.Replace(e.summary, "%s", which, 1), plan: func(s Subject) []Operation {
		if s.kind() == object.PodKind && e.reach&barePod != 0 {
			return plan(s.root().at("spec"))
		}
		return onPodSpec(plan)(s)
	}}
}

func onlySettable(plan func(Subject) []Operation) func(Subject) []Operation {
	return func(s Subject) []Operation {
		if !slices.Contains(settableKinds, s.kind()) {
			return nil
		}
		return plan(s)
	}
}

func mainContainer(pod node) []node {
	containers := pod.at("containers").items("name")
	return containers[:min(1, len(containers))]
}

func sidecars(pod node) []node {
	return pod.at("containers").items("name")[len(mainContainer(pod)):]
}

func initContainers(pod node) []node { return pod.at("initContainers").items("name") }

func changeImage(container node) []Operation {
	image := container.at("image")
	repository, _, _ := strings.Cut(image.text(), "@")
	if colon := strings.LastIndex(repository, ":"); colon > strings.LastIndex(repository, "/") {
		repository = repository[:colon]
	}
	return firstOf([]any{repository + ":hotfix", repository + ":hotfix2"}, image.change)
}

func addArgument(container node) []Operation {
	if !container.at("args").stated() {
		return nil
	}
	return container.at("args").push("--verbose")
}

func containerPorts(container node) []node {
	return container.at("ports").items("name", "containerPort", "protocol")
}

func renumberContainerPort(container node) []Operation {
	return firstOf(containerPorts(container), func(port node) []Operation {
		number, ok := port.at("containerPort").number()
		if !ok {
			return nil
		}
		other := container.at("ports").unusedPort("containerPort", number)
		steps := port.at("containerPort").change(other)
		// On the host's network the server demands that the two stay equal.
		if port.at("hostPort").live == number {
			steps = append(steps, port.at("hostPort").change(other)...)
		}
		return steps
	})
}

func renameContainerPort(container node) []Operation {
	return firstStated(containerPorts(container), "name").change(container.at("ports").unusedName(editedText))
}

func addContainerPort(container node) []Operation {
	return addPort(container.at("ports"), "containerPort")
}

func removeContainerPort(container node) []Operation {
	return firstOf(containerPorts(container), node.remove)
}

func swapProbeHandler(container node) []Operation {
	return firstOf(probes, func(name string) []Operation {
		probe := container.at(name)
		return firstOf([]string{"httpGet", "tcpSocket", "grpc", "exec"}, func(handler string) []Operation {
			swapped := fields{"port": debugPort}
			if port := probe.at(handler, "port"); port.exists() {
				swapped["port"] = port.live
			}
			if handler == "tcpSocket" {
				return probe.swap(handler, "httpGet", swapped)
			}
			return probe.swap(handler, "tcpSocket", swapped)
		})
	})
}

func removeProbe(container node) []Operation {
	return firstOf(probes, func(name string) []Operation { return container.at(name).remove() })
}

func moveMount(container node) []Operation {
	mounts := container.at("volumeMounts")
	path := unused("/mnt/edited", func(path string) bool { return mounts.holds("mountPath", path) })
	return firstStated(mounts.items("mountPath"), "mountPath").change(path)
}
