package cdk

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"time"

	"splitter/internal/cfn"
	"splitter/internal/toolchain"
)

// wholeVariable tells a splitter cdk in cdk.json that splitter itself runs the CLI.
const wholeVariable = "SPLITTER_CDK_WHOLE"

// IsWholeWanted reports whether the assembly is to stay as the app writes it.
func IsWholeWanted() bool { return os.Getenv(wholeVariable) != "" }

// tools runs the user's own CDK programs in the working folder.
type tools struct {
	log io.Writer
	// config is cdk.json, if there is one.
	config *cfn.Node
}

func newTools(log io.Writer) (t tools, err error) {
	if t.log = log; IsProject() {
		t.config, err = cfn.ReadDocument(ProjectFile)
	}
	return t, err
}

var errNotInstalled = errors.New("neither in node_modules nor on the PATH")

// findProgram looks where npx would: in the node_modules of the project and of the folders above it, and then on the PATH.
func findProgram(name string) (path string, found bool) {
	folder, _ := os.Getwd()
	for ; ; folder = filepath.Dir(folder) {
		if path, err := exec.LookPath(filepath.Join(folder, "node_modules", ".bin", name)); err == nil {
			return path, true
		}
		if folder == filepath.Dir(folder) {
			path, err := exec.LookPath(name)
			return path, err == nil
		}
	}
}

func (t tools) run(ctx context.Context, target toolchain.Target, output io.Writer, name string, args ...string) (err error) {
	program, found := findProgram(name)
	if !found {
		return fmt.Errorf("%s is %w\n  Install it with: npm install --save-dev aws-cdk", name, errNotInstalled)
	}
	env := os.Environ()
	if target.Environ != nil {
		if env, err = target.Environ(ctx); err != nil {
			return err
		}
	}
	// The CLI prefers that profile to the environment, and so would work in another account than we do.
	profile := t.config.Get("profile").Scalar()
	if profile != "" && target.Environ != nil && !slices.Contains(env, "AWS_PROFILE="+profile) {
		return fmt.Errorf("%s names the profile %s\n  Give it with --profile, or take it out of that file", ProjectFile, profile)
	}
	command := exec.CommandContext(ctx, program, args...)
	command.Env, command.Stdout, command.Stderr = slices.Concat(env, []string{wholeVariable + "=1"}), output, output
	// After an interrupt, a docker build that the tool began must not keep us waiting for its output.
	command.WaitDelay = time.Second
	if err := command.Run(); err != nil && !errors.Is(err, exec.ErrWaitDelay) {
		return fmt.Errorf("%s %s: %w", name, args[0], err)
	}
	return nil
}

// synthesize has the CLI ignore findings, since the stack's size is one. The version holds the stack to the others.
func (t tools) synthesize(ctx context.Context, folder string, target toolchain.Target) error {
	fmt.Fprintln(t.log, "Synthesizing the CDK app")
	err := t.run(ctx, target, t.log, "cdk", "synth", "**", "--quiet", "--no-notices", "--ignore-errors",
		"--output", folder, "--context", limitKey+"=0")
	if err != nil {
		return fmt.Errorf("synthesize the app in %s: %w", ProjectFile, err)
	}
	return nil
}
