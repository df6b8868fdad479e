package gitops

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"github.com/fluxcd/pkg/chartutil"

	kube "github.com/driftgate/driftgate/internal/object"
	helmvalues "github.com/driftgate/driftgate/internal/source/values"
	"github.com/driftgate/driftgate/internal/unit"
)

// release is a HelmRelease, a Kustomization, a ResourceSet or one source of an Application, resolved as far as the checkout allows.
// Whatever else a scan reports has the same form.
type release struct {
	object
	// names go from the most readable to the most specific.
	names []string
	// err makes it a broken entry or, if it is a skip, a skipped one.
	err error
	install
	origin
	notes []string
	// hint follows the error of a chart that cannot be downloaded.
	hint         string
	mayBeNoChart bool
	// objects are its plain manifests, and children what an Application applies, units included.
	objects, children []object
	resources         []Resource
	manifest          Manifest
	// dependencies are the HelmReleases that Flux installs first, in order.
	dependencies []release
	suppliers    []supplier
	// kustomization is set if it is one.
	kustomization *kustomization

	// self is nil for something that failed before it was taken up. part tells the sources of one Application apart.
	self *applier
	part string
	// destination names another cluster than the controller's own, and project is an Application's.
	destination, project string
	cluster              *cluster
	site                 *site
	lazy                 *lazyInventory
}

// install is all that decides what is installed, and so makes the fingerprint.
type install struct {
	Release    unit.Release
	Reconciler string
	LocalChart string
	Build      unit.Build
	Remote     unit.Reference
	Bump       unit.BumpPolicy
	// With NewDefaults, Defaults take the place of the chart's values.yaml. Layers go on top.
	NewDefaults bool
	Defaults    []layer
	Layers      []layer
	// Unknown names the values that could not be read, and Sealed holds those that are encrypted.
	Unknown []string
	Sealed  []string
	// CRDs are the digests of those that other units write down for it, and Namespaces those of its own that refuse some pods.
	CRDs       []string
	Namespaces []unit.Prerequisite
	// Supplied are the objects of its suppliers.
	Supplied []kube.Ref
}

// layer is values, or the name of a file in a chart that is still to be downloaded.
type layer struct {
	Values   values
	InChart  string
	Optional bool
	// FirstDocument reads no more of the file than that.
	FirstDocument bool
}

func (r *release) entry() Entry {
	return Entry{
		Manifest: r.manifest, LocalChart: r.LocalChart, MayBeNoChart: r.mayBeNoChart,
		Empty: r.err == nil && r.isPlain() && len(r.objects) == 0, release: r,
	}
}

// locate puts the file and the object before an error.
func (r *release) locate(err error) error {
	switch {
	case err == nil:
		return nil
	case r.kind.Kind == "":
		return fmt.Errorf("%s: %w", r.file, err)
	}
	return fmt.Errorf("%s: %s: %w", r.file, r.object, err)
}

func (r *release) target(ctx context.Context, charts unit.Charts) (unit.Target, error) {
	loaded, err := r.load(ctx, charts, r.cluster.checkout)
	if err != nil {
		return unit.Target{}, err
	}
	loaded.Neighbours, loaded.SharedNamespaces = r.site.neighbours(r.self, r.part), r.site.chartNamespaces(r)
	t := unit.Target{
		Path: r.cluster.shown(r.file), Kind: r.kind.Kind, Line: r.manifest.Line(), Release: loaded, Reconcilers: []string{r.Reconciler},
		Deployed: true, ThirdParty: r.LocalChart == "" && !r.isPlain(), Bump: r.Bump, Notes: slices.Clone(r.notes), Prerequisites: slices.Clone(r.Namespaces),
	}
	if loaded.ValuesUnknown {
		t.Notes = append(t.Notes, "Checked without values that cannot be known here: "+strings.Join(r.Unknown, ", ")+".")
	}
	guessed := r.guessed()
	if len(guessed) > 0 {
		t.Notes = append(t.Notes, "Checked with placeholders for what cannot be known here: "+strings.Join(guessed, ", ")+". Give values under flux.variables in .driftgate.yaml.")
	}
	r.supply(ctx, charts, &t)
	return t, context.Cause(ctx)
}

func (r *release) load(ctx context.Context, charts unit.Charts, from checkout) (unit.Release, error) {
	loaded, err, root := r.Release, unit.Invalid(r.err), string(from.root)
	loaded.Reconciler, loaded.Secrets = r.Reconciler, slices.Clone(r.secrets)
	if err == nil && r.isPlain() {
		r.loadManifests(&loaded)
		return loaded, nil
	}
	switch {
	case err != nil:
	case r.LocalChart != "":
		loaded.Chart, err = charts.Local(ctx, root, filepath.Join(root, filepath.FromSlash(r.LocalChart)), r.Build)
	default:
		loaded.Chart, err = charts.Remote(ctx, r.Remote)
	}
	if err != nil && r.hint != "" {
		err = fmt.Errorf("%w; %s", err, r.hint)
	}
	if err == nil && r.NewDefaults {
		loaded.Chart, err = r.repackage(ctx, charts, loaded.Chart)
	}
	if err != nil {
		return unit.Release{}, err
	}
	merged, err := merge(r.Layers, loaded.Chart)
	if err != nil {
		return unit.Release{}, err
	}
	loaded.ValuesUnknown = len(r.Unknown) > 0
	loaded.Values, err = json.Marshal(merged)
	return loaded, err
}

// repackage does what source-controller does for valuesFiles, which adds the HelmChart's generation to the version.
func (r *release) repackage(ctx context.Context, charts unit.Charts, chart unit.Chart) (unit.Chart, error) {
	generation := ""
	if len(r.Release.Flux.ValuesFiles) > 0 {
		generation = "1"
		if !newCheckout(chart.Dir).exists("values.yaml") {
			return unit.Chart{}, unit.Invalidf("Flux refuses valuesFiles for a chart that has no values.yaml: add an empty one")
		}
	}
	merged, err := merge(r.Defaults, chart)
	if err != nil {
		return unit.Chart{}, err
	}
	defaults, err := json.Marshal(merged)
	if err != nil {
		return unit.Chart{}, err
	}
	return charts.Repackage(ctx, chart, defaults, generation)
}

func merge(layers []layer, chart unit.Chart) (values, error) {
	merged := values{}
	for _, l := range layers {
		if l.InChart != "" {
			parse := helmvalues.Parse
			if l.FirstDocument {
				parse = helmvalues.ParseFirst
			}
			var err error
			l.Values, err = readValues(newCheckout(chart.Dir).read, parse, l.InChart)
			if err != nil && (!l.Optional || !errors.Is(err, fs.ErrNotExist)) {
				return nil, fmt.Errorf("in the chart: %w", err)
			}
		}
		merged = chartutil.MergeMaps(merged, l.Values)
	}
	return merged, nil
}
