package main

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"splitter/internal/phrase"

	"github.com/natefinch/atomic"
)

// writeFile replaces a file whole or not at all.
func writeFile(path, text string) error {
	_, absent := os.Stat(path)
	err := os.MkdirAll(filepath.Dir(path), 0o755)
	if err == nil {
		err = atomic.WriteFile(path, strings.NewReader(text))
	}
	if err == nil && absent != nil {
		err = os.Chmod(path, 0o644)
	}
	if err != nil {
		return fmt.Errorf("write %s: %w", path, err)
	}
	return nil
}

// writeNewFiles writes none if any would take the place of another text, which its owners may have edited.
func writeNewFiles(folder string, files map[string]string) error {
	names := slices.Sorted(maps.Keys(files))
	var differing []string
	for _, name := range names {
		switch text, err := os.ReadFile(filepath.Join(folder, name)); {
		case errors.Is(err, fs.ErrNotExist):
		case err != nil:
			return err
		case string(text) != files[name]:
			differing = append(differing, name)
		}
	}
	if len(differing) > 0 {
		return fmt.Errorf("%s already has %s, with other text\n  Name another folder with --out", folder, phrase.List(differing))
	}
	for _, name := range names {
		if err := writeFile(filepath.Join(folder, name), files[name]); err != nil {
			return err
		}
	}
	return nil
}
