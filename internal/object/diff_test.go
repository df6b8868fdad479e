package object_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"

	"k8s.io/apimachinery/pkg/runtime"

	"github.com/driftgate/driftgate/internal/object"
)

// randomMap has no null and no empty list, which a diff takes for an absent field.
func randomMap(random *rand.Rand, depth int) map[string]any {
	fields := map[string]any{}
	for range random.IntN(4) {
		fields[anyOf(random, "a", "b", "c", "x.io/y")] = randomValue(random, depth-1)
	}
	return fields
}

func randomValue(random *rand.Rand, depth int) any {
	if depth <= 0 || random.IntN(4) == 0 {
		return anyOf[any](random, "", "1", "text", int64(0), int64(1), 1.5, true, false)
	}
	if random.IntN(2) == 0 {
		return randomMap(random, depth)
	}
	key := anyOf(random, "", "name", "mountPath", "port")
	list := make([]any, 1+random.IntN(3))
	for i := range list {
		list[i] = randomValue(random, depth-1)
		if key != "" {
			item := randomMap(random, depth-1)
			item[key], list[i] = key+anyOf(random, "1", "2", "3", "4"), item
		}
	}
	return list
}

// mutate changes, in place, a few of the fields below a value, or none.
func mutate(random *rand.Rand, value any) {
	switch value := value.(type) {
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(value)) {
			switch random.IntN(12) {
			case 0:
				delete(value, key)
			case 1:
				value[anyOf(random, "a", "b", "d")] = randomValue(random, 2)
			default:
				mutate(random, value[key])
			}
		}
	case []any:
		if random.IntN(4) == 0 {
			slices.Reverse(value)
		}
		for _, item := range value {
			mutate(random, item)
		}
	}
}

func eachPair(check func(before, after map[string]any)) {
	random := seeded()
	for range 3000 {
		before := randomMap(random, 5)
		after := runtime.DeepCopyJSON(before)
		mutate(random, after)
		check(before, after)
	}
}

func TestADiffIsEmptyExactlyWhenTheObjectsAreEqual(t *testing.T) {
	seen := map[bool]int{}
	eachPair(func(before, after map[string]any) {
		equal := reflect.DeepEqual(before, after)
		seen[equal]++
		if changes := object.DiffContent(before, after); equal != (len(changes) == 0) {
			t.Fatalf("%v and %v differ in %v", before, after, changes)
		}
	})
	if seen[true] < 500 || seen[false] < 500 {
		t.Errorf("too few pairs of one sort: %v", seen)
	}
}

func TestAPathFindsWhatItsChangeNames(t *testing.T) {
	eachPair(func(before, after map[string]any) {
		for _, c := range object.DiffContent(before, after).Unordered() {
			if !reflect.DeepEqual(c.Path.In(before), c.Old) || !reflect.DeepEqual(c.Path.In(after), c.New) {
				t.Fatalf("%s went from %v to %v, but holds %v and %v", c.Path, c.Old, c.New, c.Path.In(before), c.Path.In(after))
			}
		}
	})
}

func TestADiffBackwardsNamesTheSameFields(t *testing.T) {
	eachPair(func(before, after map[string]any) {
		forth, back := object.DiffContent(before, after), object.DiffContent(after, before)
		if len(forth) != len(back) || len(forth.Except(back))+len(back.Except(forth)) > 0 {
			t.Fatalf("forth %v, back %v", forth.Fields(), back.Fields())
		}
	})
}

func TestShufflingNamedItemsChangesOnlyTheirOrder(t *testing.T) {
	random := seeded()
	for range 200 {
		before := make([]any, 2+random.IntN(4))
		for i := range before {
			before[i] = map[string]any{"name": fmt.Sprint("item", i), "value": randomValue(random, 2)}
		}
		after := slices.Clone(before)
		random.Shuffle(len(after), reflect.Swapper(after))
		changes := object.DiffContent(map[string]any{"env": before}, map[string]any{"env": after})
		if len(changes.Unordered()) > 0 || (len(changes) == 0) != reflect.DeepEqual(before, after) {
			t.Fatalf("%v and %v differ in %v", before, after, changes)
		}
	}
}

func TestDiffNamesFields(t *testing.T) {
	for name, c := range map[string]struct {
		kind, before, after string
		want                []string
	}{
		"bookkeeping":     {"Pod", `metadata: {uid: a, annotations: {deployment.kubernetes.io/revision: "1"}}`, "metadata: {managedFields: [{}]}\nstatus: {a: b}", nil},
		"null and empty":  {"Pod", "spec: {a: null, b: []}\nmetadata: {labels: {}}", "spec: {}", nil},
		"an empty map":    {"Pod", "spec: {}", "spec: {emptyDir: {}}", []string{"spec.emptyDir"}},
		"a first label":   {"Pod", "", "metadata: {labels: {helm.sh/chart: a}}", []string{`metadata.labels["helm.sh/chart"]`}},
		"stringData":      {"Secret", "stringData: {a: one, b: two}", "data: {a: b25l, b: b25l}", []string{"data.b"}},
		"a repeated name": {"Pod", "env: [{name: A, value: a}, {name: A, value: b}]", "env: [{name: A, value: a}, {name: A, value: c}]", []string{"env[A#2].value"}},
		"unnamed ports":   {"Service", "ports: [{port: 53}]", "ports: [{port: 53}, {port: 53, protocol: UDP}]", []string{"ports[53/UDP]"}},
		"mounts":          {"Pod", "mounts: [{name: a, mountPath: /a}]", "mounts: [{name: b, mountPath: /a}]", []string{"mounts[/a].name"}},
		"plain lists":     {"Pod", "args: [a, b]\ncommand: [a]", "args: [a, c]\ncommand: [a, b]", []string{"args[1]", "command"}},
		"wrong types":     {"Secret", "metadata: text\ndata: [a]\nstringData: 1", "data: {a: b}", []string{"data"}},
	} {
		if got := object.Diff(objectOf(t, c.kind, c.before), objectOf(t, c.kind, c.after)).Fields(); !slices.Equal(got, c.want) {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestExceptDropsFieldsAboveAndBelow(t *testing.T) {
	at := func(keys ...string) object.Change { return object.Change{Path: object.PathOf(keys...)} }
	reordered := object.Change{Path: object.PathOf("spec", "env"), Reordered: true}
	changes := object.Changes{at("spec"), at("spec", "env", "A"), at("spec", "envFrom"), reordered}
	if got := changes.Except(object.Changes{at("spec", "env")}); !reflect.DeepEqual(got, changes[2:]) {
		t.Errorf("besides spec.env: %v", got)
	}
	if got := changes.Except(object.Changes{reordered}); !reflect.DeepEqual(got, changes[:3]) {
		t.Errorf("besides the order of spec.env: %v", got)
	}
}

func TestAllocatedIsWhatTheManifestLeavesToTheServer(t *testing.T) {
	manifest := objectOf(t, "Service", `spec: {clusterIP: "", ports: [{name: a, nodePort: 30001}, {name: b}]}`)
	live := objectOf(t, "Service", "spec: {clusterIP: 10.0.0.1, type: NodePort, ports: [{name: a, nodePort: 30002}, {name: b, nodePort: 30003}]}")
	got := object.Diff(manifest, live).Where(func(c object.Change) bool { return object.Allocated(manifest, c) }).Fields()
	if want := []string{"spec.clusterIP", "spec.ports[b].nodePort"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestOnlyWorkloadsThatReplacePodsRestart(t *testing.T) {
	for _, c := range []struct {
		kind, spec string
		restarts   bool
	}{
		{"Deployment", "", true},
		{"DaemonSet", "", true},
		{"StatefulSet", "replicas: 3, updateStrategy: {rollingUpdate: {partition: 2}},", true},
		{"StatefulSet", "replicas: 3, updateStrategy: {rollingUpdate: {partition: 3}},", false},
		{"StatefulSet", "updateStrategy: {type: OnDelete},", false},
		{"Deployment", "paused: true,", false},
		{"Deployment", "replicas: 0,", false},
		{"ReplicaSet", "", false},
		{"Job", "", false},
	} {
		const fields = "metadata: {labels: {version: %[2]s}}\nspec: {%[1]s template: {spec: {containers: [{name: app, image: %[2]s}]}}}"
		got := object.RestartCauses(objectOf(t, c.kind, fmt.Sprintf(fields, c.spec, "a")), objectOf(t, c.kind, fmt.Sprintf(fields, c.spec, "b"))).Fields()
		if c.restarts && !slices.Equal(got, []string{"spec.template.spec.containers[app].image"}) || !c.restarts && len(got) > 0 {
			t.Errorf("%s with %q restarts for %q", c.kind, c.spec, got)
		}
	}
}
