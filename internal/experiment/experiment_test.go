package experiment

import (
	"fmt"
	"slices"
	"testing"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/version"

	"github.com/driftgate/driftgate/internal/source/charttest"
	"github.com/driftgate/driftgate/internal/source/render"
	"github.com/driftgate/driftgate/internal/unit"
)

// The experiments themselves are tested in e2e, against a real API server. These are their pure parts.

// chartOf loads a chart of these files, with these values.
func chartOf(t *testing.T, values string, files map[string]string) *render.Release {
	t.Helper()
	release, err := render.Load(unit.Release{Chart: unit.Chart{Dir: charttest.Write(t, files)}, Values: []byte(values), Borrowed: true})
	if err != nil {
		t.Fatal(err)
	}
	return release
}

func TestImageTags(t *testing.T) {
	release := chartOf(t, "", map[string]string{"values.yaml": `{image: {tag: 1.2, pullPolicy: Always}, sidecarImage: "proxy:2", kubeImage: {version: v3},
version: 4, tags: [a], useTag: true, url: "http://host:80"}`})
	tags, err := imageTags(render.Input{Release: release})
	var keys []string
	marks := map[string]bool{}
	for _, tag := range tags {
		keys, marks[tagOf(tag).Mark] = append(keys, tagOf(tag).Key), true
	}
	if err != nil || !slices.Equal(keys, []string{"image.tag", "kubeImage.version", "sidecarImage"}) || len(marks) != len(keys) {
		t.Errorf("got %v, %v", tags, err)
	}
}

func TestSuspectValues(t *testing.T) {
	const given = `{"level": "debug", "port": 81}`
	base := chartOf(t, given, map[string]string{"values.yaml": "{level: info, port: 80, old: {size: 1}}", "templates/a.yaml": "{{ .Values.level }}\n{{ .Values.port }}\n"})
	head := chartOf(t, given, map[string]string{"values.yaml": "{level: info, port: 80}", "templates/a.yaml": "{{ .Values.levl }}\n{{ .Values.port }}\n"})
	for withDefaults, want := range map[bool]string{false: "[{{[level] debug1} true}]", true: "[{{[level] debug1} true} {{[old size] 2} false}]"} {
		suspects, err := suspectValues(base, head, withDefaults)
		if err != nil || fmt.Sprint(suspects) != want {
			t.Errorf("got %v, %v; want %s", suspects, err, want)
		}
	}
}

func TestABaseGoesWithoutTheOptionsThatOnlyTheHeadHas(t *testing.T) {
	const given = `{"old": {"kept": 1, "added": 2}, "undocumented": 3}`
	base := chartOf(t, given, map[string]string{"values.yaml": "old: {kept: 0}"})
	had, err := WithoutNewOptions(base, chartOf(t, given, map[string]string{"values.yaml": "old: {kept: 0, added: 0}"}))
	if err != nil {
		t.Fatal(err)
	}
	values, err := render.Input{Release: had}.Values()
	if err != nil || fmt.Sprint(values) != "map[old:map[kept:1] undocumented:3]" {
		t.Errorf("got %v, %v", values, err)
	}
}

func TestWhichVersionMayServeAKind(t *testing.T) {
	server := version.MustParseGeneric("1.37.2")
	for _, c := range []struct {
		asked, apiVersion, kind string
		want                    bool
	}{
		{"1.20", "policy/v1beta1", "PodDisruptionBudget", true},
		{"1.25", "policy/v1beta1", "PodDisruptionBudget", false},
		{"1.20", "policy/v1beta1", "PodSecurityPolicy", true},
		{"1.20", "apps/v1", "Deploymnt", false},
		{"1.40", "apps/v1", "NewKind", true},
	} {
		if mayServe(version.MustParseGeneric(c.asked), server, schema.FromAPIVersionAndKind(c.apiVersion, c.kind)) != c.want {
			t.Errorf("%+v", c)
		}
	}
}
