package discover

import (
	"bytes"
	"context"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
)

// folderCopy is the history of head that an earlier copy of it, dir, gives.
type folderCopy struct {
	head, dir string
}

func (c folderCopy) Changed(path string) bool {
	now, before := filepath.Join(c.head, path), filepath.Join(c.dir, path)
	files := listFiles(now)
	if !maps.Equal(files, listFiles(before)) {
		return true
	}
	for name, kind := range files {
		if !sameFile(filepath.Join(now, name), filepath.Join(before, name), kind) {
			return true
		}
	}
	return false
}

func (c folderCopy) Deleted() []string {
	return slices.DeleteFunc(c.chartFiles(), func(file string) bool { return exists(filepath.Join(c.head, file)) })
}

// Export has nothing to do, as the copy is whole.
func (folderCopy) Export(context.Context, ...string) error {
	return nil
}

func (c folderCopy) manifests() []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(listFiles(c.dir))), func(file string) bool { return !isManifest(file) })
}

func (c folderCopy) chartFiles() []string {
	return slices.DeleteFunc(c.manifests(), func(file string) bool { return path.Base(file) != "Chart.yaml" })
}

// listFiles gives the type of each file at or below dir, by its relative path.
func listFiles(dir string) map[string]fs.FileMode {
	files := map[string]fs.FileMode{}
	// What cannot be listed on one side counts as a change.
	_ = filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
		case entry.Name() == ".git" && entry.IsDir():
			return filepath.SkipDir
		case entry.Name() != ".git" && !entry.IsDir():
			name, _ := relative(dir, path)
			files[name] = entry.Type()
		}
		return nil
	})
	return files
}

func sameFile(a, b string, kind fs.FileMode) bool {
	if !kind.IsRegular() {
		linkA, _ := os.Readlink(a)
		linkB, _ := os.Readlink(b)
		return linkA == linkB
	}
	dataA, errA := os.ReadFile(a)
	dataB, errB := os.ReadFile(b)
	return errA == nil && errB == nil && bytes.Equal(dataA, dataB)
}
