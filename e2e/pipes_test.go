package e2e

import (
	"os"
	"testing"
)

// closedPipe is what head leaves behind.
func closedPipe(t *testing.T) *os.File {
	t.Helper()
	reader, writer, err := os.Pipe()
	must(t, err)
	must(t, reader.Close())
	t.Cleanup(func() { _ = writer.Close() })
	return writer
}

// finish sees that no file or process is left.
func TestAClosedPipeLeavesNothingBehind(t *testing.T) {
	t.Parallel()
	const line = checkJSON + "chart --reconciler helm3 --checks install --verbose --cluster-logs"
	w := newWorkspace(t).chart("chart", configMap)

	unread := newCommand(t, w.dir, line)
	unread.Stdout = closedPipe(t)
	wantText(t, unread.start().finish(couldNotRun).output(), "cannot write the report")

	quiet := newCommand(t, w.dir, line)
	quiet.Stderr = closedPipe(t)
	wantEqual(t, "the checks", quiet.start().finish(passed).result().Targets[0].Checks, []string{"install"})
}
