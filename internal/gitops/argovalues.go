package gitops

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"

	helmvalues "github.com/driftgate/driftgate/internal/source/values"
	"github.com/driftgate/driftgate/internal/unit"
)

type argoHelm struct {
	ReleaseName             string          `json:"releaseName"`
	Namespace               string          `json:"namespace"`
	ValueFiles              []string        `json:"valueFiles"`
	IgnoreMissingValueFiles bool            `json:"ignoreMissingValueFiles"`
	Values                  string          `json:"values"`
	ValuesObject            json.RawMessage `json:"valuesObject"`
	Parameters              []argoParameter `json:"parameters"`
	FileParameters          []struct {
		Name string `json:"name"`
		Path string `json:"path"`
	} `json:"fileParameters"`
	SkipCRDs             bool     `json:"skipCrds"`
	SkipSchemaValidation bool     `json:"skipSchemaValidation"`
	KubeVersion          string   `json:"kubeVersion"`
	APIVersions          []string `json:"apiVersions"`
}

type argoParameter struct {
	Name        string `json:"name"`
	Value       string `json:"value"`
	ForceString bool   `json:"forceString"`
}

// referenced splits $name/path into the source with that ref and the path in it.
func (a application) referenced(file string) (argoSource, string, bool) {
	first, rest, _ := strings.Cut(file, "/")
	for _, s := range a.sources() {
		if s.Ref != "" && first == "$"+s.Ref {
			return s, path.Join(".", rest), true
		}
	}
	return argoSource{}, "", false
}

// argoValues gathers the values of one Helm source.
type argoValues struct {
	argo
	release *release
	app     application
	source  argoSource
	// base is the top of the repository that holds a local chart.
	base string
}

func (v argoValues) resolve(helm *argoHelm) error {
	if err := v.addFiles(helm); err != nil {
		return err
	}
	// valuesObject replaces values; they are not merged.
	field, inline := "helm.values", []byte(helm.Values)
	if len(helm.ValuesObject) > 0 && string(helm.ValuesObject) != "null" {
		field, inline = "helm.valuesObject", helm.ValuesObject
	}
	given, err := helmvalues.Parse(field, inline)
	if err != nil {
		return err
	}
	v.release.addValues(field, v.release.file, given)
	set := &v.release.Release.Set
	for _, p := range helm.Parameters {
		assignment := p.Name + "=" + escapeCommas(v.expand(p.Value))
		if p.ForceString {
			set.Strings = append(set.Strings, assignment)
		} else {
			set.Values = append(set.Values, assignment)
		}
	}
	for _, p := range helm.FileParameters {
		file, isHere, err := v.locate(p.Path)
		if err == nil && !isHere {
			v.release.Unknown = append(v.release.Unknown, "the file parameter "+p.Name+" (not in this repository)")
			continue
		}
		var data []byte
		if err == nil {
			data, err = v.read(file)
		}
		if err != nil {
			return fmt.Errorf("file parameter %s: %w", p.Name, err)
		}
		set.Strings = append(set.Strings, p.Name+"="+literal.Replace(string(data)))
	}
	return nil
}

var literal = strings.NewReplacer(`\`, `\\`, `,`, `\,`, `{`, `\{`)

// escapeCommas keeps a parameter one value, unless it is a list in braces.
func escapeCommas(value string) string {
	if strings.HasPrefix(value, "{") && strings.HasSuffix(value, "}") {
		return value
	}
	return strings.NewReplacer(`\,`, `\,`, `,`, `\,`).Replace(value)
}

// expand fills in Argo CD's build environment. Any other variable is empty there too.
func (v argoValues) expand(text string) string {
	known := map[string]string{
		"$":                                 "$",
		"ARGOCD_APP_NAME":                   v.release.name,
		"ARGOCD_APP_NAMESPACE":              v.app.Spec.Destination.Namespace,
		"ARGOCD_APP_PROJECT_NAME":           v.app.Spec.Project,
		"ARGOCD_APP_SOURCE_PATH":            v.source.Path,
		"ARGOCD_APP_SOURCE_REPO_URL":        v.source.RepoURL,
		"ARGOCD_APP_SOURCE_TARGET_REVISION": v.source.TargetRevision,
	}
	return os.Expand(text, func(name string) string {
		isUnknown := strings.HasPrefix(name, "ARGOCD_APP_REVISION") || name == "KUBE_VERSION" || name == "KUBE_API_VERSIONS"
		variable := "the build variable " + name
		if isUnknown && !slices.Contains(v.release.Unknown, variable) {
			v.release.Unknown = append(v.release.Unknown, variable)
		}
		return known[name]
	})
}

// locate gives a file's path in the checkout, if that is where it should be.
func (v argoValues) locate(file string) (name string, isHere bool, err error) {
	if ref, name, ok := v.app.referenced(file); ok {
		name = v.expand(name)
		base, found := v.baseFor(v.release.file, fixedPrefix(name))
		isOwn := v.own[repositoryKey(ref.RepoURL)]
		if !found && isOwn && path.Dir(name) != "." {
			base, found = v.baseFor(v.release.file, path.Dir(name))
		}
		return path.Join(base, name), found || isOwn, nil
	}
	if strings.HasPrefix(file, "$") && !strings.HasPrefix(strings.TrimLeft(file, "${"), "ARGOCD_") {
		return "", false, fmt.Errorf("%s names a source that the Application lacks: add one with that ref", file)
	}
	file = v.expand(file)
	switch {
	case v.release.LocalChart == "" || strings.Contains(file, "://"):
		return "", false, nil
	case path.IsAbs(file):
		return path.Join(v.base, file), true, nil
	}
	return path.Join(v.release.LocalChart, file), true, nil
}

// addFiles reads each file once. One that is named outright keeps its own place, even if a glob matches it earlier.
func (v argoValues) addFiles(helm *argoHelm) error {
	outright, seen := map[string]bool{}, map[string]bool{}
	for _, file := range helm.ValueFiles {
		if name, isHere, err := v.locate(file); err == nil && isHere {
			outright[name] = true
		}
	}
	for _, file := range helm.ValueFiles {
		names, err := v.filesFor(file, helm.IgnoreMissingValueFiles, outright)
		if err != nil {
			return err
		}
		for _, name := range names {
			if seen[name] {
				continue
			}
			seen[name] = true
			v.release.reads = append(v.release.reads, name)
			given, err := readValues(v.read, helmvalues.Parse, name)
			if err != nil && (!helm.IgnoreMissingValueFiles || !errors.Is(err, fs.ErrNotExist)) {
				return err
			}
			v.release.addValues(name, name, given)
		}
	}
	return nil
}

// filesFor lists the checkout's files for one entry of valueFiles. It records any other as unknown, or as one in the chart.
func (v argoValues) filesFor(file string, optional bool, outright map[string]bool) ([]string, error) {
	name, isHere, err := v.locate(file)
	_, _, isReferenced := v.app.referenced(file)
	switch {
	case err != nil:
		return nil, err
	case !isHere && (isReferenced || strings.Contains(file, "://")):
		v.release.Unknown = append(v.release.Unknown, unit.Redact(file)+" (not in this repository)")
		return nil, nil
	case !isHere:
		inChart := path.Join(".", v.expand(file))
		if !slices.ContainsFunc(v.release.Layers, func(l layer) bool { return l.InChart == inChart }) {
			v.release.Layers = append(v.release.Layers, layer{InChart: inChart, Optional: optional})
		}
		return nil, nil
	case fixedPrefix(name) == name:
		return []string{name}, nil
	}
	matches, err := v.glob(name)
	if len(matches) == 0 {
		return []string{name}, err
	}
	return slices.DeleteFunc(matches, func(match string) bool { return outright[match] }), nil
}
