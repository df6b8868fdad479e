package github

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
)

// shape is how an input becomes the flag of the same name.
type shape int

const (
	single     shape = iota
	repeatable       // one value per line
	boolean
)

// flagInputs are passed on as they are.
var flagInputs = []struct {
	name  string
	shape shape
}{
	{"values", repeatable}, {"set", repeatable}, {"set-string", repeatable}, {"set-json", repeatable},
	{"namespace", single}, {"release-name", single}, {"kube-version", single}, {"api-versions", repeatable},
	{"reconciler", repeatable}, {"installed-by", single}, {"checks", single}, {"edits", single},
	{"config", single}, {"crds", repeatable}, {"repo", single}, {"from", repeatable},
	{"cluster", single}, {"kubeconfig", single}, {"kind-config", single}, {"node-image", single},
	{"keep-cluster", boolean}, {"pods", single}, {"pod-timeout", single},
	{"strict-drift", boolean}, {"shard", single}, {"jobs", single}, {"timeout", single}, {"verbose", boolean},
}

// The modes, which are commands of the CLI.
const (
	modeCheck   = "check"
	modeRelease = "release"
	modeReport  = "report"
)

// input reads an underscored variable, since some shells drop those with hyphens.
func (r *Run) input(name string) string { return r.action.GetInput(strings.ReplaceAll(name, "-", "_")) }

func (r *Run) inputLines(name string) []string {
	var values []string
	for line := range strings.Lines(r.input(name)) {
		if value := strings.TrimSpace(line); value != "" {
			values = append(values, value)
		}
	}
	return values
}

func (r *Run) inputBool(name string, unset bool) (bool, error) {
	switch value := r.input(name); value {
	case "":
		return unset, nil
	case "true", "True", "TRUE":
		return true, nil
	case "false", "False", "FALSE":
		return false, nil
	default:
		return false, fmt.Errorf("the input %s is %q: use true or false", name, value)
	}
}

func (r *Run) mode() string {
	implied := modeCheck
	if r.event.name == onWorkflowRun {
		implied = modeReport
	} else if r.input("repo") != "" {
		implied = modeRelease
	}
	return cmp.Or(r.input("mode"), implied)
}

func (r *Run) validateInputs() error {
	switch mode := r.mode(); {
	case !slices.Contains([]string{modeCheck, modeRelease, modeReport}, mode):
		return fmt.Errorf("the input mode is %q: use check, release or report", mode)
	case mode != modeReport && r.event.privileged():
		return fmt.Errorf("charts are not tested under %s, where a fork's chart would run beside your secrets: "+
			"test under pull_request, and post the result with mode: report", r.event.name)
	case mode == modeRelease && r.input("repo") == "":
		return errors.New("mode: release needs the input repo: the URL of the chart repository or OCI registry")
	case mode == modeCheck && r.input("from") != "":
		return errors.New("the input from is for mode: release: set the input repo, or drop it")
	case mode == modeCheck && r.input("repo") != "":
		return errors.New("the input repo is for mode: release: drop it, or drop mode: check")
	}
	_, err := r.inputBool("comment", true)
	return err
}

// flags joins each name to its value, so that no value can pass for a flag.
func (r *Run) flags() ([]string, error) {
	var flags []string
	for _, input := range flagInputs {
		values := r.inputLines(input.name)
		if input.shape == boolean && len(values) > 0 {
			on, err := r.inputBool(input.name, false)
			if err != nil {
				return nil, err
			}
			values = []string{fmt.Sprint(on)}
		}
		if input.shape == single && len(values) > 1 {
			return nil, fmt.Errorf("the input %s has %d lines: give one value", input.name, len(values))
		}
		for _, value := range values {
			flags = append(flags, "--"+input.name+"="+value)
		}
	}
	// The action chose the name beforehand, so that its last step can remove the nodes of a killed run.
	if name := r.action.Getenv("DRIFTGATE_KIND_NAME"); name != "" && r.input("cluster") == "kind" {
		flags = append(flags, "--kind-name="+name)
	}
	return flags, nil
}
