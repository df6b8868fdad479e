package gitops

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/driftgate/driftgate/internal/expand"
	"github.com/driftgate/driftgate/internal/unit"
)

const (
	secretTypeLabel = "argocd.argoproj.io/secret-type"
	inClusterName   = "in-cluster"
	inClusterServer = "https://kubernetes.default.svc"
)

var errNoCluster = unsupportedf("its clusters generator selects no cluster that is known here: list the clusters under argocd.clusters in the config")

// registered is a cluster that Argo CD has a Secret for.
type registered struct {
	Cluster
	project string
	// sealed is the Secret, if the cluster's name cannot be read from it.
	sealed string
}

// registeredClusters takes the cluster Secrets that are applied with this cluster's objects, or else any
// in the repository, and then the configured clusters of other names.
func (c *cluster) registeredClusters() []registered {
	if c.destinations != nil {
		return c.destinations
	}
	all := clusterSecrets(c.objects)
	if len(all) == 0 {
		all = clusterSecrets(c.index.objects())
	}
	for _, configured := range c.Clusters {
		configured.Labels = labels.Merge(configured.Labels, labels.Set{secretTypeLabel: "cluster"})
		all = append(all, registered{Cluster: configured})
	}
	c.destinations = []registered{}
	for _, r := range all {
		// Whoever lists clusters in the config is taken to list those that cannot be read.
		isKnown := r.sealed == "" && slices.ContainsFunc(c.destinations, func(known registered) bool { return known.Name == r.Name })
		if !isKnown && (r.sealed == "" || len(c.Clusters) == 0) {
			r.Server = cmp.Or(r.Server, standInServer(r.Name))
			c.destinations = append(c.destinations, r)
		}
	}
	slices.SortStableFunc(c.destinations, func(a, b registered) int { return cmp.Compare(a.Name, b.Name) })
	return c.destinations
}

// standInServer keeps clusters apart whose address is not known.
func standInServer(name string) string {
	if name == inClusterName {
		return inClusterServer
	}
	return "https://" + expand.Normalize(name) + ".invalid"
}

func clusterSecrets(objects []object) []registered {
	var found []registered
	for _, o := range objects {
		if o.kind != (schema.GroupKind{Kind: secretKind}) || !bytes.Contains(o.json, []byte(secretTypeLabel)) {
			continue
		}
		header, headerErr := decode[metav1.PartialObjectMetadata](o)
		if headerErr == nil && header.Labels[secretTypeLabel] != "cluster" {
			continue
		}
		data, err := dataOf(o)
		r := registered{Cluster: Cluster{Name: data["name"], Labels: header.Labels, Annotations: header.Annotations}}
		if !isEncrypted(data["server"]) {
			r.Server = data["server"]
		}
		if !isEncrypted(data["project"]) {
			r.project = data["project"]
		}
		if cmp.Or(err, headerErr) != nil || r.Name == "" || isEncrypted(r.Name) || len(o.unknown) > 0 && hasPlaceholder(r.Name) {
			r.sealed = fmt.Sprintf("%s in %s", o, o.file)
		}
		found = append(found, r)
	}
	return found
}

func (e *expansion) clusters(spec generatorSpec, post metav1.LabelSelector) ([]parameters, error) {
	selector, err := metav1.LabelSelectorAsSelector(&spec.Selector)
	if err != nil {
		return nil, fmt.Errorf("the selector of its clusters generator is not valid: %s", redact(err))
	}
	known := e.cluster.registeredClusters()
	if len(known) == 0 && e.needsClusterMetadata() {
		return nil, errNoCluster
	}
	var sets []parameters
	// Argo CD's own cluster needs no Secret, and then has no labels to select it by.
	implicit := selector.Empty()
	for _, r := range known {
		switch {
		case !selector.Matches(labels.Set(r.Labels)):
		case r.sealed != "":
			e.gap = unsupportedf("the name of the cluster cannot be read from %s: list the clusters under argocd.clusters in the config", r.sealed)
			implicit = false // It may be this one.
		default:
			sets, implicit = append(sets, e.clusterParameters(r)), implicit && r.Server != inClusterServer
		}
	}
	if implicit {
		sets = append(sets, parameters{"name": inClusterName, "nameNormalized": inClusterName, "server": inClusterServer, "project": ""})
	}
	if err := e.addValues(spec.Values, sets); err != nil {
		return nil, err
	}
	if spec.FlatList && len(sets) > 0 {
		list := make([]any, len(sets))
		for i, p := range sets {
			list[i] = p
		}
		sets = []parameters{{"clusters": list}}
	}
	sets, err = selectParameters(sets, post)
	switch {
	case err != nil || len(sets) > 0:
		return sets, err
	case len(known) == 0:
		return nil, errNoCluster
	}
	e.gap = cmp.Or(e.gap, errNoCluster)
	return nil, nil
}

// needsClusterMetadata reports whether the set reads what only a cluster's Secret has.
func (e *expansion) needsClusterMetadata() bool {
	set, _ := decode[applicationSet](e.set) // It was decoded to come here.
	texts := append(keysAndTexts(set.Spec.Template), set.Spec.TemplatePatch)
	for _, entry := range set.Spec.Generators {
		texts = append(texts, keysAndTexts(entry)...)
	}
	return slices.ContainsFunc(texts, func(text string) bool {
		return !e.isLiteral(text) && (strings.Contains(text, "metadata.labels") || strings.Contains(text, "metadata.annotations"))
	})
}

func (e *expansion) clusterParameters(r registered) parameters {
	p := parameters{"name": r.Name, "nameNormalized": expand.Normalize(r.Name), "server": r.Server, "project": r.project}
	metadata, prefix := p, "metadata."
	if e.isGoTemplate() {
		metadata, prefix = parameters{}, ""
		p["metadata"] = metadata
	}
	e.put(metadata, prefix+"labels", r.Labels)
	if len(r.Annotations) > 0 {
		e.put(metadata, prefix+"annotations", r.Annotations)
	}
	return p
}

// destinationOf names the cluster that an Application deploys to, whether it gives a name or an address.
func (c *cluster) destinationOf(app object) string {
	typed, _ := decode[struct { // A broken one is reported when it is resolved.
		Spec struct {
			Destination struct {
				Name   string `json:"name"`
				Server string `json:"server"`
			} `json:"destination"`
		} `json:"spec"`
	}](app)
	to := typed.Spec.Destination
	for _, r := range c.registeredClusters() {
		if r.sealed == "" && (to.Server == "" && r.Name == to.Name || strings.TrimSuffix(r.Server, "/") == strings.TrimSuffix(to.Server, "/")) {
			to.Name, to.Server = r.Name, r.Server
			break
		}
	}
	if strings.TrimSuffix(to.Server, "/") == inClusterServer {
		return inClusterName
	}
	return cmp.Or(to.Name, unit.Redact(to.Server), inClusterName)
}

// destinationNote is empty for Argo CD's own cluster.
func (c *cluster) destinationNote(app object) []string {
	name := c.destinationOf(app)
	if name == inClusterName {
		return nil
	}
	return []string{"Its destination is the cluster " + name + "."}
}
