package github

import (
	"os"
	"slices"
	"strings"
	"testing"
)

func TestOnlyTheFirstWorkflowDoesNotGate(t *testing.T) {
	const (
		running, other = ".github/workflows/charts.yml", ".github/workflows/other.yaml"
		steps          = "on: pull_request\njobs:\n  charts:\n    runs-on: ubuntu-latest\n    steps:\n      - uses: actions/checkout@v7\n"
		ours, copied   = steps + "      - uses: driftgate/driftgate@v0\n", steps + "      - uses: example/chart-gate@v1\n"
		config, local  = ".driftgate.yaml", ".github/actions/charts/action.yml"
	)
	type files = map[string]string
	for name, c := range map[string]struct {
		base, head files
		inputs     env
		want       string
	}{
		"added":                       {nil, files{running: ours}, nil, "--all --fail-on=never"},
		"added with a config":         {files{other: steps + "# driftgate, one day\n"}, files{other: steps, running: ours, config: ""}, nil, "--all --fail-on=never"},
		"added with fail-on":          {nil, files{running: ours}, env{"INPUT_FAIL_ON": "error"}, "--all --fail-on=error"},
		"edited":                      {files{running: ours}, files{running: ours + "# a comment\n"}, nil, "--all"},
		"given the step":              {files{running: steps}, files{running: ours}, nil, "--all"},
		"renamed":                     {files{other: ours}, files{running: ours}, nil, "--all"},
		"renamed and rewritten":       {files{other: "run: driftgate check\n"}, files{running: ours}, nil, "--all"},
		"renamed, under another name": {files{other: copied}, files{running: copied}, nil, "--all"},
		"a second one":                {files{other: ours}, files{other: ours, running: ours}, nil, "--all"},
		"beside a local action":       {files{local: ours}, files{local: ours, running: steps}, nil, "--all"},
		"its local action edited":     {files{local: ours, running: steps}, files{local: ours + "\n", running: steps}, nil, "--all"},
		"another workflow added":      {files{running: ours}, files{running: ours, other: steps}, nil, ""},
		"config added":                {files{running: ours}, files{running: ours, config: "{}"}, nil, ""},
		"config deleted":              {files{running: ours, config: "{}"}, files{running: ours}, nil, ""},
		"config renamed":              {files{running: ours, config: "{}"}, files{running: ours, ".driftgate.yml": "{}"}, nil, ""},
	} {
		t.Run(name, func(t *testing.T) {
			t.Setenv("GIT_CONFIG_GLOBAL", os.DevNull)
			t.Chdir(t.TempDir())
			h := history{t: t}
			h.git("init", "-b", "main")
			commit := func(content files) string {
				h.git("rm", "-r", "--ignore-unmatch", ".")
				write(t, "charts/README", "")
				for file, text := range content {
					write(t, file, text)
				}
				h.git("add", ".")
				h.git("commit", "--allow-empty", "-m", "change")
				return h.git("rev-parse", "HEAD")
			}
			h.fork = commit(c.base)
			h.head = commit(c.head)
			t.Chdir("charts")

			invocation, err := newJob(t, onPullRequest, h.pull(""), c.inputs).load().Invocation(t.Context())
			must(t, err)
			want := slices.Concat([]string{"check", "--base=" + h.fork}, strings.Fields(c.want), []string{"--", "."})
			if !slices.Equal(invocation.Args, want) {
				t.Errorf("got %q, want %q", invocation.Args, want)
			}
			r := checked()
			invocation.Stamp(&r)
			notes := strings.Join(r.Notes, "\n")
			if strings.Contains(notes, "checked too") != (c.want != "") || strings.Contains(notes, "no finding gates") != strings.Contains(c.want, "never") {
				t.Errorf("the notes are %q", notes)
			}
		})
	}
}

func TestABaseOfTheUsersChoiceAlwaysGates(t *testing.T) {
	h := newHistory(t, ".github/workflows/charts.yml")
	for base, want := range map[string]string{"main": "check --base=main --all -- .", "HEAD": "check --base=HEAD -- .", "first": "check --base=first -- .", "oci://r/web": "check --base=oci://r/web -- ."} {
		contains(t, newJob(t, onPullRequest, h.pull(""), env{"INPUT_BASE": base}).commandLine(), want)
	}
}

func TestNothingOpensTheReleaseGate(t *testing.T) {
	h := newHistory(t, ".github/workflows/charts.yml")
	h.checkOut(h.testMerge)
	contains(t, newJob(t, onPullRequest, h.pull("driftgate-accept"), env{"INPUT_REPO": "oci://r"}).commandLine(), "release --repo=oci://r -- .")
}
