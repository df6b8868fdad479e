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
	git := command{root: b.root, index: filepath.Join(b.scratch, "base-index")}
	if b.pending == nil {
		if _, err := git.run(ctx, whole("read-tree", "--no-recurse-submodules", b.commit)...); err != nil {
			return err
		}
		files, err := git.list(ctx, whole("ls-files", "-z")...)
		if err != nil {
			return err
		}
		b.pending = files
	}
	for len(paths) > 0 {
		wanted, rest := partition(b.pending, paths)
		if len(wanted) == 0 {
			break
		}
		git.input = []byte(strings.Join(wanted, "\x00") + "\x00")
		if _, err := git.run(ctx, whole("checkout-index", "--force", "--prefix="+b.Dir+"/", "-z", "--stdin")...); err != nil {
			return err
		}
		b.pending, paths = rest, b.linkTargets(wanted)
	}
	return nil
}

// whole makes a command see the commit's every file, in a sparse checkout too.
func whole(args ...string) []string {
	return append([]string{"-c", "core.sparseCheckout=false", "-c", "index.sparse=false"}, args...)
}

func partition(files, paths []string) (wanted, rest []string) {
	rest = []string{}
	for _, file := range files {
		if slices.ContainsFunc(paths, func(path string) bool { return overlap(file, path) }) {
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
