package gitops

import (
	"encoding/json"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/konfig"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/yaml"

	"github.com/driftgate/driftgate/internal/unit"
)

var (
	// remoteBase covers all that kustomize would clone or download, for which it has no switch.
	remoteBase = regexp.MustCompile(`(?i)://|^(git::|https?:|[a-z][a-z0-9-]*@|github\.com[:/])`)
	remoteFile = regexp.MustCompile(`(?i)^([^=\n]*=)?https?:`)
	// fileKeys are the keys of a kustomization or a built-in plugin under which kustomize loads a file.
	fileKeys = []string{"path", "paths", "files", "envs", "env", "crds", "configurations", "patchesstrategicmerge", "targetfilepath"}
)

// offline rewrites a kustomization so that its build downloads nothing and runs nothing.
func (b *build) offline(file string, data []byte) ([]byte, error) {
	var k types.Kustomization
	if err := k.Unmarshal(data); err != nil {
		return nil, b.refuse(file, redact(err))
	}
	k.FixKustomization()
	dir := path.Dir(file)
	isRemote := func(name string) bool {
		return b.leaveOutIf(remoteBase.MatchString(name), file, "the remote base "+unit.Redact(name))
	}
	isForeign := func(plugin string) bool {
		return b.leaveOutIf(!b.isBuiltin(dir, plugin), file, "a plugin that is not a built-in one in a local file")
	}
	k.Resources, k.Components = slices.DeleteFunc(k.Resources, isRemote), slices.DeleteFunc(k.Components, isRemote)
	plugins := len(k.Generators) + len(k.Transformers)
	k.Generators, k.Transformers = slices.DeleteFunc(k.Generators, isForeign), slices.DeleteFunc(k.Transformers, isForeign)
	if b.leaveOutIf(len(k.HelmCharts) > 0, file, "its helmCharts") || len(k.Generators)+len(k.Transformers) < plugins {
		b.unfollowed = append(b.unfollowed, b.view.origin(dir))
	}
	k.HelmCharts, k.HelmChartInflationGenerator, k.Validators = nil, nil, nil
	// Besides naming each object's file, this keeps a kustomization that has lost everything from being empty.
	k.BuildMetadata = []string{types.OriginAnnotations}
	for _, resource := range k.Resources {
		b.dropBrokenDocuments(path.Join(dir, resource))
	}
	rewritten, err := json.Marshal(k)
	if err == nil && loadsRemoteFile(rewritten) {
		b.leaveOutIf(true, file, "a remote file")
		return nil, b.refuse(file, "it needs a remote file")
	}
	if err != nil {
		return nil, err
	}
	return yaml.JSONToYAML(rewritten)
}

func (b *build) refuse(file, cause string) error {
	b.refusal = fmt.Errorf("%s: %s", b.view.origin(file), cause)
	return b.refusal
}

func (b *build) leaveOutIf(condition bool, file, what string) bool {
	reason := b.view.origin(file) + ": " + what
	if condition && !slices.Contains(b.leftOut, reason) {
		b.leftOut, b.unfollowed = append(b.leftOut, reason), append(b.unfollowed, b.view.origin(file))
	}
	return condition
}

// isBuiltin takes a plugin's configuration, inline or as a file's name.
func (b *build) isBuiltin(dir, plugin string) bool {
	data := []byte(plugin)
	if len(parseManifests("", data).objects) == 0 {
		var err error
		data, err = b.view.read(path.Join(dir, plugin))
		if err != nil || remoteBase.MatchString(plugin) {
			return false
		}
	}
	parsed := parseManifests("", data)
	return len(parsed.objects) > 0 && len(parsed.broken) == 0 && !slices.ContainsFunc(parsed.objects, func(o object) bool {
		header, err := decode[types.TypeMeta](o)
		return err != nil || header.APIVersion != konfig.BuiltinPluginApiVersion || strings.HasPrefix(o.kind.Kind, "HelmChart") || loadsRemoteFile(o.json)
	})
}

func loadsRemoteFile(data []byte) bool {
	var content any
	return json.Unmarshal(data, &content) != nil || hasRemoteFile("", content)
}

func hasRemoteFile(key string, content any) bool {
	switch content := content.(type) {
	case string:
		return slices.Contains(fileKeys, key) && remoteFile.MatchString(content)
	case []any:
		return slices.ContainsFunc(content, func(item any) bool { return hasRemoteFile(key, item) })
	case map[string]any:
		for key, item := range content {
			// Keys are matched as encoding/json does, whatever their case.
			if hasRemoteFile(strings.ToLower(strings.ToUpper(key)), item) {
				return true
			}
		}
	}
	return false
}

func (b *build) dropBrokenDocuments(file string) {
	origin := b.view.origin(file)
	if parsed := b.index.manifests(origin); len(parsed.broken) > 0 {
		b.overlay[file] = parsed.sound
		b.broken = append(b.broken, origin)
	}
}
