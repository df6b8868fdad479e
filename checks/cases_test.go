package checks

import (
	"github.com/driftgate/driftgate/internal/object"
	"github.com/driftgate/driftgate/internal/pod"
	"github.com/driftgate/driftgate/internal/record"
	"github.com/driftgate/driftgate/internal/result"
)

const (
	chartLabel = "spec.template.metadata.labels.chart"
	widgets    = `{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: widgets},
spec: {properties: {size: {type: integer, description: old}, description: {type: string}}}}`
)

var (
	relabelled = edited(deployment, "chart: one", "chart: two")
	worker     = edited(deployment, "name: web", "name: worker", "web:1", "worker:1")
	claimRef   = object.Ref{GroupKind: object.ClaimKind, Name: "data"}
)

func withTrial(verdict result.Verdict, changed ...string) func(*record.Run) {
	return func(r *record.Run) {
		r.Drift.Trials[0].Verdict, r.Drift.Trials[0].Edited = verdict, object.Changes{{Path: object.PathOf(changed...), Old: "a", New: "b"}}
	}
}

func withSecondRender(documents ...string) func(*record.Run) {
	return func(r *record.Run) {
		r.Repeat.Second = &record.Step{Before: r.Install.State, After: stateOf(documents...)}
	}
}

// withCRDFolder has the upgrade leave a CRD in crds/ as the base had it.
func withCRDFolder(inBase string) func(*record.Run) {
	return func(r *record.Run) {
		fresh := stateOf(widgets)
		fresh.Manifests[0].Source = "shop/crds/widgets.yaml"
		r.Install.State, r.Upgrade.After = fresh, record.NewState(fresh.Manifests, stateOf(inBase).Live)
	}
}

// withMovedValue has resources move under server.
func withMovedValue(deployed bool) func(*record.Run) {
	return func(r *record.Run) {
		r.Deployed, r.Upgrade.Values = deployed, &record.Values{
			Ignored:  []record.IgnoredValue{{Path: []string{"resources", "cpu"}, Given: true}, {Path: []string{"resources", "memory"}}},
			BaseKeys: [][]string{{"resources"}, {"resources", "cpu"}, {"resources", "memory"}, {"job"}, {"job", "resources"}},
			HeadKeys: [][]string{{"job"}, {"job", "resources"}, {"server"}, {"server", "resources"}, {"server", "resources", "cpu"}},
		}
	}
}

// ruleCases change a clean run of a Deployment, a ConfigMap and a Secret. Those that want nothing are the rules' twins.
var ruleCases = map[string]struct {
	change func(*record.Run)
	want   []string
}{
	"nothing amiss": {func(*record.Run) {}, nil},

	"an object is refused": {func(r *record.Run) { failInstall(r, refusal(web, immutable)) }, []string{"install-fails Deployment/web"}},
	"a value is required": {func(r *record.Run) {
		failInstall(r, refusal(whole, "execution error at (shop/templates/a.yaml:1:2): set it"))
	}, nil},
	"a given value is refused": {func(r *record.Run) {
		r.HasValues = true
		failInstall(r, refusal(whole, "execution error at (shop/templates/a.yaml:1:2): not that"))
	}, []string{"install-fails Chart/shop refuses-values"}},

	"a pod is refused": {func(r *record.Run) {
		r.Install.Pods = []pod.Start{{Workload: web, Moment: pod.Afterwards, Refusal: "violates PodSecurity"}}
	}, []string{"pod-cannot-start Deployment/web"}},
	"a Service selects nothing": {func(r *record.Run) {
		r.Install.State = stateOf(deployment, configMap, secret, edited(service, "chart: one", "chart: none"))
		r.Upgrade = nil
	}, []string{"broken-reference Service/web spec.selector may-be-elsewhere"}},

	"drift without an edit": {func(r *record.Run) {
		r.Install.Controls[web] = record.Control{Verdict: result.Flapping, Seen: object.ReplicasField}
	}, []string{"never-in-sync Deployment/web spec.replicas"}},
	"a real autoscaler has acted": {func(r *record.Run) {
		r.Install.Controls[web] = record.Control{Verdict: result.Flapping, Seen: object.ReplicasField, Autoscaled: true}
	}, nil},

	"stuck":    {withTrial(result.Stuck, "spec", "paused"), []string{"drift-stuck Deployment/web spec.paused"}},
	"flapping": {withTrial(result.Flapping, "spec", "paused"), []string{"drift-stuck Deployment/web spec.paused"}},
	"survived": {withTrial(result.Survived, "spec", "paused"), []string{"drift-survives Deployment/web spec.paused"}},
	"ignored":  {withTrial(result.Ignored, "spec", "paused"), nil},
	"an autoscaled workload keeps its replicas": {func(r *record.Run) {
		withTrial(result.Survived, "spec", "replicas")(r)
		r.Install.Controls[web] = record.Control{Verdict: result.Converged, Autoscaled: true}
	}, nil},
	"real pods do not recover": {func(r *record.Run) { r.Drift.NotReady = refusal(web, "not ready") }, []string{"drift-stuck Deployment/web pods-not-ready"}},

	"scaled back": {func(r *record.Run) {
		r.Drift.Scalings = []record.Scaling{{Ref: web, ScaledBack: true, Stated: true}}
	}, []string{"autoscaler-fight Deployment/web spec.replicas"}},
	"scaled back by an upgrade": {func(r *record.Run) {
		r.Drift.Scalings = []record.Scaling{{Ref: web, ScaledBack: true, Stated: true, ByUpgrade: true}}
	}, []string{"autoscaler-fight Deployment/web spec.replicas only-on-upgrade"}},
	"left scaled": {func(r *record.Run) { r.Drift.Scalings = []record.Scaling{{Ref: web, ByUpgrade: true}} }, nil},
	"scaled back by replacing": {func(r *record.Run) {
		r.Under.Replace, r.Drift.Scalings = true, []record.Scaling{{Ref: web, ScaledBack: true}}
	}, nil},

	"a finalizer goes": {func(r *record.Run) {
		r.Drift.Finalizers = []record.Finalizer{{Ref: web, Name: "a", LostTo: record.NextUpgrade}}
	}, []string{"finalizer-lost Deployment/web metadata.finalizers"}},
	"a finalizer stays": {func(r *record.Run) { r.Drift.Finalizers = []record.Finalizer{{Ref: web, Name: "a"}} }, nil},

	"a random password":              {withSecondRender(deployment, configMap, edited(secret, "first", "second")), []string{"unstable-render Secret/login data.password"}},
	"a random name":                  {withSecondRender(deployment, edited(configMap, "name: config", "name: other"), secret), []string{"unstable-render ConfigMap/*"}},
	"only the first upgrade differs": {withSecondRender(deployment, configMap, secret), nil},

	"the version on pods": {func(r *record.Run) {
		r.Rollout.Versions[0].After = stateOf(relabelled)
	}, []string{"version-rollout Deployment/web " + chartLabel}},
	"the version on the workload alone": {func(r *record.Run) {
		r.Rollout.Versions[0].After = stateOf(edited(deployment, "{name: web}", "{name: web, labels: {chart: two}}"))
	}, nil},
	"the version in the name": {func(r *record.Run) {
		r.Rollout.Versions[0].After = stateOf(edited(deployment, "{name: web}", "{name: web-1-0-2}"))
	}, []string{"version-rollout Deployment/web-*"}},
	"a random label is not the version's doing": {func(r *record.Run) {
		withSecondRender(relabelled, configMap, secret)(r)
		r.Rollout.Versions[0].After = stateOf(relabelled)
	}, []string{"unstable-render Deployment/web " + chartLabel}},

	"the next version is refused": {func(r *record.Run) {
		r.Rollout.Versions[0].Failure = refusal(web, immutable)
	}, []string{"version-breaks-upgrade Deployment/web"}},
	"a suffix is refused": {func(r *record.Run) {
		r.Rollout.Versions[0].Failure, r.Rollout.Versions[0].Supposed = refusal(web, immutable), true
	}, []string{"version-breaks-upgrade Deployment/web needs-revision-suffix"}},
	"every upgrade fails, and is told once": {func(r *record.Run) {
		failAlways(r, immutable)
	}, []string{"version-breaks-upgrade Deployment/web every-upgrade-fails"}},
	"every upgrade fails as every correction does": {func(r *record.Run) {
		failAlways(r, immutable)
		r.Install.Controls[web] = record.Control{Verdict: result.Stuck, Reason: immutable}
	}, []string{"never-in-sync Deployment/web"}},
	"every upgrade fails on what it rewrites": {func(r *record.Run) {
		failAlways(r, immutable)
		r.Repeat.Second.After = stateOf(relabelled, configMap, secret)
	}, []string{"unstable-render Deployment/web " + chartLabel + " every-upgrade-fails"}},
	"an old failure does not silence another": {func(r *record.Run) {
		failAlways(r, "spec.replicas: Forbidden: no")
		r.Upgrade.Failure = refusal(web, immutable)
	}, []string{"version-breaks-upgrade Deployment/web every-upgrade-fails", "upgrade-fails Deployment/web"}},
	"drift does not silence a failed upgrade": {func(r *record.Run) {
		r.Install.Controls[web] = record.Control{Verdict: result.Flapping}
		r.Upgrade.Failure = refusal(web, immutable)
	}, []string{"never-in-sync Deployment/web", "upgrade-fails Deployment/web"}},

	"another's tag restarts it": {func(r *record.Run) {
		step := record.Step{Before: stateOf(deployment, worker), After: stateOf(relabelled, edited(worker, "worker:1", "worker:19"))}
		r.Rollout.Images = []record.ImageStep{{Step: step, Tag: record.Tag{Key: "worker.tag", Mark: "19"}}}
	}, []string{"unrelated-rollout Deployment/web " + chartLabel}},
	"its own tag restarts it": {func(r *record.Run) {
		step := record.Step{Before: stateOf(deployment, worker), After: stateOf(edited(relabelled, "web:1", "web:19"), worker)}
		r.Rollout.Images = []record.ImageStep{{Step: step, Tag: record.Tag{Key: "web.tag", Mark: "19"}}}
	}, nil},

	"a hook stays":  {func(r *record.Run) { r.Uninstall.Left = []record.Left{{Ref: web, Hook: true}} }, []string{"leftovers Deployment/web"}},
	"removal fails": {func(r *record.Run) { r.Uninstall.Failure = refusal(whole, "no") }, []string{"uninstall-hangs Chart/shop"}},
	"a finalizer holds an object, and that its namespace": {func(r *record.Run) {
		r.Uninstall.Held = []record.Held{{Ref: object.Ref{GroupKind: object.NamespaceKind, Name: "shop"}}, {Ref: web, Finalizers: []string{"a"}, OwnFinalizer: true}}
	}, []string{"uninstall-hangs Deployment/web metadata.finalizers"}},
	"another release's controller holds it": {func(r *record.Run) {
		r.Uninstall.Held = []record.Held{{Ref: web, Finalizers: []string{"a"}, OwnFinalizer: true, ForeignKind: true}}
	}, nil},

	"the upgrade is refused": {func(r *record.Run) { r.Upgrade.Failure = refusal(web, immutable) }, []string{"upgrade-fails Deployment/web"}},
	"data is deleted":        {func(r *record.Run) { r.Upgrade.Deleted = []object.Ref{claimRef} }, []string{"upgrade-deletes-data PersistentVolumeClaim/data"}},
	"an old key stays": {func(r *record.Run) {
		r.Upgrade.After.Live = stateOf(deployment, configMap, edited(secret, "password:", "old: x, password:")).Live
		r.Upgrade.Before = r.Upgrade.After
	}, []string{"upgrade-diverges Secret/login data.old"}},
	"the server makes a field up": {func(r *record.Run) {
		r.Upgrade.After.Live, r.Upgrade.SecondInstall = stateOf(relabelled, configMap, secret).Live, new(stateOf(relabelled, configMap, secret))
	}, nil},
	"a dropped object stays": {func(r *record.Run) {
		r.Upgrade.Before = stateOf(deployment, configMap, secret, worker)
		r.Upgrade.After.Live = r.Upgrade.Before.Live
	}, []string{"upgrade-diverges Deployment/worker"}},
	"a CRD in crds/ stays as it was": {withCRDFolder(edited(widgets, "integer", "string")),
		[]string{"upgrade-diverges CustomResourceDefinition/widgets spec.properties.size.type in-crd-folder"}},
	"a CRD that moves to crds/ is deleted, and no more": {func(r *record.Run) {
		withCRDFolder(widgets)(r)
		r.Upgrade.Deleted, r.Upgrade.After.Live = object.Sorted(r.Install.Live), object.Set{}
	}, []string{"upgrade-deletes-data CustomResourceDefinition/widgets"}},
	"only its descriptions do": {withCRDFolder(edited(widgets, "description: old", "description: older")), nil},

	"config changes under running pods": {func(r *record.Run) {
		r.Upgrade.Before = stateOf(deployment, edited(configMap, "info", "debug"), secret)
	}, []string{"missed-rollout Deployment/web spec.template.metadata"}},
	"config changes with the pods": {func(r *record.Run) {
		r.Upgrade.Before = stateOf(relabelled, edited(configMap, "info", "debug"), secret)
	}, nil},

	"the way back is refused": {func(r *record.Run) {
		r.Upgrade.Rollback = &record.Rollback{Failure: refusal(web, immutable)}
	}, []string{"rollback-fails Deployment/web"}},
	"what never arrived cannot be taken back": {func(r *record.Run) {
		r.Upgrade.Before = stateOf(relabelled, configMap, secret)
		r.Upgrade.After.Live, r.Upgrade.Rollback = r.Upgrade.Before.Live, &record.Rollback{Failure: refusal(web, immutable)}
	}, []string{"upgrade-diverges Deployment/web " + chartLabel}},
	"the way back works": {func(r *record.Run) { r.Upgrade.Rollback = &record.Rollback{} }, nil},

	"a value is cut off":              {withMovedValue(false), []string{"value-ignored Chart/shop resources"}},
	"a deployment's value is cut off": {withMovedValue(true), []string{"value-ignored Chart/shop resources set-by-deployment"}},
	"every value still counts":        {func(r *record.Run) { r.Upgrade.Values = &record.Values{} }, nil},

	"the upgrade leaves a key blank": {func(r *record.Run) {
		r.Upgrade.After = stateOf(deployment, configMap, edited(secret, "first-password", "''"))
	}, []string{"upgrade-diverges Secret/login data.password"}},
	"the upgrade keeps an old password": {func(r *record.Run) { r.Upgrade.After = stateOf(deployment, configMap, edited(secret, "first", "old")) }, nil},

	"replicas are dropped": {func(r *record.Run) {
		dropped := stateOf(edited(deployment, "replicas: 3, ", ""), configMap, secret)
		r.Install.State = record.NewState(dropped.Manifests, stateOf(edited(deployment, "3", "1"), configMap, secret).Live)
		r.Upgrade.After = r.Install.State
	}, []string{"replicas-reset Deployment/web spec.replicas"}},
	"replicas are lowered": {func(r *record.Run) {
		r.Install.State = stateOf(edited(deployment, "3", "1"), configMap, secret)
		r.Upgrade.After = r.Install.State
	}, nil},
}
