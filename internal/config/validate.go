package config

import (
	"cmp"
	"net/url"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"
	"github.com/itchyny/gojq"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/driftgate/driftgate/checks"
	"github.com/driftgate/driftgate/internal/reconcile/spec"
	"github.com/driftgate/driftgate/internal/result"
)

const formatVersion = 1

var (
	severities = []string{string(result.Error), string(result.Warning), string(result.Off)}

	jsonPointer  = regexp.MustCompile(`^(/([^~]|~[01])*)?$`)
	variableName = regexp.MustCompile(`^[A-Za-z_]\w*$`)
)

// require reports a mistake at a path's line or, for a missing key, at that of what should hold it.
func (r *reader) require(ok bool, at, format string, args ...any) {
	if ok {
		return
	}
	holder := at
	for r.lines[holder] == 0 && holder != "" {
		holder = holder[:max(strings.LastIndexAny(holder, ".["), 0)]
	}
	r.at(r.lines[holder], "%s: "+format, append([]any{at}, args...)...)
}

func each[T any](at string, items []T, check func(at string, item T)) {
	for i, item := range items {
		check(index(at, i), item)
	}
}

func (r *reader) validate(c Config) {
	r.require(c.Version >= 0, "version", "use %d", formatVersion)
	each("reconcilers", c.Reconcilers, r.spec)
	each("checks", c.Checks, func(at, name string) { r.oneOf(at, name, checks.Names()) })
	r.oneOf("failOn", string(cmp.Or(c.FailOn, result.FailOnError)), result.FailOnLevels)
	r.version("kubeVersion", c.KubeVersion)
	each("exclude", c.Exclude, r.glob)
	r.prerequisites("prerequisites", c.Prerequisites, nil)
	r.targets(c)
	r.ignoreRules(c)
	r.clusters(c.ArgoCD.Clusters)
	for name := range c.Flux.Variables {
		r.require(variableName.MatchString(name), member("flux.variables", name), "use letters, digits and _ for a variable's name, with no digit first")
	}
	for from, to := range c.Mirrors {
		r.require(isRepository(from) && isRepository(to), member("mirrors", from), "both sides must be http://, https:// or oci:// URLs")
	}
	for rule, severity := range c.Rules {
		r.oneOf(member("rules", rule), rule, checks.RuleNames())
		r.oneOf(member("rules", rule), string(severity), severities)
	}
	seen := map[string]bool{}
	for i, e := range c.Edits {
		err := e.Validate()
		r.require(err == nil, index("edits", i), "%v", err)
		r.require(!seen[e.ID+" "+e.Object], index("edits", i), "id %q is used twice for one object: rename one", e.ID)
		seen[e.ID+" "+e.Object] = true
	}
	each("waivers", c.Waivers, r.waiver)
}

func (r *reader) waiver(at string, w result.Waiver) {
	r.oneOf(at+".rule", w.Rule, checks.RuleNames())
	r.require(strings.TrimSpace(w.Reason) != "", at+".reason", "a waiver needs a reason: say why the finding is acceptable")
	for key, pattern := range map[string]string{"target": w.Target, "object": w.Object, "edit": w.Edit, "reconciler": w.Reconciler} {
		r.glob(member(at, key), pattern)
	}
	r.version(at+".until", w.Until)
}

func (r *reader) ignoreRules(c Config) {
	for i, rule := range c.Flux.Ignore {
		at := index("flux.ignore", i)
		r.require(len(rule.Paths) > 0, at+".paths", "list the fields to ignore, such as /spec/replicas")
		each(at+".paths", rule.Paths, r.pointer)
		t := rule.Target
		if t == nil {
			continue
		}
		for key, pattern := range map[string]string{"group": t.Group, "version": t.Version, "kind": t.Kind, "name": t.Name, "namespace": t.Namespace} {
			_, err := regexp.Compile(pattern)
			r.require(err == nil, at+".target."+key, "%v: write a regular expression, such as web-.*", err)
		}
		for key, selector := range map[string]string{"labelSelector": t.LabelSelector, "annotationSelector": t.AnnotationSelector} {
			_, err := labels.Parse(selector)
			r.require(err == nil, at+".target."+key, "%v: write a selector, such as app=web", err)
		}
	}
	for i, rule := range c.ArgoCD.IgnoreDifferences {
		at := index("argocd.ignoreDifferences", i)
		r.require(rule.Kind != "", at+".kind", `name a kind, or "*" for all`)
		r.require(len(rule.JSONPointers)+len(rule.JQPathExpressions)+len(rule.ManagedFieldsManagers) > 0, at,
			"it ignores nothing: add jsonPointers, jqPathExpressions or managedFieldsManagers")
		each(at+".jsonPointers", rule.JSONPointers, r.pointer)
		each(at+".jqPathExpressions", rule.JQPathExpressions, r.jq)
	}
}

func (r *reader) clusters(clusters []Cluster) {
	named := map[string]bool{}
	each("argocd.clusters", clusters, func(at string, c Cluster) {
		r.require(c.Name != "", at+".name", "give the cluster's name in Argo CD")
		r.require(c.Name == "" || !named[c.Name], at+".name", "%q is used twice: rename one", c.Name)
		named[c.Name] = true
		for key, value := range c.Labels {
			r.require(len(validation.IsQualifiedName(key))+len(validation.IsValidLabelValue(value)) == 0, member(at+".labels", key),
				"this is no valid label: use up to 63 letters, digits, dots, dashes and _, or make it an annotation")
		}
	})
}

func (r *reader) oneOf(at, word string, valid []string) {
	r.require(slices.Contains(valid, word), at, "%q is not known: %s", word, suggest(word, valid))
}

func (r *reader) spec(at, text string) {
	_, err := spec.Parse(text)
	r.require(err == nil, at, "%v", err)
}

func (r *reader) glob(at, pattern string) {
	_, err := path.Match(pattern, "")
	r.require(err == nil, at, `%q is not a valid glob: close each [ and write \[ for a plain one`, pattern)
}

func (r *reader) pointer(at, text string) {
	r.require(jsonPointer.MatchString(text), at, "%q is not a JSON pointer: write it like /spec/replicas, with ~1 for / and ~0 for ~ in a key", text)
}

func (r *reader) jq(at, text string) {
	query, err := gojq.Parse("del(" + text + ")")
	if err == nil {
		_, err = gojq.Compile(query)
	}
	r.require(err == nil, at, "%v: write a jq path, such as .spec.replicas", err)
}

func (r *reader) version(at, text string) {
	_, err := semver.NewVersion(text)
	r.require(text == "" || err == nil, at, "%q is not a version: write it like 1.2.3", text)
}

func isRepository(text string) bool {
	parsed, err := url.Parse(text)
	return err == nil && parsed.Host != "" && slices.Contains([]string{"http", "https", "oci"}, parsed.Scheme)
}
