// Package charttest writes charts for tests.
package charttest

import (
	"os"
	"testing"
	"testing/fstest"
)

// Write returns a temporary folder with these files. Unless they have a Chart.yaml, the chart is web 1.0.0.
func Write(t testing.TB, files map[string]string) string {
	t.Helper()
	folder := fstest.MapFS{"Chart.yaml": {Data: []byte("{apiVersion: v2, name: web, version: 1.0.0}")}}
	for name, text := range files {
		folder[name] = &fstest.MapFile{Data: []byte(text)}
	}
	dir := t.TempDir()
	if err := os.CopyFS(dir, folder); err != nil {
		t.Fatal(err)
	}
	return dir
}
