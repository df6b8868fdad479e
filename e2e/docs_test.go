package e2e

import (
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

var (
	shellBlock  = regexp.MustCompile("(?ms)^ *```sh\n(.*?)^ *```")
	commandLine = regexp.MustCompile(`(?m)^ *(?:driftgate|go run \./cmd/driftgate) (.*?)(?: +[#|>&;].*)?$`)
	// ownWords are paths and refs that the test's repository has or makes; theirWords are any others, and placeholders.
	ownWords   = regexp.MustCompile(`^((\./)?fixtures/|origin/main$|[a-z]+=[\w.-]+$|\d+/\d+$)`)
	theirWords = regexp.MustCompile(`[/$*<]|\.(ya?ml|json|tgz)$|^[A-Z]+$|^(kind|existing|release|--comment|--target)$`)
)

// shownCommands returns the arguments of the driftgate commands in a page's sh blocks.
func shownCommands(page string) [][]string {
	var commands [][]string
	for _, block := range shellBlock.FindAllStringSubmatch(page, -1) {
		for _, line := range commandLine.FindAllStringSubmatch(strings.ReplaceAll(block[1], "\\\n", " "), -1) {
			commands = append(commands, strings.Fields(strings.NewReplacer(`"`, "", "'", "").Replace(line[1])))
		}
	}
	return commands
}

func TestCommandsInTheDocs(t *testing.T) {
	t.Parallel()
	pages, err := filepath.Glob(repositoryRoot + "/docs/*.md")
	must(t, err)
	readmes, err := filepath.Glob(repositoryRoot + "/README.md")
	must(t, err)
	seen := map[string]bool{}
	for _, page := range slices.Concat(readmes, pages, []string{repositoryRoot + "/fixtures/README.md"}) {
		for _, args := range shownCommands(readFile(t, page)) {
			if line := strings.Join(args, " "); !seen[line] {
				seen[line] = true
				t.Run(filepath.Base(page), func(t *testing.T) {
					t.Parallel()
					runShown(t, args)
				})
			}
		}
	}
	if len(seen) == 0 {
		t.Error("the docs show no command")
	}
}

// runShown runs a command in a repository that has the fixtures and one chart. If it needs more, it must at least parse.
func runShown(t *testing.T, args []string) {
	t.Helper()
	if slices.ContainsFunc(args, func(arg string) bool { return theirWords.MatchString(arg) && !ownWords.MatchString(arg) }) {
		driftgate(t, t.TempDir(), passed, "", append(args, "--help")...)
		return
	}
	w := newWorkspace(t).add("fixtures", ".").chart("charts/web", configMap).commit()
	w.git("update-ref", "refs/remotes/origin/main", "main")
	newCommand(t, w.dir, "", args...).start().finish(passed, failed)
}
