package e2e

import (
	"flag"
	"math"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

// ownScenarios has a README on the format.
const ownScenarios = "testdata/scenarios"

var scenarioFolder = flag.String("scenarios", ownScenarios, "the folder of GROUP/NAME.txtar that TestScenarios plays")

func TestScenarios(t *testing.T) {
	t.Parallel()
	groups, err := os.ReadDir(*scenarioFolder)
	must(t, err)
	for _, group := range groups {
		if !group.IsDir() || group.Name() == "starters" {
			continue
		}
		t.Run(group.Name(), func(t *testing.T) {
			t.Parallel()
			testscript.Run(t, testscript.Params{
				Dir: filepath.Join(*scenarioFolder, group.Name()), Setup: setUpScenario, Cmds: scenarioCommands, RequireUniqueNames: true,
			})
		})
	}
}

var scenarioCommands = map[string]func(*testscript.TestScript, bool, []string){
	"start":   scriptCommand(1, many, "STARTER...", scriptStart),
	"branch":  scriptCommand(0, 0, "", scriptBranch),
	"commit":  scriptCommand(0, 0, "", scriptCommit),
	"replace": scriptCommand(3, 3, "FILE OLD NEW", scriptReplace),
	"append":  scriptCommand(2, 2, "FILE LINE", scriptAppend),
	"bump":    scriptCommand(0, 2, "[VERSION [CHART]]", scriptBump),
	"publish": scriptCommand(1, 1, "CHART", scriptPublish),

	"driftgate":     scriptCommand(1, many, "ARGUMENT...", scriptDriftgate),
	"exit":          scriptCommand(1, many, "CODE...", scriptExit),
	"has":           scriptCommand(1, 2, "RULE [SEVERITY]", scriptHas),
	"lacks":         scriptCommand(1, 2, "RULE [SEVERITY]", scriptLacks),
	"old":           scriptCommand(1, 2, "RULE [SEVERITY]", scriptOld),
	"says":          scriptCommand(1, 1, "PATTERN", scriptSays),
	"comment":       scriptCommand(1, 1, "PATTERN", scriptComment),
	"comment-under": scriptCommand(1, 1, "BYTES", scriptCommentUnder),
	"never":         scriptCommand(1, 1, "PATTERN", scriptNever),
}

const many = math.MaxInt

// scriptCommand refuses a wrong number of arguments, and "!", which none of these commands takes.
func scriptCommand(least, most int, usage string, run func(*testscript.TestScript, []string)) func(*testscript.TestScript, bool, []string) {
	return func(ts *testscript.TestScript, negated bool, args []string) {
		if negated || len(args) < least || len(args) > most {
			ts.Fatalf("this command takes no !, and these arguments: %s", usage)
		}
		run(ts, args)
	}
}

// setUpScenario starts a script in an empty folder beside its own files, with $WORK/served at $URL.
func setUpScenario(env *testscript.Env) error {
	server := httptest.NewServer(http.FileServer(http.Dir(filepath.Join(env.WorkDir, "served"))))
	env.Defer(server.Close)
	env.Setenv("URL", server.URL)
	env.Setenv("GIT_CONFIG_NOSYSTEM", "1")
	for _, who := range []string{"GIT_AUTHOR", "GIT_COMMITTER"} {
		env.Setenv(who+"_NAME", "test")
		env.Setenv(who+"_EMAIL", "test@example.invalid")
	}
	env.Values[lastRunKey{}] = &scenarioRun{}
	env.Cd = filepath.Join(env.WorkDir, "repo")
	return os.Mkdir(env.Cd, 0o755)
}
