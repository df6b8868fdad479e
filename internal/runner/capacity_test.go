package runner

import (
	"math"
	"strings"
	"testing"
)

func TestOnlyAFullDiskIsBlamed(t *testing.T) {
	if err := shortOfDisk(t.TempDir(), 1); err != nil {
		t.Errorf("with room: %v", err)
	}
	if err := shortOfDisk(t.TempDir(), math.MaxUint64); err == nil || !strings.Contains(err.Error(), "TMPDIR") {
		t.Errorf("without room: got %v, want the fix", err)
	}
}
