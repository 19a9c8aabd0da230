//go:build !unix

package client

import (
	"cmp"
	"os"
)

func create(path string, data contents) error {
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	if err := cmp.Or(data(file), file.Close()); err != nil {
		_ = os.Remove(path) // Half a file is of no use.
		return err
	}
	return nil
}

// replace declines, because a rename on Windows is not atomic and drops the file's owner and access list.
func replace(*os.File, contents) error { return errIrreplaceable }
