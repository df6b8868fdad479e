package git

import (
	"context"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// Export puts the base's files at or below paths in Dir, with whatever their symlinks point to.
// They come out as a checkout would write them: git archive would obey export-ignore and export-subst.
func (b *Base) Export(ctx context.Context, paths ...string) error {
	b.exporting.Lock()
	defer b.exporting.Unlock()
	git := command{
		root: b.root, index: filepath.Join(b.scratch, "base-index"),
		// A sparse checkout must not hide any of the commit's files.
		settings: []string{"core.sparseCheckout=false", "index.sparse=false"},
	}
	if b.pending == nil {
		if err := b.readTree(ctx, git); err != nil {
			return err
		}
	}
	for len(paths) > 0 {
		wanted, rest := partition(b.pending, paths)
		if len(wanted) == 0 {
			break
		}
		git.input = []byte(strings.Join(wanted, "\x00") + "\x00")
		if _, err := git.run(ctx, "checkout-index", "--force", "--prefix="+b.Dir+"/", "-z", "--stdin"); err != nil {
			return err
		}
		// Before 2.30, git reports success for a file whose contents it could not get.
		for _, file := range wanted {
			if _, err := os.Lstat(filepath.Join(b.Dir, file)); err != nil {
				return &Error{Subcommand: "checkout-index", Cause: "it left out " + file}
			}
		}
		b.pending, paths = rest, b.linkTargets(wanted)
	}
	return nil
}

func (b *Base) readTree(ctx context.Context, git command) error {
	if _, err := git.run(ctx, "read-tree", "--no-recurse-submodules", b.Commit); err != nil {
		return err
	}
	entries, err := git.list(ctx, "ls-files", "--stage", "-z")
	if err != nil {
		return err
	}
	b.pending = []string{}
	for _, entry := range entries {
		_, file, _ := strings.Cut(entry, "\t")
		b.pending = append(b.pending, file)
		if strings.HasPrefix(entry, "160000 ") {
			b.submodules = append(b.submodules, file)
		}
	}
	return nil
}

// InSubmodule reports whether an exported path lies in a submodule, whose files the commit does not hold.
func (b *Base) InSubmodule(path string) bool {
	b.exporting.Lock()
	defer b.exporting.Unlock()
	return slices.ContainsFunc(b.submodules, func(dir string) bool { return strings.HasPrefix(path+"/", dir+"/") })
}

func partition(files, paths []string) (wanted, rest []string) {
	rest = []string{}
	for _, file := range files {
		if slices.ContainsFunc(paths, func(path string) bool { return Overlap(file, path) }) {
			wanted = append(wanted, file)
		} else {
			rest = append(rest, file)
		}
	}
	return wanted, rest
}

func (b *Base) linkTargets(files []string) []string {
	var targets []string
	for _, file := range files {
		if link, err := os.Readlink(filepath.Join(b.Dir, file)); err == nil && !filepath.IsAbs(link) {
			targets = append(targets, path.Join(path.Dir(file), filepath.ToSlash(link)))
		}
	}
	return targets
}
