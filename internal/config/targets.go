package config

import (
	"path"
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/driftgate/driftgate/internal/source/values"
	"github.com/driftgate/driftgate/internal/unit"
)

func (r *reader) targets(c Config) {
	named, uses := map[string]bool{}, map[string]int{}
	for _, t := range c.Targets {
		uses[t.source()]++
	}
	each("targets", c.Targets, func(at string, t Target) {
		r.require(t.Chart != "", at+".chart", "name a chart folder, a .tgz or an oci:// reference")
		r.require(t.Name == "" || !named[t.Name], at+".name", "%q is used twice: rename one", t.Name)
		named[t.Name] = true
		r.require(t.Name != "" || uses[t.source()] == 1, at+".name", "%s is in several targets: give each a name", t.Chart)
		r.chartVersion(at, t.Version, t.Chart)
		r.namespace(at, t.Namespace)
		r.require(t.ReleaseName == "" || len(t.ReleaseName) <= unit.MaxReleaseName && len(validation.IsDNS1123Subdomain(t.ReleaseName)) == 0,
			at+".releaseName", "use up to %d lower-case letters, digits, dots and dashes", unit.MaxReleaseName)
		each(at+".reconcilers", t.Reconcilers, r.spec)
		each(at+".set", t.Set, func(at, assignment string) {
			err := values.CheckOverrides(unit.Overrides{Values: []string{assignment}})
			r.require(err == nil, at, "%v", err)
		})
		r.prerequisites(at+".prerequisites", t.Prerequisites, c.Prerequisites)
	})
}

func (t Target) source() string { return path.Clean(t.Chart) + "@" + t.Version }

// prerequisites checks a list, whose entries may also depend on the shared ones.
func (r *reader) prerequisites(list string, own, shared []Prerequisite) {
	needs := map[string][]string{}
	for _, p := range slices.Concat(shared, own) {
		needs[p.Name] = p.DependsOn
	}
	named := map[string]bool{}
	each(list, own, func(at string, p Prerequisite) {
		r.require((p.Manifests == "") != (p.Chart == ""), at, "give exactly one of manifests and chart")
		r.require(p.Manifests == "" || p.Repository+p.Version == "" && len(p.Values) == 0, at, "repository, version and values go with chart: remove them")
		r.require(p.Repository == "" || isRepository(p.Repository), at+".repository", "use an http://, https:// or oci:// URL")
		r.require(p.Name == "" || !named[p.Name], at+".name", "%q is used twice: rename one", p.Name)
		named[p.Name] = true
		r.chartVersion(at, p.Version, p.Repository+p.Chart)
		r.namespace(at, p.Namespace)
		each(at+".dependsOn", p.DependsOn, func(at, name string) {
			_, known := needs[name]
			r.require(known && name != "", at, "no prerequisite is named %q: give one that name", name)
			r.require(!leadsTo(needs, name, p.Name, map[string]bool{}), at, "%q in turn depends on %q: remove one link", name, p.Name)
		})
	})
}

func leadsTo(needs map[string][]string, from, to string, seen map[string]bool) bool {
	if from == to || seen[from] {
		return from == to
	}
	seen[from] = true
	return slices.ContainsFunc(needs[from], func(next string) bool { return leadsTo(needs, next, to, seen) })
}

// chartVersion lets anything through for a registry, where it may be a tag or a digest.
func (r *reader) chartVersion(at, version, location string) {
	_, err := semver.NewConstraint(version)
	r.require(version == "" || err == nil || strings.HasPrefix(location, "oci://"), at+".version",
		"%q is neither a version nor a range: write it like 1.2.3 or 1.x", version)
}

func (r *reader) namespace(at, name string) {
	r.require(name == "" || len(validation.IsDNS1123Label(name)) == 0, at+".namespace", "use up to 63 lower-case letters, digits and dashes")
}
