package fix

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"
	"github.com/Masterminds/sprig/v3"
	"helm.sh/helm/v4/pkg/chart/common"
	"helm.sh/helm/v4/pkg/chart/common/util"
	"helm.sh/helm/v4/pkg/engine"

	"github.com/driftgate/driftgate/internal/object"
	"github.com/driftgate/driftgate/internal/reconcile/postrender"
	"github.com/driftgate/driftgate/internal/record"
	"github.com/driftgate/driftgate/internal/source/render"
)

var hashFunctions = []string{"sha256sum", "sha1sum", "sha512sum", "adler32sum"}

// rendering is what a release renders to, hooks and tests included.
type rendering struct {
	// manifests are as the templates state them, and objects as they are after any post-renderers.
	manifests []object.Manifest
	objects   object.Set
	// hashed has the input of each hash that the templates took.
	hashed map[string]string
}

// inputOf returns what was hashed to make a field's value, which may hold only the start of the hash.
func (r rendering) inputOf(value any) (string, bool) {
	const recognizable = 6
	for _, hash := range slices.Sorted(maps.Keys(r.hashed)) {
		if len(hash) >= recognizable && strings.Contains(fmt.Sprint(value), hash[:recognizable]) {
			return r.hashed[hash], true
		}
	}
	return "", false
}

func renderOnce(ctx context.Context, in render.Input, capabilities *common.Capabilities) (rendering, error) {
	r := rendering{hashed: map[string]string{}}
	chart, values, err := in.Enabled()
	if err != nil {
		return r, err
	}
	options := common.ReleaseOptions{Name: in.Name, Namespace: cmp.Or(in.Argo.RenderNamespace, in.Namespace), Revision: 1, IsInstall: true}
	// The schema takes much of a render's time, and the experiment asks it.
	top, err := util.ToRenderValuesWithSchemaValidation(chart, values, options, capabilities, true)
	if err != nil {
		return r, err
	}
	functions, standard := in.TemplateFuncs(), sprig.TxtFuncMap()
	for _, name := range hashFunctions {
		functions[name] = func(input string) string {
			hash := standard[name].(func(string) string)(input)
			r.hashed[hash] = input
			return hash
		}
	}
	texts, err := engine.Engine{CustomTemplateFuncs: functions}.RenderWithContext(ctx, chart, top)
	if err != nil {
		return r, err
	}
	for _, name := range slices.Sorted(maps.Keys(texts)) {
		if strings.HasSuffix(path.Base(name), "NOTES.txt") {
			continue
		}
		manifests, err := object.Parse(texts[name], name)
		if err != nil {
			return r, err
		}
		r.manifests = append(r.manifests, manifests...)
	}
	final, err := postRendered(in.Release, r.manifests)
	r.objects = object.SetOf(final)
	return r, err
}

func postRendered(release *render.Release, manifests []object.Manifest) ([]object.Manifest, error) {
	if release.Flux.Name == "" {
		return manifests, nil
	}
	var documents [][]byte
	objects := object.SetOf(manifests)
	for _, ref := range object.Sorted(objects) {
		document, err := objects[ref].MarshalJSON()
		if err != nil {
			return nil, err
		}
		documents = append(documents, document)
	}
	text, err := postrender.Flux(release.Flux, bytes.Join(documents, []byte("---\n")))
	if err != nil {
		return nil, err
	}
	return object.Parse(string(text), release.Chart.Name)
}

// control is a subject as it renders without any edit.
type control struct {
	Subject
	rendering
	nextVersion string
	// unstable are the fields that differ between two such renders.
	unstable record.Fields
	// renamed are the objects whose names do.
	renamed map[object.Ref]bool
}

func newControl(ctx context.Context, subject Subject) (*control, error) {
	version, err := semver.NewVersion(subject.Release.Chart.Version)
	if err != nil {
		return nil, err
	}
	c := &control{Subject: subject, renamed: map[object.Ref]bool{}}
	c.nextVersion = fmt.Sprintf("%d.%d.%d", version.Major(), version.Minor(), version.Patch()+1)
	c.rendering, err = c.render(ctx, subject.Release, "")
	if err != nil {
		return nil, err
	}
	again, err := c.render(ctx, subject.Release, "")
	if err != nil {
		return nil, err
	}
	c.unstable = record.Differences(c.objects, again.objects)
	for ref := range c.objects {
		c.renamed[ref] = again.objects[ref] == nil
	}
	return c, nil
}

// render takes an empty version for the chart's own.
func (c *control) render(ctx context.Context, release *render.Release, version string) (rendering, error) {
	return renderOnce(ctx, render.Input{Release: release, Version: version}, c.Capabilities)
}

// onlyIntended reports whether a render of an edited release differs from the control in nothing but what the goals allow.
func (c *control) onlyIntended(edited rendering, goals []goal) bool {
	if len(edited.manifests) != len(c.manifests) {
		return false
	}
	for ref, before := range c.objects {
		if c.renamed[ref] {
			continue
		}
		after := edited.objects[ref]
		if after == nil {
			return false
		}
		for _, change := range object.Diff(before, after).Except(c.unstable[ref]) {
			d := difference{Change: change, in: before, before: c.rendering, after: edited}
			if !slices.ContainsFunc(goals, func(g goal) bool { return g.allows(d) }) {
				return false
			}
		}
	}
	return true
}

// meets renders an edited release, and reports whether it reaches all the wanted goals and differs only as the allowed ones say.
// An edit that does not render is one more that does not do.
func (c *control) meets(ctx context.Context, release *render.Release, wanted, allowed []goal) bool {
	now, err := c.render(ctx, release, "")
	if err != nil || !c.onlyIntended(now, allowed) {
		return false
	}
	if len(wanted) == 0 {
		return true
	}
	next, err := c.render(ctx, release, c.nextVersion)
	return err == nil && !slices.ContainsFunc(wanted, func(g goal) bool { return !g.reached(now, next) })
}
