package serverless

import (
	"archive/zip"
	"slices"
	"strings"

	"splitter/plan"
)

// stateNote warns of an archive that has splitter's state folder in it. By default the framework packs all of the service's folder.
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
				"The functions' code has splitter's state folder in it, which describes your stacks. " + plan.KeepStateOutOfPackages,
			}
		}
	}
	return nil
}
