package gitops

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"path"
	"slices"
)

// origin is what is known of where a manifest takes its contents from, whether or not it could be followed.
type origin struct {
	// reads are files and folders, and inputs are objects.
	reads  []string
	inputs []object
	// generatedBy is the ID of an Application's ApplicationSet.
	generatedBy string
	// The rest are as in Manifest.
	repository, folder, missingSource string
	partial                           bool
}

func (c *cluster) manifest(r release) Manifest {
	m := Manifest{
		Name: r.names[0], ID: c.id(r.object), Path: r.file, State: stateOf(r.err), Fingerprint: r.fingerprint(),
		Reads:      r.reads,
		Repository: r.repository, Folder: r.folder, MissingSource: r.missingSource, Partial: r.partial,
		Resources: r.resources, places: r.places(),
	}
	if r.err != nil {
		m.Reason = r.err.Error()
	}
	if r.generatedBy != "" {
		m.Under = append(m.Under, r.generatedBy)
	}
	for above := r.owner; above != nil; above = above.owner {
		m.Under = append(m.Under, c.id(above.object))
	}
	if start := c.id(object{name: c.dir}); start != m.ID {
		m.Under = append(m.Under, start)
	}
	for _, installed := range append(slices.Clip(r.dependencies), r) {
		if installed.LocalChart != "" {
			m.Charts = append(m.Charts, installed.LocalChart)
		}
	}
	for _, input := range r.inputs {
		m.Inputs = append(m.Inputs, input.resource())
	}
	return m
}

func (c *cluster) id(o object) string {
	return path.Join(c.dir, o.kind.Kind, o.namespace, o.name)
}

func (o object) key() string {
	return path.Join(o.kind.String(), o.namespace, o.name)
}

// fingerprint takes all that went into a release that cannot be followed, since what decides its install is not known.
func (r release) fingerprint() string {
	install, err := json.Marshal(r.install)
	parts := [][]byte{install}
	if err := errors.Join(r.err, err); err != nil {
		parts = append(parts, []byte(err.Error()), r.json)
		for _, input := range r.inputs {
			parts = append(parts, input.json)
		}
	}
	for _, dependency := range r.dependencies {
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

// resourcesAmong leaves out the objects that have a Manifest of their own.
func resourcesAmong(objects []object) []Resource {
	var resources []Resource
	for _, o := range objects {
		if !o.leadsToRelease() || o.kind == resourceSetKind || o.kind == fluxInstanceKind {
			resources = append(resources, o.resource())
		}
	}
	return resources
}

// settings is a deployer as a resource of its own, without the fields of its spec that show in what it deploys or do not matter.
func (o object) settings(without ...string) (Resource, error) {
	fields, err := decode[struct {
		Spec map[string]any `json:"spec"`
	}](o)
	if err != nil {
		return Resource{}, err
	}
	for _, field := range without {
		delete(fields.Spec, field)
	}
	data, err := json.Marshal(fields)
	return Resource{ID: o.key(), Name: o.String(), File: o.file, Digest: digest(data), Intrinsic: true}, err
}
