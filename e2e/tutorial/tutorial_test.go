//go:build integration

// Package tutorial_test runs docs/tutorial.md.
package tutorial_test

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"splitter/e2e/rig"
	"splitter/internal/sandbox"
	"splitter/internal/testenv"
)

const nextBlock = "--- next block ---"

// TestIntegrationTutorial runs the page's sh blocks in one shell. Each line of a text block must be
// in the output of the block before it, where "..." stands for anything.
func TestIntegrationTutorial(t *testing.T) {
	page := rig.Read(t, filepath.Join(testenv.Root(), "docs", "tutorial.md"))
	script := "exec 2>&1; set -e; trap 'kill $(jobs -p) 2>/dev/null || true' EXIT\n"
	var shown []string
	for _, block := range regexp.MustCompile("(?s)```(sh|text)\n(.*?)```").FindAllStringSubmatch(page, -1) {
		if block[1] == "sh" {
			script += block[2] + "echo '" + nextBlock + "'\n"
			shown = append(shown, "")
		} else {
			shown[len(shown)-1] += block[2]
		}
	}

	// Until the page has started its own sandbox, clients know only the rig's.
	r := rig.New(t, sandbox.Options{})
	shell := r.Command("bash", "-c", script)
	shell.Dir = testenv.Root()
	shell.Env = append(shell.Env, "TMPDIR="+r.Dir, "PATH="+filepath.Dir(rig.Binary(t))+string(os.PathListSeparator)+os.Getenv("PATH"))
	result := r.Run(shell)
	t.Log(result.Stdout)
	outputs := strings.Split(result.Stdout, nextBlock)
	if result.Code != 0 || len(shown) == 0 {
		t.Fatalf("block %d of %d ended with status %d", len(outputs), len(shown), result.Code)
	}
	squeeze := func(text string) string { return strings.Join(strings.Fields(text), " ") }
	for i, block := range shown {
		for line := range strings.Lines(block) {
			pattern := strings.ReplaceAll(regexp.QuoteMeta(squeeze(line)), `\.\.\.`, ".*")
			if !regexp.MustCompile(pattern).MatchString(squeeze(outputs[i])) {
				t.Errorf("block %d did not print %q", i+1, line)
			}
		}
	}
}
