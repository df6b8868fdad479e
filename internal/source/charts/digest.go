package charts

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"path"
	"reflect"
	"slices"
	"strings"

	chart "helm.sh/helm/v4/pkg/chart/v2"
)

// installed is the part of a chart that decides what it installs.
type installed struct {
	Name, AppVersion, KubeVersion string
	Dependencies                  []chart.Dependency
	Defaults                      map[string]any
	Files                         map[string][sha256.Size]byte
	// Subcharts holds the version and digest of each, by name.
	Subcharts map[string][]string
}

func (b *bundle) digest() (string, error) {
	content, err := b.installed()
	if err != nil {
		return "", err
	}
	encoded, err := json.Marshal(content)
	return fmt.Sprintf("sha256:%x", sha256.Sum256(encoded)), err
}

// differences names the files and subcharts in which two charts install something else.
func (a installed) differences(b installed) []string {
	var names []string
	if !reflect.DeepEqual(a.Defaults, b.Defaults) {
		names = append(names, valuesFile)
	}
	if a.Name != b.Name || a.AppVersion != b.AppVersion || a.KubeVersion != b.KubeVersion || !reflect.DeepEqual(a.Dependencies, b.Dependencies) {
		names = append(names, chartFile)
	}
	for _, name := range slices.Concat(slices.Collect(maps.Keys(a.Files)), slices.Collect(maps.Keys(b.Files))) {
		if a.Files[name] != b.Files[name] {
			names = append(names, name)
		}
	}
	for _, name := range slices.Concat(slices.Collect(maps.Keys(a.Subcharts)), slices.Collect(maps.Keys(b.Subcharts))) {
		if !slices.Equal(a.Subcharts[name], b.Subcharts[name]) {
			names = append(names, "charts/"+name)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

func (b *bundle) installed() (installed, error) {
	content := installed{
		Name:        b.metadata.Name,
		AppVersion:  b.metadata.AppVersion,
		KubeVersion: b.metadata.KubeVersion,
		Defaults:    b.defaults,
		Files:       map[string][sha256.Size]byte{},
		Subcharts:   map[string][]string{},
	}
	for _, dependency := range b.metadata.Dependencies {
		wiring := *dependency
		// The subchart itself says what these resolved to.
		wiring.Repository, wiring.Version = "", ""
		// Packaging drops an empty list.
		wiring.Tags, wiring.ImportValues = append([]string(nil), wiring.Tags...), append([]any(nil), wiring.ImportValues...)
		content.Dependencies = append(content.Dependencies, wiring)
	}
	for name, data := range b.files {
		if b.installs(name) {
			content.Files[name] = sha256.Sum256(data)
		}
	}
	for _, subchart := range b.subcharts {
		digest, err := subchart.digest()
		if err != nil {
			return installed{}, err
		}
		name := subchart.metadata.Name
		content.Subcharts[name] = append(content.Subcharts[name], subchart.metadata.Version+" "+digest)
		slices.Sort(content.Subcharts[name])
	}
	return content, nil
}

// installs reports whether a file's bytes can reach the cluster.
func (b *bundle) installs(name string) bool {
	if name == valuesFile || name == "templates/NOTES.txt" || slices.Contains(metadataFiles, name) {
		return false
	}
	return !isAncillary(name) || b.templatesRead(name)
}

// isAncillary recognises docs, test suites and tool settings by their usual names.
func isAncillary(name string) bool {
	top, _, nested := strings.Cut(name, "/")
	if strings.HasPrefix(top, ".") {
		return true
	}
	if nested {
		return slices.Contains([]string{"ci", "docs", "examples", "tests", "unittests"}, top)
	}
	stem, _, _ := strings.Cut(strings.ToUpper(name), ".")
	return path.Ext(name) == ".md" ||
		slices.Contains([]string{"README", "LICENSE", "NOTICE", "CHANGELOG", "OWNERS", "CODEOWNERS", "ARTIFACTHUB-REPO"}, stem)
}

// templatesRead reports whether a template that uses .Files names this file or its top folder.
func (b *bundle) templatesRead(name string) bool {
	if top, _, nested := strings.Cut(name, "/"); nested {
		name = top + "/"
	}
	for template, text := range b.files {
		if strings.HasPrefix(template, "templates/") && bytes.Contains(text, []byte(".Files")) && bytes.Contains(text, []byte(`"`+name)) {
			return true
		}
	}
	return false
}
