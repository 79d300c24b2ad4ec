package main

import "runtime/debug"

// release is set by the linker when a release is built.
var release string

// version is the release, or else the tag or commit that the Go toolchain recorded, as under go install.
var version = func() string {
	if release != "" {
		return release
	}
	if build, ok := debug.ReadBuildInfo(); ok && build.Main.Version != "" && build.Main.Version != "(devel)" {
		return build.Main.Version
	}
	return "dev"
}()
