package discover

import (
	"regexp"
	"strings"

	"github.com/driftgate/driftgate/internal/unit"
)

// replayArgs are the arguments that check one target again.
func (f *finder) replayArgs(c candidate) []string {
	args := []string{"check"}
	if f.Repo != "" {
		args[0] = "release"
	}
	path, selection := c.replay[0], c.replay[1:]
	if strings.HasPrefix(path, "-") {
		path = "./" + path
	}
	if path != "." || f.Repo != "" {
		args = append(args, path)
	}
	args = append(args, selection...)
	add := func(flag string, spell func(string) string, texts ...string) {
		for _, text := range texts {
			if text != "" {
				args = append(args, flag, spell(text))
			}
		}
	}
	add("--repo", unit.Redact, f.Repo)
	add("--from", strings.Clone, c.from)
	if f.RequirePublished {
		args = append(args, "--require-published")
	}
	add("--base", unit.Redact, f.Base)
	add("-f", strings.Clone, f.ValuesFiles...)
	add("--set-json", withoutSecrets, f.Set.JSON...)
	add("--set", withoutSecrets, f.Set.Values...)
	add("--set-string", withoutSecrets, f.Set.Strings...)
	add("-n", strings.Clone, f.Namespace)
	add("--release-name", strings.Clone, f.ReleaseName)
	add("--crds", strings.Clone, f.CRDs...)
	if !c.changed || f.All {
		args = append(args, "--all")
	}
	return args
}

var (
	overrideKey   = regexp.MustCompile(`^[\w.\-\[\]]+=`)
	harmlessValue = regexp.MustCompile(`^(true|false|null|\d{0,3})$`)
)

// withoutSecrets keeps an override's keys, and only values that cannot be a password:
// the command is posted in comments, and --set is how CI passes secrets.
func withoutSecrets(override string) string {
	parts := []string{override}
	if !strings.ContainsAny(override, `\{"`) {
		parts = strings.Split(override, ",")
	}
	for i, part := range parts {
		if key := overrideKey.FindString(part); key == "" || !harmlessValue.MatchString(part[len(key):]) {
			parts[i] = key + "..."
		}
	}
	return strings.Join(parts, ",")
}
