package gitops

import (
	"bytes"
	"encoding/json"
	"path"
	"slices"
	"strings"

	kube "github.com/driftgate/driftgate/internal/object"
)

// unitCharts are published charts that do nothing but render units from their values.
var unitCharts = []string{"argocd-apps", "flux2-sync"}

// followChart adds the units that a release's chart renders, and reports whether it looked for them.
// Rendering every chart would take minutes, so it goes by their text. An experiment that meets a unit in any other says so.
func (c *cluster) followChart(self *applier, r *release) bool {
	if r.err != nil || r.isPlain() || !c.mayRenderUnits(r) {
		return false
	}
	objects, err := c.render(r)
	if err != nil {
		reads := slices.Clone(r.reads)
		if r.LocalChart != "" {
			reads = append(reads, r.LocalChart)
		}
		c.failReading(self.object, origin{reads: reads}, unsupportedf("the units that its chart may render are not followed: %v", err))
		return false
	}
	c.adopt(self, objects)
	return true
}

func (x *index) mayRenderUnits(r *release) bool {
	if slices.Contains(unitCharts, r.Remote.Name) || r.LocalChart != "" && x.mentionsIn(r.LocalChart).unit() {
		return true
	}
	given, _ := json.Marshal(r.Layers) // They were read from JSON or YAML.
	return bytes.Contains(given, []byte("kind")) && mentionsOf(given).unit()
}

// render returns those of a chart's objects that are Flux's or Argo CD's own, or that such objects read.
func (c *cluster) render(r *release) ([]object, error) {
	if c.Charts == nil {
		return nil, unsupportedf("no chart is loaded here")
	}
	loaded, err := r.load(c.ctx, c.Charts, c.checkout)
	if err != nil {
		return nil, err
	}
	text, err := c.renderer().Chart(c.ctx, loaded)
	if err != nil {
		return nil, c.noting(err)
	}
	manifests, err := kube.Parse(text, loaded.Chart.Name)
	if err != nil {
		return nil, unsupportedf("%s", redact(err))
	}
	trail := slices.Concat(r.places(), r.reads)
	var objects []object
	for _, manifest := range manifests {
		if manifest.GetNamespace() == "" {
			manifest.SetNamespace(loaded.Namespace)
		}
		data, err := manifest.MarshalJSON()
		if err != nil {
			return nil, err
		}
		o, err := newObject(c.templateOf(r, manifest.Source), data)
		if err != nil {
			return nil, unsupportedf("%s", redact(err))
		}
		o.trail, o.unknown, o.secrets = trail, r.Unknown, r.secrets
		if isControllerObject(o) || o.kind == kube.ConfigMapKind || o.kind == kube.SecretKind {
			objects = append(objects, o)
		}
	}
	return objects, nil
}

// templateOf is the file that an object is written in: its template if that is in the checkout, or else the release's own.
func (c *cluster) templateOf(r *release, source string) string {
	_, inChart, _ := strings.Cut(source, "/")
	template := path.Join(r.LocalChart, inChart)
	if r.LocalChart == "" || inChart == "" || !c.exists(template) {
		return r.file
	}
	return template
}
