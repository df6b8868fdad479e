package child

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"strings"
	"syscall"
	"testing"
)

const secret = "hunter2"

// TestMain makes the test binary a child that does as its request says.
func TestMain(m *testing.M) {
	if len(os.Args) == 2 && os.Args[1] == string(Worker) {
		os.Exit(obey())
	}
	os.Exit(m.Run())
}

func obey() int {
	for requests := json.NewDecoder(os.Stdin); ; {
		var request string
		if err := requests.Decode(&request); err != nil {
			return 0
		}
		_, _ = fmt.Fprintln(os.Stderr, "a library prints", secret)
		switch request {
		case "fatal":
			return Fatal(errors.New("no request:\nit was cut off"))
		case "silent":
			return 1
		case "panic":
			panic(secret)
		case "index":
			return []int{}[len(request)]
		case "kill":
			_ = syscall.Kill(os.Getpid(), syscall.SIGKILL)
		case "garbage":
			fmt.Println("<" + secret)
		default:
			_ = json.NewEncoder(os.Stdout).Encode(os.Getenv(request))
		}
	}
}

func ask(t *testing.T, log io.Writer, request string) (p *Process, reply string, err error) {
	t.Helper()
	p, err = Start(Worker, t.TempDir(), log)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(p.Stop)
	if err := p.Send(request); err != nil {
		t.Fatal(err)
	}
	err = p.Receive(&reply)
	return p, reply, err
}

func TestAChildThatEndsSaysWhy(t *testing.T) {
	for request, want := range map[string]string{
		"fatal":   "(exit status 1): fatal error: no request: it was cut off",
		"silent":  "(exit status 1): it gave no reason",
		"panic":   ": panic in github.com/driftgate/driftgate/internal/child.obey",
		"index":   ": panic: runtime error: index out of range",
		"kill":    "(signal: killed): the system may have run out of memory",
		"garbage": "its reply cannot be read",
	} {
		p, _, err := ask(t, nil, request)
		if text := fmt.Sprint(err); !strings.Contains(text, want) || strings.Contains(text, secret) {
			t.Errorf("%s: got %q, want %q", request, text, want)
		}
		if (p.Failure() == nil) != (request == "garbage") {
			t.Errorf("%s: the failure is %v", request, p.Failure())
		}
	}
}

func TestAChildThatIsStoppedHasNotFailed(t *testing.T) {
	t.Setenv("TOKEN", secret)
	p, reply, err := ask(t, nil, "TOKEN")
	if err != nil || reply != "" {
		t.Errorf("the child got the environment: %q, %v", reply, err)
	}
	p.Stop()
	if err := p.Failure(); err != nil {
		t.Error(err)
	}
}

func TestAClosedLogDoesNotEndTheChild(t *testing.T) {
	reader, log := io.Pipe()
	_ = reader.Close()
	p, reply, err := ask(t, log, "TZ")
	for i := 0; i < 200 && err == nil; i++ {
		err = errors.Join(p.Send("TZ"), p.Receive(&reply))
	}
	if err != nil || reply != "UTC" {
		t.Error(reply, err)
	}
}

func TestTheCauseDoesNotDependOnHowWritesAreCut(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for text, want := range map[string]string{
		"it says fatal error: " + secret + "\n":                                 "",
		strings.Repeat("x", 2*longestLine) + "\nfatal error: out of memory":     "fatal error: out of memory",
		"F1225 12:00:00.000001    77 hooks.go:204] " + secret + "\n":            "fatal error: at hooks.go:204",
		"panic: " + secret + "\npanic({0x1})\nk8s.io/a.(*T).Run.func1(0x1)\n":   "panic in k8s.io/a.(*T).Run.func1",
		"fatal error: a\nfatal error: b\nfatal error: c\nfatal error: d\nend\n": "fatal error: b; fatal error: c; fatal error: d",
	} {
		for range 50 {
			var log crashLog
			for rest := text; rest != ""; {
				n := 1 + random.IntN(len(rest))
				_, _ = log.Write([]byte(rest[:n]))
				rest = rest[n:]
			}
			if got := log.cause(); got != want {
				t.Fatalf("%.80q gives %q, want %q", text, got, want)
			}
		}
	}
}
