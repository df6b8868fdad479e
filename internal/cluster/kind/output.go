package kind

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"sigs.k8s.io/kind/pkg/exec"
)

const (
	causeLines = 5
	logLines   = 20
)

var (
	// kind runs kubeadm with --v=6, at which it logs each request and ends with a stack trace.
	debugLine = regexp.MustCompile(`^[IW]\d{4} |^\t\S+\.(go|s):\d+$|^(\S+/\S+\.\S+|(main|runtime)\.\w+)$|^\s*$`)
	errorLine = regexp.MustCompile(`(?i)^error\b|^\s*\[ERROR `)
)

// outputOf returns what the failed program printed, which kind keeps out of its message.
func outputOf(err error) string {
	if failed := exec.RunErrorForError(err); failed != nil {
		return string(failed.Output)
	}
	return ""
}

// withCause adds the few lines of a failed program's output that say why it failed.
func withCause(err error) error {
	lines := slices.DeleteFunc(strings.Split(outputOf(err), "\n"), debugLine.MatchString)
	if len(lines) == 0 {
		return err
	}
	if first := slices.IndexFunc(lines, errorLine.MatchString); first >= 0 {
		lines = lines[first:min(first+causeLines, len(lines))]
	}
	return fmt.Errorf("%w\n%s", err, tail(lines, causeLines))
}

func tail(lines []string, count int) string {
	return strings.Join(lines[max(0, len(lines)-count):], "\n")
}
