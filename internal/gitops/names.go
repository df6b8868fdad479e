package gitops

import (
	"fmt"
	"path"
	"slices"
	"strings"
)

// names lists what to call an object. The first, such as staging/podinfo, does not depend on what else the repository holds.
func (c *cluster) names(o object, name string) []string {
	dir := c.dir
	if path.Base(dir) == bootstrapName {
		dir = path.Dir(dir)
	}
	label := path.Base(dir)
	if label == name {
		label = ""
	}
	owner := strings.TrimSuffix(path.Base(o.file), path.Ext(o.file))
	if o.owner != nil {
		owner = o.owner.name
	}
	return []string{
		path.Join(label, name),
		path.Join(label, o.namespace, name),
		path.Join(dir, name),
		path.Join(dir, o.namespace, name),
		path.Join(dir, owner, o.namespace, name),
	}
}

// uniqueNames gives each release its first name that no other has.
func uniqueNames(releases []*release) []string {
	chosen := make([]string, len(releases))
	taken := map[string]bool{}
	for level := 0; slices.Contains(chosen, ""); level++ {
		wanted := map[string][]int{}
		for i, r := range releases {
			if chosen[i] != "" {
				continue
			}
			name := r.names[min(level, len(r.names)-1)]
			if level >= len(r.names) {
				name = fmt.Sprintf("%s#%d", name, level-len(r.names)+1)
			}
			if level < len(r.names) || wanted[name] == nil {
				wanted[name] = append(wanted[name], i)
			}
		}
		for name, by := range wanted {
			if len(by) == 1 && !taken[name] {
				chosen[by[0]], taken[name] = name, true
			}
		}
	}
	return chosen
}
