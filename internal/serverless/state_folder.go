package serverless

import (
	"archive/zip"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// neverPacked is the one folder of a service that the framework neither packs nor empties.
const neverPacked = ".serverless_plugins"

// UnpackedFolder gives the place for a folder of splitter's. If the working folder is a service's, the framework
// would pack it into the functions' code. One that exists already is not moved.
func UnpackedFolder(name string) string {
	exists := func(path string) bool {
		_, err := os.Stat(path)
		return err == nil
	}
	configurations := []string{"serverless.yml", "serverless.yaml", "serverless.json", "serverless.js", "serverless.ts"}
	if slices.ContainsFunc(configurations, exists) && !exists(name) {
		return filepath.Join(neverPacked, name)
	}
	return name
}

// stateNote warns of an archive that has splitter's state folder in it.
func (a artifacts) stateNote() []string {
	for _, path := range a.paths {
		// What is no archive has no such folder.
		archive, err := zip.OpenReader(path)
		if err != nil {
			continue
		}
		hasState := slices.ContainsFunc(archive.File, func(f *zip.File) bool { return strings.HasPrefix(f.Name, ".splitter/") })
		if _ = archive.Close(); hasState {
			return []string{
				"The functions' code has splitter's state folder in it, which describes your stacks. " +
					"Move .splitter into the folder " + neverPacked + ", where splitter will find it.",
			}
		}
	}
	return nil
}
