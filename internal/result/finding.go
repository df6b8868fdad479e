package result

import (
	"crypto/sha256"
	"encoding/hex"
	"strings"
)

// Severity says whether a finding gates by default.
type Severity string

// The severities. Off exists only in settings, where it drops a rule's findings.
const (
	Error   Severity = "error"
	Warning Severity = "warning"
	Off     Severity = "off"
)

// State places a finding against the base and the waivers. Only New gates.
type State string

// The states.
const (
	New      State = "new"
	Existing State = "existing"
	Fixed    State = "fixed"
	Waived   State = "waived"
)

// The two rules that restate a trial's verdict. Reports tell them once per cause.
const (
	DriftStuck    = "drift-stuck"
	DriftSurvives = "drift-survives"
)

// InstallFails is the rule that leaves every other unjudged.
const InstallFails = "install-fails"

// BrokenReference is a rule that discovery raises too.
const BrokenReference = "broken-reference"

// UncheckedChange is the rule for what a change touches and no experiment saw.
const UncheckedChange = "unchecked-change"

// Finding is one rule broken by one object under one reconciler (and by one edit, for drift).
// Its texts are plain, never Markdown, and may quote a chart. Advice has its code between backticks.
type Finding struct {
	ID       string   `json:"id"`
	Rule     string   `json:"rule"`
	Severity Severity `json:"severity"`
	State    State    `json:"state"`
	// Reconciler is the SPEC as typed; empty where the rule needs none.
	Reconciler string `json:"reconciler"`
	// Object is Kind/name; Chart/name stands for the release as a whole.
	Object    string `json:"object"`
	Group     string `json:"group,omitempty"`
	Namespace string `json:"namespace,omitempty"`
	Edit      string `json:"edit,omitempty"`
	// Variant is the flags, beyond the target's own, under which it was seen.
	Variant string `json:"variant,omitempty"`
	// Field is the first of Fields.
	Field  string   `json:"field,omitempty"`
	Fields []string `json:"fields,omitempty"`
	// Message says what happened in a sentence or two, without the object's name or the reconciler's.
	Message string `json:"message"`
	// KnownIssue is a sentence on the fault in the reconciler itself that explains the finding.
	KnownIssue string `json:"knownIssue,omitempty"`
	// Detail is the server's or the tool's own error.
	Detail string `json:"detail,omitempty"`
	// Diff is a few lines that start with "-", "+" or " ".
	Diff string `json:"diff,omitempty"`
	// File is relative to the working directory, with forward slashes.
	File string `json:"file,omitempty"`
	Line int    `json:"line,omitempty"`
	// Advice says what to change, and Patch is Fix as a unified diff.
	Advice string `json:"mend,omitempty"`
	Patch  string `json:"patch,omitempty"`
	// Fix is nil unless one was verified. NoFix then says why, if one was looked for.
	Fix   *Fix   `json:"fix,omitempty"`
	NoFix string `json:"noFix,omitempty"`
	// Remedy is the reconciler setting that fixed a trial; nil when none did.
	Remedy *Remedy `json:"remedy,omitempty"`
	// ConvergedInBase is set for a trial that the base's reconciler corrected, so the change made it worse.
	ConvergedInBase bool `json:"convergedInBase,omitempty"`
	// FollowsFrom is the object whose finding of the same rule has the same cause. Reports tell them as one.
	FollowsFrom string `json:"followsFrom,omitempty"`
	// Replay is the shell command that shows the finding again.
	Replay string `json:"replay,omitempty"`
	// SeverityReason says why Severity is not the rule's own.
	SeverityReason string `json:"severityReason,omitempty"`
	WaiverReason   string `json:"waiverReason,omitempty"`
	// WaiverIsNew is set when the waiver is an annotation that the base's object lacks.
	WaiverIsNew bool `json:"waiverIsNew,omitempty"`
}

// AboutTrial reports whether the finding restates a trial's verdict.
func (f Finding) AboutTrial() bool { return f.Rule == DriftStuck || f.Rule == DriftSurvives }

// Identity is the finding's stable id. It leaves out versions, values and lines, which move.
func (f Finding) Identity() string {
	parts := []string{f.Rule, f.Reconciler, f.Group, f.Namespace, f.Object, f.Edit, f.Field}
	if f.Variant != "" {
		parts = append(parts, f.Variant)
	}
	sum := sha256.Sum256([]byte(strings.Join(parts, "\x00")))
	return hex.EncodeToString(sum[:8])
}

// Remedy is a reconciler setting under which a trial was run again, and converged.
type Remedy struct {
	// Setting is spelled as the user must set it.
	Setting  string `json:"setting"`
	TradeOff string `json:"price,omitempty"`
	// VerifiedOn is the object on which it was tried, which stands for others with the same cause.
	VerifiedOn string `json:"verifiedOn"`
}

// Verdict is how a trial ended.
type Verdict string

// The verdicts.
const (
	Converged Verdict = "converged"
	Survived  Verdict = "survived"
	Stuck     Verdict = "stuck"
	Flapping  Verdict = "flapping"
	Reported  Verdict = "reported"
	Ignored   Verdict = "ignored"
)

// Trial is one edit to one object under one reconciler.
type Trial struct {
	Edit       string  `json:"edit"`
	Object     string  `json:"object"`
	Reconciler string  `json:"reconciler"`
	Verdict    Verdict `json:"verdict"`
	Group      string  `json:"group,omitempty"`
	Namespace  string  `json:"namespace,omitempty"`
	Field      string  `json:"field,omitempty"`
	// Command is the kubectl command that makes the edit.
	Command string `json:"command,omitempty"`
	// Detail is the reconciler's last error.
	Detail string  `json:"detail,omitempty"`
	Remedy *Remedy `json:"remedy,omitempty"`
	// Approximate is set for a custom resource whose real schema nobody supplied.
	Approximate bool `json:"approximate,omitempty"`
}
