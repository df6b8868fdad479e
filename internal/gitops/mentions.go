package gitops

import (
	"bytes"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	kube "github.com/driftgate/driftgate/internal/object"
)

// mentions are the API groups and the kinds that a chart's text names. They say what it may render, without rendering it.
type mentions struct {
	groups, kinds map[string]bool
	// unitChart says that it depends on one of unitCharts.
	unitChart bool
}

var (
	mentionedGroup = regexp.MustCompile(`([a-z0-9-]+(?:\.[a-z0-9-]+)+)/v\d`)
	mentionedKind  = regexp.MustCompile(`kind"?: *["']?([A-Z]\w*)`)
)

func mentionsOf(text []byte) mentions {
	m := mentions{groups: map[string]bool{}, kinds: map[string]bool{}}
	m.add(text)
	return m
}

func (m *mentions) add(text []byte) {
	for line := range bytes.Lines(text) {
		if bytes.HasPrefix(bytes.TrimSpace(line), []byte("#")) {
			continue
		}
		if bytes.Contains(line, []byte("/v")) {
			for _, match := range mentionedGroup.FindAllSubmatch(line, -1) {
				m.groups[string(match[1])] = true
			}
		}
		for _, match := range mentionedKind.FindAllSubmatch(line, -1) {
			m.kinds[string(match[1])] = true
		}
	}
}

func (m mentions) has(kind schema.GroupKind) bool { return m.groups[kind.Group] && m.kinds[kind.Kind] }

// among returns the kinds that are mentioned, in order.
func (m mentions) among(crds map[schema.GroupKind]object) []schema.GroupKind {
	return slices.DeleteFunc(slices.SortedFunc(maps.Keys(crds), compareKinds), func(kind schema.GroupKind) bool { return !m.has(kind) })
}

func compareKinds(a, b schema.GroupKind) int { return strings.Compare(a.String(), b.String()) }

func (m mentions) unit() bool {
	return m.unitChart || slices.ContainsFunc(kube.DeployingKinds, m.has)
}

// mentionsIn reads a chart of the checkout once.
func (x *index) mentionsIn(chart string) mentions {
	m, known := x.mentions[chart]
	if !known {
		m = x.checkout.mentionsIn(chart)
		x.mentions[chart] = m
	}
	return m
}

// mentionsIn reads a chart's templates and default values, and those of the subcharts that are folders.
func (c checkout) mentionsIn(chart string) mentions {
	m := mentionsOf(nil)
	files, _ := c.walk(chart, func(name string) bool { return slices.Contains([]string{"crds", "ci", "tests"}, path.Base(name)) })
	for _, file := range files {
		name := path.Base(file)
		if name != "Chart.yaml" && name != "values.yaml" && !strings.Contains("/"+relative(file, chart), "/templates/") {
			continue
		}
		text, err := c.read(file)
		switch {
		case err != nil: // Loading the chart says why.
		case name == "Chart.yaml":
			m.unitChart = m.unitChart || slices.ContainsFunc(unitCharts, func(known string) bool { return bytes.Contains(text, []byte("name: "+known)) })
		default:
			m.add(text)
		}
	}
	return m
}
