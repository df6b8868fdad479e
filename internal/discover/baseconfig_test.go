package discover

import (
	"os"
	"strings"
	"testing"

	"github.com/driftgate/driftgate/internal/config"
)

// againstMain gives the options of a run with the config that is in the working directory.
func againstMain(t *testing.T) Options {
	t.Helper()
	options := Options{Base: "main"}
	if file, found := config.Find("."); found {
		var err error
		options.Config, err = config.Load(file)
		must(t, err)
	}
	return options
}

func TestAChangedConfigSelectsEveryTarget(t *testing.T) {
	const was, now = "checks: [install]\n", "checks: [drift]\n"
	for name, c := range map[string]struct{ base, head, targets, baseChecks string }{
		"none":    {},
		"same":    {was, was, "", "install"},
		"edited":  {was, now, "web", "install"},
		"added":   {"", now, "web", ""},
		"deleted": {was, "", "web", "install"},
		"fixed":   {"checks: [", now, "web", ""},
	} {
		t.Run(name, func(t *testing.T) {
			files := tree{"web/Chart.yaml": chartYAML("web", "1.0.0")}
			if c.base != "" {
				files[config.FileName] = c.base
			}
			checkout(t, files)
			must(t, os.RemoveAll(config.FileName))
			if c.head != "" {
				write(t, tree{config.FileName: c.head})
			}
			_, found := expect(t, againstMain(t), c.targets)
			same(t, strings.Join(found.BaseConfig.Checks, " "), c.baseChecks)
			same(t, found.BaseCommit, found.Commit)
		})
	}
}
