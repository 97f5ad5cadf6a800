// Package version says which release the running command was built from.
package version

import (
	"runtime/debug"

	"golang.org/x/mod/module"
	"golang.org/x/mod/semver"
)

// Module is the path of our Go module.
const Module = "github.com/crdsmith/crdsmith"

// release is set by the linker for release archives.
var release string

// String returns the release, or the module version that the go command
// recorded, which is "(devel)" for a build that it cannot place.
func String() string {
	if release != "" {
		return release
	}
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		return info.Main.Version
	}
	return "(devel)"
}

// Downloadable returns String if go get takes it, and else "". It does not take what git describe prints.
func Downloadable() string {
	v := String()
	if semver.Canonical(v) == v && (semver.Prerelease(v) == "" || module.IsPseudoVersion(v)) {
		return v
	}
	return ""
}
