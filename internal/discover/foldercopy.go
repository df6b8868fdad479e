package discover

import (
	"bytes"
	"cmp"
	"context"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/driftgate/driftgate/internal/source/confine"
)

// folderCopy is the history of a folder that an earlier copy of it gives.
type folderCopy struct {
	changed, deleted []string
}

// compareFolders takes a file that cannot be read in the head for a changed one, so that loading it fails.
func compareFolders(head string, now listing, dir string, before listing) folderCopy {
	var c folderCopy
	for name, kind := range now.kinds {
		if was, existed := before.kinds[name]; !existed || was != kind || !sameFile(filepath.Join(head, name), filepath.Join(dir, name), kind) {
			c.changed = append(c.changed, name)
		}
	}
	for name := range before.kinds {
		if _, kept := now.kinds[name]; !kept {
			c.changed, c.deleted = append(c.changed, name), append(c.deleted, name)
		}
	}
	slices.Sort(c.changed)
	slices.Sort(c.deleted)
	return c
}

func (c folderCopy) Changes() []string { return c.changed }

func (c folderCopy) Deleted() []string { return c.deleted }

// Export has nothing to do, as the copy is whole.
func (folderCopy) Export(context.Context, ...string) error { return nil }

func (folderCopy) InSubmodule(string) bool { return false }

// listing is the type of each file at or below a folder, by its relative path.
type listing struct {
	kinds map[string]fs.FileMode
	// err is the first part that could not be listed.
	err error
}

func (l listing) names() []string { return slices.Sorted(maps.Keys(l.kinds)) }

func listFiles(dir string) listing {
	l := listing{kinds: map[string]fs.FileMode{}}
	// The function returns no error: it keeps the first, and goes on.
	_ = filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			l.err = cmp.Or(l.err, err)
		case confine.IsGitDir(entry.Name()) && entry.IsDir():
			return filepath.SkipDir
		case !confine.IsGitDir(entry.Name()) && !entry.IsDir():
			name, _ := relative(dir, path)
			l.kinds[name] = entry.Type()
		}
		return nil
	})
	return l
}

func sameFile(a, b string, kind fs.FileMode) bool {
	if kind == fs.ModeSymlink {
		linkA, errA := os.Readlink(a)
		linkB, errB := os.Readlink(b)
		return errA == nil && errB == nil && linkA == linkB
	}
	if !kind.IsRegular() {
		return true // A pipe or a device has no contents.
	}
	dataA, errA := os.ReadFile(a)
	dataB, errB := os.ReadFile(b)
	return errA == nil && errB == nil && bytes.Equal(dataA, dataB)
}
