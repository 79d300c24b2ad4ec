package main

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/urfave/cli/v2"

	"splitter/e2e/rig"
	"splitter/internal/sandbox"
)

// failsWithJSON requires that standard output is one object, with the failure that standard error tells of.
func failsWithJSON(t *testing.T, result rig.Result) (failed failure) {
	t.Helper()
	if err := json.Unmarshal([]byte(result.Stdout), &failed); err != nil {
		t.Fatalf("%v in:\n%s", err, result.Output())
	}
	if result.Code == 0 || failed.Error == "" || len(failed.Problems) == 0 || !strings.Contains(result.Stderr, failed.Error) {
		t.Errorf("exit %d:\n%s", result.Code, result.Output())
	}
	return failed
}

func TestEveryCommandFailsWithOneJSONDocument(t *testing.T) {
	r := rig.New(t, sandbox.Options{})
	r.Box.Intercept(func(sandbox.Call) sandbox.Fault { return sandbox.ExpiredToken })
	for _, command := range visibleCommands("", newApp(os.Stdin, os.Stdout, os.Stderr, nil).commands()) {
		has := func(name string) bool {
			return slices.ContainsFunc(command.Flags, func(f cli.Flag) bool { return f.Names()[0] == name })
		}
		if !has("json") {
			if !slices.Contains([]string{"cdk", "fleet", "sandbox", "completion"}, command.words) {
				t.Errorf("%s has no --json", command.words)
			}
			continue
		}
		args := strings.Fields(command.words)
		for _, flag := range []string{"stack", "template", "out", "match"} {
			if has(flag) {
				args = append(args, "--"+flag, "missing")
			}
		}
		t.Run(command.words, func(t *testing.T) {
			failsWithJSON(t, r.Splitter(1, append(args, "--json")...))
			failsWithJSON(t, r.Splitter(2, append(args, "--no-such-flag", "--json")...))
		})
	}
}

func TestAFailureStandsBesideTheResult(t *testing.T) {
	r := rig.New(t, sandbox.Options{})
	path := r.Write("two.yaml", "Resources: {A: {Type: 'AWS::SNS::Topic'}, B: {Type: 'AWS::SNS::Topic'}}")
	result := r.Splitter(1, "check", filepath.Base(path), "--max", "1", "--json")
	failsWithJSON(t, result)
	rig.Contains(t, result.Stdout, `"passed": false`, `"findings": [`)
	if passed := r.Splitter(0, "check", path, "--json"); strings.Contains(passed.Stdout, `"error"`) {
		t.Errorf("a success has an error:\n%s", passed.Stdout)
	}
	if plain := r.Splitter(2, "check", "--json=false"); plain.Stdout != "" {
		t.Errorf("--json=false printed:\n%s", plain.Stdout)
	}
}

func TestEachProblemIsListedWithItsRemedy(t *testing.T) {
	r := rig.New(t, sandbox.Options{})
	path := r.Write("one.yaml", "Resources: {A: {Type: 'AWS::SNS::Topic'}}")
	failed := failsWithJSON(t,
		r.Splitter(1, "plan", "--offline", "--yes", "--template", path, "--parameter", "X=1", "--parameter", "Y=1", "--json"))
	if len(failed.Problems) != 2 || failed.Problems[1].What != "the template has no parameter called Y" ||
		failed.Problems[1].Remedy != "Check the spelling." {
		t.Errorf("the problems are %+v", failed.Problems)
	}
}
