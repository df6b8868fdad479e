// Package confine is the one way to read a file that a chart, a manifest or a config names.
// Those are untrusted, so it reads nothing outside the repository and nothing in .git, where a CI checkout keeps its token.
package confine

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/driftgate/driftgate/internal/unit"
)

// Root is the absolute path of a folder to read in. A name is absolute, or starts at the root.
// An error is a unit.ErrInvalid if the name or the file is at fault, and not the machine.
type Root string

var _ fs.StatFS = Root("")

// Resolve follows the symlinks in name, and returns the regular file or folder that it leads to.
func (r Root) Resolve(name string) (string, error) {
	found, err := r.find(name)
	return filepath.Join(found.root, found.rel), err
}

// Stat describes what name leads to.
func (r Root) Stat(name string) (fs.FileInfo, error) {
	found, err := r.find(name)
	return found.info, err
}

// Open opens a file or a folder. It goes through os.Root, so a link that appears after the check leads nowhere.
func (r Root) Open(name string) (fs.File, error) {
	found, err := r.find(name)
	if err != nil {
		return nil, err
	}
	file, err := os.OpenInRoot(found.root, found.rel)
	if err != nil {
		return nil, explain(name, err)
	}
	return file, nil
}

// Read returns a file of at most limit bytes.
func (r Root) Read(name string, limit int64) ([]byte, error) {
	file, err := r.Open(name)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	data, err := io.ReadAll(io.LimitReader(file, limit+1))
	if err != nil {
		return nil, explain(name, err)
	}
	if int64(len(data)) > limit {
		return nil, unit.Invalidf("%s is larger than the limit of %d MiB", Display(name), limit>>20)
	}
	return data, nil
}

// place is a file by its path without symlinks.
type place struct {
	root, rel string
	info      fs.FileInfo
}

func (r Root) find(name string) (place, error) {
	root, err := filepath.EvalSymlinks(string(r))
	if err != nil {
		return place{}, err
	}
	path := filepath.FromSlash(name)
	if !filepath.IsAbs(path) {
		if err := allow(name, filepath.Clean(path)); err != nil {
			return place{}, err
		}
		path = filepath.Join(root, path)
	}
	resolved, err := filepath.EvalSymlinks(path)
	if err != nil {
		return place{}, explain(name, err)
	}
	rel, err := filepath.Rel(root, resolved)
	if err != nil {
		return place{}, explain(name, err)
	}
	if err := allow(name, rel); err != nil {
		return place{}, err
	}
	info, err := os.Stat(resolved)
	if err != nil {
		return place{}, explain(name, err)
	}
	if !info.IsDir() && !info.Mode().IsRegular() {
		return place{}, unit.Invalidf("%s is a device, pipe or socket; remove it, or in a chart list it in .helmignore", Display(name))
	}
	return place{root: root, rel: rel, info: info}, nil
}

func allow(name, rel string) error {
	if !filepath.IsLocal(rel) {
		return unit.Invalidf("%s leads out of the repository; move what it points to inside", Display(name))
	}
	if slices.ContainsFunc(strings.Split(rel, string(filepath.Separator)), IsGitDir) {
		return unit.Invalidf("%s leads into .git, which may not be read; name a file of the repository", Display(name))
	}
	return nil
}

// IsGitDir takes any case, as the file systems of macOS and Windows do.
func IsGitDir(name string) bool {
	return strings.EqualFold(name, ".git")
}

func explain(name string, err error) error {
	errno, isSystem := errors.AsType[syscall.Errno](err)
	switch {
	case errors.Is(err, fs.ErrNotExist), errno == syscall.ENOTDIR:
		return unit.Invalidf("%s: %w", Display(name), fs.ErrNotExist)
	case !isSystem: // A loop of symlinks.
		return unit.Invalidf("cannot follow %s: %w", Display(name), err)
	case errno == syscall.EISDIR, errno == syscall.ENAMETOOLONG, errno == syscall.EINVAL:
		return unit.Invalidf("cannot read %s: %w", Display(name), errno)
	}
	return fmt.Errorf("cannot read %s: %w", Display(name), errno)
}
