//go:build !windows

package live

import "os"

// enableANSI reports whether terminal obeys escape sequences. Only Windows has to be asked.
func enableANSI(*os.File) bool { return true }
