package charts

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Within reports whether path is dir or lies below it, by their names alone.
func Within(dir, path string) bool {
	rel, err := filepath.Rel(dir, path)
	return err == nil && filepath.IsLocal(rel)
}

// Display spells an absolute path from the working directory, with forward slashes.
func Display(path string) string {
	if cwd, err := os.Getwd(); err == nil {
		if cwd, err = filepath.EvalSymlinks(cwd); err == nil {
			if rel, err := filepath.Rel(cwd, path); err == nil {
				path = rel
			}
		}
	}
	return filepath.ToSlash(path)
}

// Confine follows the symlinks in path, and returns the regular file or folder within root that it leads to.
func Confine(root, path string) (string, error) {
	root, err := filepath.EvalSymlinks(root)
	if err != nil {
		return "", err
	}
	resolved, err := filepath.EvalSymlinks(path)
	if errors.Is(err, fs.ErrNotExist) {
		return "", fmt.Errorf("%s: %w", Display(path), fs.ErrNotExist)
	}
	if err != nil {
		return "", fmt.Errorf("cannot follow %s: %w", Display(path), err)
	}
	if !Within(root, resolved) {
		return "", fmt.Errorf("%s leads out of the repository (%s); move what it points to inside", Display(path), root)
	}
	// A CI checkout keeps its token in .git.
	if parts := strings.Split(strings.TrimPrefix(resolved, root), string(filepath.Separator)); slices.ContainsFunc(parts, isGitDir) {
		return "", fmt.Errorf("%s leads into .git, which a chart may not read; remove the link", Display(path))
	}
	info, err := os.Stat(resolved)
	if err != nil {
		return "", err
	}
	if !info.IsDir() && !info.Mode().IsRegular() {
		return "", fmt.Errorf("%s is a device, pipe or socket; remove it or list it in .helmignore", Display(path))
	}
	return resolved, nil
}

func isGitDir(name string) bool {
	return strings.EqualFold(name, ".git")
}
