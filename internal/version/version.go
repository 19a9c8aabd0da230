// Package version names the build.
package version

import (
	"runtime/debug"

	"github.com/perceptron/perceptron/internal/ml/scan"
)

// String returns the module's version as the go command stamped it, and the scanners' back end on this CPU.
func String() string {
	version := "(devel)"
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		version = info.Main.Version
	}
	return version + ", " + scan.Backend() + " kernel"
}
