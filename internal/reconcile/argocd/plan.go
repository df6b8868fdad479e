package argocd

import (
	"cmp"
	"maps"
	"slices"

	"github.com/driftgate/driftgate/internal/object"
)

// task is one object's part in a sync.
type task struct {
	object.Manifest
	phase phase
	wave  int
	prune bool
}

func tasksOf(manifests []object.Manifest, p phase) []task {
	var tasks []task
	for _, manifest := range manifests {
		tasks = append(tasks, task{Manifest: manifest, phase: p, wave: wave(manifest.Unstructured)})
	}
	return tasks
}

// plan puts a sync's tasks into steps, one for each phase and wave.
func plan(sends []task, surplus []object.Manifest, pruneLast bool) [][]task {
	tasks := slices.Concat(sends, pruneTasks(surplus))
	lastWave := 0
	for _, t := range tasks {
		if t.phase == syncPhase {
			lastWave = max(lastWave, t.wave)
		}
	}
	for i, t := range tasks {
		if t.prune && (pruneLast || hasOption(t.Unstructured, "PruneLast=true")) {
			tasks[i].wave = lastWave + 1
		}
	}
	slices.SortStableFunc(tasks, func(a, b task) int {
		return cmp.Or(cmp.Compare(slices.Index(syncPhases, a.phase), slices.Index(syncPhases, b.phase)),
			cmp.Compare(a.wave, b.wave), cmp.Compare(kindRank(a), kindRank(b)), a.Ref().Compare(b.Ref()))
	})
	hoist(tasks, object.NamespaceKind.Kind, func(namespace, user task) bool {
		return namespace.Ref() == object.Ref{GroupKind: object.NamespaceKind, Name: user.GetNamespace()}
	})
	hoist(tasks, object.CRDKind.Kind, func(crd, user task) bool { return object.DefinedKind(crd.Unstructured) == user.Ref().GroupKind })
	return runs(tasks, func(a, b task) bool { return a.phase == b.phase && a.wave == b.wave })
}

// pruneTasks are in the waves that the objects had, in reverse: what came last goes first.
func pruneTasks(surplus []object.Manifest) []task {
	tasks := tasksOf(surplus, syncPhase)
	used := map[int]bool{}
	for _, t := range tasks {
		used[t.wave] = true
	}
	waves := slices.Sorted(maps.Keys(used))
	for i, t := range tasks {
		tasks[i].prune, tasks[i].wave = true, waves[len(waves)-1-slices.Index(waves, t.wave)]
	}
	return tasks
}

// hoist moves each object of a kind in front of the first that needs it, and into that one's phase and wave.
func hoist(tasks []task, kind string, neededBy func(needed, user task) bool) {
	for i := range tasks {
		needed := tasks[i]
		if needed.prune || needed.GetKind() != kind {
			continue
		}
		first := slices.IndexFunc(tasks[:i], func(user task) bool { return !user.prune && neededBy(needed, user) })
		if first >= 0 {
			needed.phase, needed.wave = tasks[first].phase, tasks[first].wave
			copy(tasks[first+1:], tasks[first:i])
			tasks[first] = needed
		}
	}
}

// runs splits tasks wherever two neighbours do not belong together.
func runs(tasks []task, together func(a, b task) bool) [][]task {
	var groups [][]task
	for i, t := range tasks {
		if i == 0 || !together(tasks[i-1], t) {
			groups = append(groups, nil)
		}
		groups[len(groups)-1] = append(groups[len(groups)-1], t)
	}
	return groups
}

// kindOrder is an old order of Helm's: it has no PriorityClass and no webhook configurations.
var kindOrder = []string{
	"Namespace", "NetworkPolicy", "ResourceQuota", "LimitRange", "PodSecurityPolicy", "PodDisruptionBudget", "ServiceAccount",
	"Secret", "ConfigMap", "StorageClass", "PersistentVolume", "PersistentVolumeClaim", "CustomResourceDefinition",
	"ClusterRole", "ClusterRoleBinding", "Role", "RoleBinding", "Service", "DaemonSet", "Pod", "ReplicationController",
	"ReplicaSet", "Deployment", "HorizontalPodAutoscaler", "StatefulSet", "Job", "CronJob", "IngressClass", "Ingress", "APIService",
}

// kindRank puts other kinds last.
func kindRank(t task) int {
	return cmp.Or(slices.Index(kindOrder, t.GetKind())+1, len(kindOrder)+1)
}

func manifestsOf(tasks []task) []object.Manifest {
	var manifests []object.Manifest
	for _, t := range tasks {
		manifests = append(manifests, t.Manifest)
	}
	return manifests
}
