package rig

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/gofrs/flock"

	"splitter/internal/fixture"
	"splitter/internal/testenv"
)

// build makes the binary once for all test packages, which share the one file.
var build = sync.OnceValues(func() (string, error) {
	root := testenv.Root()
	// Go caches a test's result until a file that the test looked at changes.
	for _, folder := range []string{"cmd", "internal"} {
		err := filepath.WalkDir(filepath.Join(root, folder), func(path string, _ fs.DirEntry, _ error) error {
			_, err := os.Stat(path)
			return err
		})
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return "", err
		}
	}
	folder := filepath.Join(root, "bin", "test")
	if err := os.MkdirAll(folder, 0o755); err != nil {
		return "", err
	}
	lock := flock.New(filepath.Join(folder, ".lock"))
	if err := lock.Lock(); err != nil {
		return "", err
	}
	defer func() { _ = lock.Unlock() }()
	command := exec.Command("go", "build", "-ldflags=-s -w", "-o", folder, "./cmd/splitter")
	command.Dir = root
	if output, err := command.CombinedOutput(); err != nil {
		return "", fmt.Errorf("build splitter: %w\n%s", err, output)
	}
	return exec.LookPath(filepath.Join(folder, "splitter"))
})

// Binary is the path of the real program, built from this tree.
func Binary(tb testing.TB) string {
	tb.Helper()
	path, err := build()
	if err != nil {
		tb.Fatal(err)
	}
	return path
}

// Env is an environment in which any AWS client reaches only this sandbox, on loopback.
func (r *Rig) Env() []string {
	r.T.Helper()
	if r.endpoint == "" {
		url, stop, err := r.Box.Listen("127.0.0.1:0")
		r.Must(err)
		r.T.Cleanup(stop)
		r.endpoint = url
	}
	var env []string
	for _, entry := range os.Environ() {
		if !strings.HasPrefix(entry, "AWS_") && !strings.HasPrefix(entry, "GITHUB_") {
			env = append(env, entry)
		}
	}
	return append(env,
		"AWS_ENDPOINT_URL="+r.endpoint, "AWS_REGION="+fixture.Region, "AWS_DEFAULT_REGION="+fixture.Region,
		"AWS_ACCESS_KEY_ID=test", "AWS_SECRET_ACCESS_KEY=test", "AWS_EC2_METADATA_DISABLED=true",
		"AWS_CONFIG_FILE="+os.DevNull, "AWS_SHARED_CREDENTIALS_FILE="+os.DevNull, "AWS_PAGER=")
}

// Command prepares any program to run in the working folder against the sandbox.
func (r *Rig) Command(program string, args ...string) *exec.Cmd {
	command := exec.CommandContext(r.T.Context(), program, args...)
	command.Dir, command.Env = r.Dir, r.Env()
	return command
}

// Result is how a program ended.
type Result struct {
	Stdout, Stderr string
	Code           int
}

// Output is all that the program printed.
func (result Result) Output() string { return result.Stdout + result.Stderr }

// Run runs a prepared program to its end.
func (r *Rig) Run(command *exec.Cmd) Result {
	r.T.Helper()
	var stdout, stderr strings.Builder
	command.Stdout, command.Stderr = &stdout, io.MultiWriter(&stderr, &r.progress)
	if err := command.Run(); !errors.As(err, new(*exec.ExitError)) {
		r.Must(err)
	}
	return Result{stdout.String(), stderr.String(), command.ProcessState.ExitCode()}
}

// HasPrinted reports whether any program that Run started has written text to its standard error, even one that is still running.
func (r *Rig) HasPrinted(text string) bool {
	r.progress.mu.Lock()
	defer r.progress.mu.Unlock()
	return strings.Contains(r.progress.text.String(), text)
}

// transcript takes the output of programs that run side by side.
type transcript struct {
	mu   sync.Mutex
	text strings.Builder
}

func (t *transcript) Write(data []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.text.Write(data)
}

// Splitter runs the real program, and requires the given exit status.
func (r *Rig) Splitter(code int, args ...string) Result {
	r.T.Helper()
	result := r.Run(r.Command(Binary(r.T), args...))
	if result.Code != code {
		r.T.Fatalf("splitter %s exited with %d, want %d:\n%s", strings.Join(args, " "), result.Code, code, result.Output())
	}
	return result
}

// Contains fails the test unless text has every one of the phrases.
func Contains(tb testing.TB, text string, phrases ...string) {
	tb.Helper()
	for _, phrase := range phrases {
		if !strings.Contains(text, phrase) {
			tb.Errorf("missing %q in:\n%s", phrase, text)
		}
	}
}
