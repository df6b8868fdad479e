// Package child runs parts of driftgate in child processes of the same binary.
//
// A child gets a scrubbed environment and talks JSON over its standard streams. It ends when its
// standard input closes, so it cannot outlive a parent that was killed.
package child

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"time"
)

// Role is the hidden first argument that makes the binary a child.
type Role string

// The roles.
const (
	ControlPlane Role = "__control-plane"
	Worker       Role = "__worker"
	Renderer     Role = "__renderer"
)

// Process is a running child.
type Process struct {
	cmd      *exec.Cmd
	requests *json.Encoder
	replies  *json.Decoder
	stderr   *crashLog
	stop     func()
	// dismissed is set once the parent has decided to end the child.
	dismissed atomic.Bool
	// ended is closed when the child is gone, and failure then says why, unless it was dismissed.
	ended   chan struct{}
	failure error
}

// Start starts a child that has dir as its home and working directory.
// What it writes to standard error also goes to log, unless that is nil.
func Start(role Role, dir string, log io.Writer) (*Process, error) {
	self, err := executable()
	if err != nil {
		return nil, fmt.Errorf("cannot find the driftgate binary: %w", err)
	}
	p := &Process{cmd: exec.Command(self, string(role)), stderr: &crashLog{}, ended: make(chan struct{})}
	p.cmd.Dir = dir
	// The collector stays out of the way of start-up; each role then sets its own limits.
	p.cmd.Env = []string{"HOME=" + dir, "TMPDIR=" + dir, "TZ=UTC", "GOGC=off", ProfileVariable + "=" + os.Getenv(ProfileVariable)}
	// In its own process group, a child does not get the terminal's Ctrl-C before the parent has decided.
	p.cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	p.cmd.Stderr = p.stderr
	if log != nil {
		p.cmd.Stderr = io.MultiWriter(p.stderr, bestEffort{log})
	}
	p.cmd.WaitDelay = time.Second // A credential program may hold the pipes.
	stdin, err := p.cmd.StdinPipe()
	if err != nil {
		return nil, err
	}
	// Wait would close a pipe of exec's own before the last replies are read.
	replies, stdout, err := os.Pipe()
	if err != nil {
		return nil, errors.Join(err, stdin.Close())
	}
	defer func() { _ = stdout.Close() }()
	p.cmd.Stdout = stdout
	if err := p.cmd.Start(); err != nil {
		return nil, errors.Join(fmt.Errorf("cannot start a child process: %w", err), replies.Close())
	}
	go p.wait()
	p.requests, p.replies = json.NewEncoder(stdin), json.NewDecoder(replies)
	p.stop = sync.OnceFunc(func() {
		p.dismissed.Store(true)
		// A profile is written only by a child that ends by itself.
		if os.Getenv(ProfileVariable) == "" || stdin.Close() != nil {
			p.Kill()
		}
		<-p.ended
		_ = replies.Close() // It was only read.
	})
	return p, nil
}

func (p *Process) wait() {
	defer close(p.ended)
	_ = p.cmd.Wait() // ProcessState says the same.
	if p.dismissed.Load() {
		return
	}
	cause := cmp.Or(p.stderr.cause(), "it gave no reason")
	if status, known := p.cmd.ProcessState.Sys().(syscall.WaitStatus); known && status.Signal() == syscall.SIGKILL {
		cause = "the system may have run out of memory: try a lower --jobs"
	}
	p.failure = fmt.Errorf("the process ended (%s): %s", p.cmd.ProcessState, cause)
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
	err := p.replies.Decode(reply)
	if err == nil {
		return nil
	}
	defer p.Stop()
	if !errors.Is(err, io.EOF) && !errors.Is(err, io.ErrUnexpectedEOF) {
		return fmt.Errorf("its reply cannot be read: %w", err)
	}
	<-p.ended
	return cmp.Or(p.failure, errors.New("the process was stopped"))
}

// Failure says how the child ended by itself. It is nil while the child runs, and if the parent ended it.
func (p *Process) Failure() error {
	select {
	case <-p.ended:
		return p.failure
	default:
		return nil
	}
}

// Kill ends the child at once. Replies that it has already written can still be received.
func (p *Process) Kill() {
	p.dismissed.Store(true)
	_ = p.cmd.Process.Kill() // It may have ended already.
}

// Stop ends the child and waits for it.
func (p *Process) Stop() { p.stop() }

// AwaitParent returns when the parent has closed the child's standard input, or died.
func AwaitParent() { _, _ = io.Copy(io.Discard, os.Stdin) }

// bestEffort drops a log's errors, which would close the child's standard error and so end it.
type bestEffort struct{ log io.Writer }

func (b bestEffort) Write(text []byte) (int, error) {
	_, _ = b.log.Write(text)
	return len(text), nil
}
