package patch

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/driftgate/driftgate/internal/result"
)

// Read returns the files that the edits are for, as they are and as they would be. It writes nothing.
func Read(edits []result.TextEdit) ([]File, error) {
	var files []File
	for _, e := range edits {
		if slices.ContainsFunc(files, func(f File) bool { return f.Name == e.File }) {
			continue
		}
		data, err := os.ReadFile(e.File)
		if err != nil {
			return nil, err
		}
		after, err := Apply(e.File, string(data), edits)
		if err != nil {
			return nil, err
		}
		files = append(files, File{Name: e.File, Before: string(data), After: after})
	}
	return files, nil
}

// Write replaces each file whole, and keeps its mode and any symlink to it. It replaces none until all have been written out.
func Write(files []File) error {
	var paths, drafts []string
	defer func() {
		for _, draft := range drafts {
			_ = os.Remove(draft) // One that took its file's place is gone already.
		}
	}()
	for _, f := range files {
		path, err := filepath.EvalSymlinks(f.Name)
		if err != nil {
			return err
		}
		draft, err := os.CreateTemp(filepath.Dir(path), ".driftgate-")
		if err != nil {
			return fmt.Errorf("%s: %w", f.Name, err)
		}
		paths, drafts = append(paths, path), append(drafts, draft.Name())
		if err := errors.Join(fill(draft, path, f.After), draft.Close()); err != nil {
			return fmt.Errorf("%s: %w", f.Name, err)
		}
	}
	for i, draft := range drafts {
		if err := os.Rename(draft, paths[i]); err != nil {
			return err
		}
	}
	return nil
}

func fill(draft *os.File, original, text string) error {
	info, err := os.Stat(original)
	if err != nil {
		return err
	}
	_, err = draft.WriteString(text)
	return errors.Join(err, draft.Chmod(info.Mode()), draft.Sync())
}
