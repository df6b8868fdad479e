// Package result holds what a run found. It does no I/O.
//
// The JSON form of these types is a public format: it only grows within one Schema.
package result

// Schema is the version of the JSON format.
const Schema = 1

// Outcome is a run's answer in one word.
type Outcome string

// The outcomes, in the order of their exit codes: 0, 1 and 3.
const (
	Passed     Outcome = "passed"
	Failed     Outcome = "failed"
	Incomplete Outcome = "incomplete"
)

// FailOn is the lowest severity that gates.
type FailOn string

// The levels of --fail-on.
const (
	FailOnError   FailOn = "error"
	FailOnWarning FailOn = "warning"
	FailNever     FailOn = "never"
)

// FailOnLevels spells them as the flag and the config take them.
var FailOnLevels = []string{string(FailOnError), string(FailOnWarning), string(FailNever)}

// Result is one run, or several merged.
type Result struct {
	Schema  int     `json:"schema"`
	Passed  bool    `json:"passed"`
	Outcome Outcome `json:"outcome"`
	// Version is that of the driftgate that ran.
	Version string `json:"version,omitempty"`
	FailOn  FailOn `json:"failOn"`
	// Commit is the tested commit, where one is known.
	Commit  string   `json:"commit,omitempty"`
	Cluster *Cluster `json:"cluster,omitempty"`
	Shard   *Shard   `json:"shard,omitempty"`
	// Notes are facts about the whole run that gate nothing, such as "no chart changed".
	Notes []string `json:"notes,omitempty"`
	// Errors are what kept the whole run from finishing, such as a missing shard.
	Errors []string `json:"errors,omitempty"`
	// Rules describes each rule that a finding names.
	Rules []Rule `json:"rules,omitempty"`
	// ConfigChanges are the edits that the change itself made to the settings that decide what gates.
	ConfigChanges []ConfigChange `json:"configChanges,omitempty"`
	// Findings are those that belong to no target.
	Findings []Finding `json:"findings,omitempty"`
	Targets  []Target  `json:"targets"`
}

// Cluster says where the experiments ran.
type Cluster struct {
	Kind    string `json:"kind"`
	Pods    string `json:"pods"`
	Version string `json:"version,omitempty"`
}

// Rule is the part of a rule's text that reports repeat.
type Rule struct {
	Name   string `json:"name"`
	Title  string `json:"title"`
	Why    string `json:"why"`
	Advice string `json:"mend"`
}

// Spared counts the objects that had no trials, because their verdicts were known already.
type Spared struct {
	// Unaffected says that the whole target renders as in the base, so that it had no drift, rollout or uninstall check.
	Unaffected bool `json:"unaffected,omitempty"`
	// Unchanged are those that the base has just so.
	Unchanged int `json:"unchanged,omitempty"`
	// Alike are those that differ only in their names from one that was tried.
	Alike int `json:"alike,omitempty"`
}

// Target is one chart with one set of values, or one set of plain manifests.
type Target struct {
	Name string `json:"name"`
	// Kind is that of the HelmRelease, Kustomization or Application that deploys it, if one does. Plain manifests have no chart and no version.
	Kind        string `json:"kind,omitempty"`
	Path        string `json:"path,omitempty"`
	Chart       string `json:"chart,omitempty"`
	Version     string `json:"version,omitempty"`
	BaseVersion string `json:"baseVersion,omitempty"`
	// Reconcilers are the SPECs that ran, as typed, in the order given.
	Reconcilers []string `json:"reconcilers,omitempty"`
	// AllReconcilers is set when nobody named a reconciler, so all four were tried.
	AllReconcilers bool `json:"survey,omitempty"`
	// Checks are those that ran under at least one reconciler.
	Checks     []string     `json:"checks,omitempty"`
	Findings   []Finding    `json:"findings"`
	Trials     []Trial      `json:"trials"`
	Spared     Spared       `json:"spared,omitzero"`
	Changes    []Change     `json:"changes,omitempty"`
	NotChecked []NotChecked `json:"notChecked,omitempty"`
	// Notes gate nothing: what was simulated, values that could not be known, unused waivers.
	Notes []string `json:"notes,omitempty"`
}

// NotChecked is something that a run could not judge.
type NotChecked struct {
	// Check is empty when none of the checks could run.
	Check      string `json:"check,omitempty"`
	Reconciler string `json:"reconciler,omitempty"`
	Object     string `json:"object,omitempty"`
	Reason     string `json:"reason"`
	// Cause is empty in results from before it was added.
	Cause SkipCause `json:"cause,omitempty"`
	// Blocking is the gate's word that the run is Incomplete without it.
	Blocking bool `json:"blocking,omitempty"`
}

// Change is what the upgrade from the base did to the objects under one reconciler.
type Change struct {
	Reconciler string `json:"reconciler"`
	// Removal is a sentence on why the change removes or reinstalls the target. Objects are then those that go.
	Removal string         `json:"removal,omitempty"`
	Objects []ObjectChange `json:"objects,omitempty"`
	// VersionOnly lists objects in which only the version in their own labels or annotations changed.
	VersionOnly []string  `json:"versionOnly,omitempty"`
	Restarts    []Restart `json:"restarts,omitempty"`
	// Services are those that the upgrade renames or removes, or takes a port from. Others may depend on them.
	Services []ServiceChange `json:"services,omitempty"`
}

// ServiceChange is a Service, or a port of one, that an upgrade renames or removes.
type ServiceChange struct {
	Object    string `json:"object"`
	Namespace string `json:"namespace,omitempty"`
	// Port is empty if the whole Service goes.
	Port string `json:"port,omitempty"`
	// Successor is the Service's new name, or the port's new name and number; empty if it is removed.
	Successor string `json:"successor,omitempty"`
}

// Action is what happened to an object in an upgrade.
type Action string

// The actions.
const (
	Added   Action = "added"
	Removed Action = "removed"
	Changed Action = "changed"
)

// ObjectChange is one object before and after an upgrade.
type ObjectChange struct {
	Object    string `json:"object"`
	Namespace string `json:"namespace,omitempty"`
	Action    Action `json:"action"`
	// Diff is unified-diff hunks of YAML, without file headers. Secret values are masked.
	Diff string `json:"diff,omitempty"`
}

// Restart is a workload whose pods an upgrade replaces, and the fields that cause it.
type Restart struct {
	Object    string   `json:"object"`
	Namespace string   `json:"namespace,omitempty"`
	Fields    []string `json:"fields"`
}
