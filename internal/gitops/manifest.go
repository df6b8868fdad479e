package gitops

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"path"
	"slices"
	"strings"

	"github.com/driftgate/driftgate/internal/source/charts"
)

// origin is what is known of where a manifest takes its contents from, whether or not it could be followed.
type origin struct {
	// reads are files and folders, and inputs are objects.
	reads      []string
	inputs     []object
	references []Reference
	// The rest are as in Manifest.
	repository, folder          string
	partial, refused, unmatched bool
}

func (c *cluster) manifest(r *release) Manifest {
	m := Manifest{
		Name: r.names[0], ID: c.id(r.object), Under: c.under(r.object), Kind: r.kind.Kind, Path: r.file, Source: r.source(), Reconciler: r.Reconciler,
		State: stateOf(r.err), Fingerprint: r.fingerprint(), Reads: r.reads, Repository: r.repository, Folder: r.folder, Partial: r.partial,
		Refused: r.refused, unmatched: r.unmatched,
		References: r.references, Resources: r.resources, places: r.places(), line: func() int { return c.lineOf(r.object) },
	}
	if r.err != nil {
		m.Reason = r.err.Error()
	}
	for _, installed := range append(r.localDependencies(), *r) {
		if installed.LocalChart != "" {
			m.Charts = append(m.Charts, installed.LocalChart)
		}
	}
	for _, input := range r.inputs {
		m.Inputs = append(m.Inputs, input.resource())
	}
	if r.isPlain() {
		m.places = append(m.places, slices.DeleteFunc(slices.Clone(r.reads), func(file string) bool { return !isKustomizationFile(file) })...)
	}
	for _, o := range r.objects {
		m.places = append(m.places, o.file)
	}
	return m
}

// startManifest has no name, so that an object is the same one in any folder.
func (c *cluster) startManifest() Manifest {
	m := Manifest{ID: c.id(object{name: c.dir}), places: c.start}
	if c.isOverlay() {
		m.Path, m.Reads = c.start[0], c.reach(c.start[0])
	}
	for _, o := range c.objects[:c.loose] {
		switch {
		case o.appliedBy != nil || o.name == "":
		case o.kind.Group == sourceGroup:
			m.Resources = append(m.Resources, o.settings("interval", "timeout"))
		case !isControllerObject(o) && !o.leadsToRelease():
			m.Resources = append(m.Resources, o.resource())
		}
	}
	return m
}

func (c *cluster) under(o object) []string {
	var ids []string
	for _, above := range o.above() {
		ids = append(ids, above.id())
	}
	start := c.id(object{name: c.dir})
	if start != c.id(o) {
		ids = append(ids, start)
	}
	return ids
}

// source is the chart or the folder that it deploys.
func (r *release) source() string {
	switch {
	case r.LocalChart != "":
		return r.LocalChart
	case r.Remote.Repository != "":
		return charts.Describe(r.Remote)
	}
	return r.folder
}

// localDependencies are those whose change selects the release too. That would download a published chart for a change to another.
func (r *release) localDependencies() []release {
	return slices.DeleteFunc(slices.Clone(r.dependencies), func(d release) bool { return r.LocalChart == "" || d.LocalChart == "" })
}

func (c *cluster) id(o object) string {
	return path.Join(c.dir, o.kind.Kind, o.namespace, o.name)
}

func (o object) key() string {
	return path.Join(o.kind.String(), o.namespace, o.name)
}

// fingerprint takes all that went into a release that cannot be followed, since what decides its install is not known.
func (r *release) fingerprint() string {
	install, err := json.Marshal(r.install)
	parts := [][]byte{install}
	if err := errors.Join(r.err, err); err != nil {
		parts = append(parts, []byte(err.Error()), r.json)
		for _, input := range r.inputs {
			parts = append(parts, input.json)
		}
	}
	// Neither the order of plain manifests nor their files matter to the cluster.
	for _, o := range slices.SortedFunc(slices.Values(r.objects), func(a, b object) int { return strings.Compare(a.key(), b.key()) }) {
		// A placeholder may equal the value that it replaces, or that of another variable.
		parts = append(parts, o.json, []byte(strings.Join(o.unknown, "\x00")))
	}
	for _, dependency := range r.localDependencies() {
		parts = append(parts, []byte(dependency.fingerprint()))
	}
	return digest(slices.Concat(parts...))
}

func digest(data []byte) string {
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:])
}

func (o object) resource() Resource {
	return Resource{ID: o.key(), Name: o.String(), File: o.file, Digest: digest(o.json), Encrypted: isEncrypted(string(o.json))}
}

// settings is an object as a resource, without the fields of its spec that an experiment sees or that do not matter.
func (o object) settings(without ...string) Resource {
	// One that does not decode has a fault of its own, and counts as empty here.
	fields, _ := decode[struct {
		Spec map[string]json.RawMessage `json:"spec"`
	}](o)
	for _, field := range without {
		delete(fields.Spec, field)
	}
	data, _ := json.Marshal(fields) // It came from JSON.
	return Resource{ID: o.key(), Name: o.String(), File: o.file, Digest: digest(data), Intrinsic: true}
}
