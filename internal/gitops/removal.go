package gitops

import (
	"context"
	"fmt"
	"path"
	"slices"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"

	"github.com/driftgate/driftgate/internal/unit"
)

// Departure is an entry of the base that the change removes, or puts at risk of that.
type Departure struct {
	Entry
	// Reason is a sentence on what the controller does, and why.
	Reason string
	// Stays says that what it deployed is left in the cluster, so that there is nothing to try.
	Stays bool

	// remnant is the Application that goes on without this source, if that is the case.
	remnant *release
	// neighbours are those in the head.
	neighbours []unit.Neighbour
}

// Load gives a target that goes from the entry to nothing.
func (d Departure) Load(ctx context.Context, charts unit.Charts) (unit.Target, error) {
	t, err := d.Entry.Load(ctx, charts)
	if err != nil {
		return unit.Target{}, err
	}
	base := t.Release
	t.Base, t.BasePrerequisites, t.UpgradeOnly, t.Removal, t.Notes, t.Line = &base, t.Prerequisites, true, d.Reason, nil, 0
	t.Release = unit.Release{
		Name: base.Name, Namespace: base.Namespace, Reconciler: base.Reconciler, Flux: base.Flux, Argo: base.Argo, Kustomization: base.Kustomization,
		Manifests: &unit.Manifests{Kind: d.Kind, Name: d.release.name}, Neighbours: d.neighbours,
	}
	if d.remnant != nil {
		t.Removal, t.Notes, t.Release.Argo = "", []string{d.Reason}, d.remnant.Release.Argo
	}
	return t, nil
}

// Departures lists them for the whole base. One that the head only failed to reach is among them.
func (c *Comparison) Departures() []Departure {
	var departures []Departure
	now := releasesByApplier(c.after)
	for _, entry := range c.before.whole {
		r := entry.release
		if r.err != nil || entry.Empty {
			continue
		}
		d := Departure{Entry: entry}
		successor, cause := c.deployedSuccessor(r.self), c.causeOfDeletion(r.self)
		switch {
		case cause != nil && r.self.cascades:
			d.Reason = c.describeDeletion(r.self, cause)
		case successor == nil && c.continued[r]:
			continue
		case successor == nil && cause != nil:
			d.Stays, d.Reason = true, fmt.Sprintf("This change removes %s, which is not set to delete what it deployed. That stays in the cluster, managed by nothing.", r.object)
		case successor == nil:
			d.Stays, d.Reason = true, fmt.Sprintf("This change removes %s from the repository, and nothing prunes it. It stays in the cluster, with what it deployed.", r.object)
		case !c.continued[r] && r.kind == applicationKind && len(now[successor]) > 0 && !successor.failed():
			d.remnant, d.Reason = now[successor][0], fmt.Sprintf("This change takes the source %s out of %s.", r.source(), r.object)
		default:
			continue
		}
		site := c.siteAfter(r)
		if site != nil {
			d.neighbours = site.neighbours(successor, r.part)
		}
		departures = append(departures, d)
	}
	return departures
}

func (c *Comparison) deployedSuccessor(was *applier) *applier {
	if c.isLetGo(c.successor[was]) {
		return nil
	}
	return c.successor[was]
}

// losesObjects reports whether an applier of the base is deleted, and takes its objects along.
func (c *Comparison) losesObjects(was *applier) bool {
	return was.cascades && c.causeOfDeletion(was) != nil
}

// causeOfDeletion returns the applier of the base whose removal or move deletes this one, which may be itself; nil if it is not deleted.
func (c *Comparison) causeOfDeletion(was *applier) *applier {
	now, parent := c.deployedSuccessor(was), was.appliedBy
	if parent == nil {
		// Whatever applies a starting point is taken to prune it. One that applies itself cannot, once its folder is gone.
		if now != nil || was.appliesItself && !c.after.checkout.isDir(path.Dir(was.file)) {
			return nil
		}
		return was
	}
	if c.losesObjects(parent) && !was.sparedBy(parent, false) {
		return c.causeOfDeletion(parent)
	}
	parentNow := c.deployedSuccessor(parent)
	stays := now != nil && (now.appliedBy == nil || c.predecessor[now.appliedBy] == parent || c.guessed[now])
	if stays || parentNow == nil || !parentNow.prunes || was.sparedBy(parent, true) {
		return nil
	}
	return was
}

func (c *Comparison) describeDeletion(was, cause *applier) string {
	// The highest that goes on under another applier is the one that two controllers race for.
	var contested *applier
	for _, a := range append([]*applier{was}, was.above()...) {
		now := c.deployedSuccessor(a)
		if now != nil && now.appliedBy != nil && c.predecessor[now.appliedBy] != a.appliedBy && c.deployedSuccessor(was) != nil {
			contested = a
		}
		if a == cause {
			break
		}
	}
	if contested == nil || contested.appliedBy == nil {
		return fmt.Sprintf("This change removes %s, so %s.", cause.object, effectOfDeletion(was, cause))
	}
	return fmt.Sprintf("%s passes from %s to %s. That is a race: unless its new owner is reconciled first, the old one deletes it, and %s.",
		contested.object, contested.appliedBy.object, c.successor[contested].appliedBy.object, effectOfDeletion(was, contested))
}

// effectOfDeletion ends a sentence that is about subject.
func effectOfDeletion(deleted, subject *applier) string {
	owner := "its"
	if deleted != subject {
		owner = deleted.String() + "'s"
	}
	switch deleted.kind {
	case helmReleaseKind:
		return "Flux uninstalls " + owner + " release"
	case applicationKind:
		return "Argo CD deletes " + owner + " resources"
	}
	return "Flux deletes " + owner + " objects"
}

// siteAfter is the head's site for a release of the base; nil if nothing deploys to it any more.
func (c *Comparison) siteAfter(was *release) *site {
	for _, entry := range c.after.whole {
		earlier := c.earlier[entry.release]
		if entry.release.siteKey() == was.siteKey() || earlier != nil && earlier.site == was.site {
			return entry.release.site
		}
	}
	return nil
}

// Reinstall says why helm-controller uninstalls a release before it installs the next; empty if it upgrades.
func Reinstall(was, now unit.Release) string {
	if was.Flux.Name == "" || now.Flux.Name == "" {
		return ""
	}
	changes := [][3]string{
		{"release's namespace", was.Namespace, now.Namespace},
		{"release's name", was.Name, now.Name},
		{"storage namespace", was.Flux.StorageNamespace, now.Flux.StorageNamespace},
	}
	if now.Flux.Upgrade.GetChartNameChangeStrategy() != helmv2.ChartNameChangeStrategyInPlaceUpdate {
		changes = append(changes, [3]string{"chart's name", was.Chart.Name, now.Chart.Name})
	}
	i := slices.IndexFunc(changes, func(change [3]string) bool { return change[1] != change[2] })
	if i < 0 {
		return ""
	}
	return fmt.Sprintf("The %s changes from %s to %s, so Flux uninstalls the release and installs it again.", changes[i][0], changes[i][1], changes[i][2])
}
