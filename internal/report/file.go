package report

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/driftgate/driftgate/internal/result"
)

// WriteFile writes a report whole or not at all, and makes its folder.
// A stream, such as /dev/stdout or a pipe, is appended to instead.
func WriteFile(path, format string, r result.Result, o Options) error {
	data, err := render(format, r, o)
	if err != nil {
		return err
	}
	save := replaceFile
	if isStream(path) {
		save = appendToStream
	}
	if err := save(path, data); err != nil {
		return fmt.Errorf("write the %s report to %s: %w", format, path, err)
	}
	return nil
}

// isStream goes by name too: a redirected /dev/stdout looks like a regular file.
func isStream(path string) bool {
	for _, prefix := range []string{"/dev/std", "/dev/fd/", "/proc/self/fd/"} {
		if strings.HasPrefix(filepath.Clean(path), prefix) {
			return true
		}
	}
	info, err := os.Stat(path)
	return err == nil && !info.Mode().IsRegular()
}

func appendToStream(path string, data []byte) error {
	// Opening these anew fails on a socket, and on a file gives a second offset.
	standard := map[string]*os.File{"/dev/stdout": os.Stdout, "/dev/stderr": os.Stderr}
	if stream, ok := standard[path]; ok {
		_, err := stream.Write(data)
		return err
	}
	stream, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND, 0)
	if err != nil {
		return err
	}
	_, err = stream.Write(data)
	return errors.Join(err, stream.Close())
}

func replaceFile(path string, data []byte) error {
	if linked, err := filepath.EvalSymlinks(path); err == nil {
		path = linked
	}
	mode := fs.FileMode(0o666)
	if info, err := os.Stat(path); err == nil {
		mode = info.Mode().Perm()
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	// Not os.CreateTemp: its mode would hide the report from other users, whatever the umask.
	draft, err := os.OpenFile(filepath.Join(filepath.Dir(path), ".driftgate-"+rand.Text()), os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return err
	}
	_, err = draft.Write(data)
	err = errors.Join(err, draft.Sync(), draft.Close())
	if err == nil {
		err = os.Rename(draft.Name(), path)
	}
	if err != nil {
		return errors.Join(err, os.Remove(draft.Name()))
	}
	return nil
}
