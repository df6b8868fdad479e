package gitops

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/gobwas/glob"
	"sigs.k8s.io/kustomize/api/konfig"

	"github.com/driftgate/driftgate/internal/source/confine"
	"github.com/driftgate/driftgate/internal/unit"
)

const maxFileSize = 32 << 20

// checkout reads files by slash-separated paths within a root.
type checkout struct {
	root confine.Root
	// failure is the first read that failed through no fault of the repository's. Much of a scan
	// takes a file that it cannot read for one that is not there, so Scan fails on this.
	failure *error
	edited  map[string][]byte
}

func newCheckout(root string) checkout {
	return checkout{root: confine.Root(root), failure: new(error)}
}

func (c checkout) noting(err error) error {
	if *c.failure == nil && !errors.Is(err, unit.ErrInvalid) {
		*c.failure = err
	}
	return err
}

func (c checkout) read(name string) ([]byte, error) {
	data, err := c.root.Read(name, maxFileSize)
	if len(c.edited) > 0 {
		resolved, _ := c.root.Resolve(name) // Read has failed if this does.
		if text, edited := c.edited[resolved]; edited {
			data = text
		}
	}
	return bytes.TrimPrefix(data, []byte("\ufeff")), c.noting(err)
}

func (c checkout) exists(name string) bool {
	_, err := c.root.Stat(name)
	return c.noting(err) == nil
}

func (c checkout) isDir(name string) bool {
	info, err := c.root.Stat(name)
	return c.noting(err) == nil && info.IsDir()
}

func (c checkout) isChart(dir string) bool { return c.exists(path.Join(dir, "Chart.yaml")) }

// walk lists what is at and below start in lexical order, without .git.
func (c checkout) walk(start string, skip func(name string) bool) (files, dirs []string) {
	// The function returns no error: it notes each one.
	_ = fs.WalkDir(c.root, start, func(name string, entry fs.DirEntry, err error) error {
		skipped := c.noting(err) != nil || name != start && (confine.IsGitDir(entry.Name()) || skip != nil && skip(name))
		switch {
		case skipped && entry != nil && entry.IsDir():
			return fs.SkipDir
		case skipped:
		case entry.IsDir():
			dirs = append(dirs, name)
		default:
			files = append(files, name)
		}
		return nil
	})
	return files, dirs
}

// glob lists the files that match a pattern, in which ** crosses folders.
func (c checkout) glob(pattern string) ([]string, error) {
	matches, err := matcher(pattern)
	if err != nil {
		return nil, err
	}
	files, _ := c.walk(fixedPrefix(pattern), nil)
	return slices.DeleteFunc(files, func(name string) bool { return !matches(name) }), nil
}

func matcher(pattern string) (func(string) bool, error) {
	deep, err := glob.Compile(pattern, '/')
	// **/ also stands for no folder at all.
	flat, flatErr := glob.Compile(strings.ReplaceAll(pattern, "**/", ""), '/')
	if err != nil || flatErr != nil {
		return nil, fmt.Errorf("%q is not a valid glob", pattern)
	}
	return func(name string) bool { return deep.Match(name) || flat.Match(name) }, nil
}

const globCharacters = "*?[{"

// fixedPrefix is the part of a pattern above its first wildcard.
func fixedPrefix(pattern string) string {
	if i := strings.IndexAny(pattern, globCharacters); i >= 0 {
		return path.Dir(pattern[:i] + "x")
	}
	return pattern
}

// baseFor finds the folder from which a path that a manifest gives for "its repository" exists.
// That is the root, or else a folder above the manifest, for a repository kept inside another.
func (c checkout) baseFor(manifest, name string) (string, bool) {
	base := "."
	for part := range strings.SplitSeq(manifest, "/") {
		if c.exists(path.Join(base, name)) {
			return base, true
		}
		base = path.Join(base, part)
	}
	return ".", false
}

func within(name, dir string) bool {
	return dir == "." || name == dir || strings.HasPrefix(name, dir+"/")
}

// relative is name without the folder dir that holds it.
func relative(name, dir string) string {
	if name == dir {
		return "."
	}
	return strings.TrimPrefix(name, dir+"/")
}

func isYAML(name string) bool { return path.Ext(name) == ".yaml" || path.Ext(name) == ".yml" }

func isKustomizationFile(name string) bool {
	return slices.Contains(konfig.RecognizedKustomizationFileNames(), path.Base(name))
}
