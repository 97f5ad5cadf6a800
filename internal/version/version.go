// Package version says which release the running command was built from.
package version

import "runtime/debug"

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
