package client

import (
	"errors"
	"os"
	"strings"

	"golang.org/x/sys/unix"
)

// copyAttributes copies a file's extended attributes. Its access list is among them, and without that the same mode
// would let other people in.
func copyAttributes(to, from *os.File) error {
	const mostBytes = 64 << 10 // Linux's limit on a value, and on the list of names
	buffer := make([]byte, mostBytes)
	size, err := unix.Flistxattr(int(from.Fd()), buffer)
	if errors.Is(err, errors.ErrUnsupported) {
		return nil
	} else if err != nil {
		return err
	}
	// The new file may have inherited an access list that the old one does not have.
	err = unix.Fremovexattr(int(to.Fd()), "system.posix_acl_access")
	if err != nil && !errors.Is(err, unix.ENODATA) && !errors.Is(err, errors.ErrUnsupported) {
		return err
	}
	for name := range strings.FieldsFuncSeq(string(buffer[:size]), func(r rune) bool { return r == 0 }) {
		size, err := unix.Fgetxattr(int(from.Fd()), name, buffer)
		if err != nil {
			return err
		}
		if err := unix.Fsetxattr(int(to.Fd()), name, buffer[:size], 0); err != nil {
			return err
		}
	}
	return nil
}
