package discover

import (
	"context"
	"errors"
	"path/filepath"

	"github.com/driftgate/driftgate/internal/config"
	"github.com/driftgate/driftgate/internal/source/confine"
	"github.com/driftgate/driftgate/internal/source/values"
	"github.com/driftgate/driftgate/internal/unit"
)

// baseConfig is the config as a base had it. Its Dir and File are spelled as in the head.
type baseConfig struct {
	config.Config
	changed bool
	// broken says why the base's file is no valid config. Config is then empty.
	broken error
}

// readConfig takes the base's copy of the head's config file, or else the one that a run in the base would find.
func (t *baseTree) readConfig(ctx context.Context, head config.Config, cwd string) (baseConfig, error) {
	if head.File != "" && !confine.Within(t.head, head.File) {
		return baseConfig{Config: head}, nil
	}
	for _, file := range configFiles(head, cwd, t.head) {
		earlier, err := t.earlierSettings(ctx, file)
		if err != nil {
			return baseConfig{}, err
		}
		if earlier == "" {
			continue
		}
		before := baseConfig{changed: file != head.File || t.changed(file)}
		before.Config, err = loadConfig(t.root, earlier)
		if err != nil {
			before.broken = unit.Invalidf("its %s is no valid config", confine.Display(file))
		}
		before.Dir, before.File = filepath.Dir(file), file
		return before, nil
	}
	// An ignored file is in no commit, and serves both sides.
	if head.File == "" || !t.changed(head.File) {
		return baseConfig{Config: head}, nil
	}
	return baseConfig{Config: config.Config{Dir: head.Dir}, changed: true}, nil
}

// earlierSettings returns the base's copy of a config or a ct.yaml; empty if it has none.
// It reads the copy, so that whatever fails after this is a file that is invalid, and not one that cannot be had.
func (t *baseTree) earlierSettings(ctx context.Context, file string) (string, error) {
	earlier, err := t.earlier(ctx, file)
	if err != nil || !exists(earlier) {
		return "", err
	}
	_, err = values.ReadConfined(t.root, earlier)
	if err != nil && !errors.Is(err, unit.ErrInvalid) {
		return "", unreadableBase(err)
	}
	return earlier, nil
}

func configFiles(head config.Config, cwd, top string) []string {
	var files []string
	if head.File != "" {
		files = append(files, head.File)
	}
	for dir := cwd; confine.Within(top, dir); dir = filepath.Dir(dir) {
		files = append(files, filepath.Join(dir, config.FileName), filepath.Join(dir, ".driftgate.yml"))
		if dir == top {
			break
		}
	}
	return files
}

func loadConfig(root, file string) (config.Config, error) {
	resolved, err := confine.Root(root).Resolve(file)
	if err != nil {
		return config.Config{}, err
	}
	return config.Load(resolved)
}

// target finds a target of the head's config, for which the base may name another version or other values.
func (c baseConfig) target(now *config.Target) (config.Target, bool) {
	for _, before := range c.Targets {
		if now != nil && sameTarget(before, *now) {
			return before, true
		}
	}
	return config.Target{}, false
}

func sameTarget(a, b config.Target) bool {
	return a.Name == b.Name && (a.Name != "" || chartOf(a) == chartOf(b))
}

// chartOf leaves out a version that the reference itself holds.
func chartOf(configured config.Target) location {
	where := configuredChart(".", "", configured.Chart, "")
	where.ref.Version = ""
	return where
}
