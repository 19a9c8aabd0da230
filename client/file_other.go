//go:build !unix

package client

import "os"

func create(path string, data []byte) error { return os.WriteFile(path, data, 0o666) }

// replace declines, because a rename on Windows is not atomic and drops the file's owner and access list.
func replace(*os.File, []byte) error { return errIrreplaceable }
