// Package testenv finds the templates that tests run on, and waits for other processes.
package testenv

import (
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
)

// Root is the top folder of the repository.
func Root() string {
	_, file, _, _ := runtime.Caller(0)
	return filepath.Join(filepath.Dir(file), "..", "..")
}

// Trap is the path of one of the small stacks that each hold a known trap.
func Trap(name string) string { return filepath.Join(Root(), "testdata", "traps", name+".yaml") }

// corpusVariable, if set, makes a missing corpus a failure. CI sets it, so that it cannot pass by skipping.
const corpusVariable = "SPLITTER_REQUIRE_CORPUS"

// CorpusPath is a path in the corpus of other people's templates, which is kept beside the repository.
func CorpusPath(elements ...string) string {
	return filepath.Join(append([]string{Root(), "..", "shared", "corpus"}, elements...)...)
}

// Corpus is CorpusPath for a test, which it skips or fails if that path is absent.
func Corpus(tb testing.TB, elements ...string) string {
	tb.Helper()
	path := CorpusPath(elements...)
	if _, err := os.Stat(path); err != nil && os.Getenv(corpusVariable) != "" {
		tb.Fatalf("the corpus is not beside the repository, and %s is set: %v", corpusVariable, err)
	} else if err != nil {
		tb.Skipf("the corpus is not beside the repository: %v", err)
	}
	return path
}

// Platform is the path of the corpus's CDK monolith of 499 resources.
func Platform(tb testing.TB) string {
	tb.Helper()
	return Corpus(tb, "platform", "platform-prod.template.json")
}

// Public lists the paths of the corpus's public templates.
func Public(tb testing.TB) []string {
	tb.Helper()
	folder := Corpus(tb, "public")
	entries, err := os.ReadDir(folder)
	if err != nil {
		tb.Fatal(err)
	}
	var paths []string
	for _, entry := range entries {
		if strings.Contains(entry.Name(), "--") {
			paths = append(paths, filepath.Join(folder, entry.Name()))
		}
	}
	if len(paths) == 0 {
		tb.Fatalf("%s holds no template", folder)
	}
	return paths
}
