package cdk

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"splitter/internal/cfn"
)

// How the CDK CLI talks to an app.
const (
	folderVariable   = "CDK_OUTDIR"
	contextVariable  = "CDK_CONTEXT_JSON"
	overflowVariable = "CONTEXT_OVERFLOW_LOCATION_ENV"

	limitKey      = "@aws-cdk/core:stackResourceLimit"
	failsSynthKey = "@aws-cdk/core:failSynthOnValidationErrors"
	bundlingKey   = "aws:cdk:bundling-stacks"
)

const defaultOutput = "cdk.out"

// App is a CDK app to run.
type App struct {
	// Command is the program and its arguments, which no shell reads.
	Command        []string
	Stdin          io.Reader
	Stdout, Stderr io.Writer
}

// Synthesis is what an app left behind.
type Synthesis struct {
	Folder string
	// Incomplete says that the app lacks context, which the CLI will look up before it runs the app again.
	Incomplete bool
	// Unchecked says that no CLI is there to read the validation report.
	Unchecked bool
}

// Synthesize runs the app with CDK's limit on resources lifted. If the app fails, the error is an *exec.ExitError.
func (app App) Synthesize(ctx context.Context) (Synthesis, error) {
	s := Synthesis{Folder: cmp.Or(os.Getenv(folderVariable), defaultOutput)}
	given, err := givenContext()
	if err != nil {
		return s, err
	}
	s.Unchecked = given.Get(failsSynthKey).Scalar() != "false"
	given = given.With(limitKey, &cfn.Node{Kind: cfn.Number, Text: "0"}).With(failsSynthKey, cfn.NewBool(false))
	if patterns := given.Get(bundlingKey); patterns != nil {
		given = given.With(bundlingKey, cfn.NewStrings(bundling(patterns.Strings())...))
	}
	command := exec.CommandContext(ctx, app.Command[0], app.Command[1:]...)
	command.Stdin, command.Stdout, command.Stderr = app.Stdin, app.Stdout, app.Stderr
	command.Env = append(os.Environ(), folderVariable+"="+s.Folder, contextVariable+"="+given.JSON())
	if os.Getenv(overflowVariable) != "" {
		// The context is too large for the environment, so all of it goes in a file.
		scratch, err := os.MkdirTemp("", "splitter-context")
		if err != nil {
			return s, err
		}
		defer func() { _ = os.RemoveAll(scratch) }()
		path := filepath.Join(scratch, "context.json")
		if err := os.WriteFile(path, []byte(given.JSON()), 0o600); err != nil {
			return s, err
		}
		command.Env = append(command.Env, contextVariable+"={}", overflowVariable+"="+path)
	}
	// An earlier run's manifest must not be taken for this one's.
	if err := s.Withdraw(); err != nil {
		return s, err
	}
	if err := command.Run(); err != nil {
		return s, fmt.Errorf("run the app %s: %w", app.Command[0], err)
	}
	s.Incomplete, err = lacksContext(s.Folder)
	if errors.Is(err, fs.ErrNotExist) {
		return s, fmt.Errorf("the app wrote no cloud assembly to %s\n  It must synthesize into the folder that %s names",
			s.Folder, folderVariable)
	}
	return s, err
}

// lacksContext reports whether an assembly was made without look-ups that the app asked for.
func lacksContext(folder string) (bool, error) {
	manifest, err := cfn.ReadDocument(filepath.Join(folder, ManifestFile))
	return len(manifest.Get("missing").Elements()) > 0, err
}

// Withdraw removes the manifest, so that nothing can deploy the assembly. The templates stay.
func (s Synthesis) Withdraw() error {
	path := filepath.Join(s.Folder, ManifestFile)
	if err := os.Remove(path); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

// givenContext reads the context that the CLI passes: in the environment, and in a file if that is too small.
func givenContext() (*cfn.Node, error) {
	given, err := cfn.ParseDocument(cmp.Or(os.Getenv(contextVariable), "{}"))
	if err != nil || !given.Is(cfn.Map) {
		return nil, fmt.Errorf("%s is not a JSON object", contextVariable)
	}
	if path := os.Getenv(overflowVariable); path != "" {
		overflow, err := cfn.ReadDocument(path)
		if err != nil {
			return nil, err
		}
		for _, f := range overflow.Entries() {
			given = given.With(f.Key, f.Value)
		}
	}
	return given, nil
}

// bundling widens the CLI's selection to the source of any target in it. The app knows only the
// source, and would otherwise ship that target's assets unbuilt.
func bundling(patterns []string) []string {
	widened := slices.Clone(patterns)
	for _, pattern := range patterns {
		if strings.ContainsAny(pattern, "*?[{(!") {
			return []string{"**"}
		}
		for at, r := range pattern {
			if r == '-' {
				widened = append(widened, pattern[:at])
			}
		}
	}
	return widened
}
