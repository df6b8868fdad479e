package scaffold

import (
	"os"
	"path/filepath"
	"slices"
	"testing"
	"testing/fstest"

	"github.com/driftgate/driftgate/internal/config"
)

func TestInitWritesAtTheRootAndOverwritesNothing(t *testing.T) {
	const workflow = ".github/workflows/driftgate.yml"
	dir := t.TempDir()
	files := fstest.MapFS{".git/HEAD": {}, "ct.yaml": {}, "web/Chart.yaml": {}, "web/charts/db/Chart.yaml": {}, workflow: {Data: []byte("mine")}}
	if err := os.CopyFS(dir, files); err != nil {
		t.Fatal(err)
	}
	o, err := Init(t.Context(), filepath.Join(dir, "web"), nil)
	if err != nil || o.Charts != 1 || o.ChartTesting != "ct.yaml" || !slices.Equal(o.Wrote, []string{config.FileName}) || !slices.Equal(o.Left, []string{workflow}) {
		t.Fatalf("got %v, %v", o, err)
	}
	if c, err := config.Load(filepath.Join(dir, config.FileName)); err != nil || c.Version != 1 {
		t.Errorf("got %+v, %v", c, err)
	}
	if again, err := Init(t.Context(), dir, nil); err != nil || len(again.Wrote) > 0 {
		t.Errorf("got %v, %v", again, err)
	}
}

func TestInitInAnEmptyFolder(t *testing.T) {
	if o, err := Init(t.Context(), t.TempDir(), nil); err != nil || len(o.Wrote) != 2 {
		t.Errorf("got %v, %v", o, err)
	}
}
