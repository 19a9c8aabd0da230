//go:build unix && !linux

package client

import "os"

// copyAttributes copies nothing, since only Linux keeps a file's access list among its extended attributes.
func copyAttributes(_, _ *os.File) error { return nil }
