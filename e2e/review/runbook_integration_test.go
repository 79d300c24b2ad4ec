//go:build integration

package review_test

import (
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"splitter/e2e/rig"
	"splitter/internal/fixture"
	"splitter/internal/migrate"
	"splitter/internal/sandbox"
	"splitter/internal/stack"
	"splitter/internal/ui"
	"splitter/plan"
)

// largeEnough is a size of platform whose template is too large for a request.
const largeEnough = 130

// blocks gives the shell code of the printed runbook.
func blocks(r *rig.Rig) []string {
	var all []string
	for _, match := range regexp.MustCompile("(?ms)^```sh\n(.*?)^```$").FindAllStringSubmatch(r.Splitter(0, "runbook", "--out", "change $(42)").Stdout, -1) {
		all = append(all, match[1])
	}
	return all
}

// byHand runs blocks in a shell that can find no program but aws and sleep, and stops at one that fails.
func byHand(r *rig.Rig, blocks []string) rig.Result {
	for _, name := range []string{"aws", "sleep"} {
		program, err := exec.LookPath(name)
		r.Must(err)
		r.Must(os.Chmod(r.Write("only/"+name, "#!/bin/sh\nPATH="+ui.ShellWord(os.Getenv("PATH"))+" exec "+ui.ShellWord(program)+" \"$@\"\n"), 0o700))
	}
	command := r.Command("sh", "-c", strings.Join(blocks, "[ $? = 0 ] || exit 1\n"))
	command.Env = append(command.Env, "PATH="+filepath.Join(r.Dir, "only"), "NOECHO_Token="+token)
	return r.Run(command)
}

func sameStacks(t *testing.T, applied, manual *rig.Rig) {
	t.Helper()
	// Each run makes a tombstone of its own.
	tombstones := cmp.Comparer(func(a, b stack.Resource) bool {
		return a == b || a.Type == plan.MarkerType && b.Type == plan.MarkerType && a.LogicalID == b.LogicalID
	})
	if diff := cmp.Diff(applied.Region.Stacks(), manual.Region.Stacks(), tombstones, cmpopts.IgnoreFields(stack.Description{}, "ID", "Updated")); diff != "" {
		t.Errorf("the stacks differ (-apply +by hand):\n%s", diff)
	}
	if diff := cmp.Diff(applied.Region.Parameters(), manual.Region.Parameters()); diff != "" {
		t.Errorf("the links differ (-apply +by hand):\n%s", diff)
	}
	manual.Must(manual.Harm())
}

func TestIntegrationRunbookReachesTheStacksOfApply(t *testing.T) {
	applied, _ := awkward(t, fixture.Platform(largeEnough))
	applied.Must(applied.Apply(migrate.Options{Secrets: withToken}))
	r, _ := awkward(t, fixture.Platform(largeEnough))
	commands := blocks(r)
	rig.Contains(t, strings.Join(commands, ""), "--template-url", "--template-body", "\nrefused shop-", "--enable-termination-protection", "set-stack-policy")
	if result := byHand(r, commands); result.Code != 0 || strings.Contains(result.Output(), "s3cr3t") {
		t.Fatalf("the commands exited with %d, or showed the NoEcho value:\n%s", result.Code, result.Output())
	}
	sameStacks(t, applied, r)
	var written string
	r.Must(filepath.WalkDir(r.Dir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			written += rig.Read(t, path)
			if entry.Name() == "pwned" {
				t.Error("the user's text ran as a command")
			}
		}
		return err
	}))
	rig.Contains(t, written, `"AllocationId": <learned `)
	if strings.Contains(written, "s3cr3t") {
		t.Error("the NoEcho value is in a file")
	}
}

func TestIntegrationRunbookGateRefusesADeletion(t *testing.T) {
	r, p := small(t, sandbox.Options{})
	commands := blocks(r)
	r.Must(r.Apply(migrate.Options{Until: "retain"}))
	// Someone deploys the original again, which takes Retain away.
	r.Must(r.Region.Deploy("shop", p.Templates[p.Steps[0].Before.Template], nil, stack.Settings{}))
	orphan := ""
	for _, step := range p.Steps {
		if len(step.Allow.Orphan) > 0 {
			orphan = "splitter-step-" + strconv.Itoa(step.Number) + " "
		}
	}
	picked := commands[:1:1]
	for _, block := range commands {
		if strings.Contains(block, orphan) {
			// This operator goes on after a failure.
			picked = append(picked, block+"true\n")
		}
	}
	rig.Contains(t, byHand(r, picked).Output(), "UNPLANNED Remove Table (Delete)", "STOP: ", "ChangeSetNotFound")
	r.Must(r.Harm())
}
