package git

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
)

// Base is an earlier commit, and how the work tree differs from it.
// Its paths are relative to the checkout's root, with forward slashes.
type Base struct {
	// Dir is where Export puts files.
	Dir string
	// Commit is what the ref stood for.
	Commit string

	root, scratch    string
	changed, deleted []string

	exporting sync.Mutex
	// pending are the commit's files that are not in Dir yet; nil until the first export.
	pending    []string
	submodules []string
}

// Open compares the work tree at root with ref. Its files go in a new folder in tempDir.
func Open(ctx context.Context, root, ref, tempDir string) (*Base, error) {
	git := command{root: root}
	index, err := git.run(ctx, "rev-parse", "--git-path", "index")
	if err != nil {
		return nil, err
	}
	base := &Base{root: root}
	base.Commit, err = git.resolve(ctx, ref)
	if err != nil {
		return nil, err
	}
	base.scratch, err = os.MkdirTemp(tempDir, "base-")
	if err != nil {
		return nil, err
	}
	base.Dir = filepath.Join(base.scratch, "tree")
	if !filepath.IsAbs(index) {
		index = filepath.Join(root, index)
	}
	git.index = filepath.Join(base.scratch, "work-index")
	if err := errors.Join(os.Mkdir(base.Dir, 0o700), copyIndex(index, git.index)); err != nil {
		return nil, err
	}
	return base, base.compare(ctx, git)
}

// copyIndex keeps the time, by which git knows which entries it cannot trust.
func copyIndex(from, to string) error {
	info, err := os.Stat(from)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil {
		return err
	}
	data, err := os.ReadFile(from)
	if err != nil {
		return err
	}
	return errors.Join(os.WriteFile(to, data, 0o600), os.Chtimes(to, info.ModTime(), info.ModTime()))
}

func (b *Base) compare(ctx context.Context, git command) error {
	git.settings = []string{"diff.autoRefreshIndex=true"}
	fields, err := git.list(ctx, "diff", "--name-status", "--no-renames", "--no-ext-diff", "--ignore-submodules=untracked", "-z", b.Commit, "--")
	if err != nil {
		return err
	}
	for pair := range slices.Chunk(fields, 2) {
		status, path := pair[0], pair[len(pair)-1]
		b.changed = append(b.changed, path)
		if status == "D" {
			b.deleted = append(b.deleted, path)
		}
	}
	untracked, err := git.list(ctx, "ls-files", "--others", "--exclude-standard", "-z")
	for _, path := range untracked {
		b.changed = append(b.changed, strings.TrimSuffix(path, "/"))
	}
	return err
}

// Changes lists the files that differ, the added and the deleted ones too.
func (b *Base) Changes() []string {
	return b.changed
}

// Deleted lists the files that only the base has.
func (b *Base) Deleted() []string {
	return b.deleted
}

// Overlap reports whether one relative path is at or below the other. It holds both ways because
// a symlink or a submodule stands for all that is below it.
func Overlap(a, b string) bool {
	return a == "." || b == "." || strings.HasPrefix(a+"/", b+"/") || strings.HasPrefix(b+"/", a+"/")
}
