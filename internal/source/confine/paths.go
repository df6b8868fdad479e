package confine

import (
	"os"
	"path/filepath"
)

// Within reports whether path is dir or lies below it, by their names alone.
func Within(dir, path string) bool {
	rel, err := filepath.Rel(dir, path)
	return err == nil && filepath.IsLocal(rel)
}

// Display spells an absolute path from the working directory, and any path with forward slashes.
func Display(path string) string {
	if !filepath.IsAbs(path) {
		return filepath.ToSlash(path)
	}
	cwd, err := os.Getwd()
	if err == nil {
		cwd, err = filepath.EvalSymlinks(cwd)
	}
	rel, relErr := filepath.Rel(cwd, path)
	if err != nil || relErr != nil {
		return filepath.ToSlash(path)
	}
	return filepath.ToSlash(rel)
}
