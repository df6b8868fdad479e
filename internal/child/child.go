// Package child runs parts of driftgate in child processes of the same binary.
//
// A child gets a scrubbed environment and talks JSON over its standard streams. It ends when its
// standard input closes, so it cannot outlive a parent that was killed.
package child

import (
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
)

// Role is the hidden first argument that makes the binary a child.
type Role string

// The roles.
const (
	ControlPlane Role = "__control-plane"
	Worker       Role = "__worker"
)

// Process is a running child.
type Process struct {
	cmd      *exec.Cmd
	requests *json.Encoder
	replies  *json.Decoder
	stderr   *tail
	stop     func()
}

// Start starts a child that has dir as its home and working directory.
// What it writes to standard error also goes to log, unless that is nil.
func Start(role Role, dir string, log io.Writer) (*Process, error) {
	self, err := executable()
	if err != nil {
		return nil, fmt.Errorf("cannot find the driftgate binary: %w", err)
	}
	p := &Process{cmd: exec.Command(self, string(role)), stderr: &tail{}}
	p.cmd.Dir = dir
	// The collector stays out of the way of start-up; each role then sets its own limits.
	p.cmd.Env = []string{"HOME=" + dir, "TMPDIR=" + dir, "TZ=UTC", "GOGC=off", profileVariable + "=" + os.Getenv(profileVariable)}
	// In its own process group, a child does not get the terminal's Ctrl-C before the parent has decided.
	p.cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	p.cmd.Stderr = p.stderr
	if log != nil {
		p.cmd.Stderr = io.MultiWriter(p.stderr, log)
	}
	stdin, err := p.cmd.StdinPipe()
	if err != nil {
		return nil, err
	}
	stdout, err := p.cmd.StdoutPipe()
	if err != nil {
		return nil, err
	}
	if err := p.cmd.Start(); err != nil {
		return nil, fmt.Errorf("cannot start a child process: %w", err)
	}
	p.requests, p.replies = json.NewEncoder(stdin), json.NewDecoder(stdout)
	p.stop = sync.OnceFunc(func() {
		// A profile is written only by a child that ends by itself.
		if os.Getenv(profileVariable) == "" || stdin.Close() != nil {
			p.Kill()
		}
		_ = p.cmd.Wait() // It was killed, or has failed and said why.
	})
	return p, nil
}

// executable falls back on the command line where there is no /proc.
func executable() (string, error) {
	if path, err := os.Executable(); err == nil {
		return path, nil
	}
	path, err := exec.LookPath(os.Args[0])
	if err != nil {
		return "", err
	}
	return filepath.Abs(path)
}

// Inherit adds variables to the environment of this child process.
func Inherit(environment []string) {
	for _, entry := range environment {
		name, value, _ := strings.Cut(entry, "=")
		_ = os.Setenv(name, value) // It came from an environment, so it is valid.
	}
}

// Send writes one request.
func (p *Process) Send(request any) error { return p.requests.Encode(request) }

// Receive reads one reply. If the child has ended, the error says how.
func (p *Process) Receive(reply any) error {
	if p.replies.Decode(reply) == nil {
		return nil
	}
	p.Stop()
	return fmt.Errorf("the process ended (%s)%s", p.cmd.ProcessState, p.stderr.cause())
}

// Kill ends the child at once. Replies that it has already written can still be received.
func (p *Process) Kill() { _ = p.cmd.Process.Kill() }

// Stop ends the child and waits for it.
func (p *Process) Stop() { p.stop() }

// AwaitParent returns when the parent has closed the child's standard input, or died.
func AwaitParent() { _, _ = io.Copy(io.Discard, os.Stdin) }

// tail keeps the line of standard error that best explains a crash.
type tail struct {
	mu    sync.Mutex
	crash string
}

func (t *tail) Write(text []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for line := range strings.Lines(string(text)) {
		if t.crash == "" && (strings.HasPrefix(line, "fatal error:") || strings.HasPrefix(line, "panic:")) {
			t.crash = strings.TrimSpace(line)
		}
	}
	return len(text), nil
}

func (t *tail) cause() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.crash == "" {
		return ""
	}
	return ": " + t.crash
}
