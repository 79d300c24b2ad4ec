package main

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"splitter/internal/fixture"
	"splitter/internal/sandbox"
	"splitter/internal/stack"
	"splitter/runbook"
)

func TestCriticalPathGivesNoCreditForNeedlessWaiting(t *testing.T) {
	job := func(kind sandbox.JobKind, changeSet string, from, to int64) sandbox.Job {
		return sandbox.Job{Kind: kind, ChangeSet: changeSet, Start: time.Unix(from, 0), End: time.Unix(to, 0)}
	}
	step := func(number, wave int, name string) runbook.Step {
		return runbook.Step{Number: number, Phase: runbook.Retain, Wave: wave, Stack: name, Operation: runbook.OpUpdate}
	}
	steps := []runbook.Step{step(1, 1, "a"), step(2, 1, "b"), step(3, 2, "a"), step(4, 2, "a")}
	jobs := []sandbox.Job{
		// Checks, and stacks of one wave, that ran in turn but could have run side by side.
		job(sandbox.ChangeSetJob, "splitter-preflight-0-x", 0, 2), job(sandbox.DriftJob, "", 2, 7),
		job(sandbox.ChangeSetJob, "splitter-retain-1-x", 10, 11), job(sandbox.OperationJob, "splitter-retain-1-x", 11, 14),
		job(sandbox.ChangeSetJob, "splitter-retain-2-x", 14, 15), job(sandbox.OperationJob, "splitter-retain-2-x", 15, 20),
		// A check in mid-run, and a change set asked for twice.
		job(sandbox.DriftJob, "", 20, 40), job(sandbox.ChangeSetJob, "splitter-retain-3-x", 40, 41),
		job(sandbox.ChangeSetJob, "splitter-retain-3-y", 41, 42), job(sandbox.OperationJob, "splitter-retain-3-y", 42, 44),
		job(sandbox.ChangeSetJob, "splitter-retain-4-x", 44, 45), job(sandbox.OperationJob, "splitter-retain-4-x", 45, 48),
		job(sandbox.DriftJob, "", 50, 53), job(sandbox.ChangeSetJob, "splitter-verify-0-x", 53, 54),
	}
	want := []stage{{"preflight", 5 * time.Second}, {"wave 1", 6 * time.Second}, {"wave 2", 7 * time.Second}, {"verify", 3 * time.Second}}
	if got, err := criticalPath(steps, jobs); err != nil || !slices.Equal(got, want) {
		t.Errorf("got %v, %v; want %v", got, err, want)
	}
	if _, err := criticalPath(append(steps, step(5, 3, "a")), jobs); err == nil {
		t.Error("a step that the sandbox never saw is no error")
	}
}

func TestAMissedTargetSaysSo(t *testing.T) {
	var r report
	r.target("a", "", "", 3.9, atLeast("%.1fx", 4))
	r.target("b", "", "", 4, atLeast("%.1fx", 4))
	r.target("c", "", "", 16, atMost("%.0f%%", 15))
	for _, want := range []string{"| 3.9x | at least 4.0x | **missed** |", "| 4.0x | at least 4.0x | met |", "| 16% | at most 15% | **missed** |"} {
		if !strings.Contains(r.markdown(), want) {
			t.Errorf("missing %q in:\n%s", want, r.markdown())
		}
	}
}

func TestRewritingThePageKeepsItsMethod(t *testing.T) {
	path := filepath.Join(t.TempDir(), "page.md")
	if err := os.WriteFile(path, []byte("head\n"+figuresBegin+"old\n"+figuresEnd+"method\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	err := rewritePage(path, "new\n")
	if got, _ := os.ReadFile(path); err != nil || string(got) != "head\n"+figuresBegin+"new\n\n"+figuresEnd+"method\n" {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestASplitThatLosesAResourceIsNotTimed(t *testing.T) {
	region := sandbox.New(sandbox.Options{}).Default()
	if err := region.Deploy(source, fixture.Small(), nil, stack.Settings{}); err != nil {
		t.Fatal(err)
	}
	s := site{Region: region, before: region.Resources()}
	if owners, err := s.owners(); err != nil || owners["Table"] != source {
		t.Fatalf("got %v, %v", owners, err)
	}
	if err := region.Destroy(source, "Table"); err != nil {
		t.Fatal(err)
	}
	if _, err := s.owners(); err == nil {
		t.Error("a deleted table went unnoticed")
	}
}
