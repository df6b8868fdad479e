package gitops

import (
	"bytes"
	"cmp"
	"fmt"
	"path"
	"slices"

	helmvalues "github.com/driftgate/driftgate/internal/source/values"
	"github.com/driftgate/driftgate/internal/unit"
)

// Root is a chart that somebody installs by other means, and that may render units. Its paths are relative to the root.
type Root struct {
	// Name is empty for the chart folder's own.
	Name string
	// File is where it is declared.
	File string
	// Chart is a folder. It is empty for a published chart, which is Remote.
	Chart       string
	Remote      unit.Reference
	ValuesFiles []string
	// Release holds its name, its namespace and its overrides.
	Release unit.Release
}

func (x *index) chartFolders() []string {
	var folders []string
	for _, file := range x.files {
		if path.Base(file) == "Chart.yaml" {
			folders = append(folders, path.Dir(file))
		}
	}
	return folders
}

// rootClusters starts from the configured roots, and from each other chart that nothing deploys and that renders units from this checkout.
func (x *index) rootClusters(others []*cluster) []*cluster {
	var roots []*cluster
	for _, root := range x.Roots {
		c, _ := x.startFrom(root)
		if c != nil {
			roots = append(roots, c)
		}
	}
	for _, chart := range x.chartFolders() {
		isDeployed := slices.ContainsFunc(slices.Concat(others, roots), func(c *cluster) bool { return c.charts[chart] })
		if isDeployed || !x.mayBeRoot(chart) {
			continue
		}
		named := unit.Release{Name: "root", Namespace: unit.DefaultNamespace}
		c, rendered := x.startFrom(Root{File: path.Join(chart, "Chart.yaml"), Chart: chart, Release: named})
		isBroken := !rendered
		for i := 0; rendered && i < len(c.found); i++ {
			// Its defaults are only a guess at the values, so what they break is no fault yet.
			isBroken = isBroken || stateOf(c.found[i].err) == Invalid
			c.found[i].err = asSkip(c.found[i].err)
		}
		if isBroken {
			x.notes = append(x.notes, fmt.Sprintf("The chart %s seems to render Applications or HelmReleases, and to need values for that. "+
				"To have them checked, list it with its values under targets in .driftgate.yaml.", chart))
		}
		if rendered && slices.ContainsFunc(c.found, func(r release) bool { return r.LocalChart != "" || len(r.objects) > 0 }) {
			roots = append(roots, c)
		}
	}
	return roots
}

// mayBeRoot leaves out a chart with dependencies, which would have to be downloaded on a guess.
func (x *index) mayBeRoot(chart string) bool {
	metadata, err := x.read(path.Join(chart, "Chart.yaml"))
	return x.Charts != nil && err == nil && !bytes.Contains(metadata, []byte("\ndependencies:")) && x.mentionsIn(chart).unit()
}

// startFrom returns nil for a chart that renders no units, as far as its text tells.
func (x *index) startFrom(root Root) (c *cluster, rendered bool) {
	c = x.newCluster(cmp.Or(root.Name, root.Chart, root.Remote.Name))
	c.isRoot, c.prefixesNames, c.charts[root.Chart] = true, root.Name != "", true
	r := release{object: object{name: c.dir, file: root.File}}
	r.Release, r.LocalChart, r.Remote, r.reads = root.Release, root.Chart, root.Remote, root.ValuesFiles
	for _, file := range root.ValuesFiles {
		given, err := readValues(x.read, helmvalues.Parse, file)
		if err != nil {
			return nil, false // The target itself says so. In a base, the root is new.
		}
		r.addValues(file, file, given)
	}
	if root.Chart != "" && !x.isChart(root.Chart) || !x.mayRenderUnits(&r) {
		return nil, false
	}
	self := c.takeUp(r.object)
	self.prunes = true
	rendered = c.followChart(self, &r)
	c.followAll()
	return c, rendered
}

// isBootstrapped reports whether Flux is known to start from this cluster's folder.
func (c *cluster) isBootstrapped() bool {
	return slices.ContainsFunc(c.appliers, func(a *applier) bool {
		return a.kind == kustomizationKind && a.appliesItself || a.kind == fluxInstanceKind
	})
}

// rootsKnown reports whether this is the repository that Flux was bootstrapped from, and all that it applies could be built.
func (c *cluster) rootsKnown() bool {
	usesBootstrapSource := slices.ContainsFunc(c.followed, func(k *kustomization) bool { return k.spec.SourceRef.Name == bootstrapName })
	return (usesBootstrapSource || c.isBootstrapped()) && !slices.ContainsFunc(c.found, func(r release) bool {
		return r.err != nil && r.kind != helmReleaseKind && r.kind != applicationKind && !r.lacksSource()
	})
}

// splitByDeployment sets apart the starting points that are only left over: folders that a known root could include, and does not.
// One that the user names is checked all the same.
func splitByDeployment(clusters []*cluster, paths []string) (deployed, undeployed []*cluster) {
	var known []*cluster
	allKnown := true
	for _, c := range clusters {
		switch {
		case c.rootsKnown():
			known = append(known, c)
		case len(c.followed) > 0:
			allKnown = false
		case len(c.territory) > 0:
			known = append(known, c)
		}
	}
	isBesideRoots := allKnown && slices.ContainsFunc(known, (*cluster).isBootstrapped)
	for _, c := range clusters {
		isNamed := slices.ContainsFunc(paths, func(p string) bool { return p != "." && (p == c.dir || path.Dir(p) == c.dir) })
		isInTerritory := slices.ContainsFunc(known, func(root *cluster) bool {
			return root != c && slices.ContainsFunc(root.territory, func(dir string) bool { return dir != "." && within(c.dir, dir) })
		})
		hasOnlyHelmReleases := !slices.ContainsFunc(c.appliers, func(a *applier) bool { return a.kind != helmReleaseKind })
		if !isNamed && !c.isRoot && !c.isBootstrapped() && (isInTerritory || isBesideRoots && hasOnlyHelmReleases) {
			undeployed = append(undeployed, c)
		} else {
			deployed = append(deployed, c)
		}
	}
	return deployed, undeployed
}
