//go:build unix

package client

import (
	"os"
	"path/filepath"
	"syscall"

	"github.com/google/renameio/v2"
)

// create makes a new file appear whole.
func create(path string, data contents) error {
	file, err := renameio.NewPendingFile(path, renameio.WithPermissions(0o666), inFolderOf(path))
	if err != nil {
		return err
	}
	defer file.Cleanup() //nolint:errcheck // The outcome is settled by then.
	if err := data(file); err != nil {
		return err
	}
	return file.CloseAtomicallyReplace()
}

// inFolderOf starts a file in the folder where it will stay, so that it inherits that folder's group and access list.
func inFolderOf(path string) renameio.Option { return renameio.WithTempDir(filepath.Dir(path)) }

// replace puts a file with data, and with old's owner, group, mode and attributes, in old's place in one step.
func replace(old *os.File, data contents) error {
	info, err := old.Stat()
	if err != nil {
		return err
	}
	stat := info.Sys().(*syscall.Stat_t)
	if stat.Nlink > 1 {
		return errIrreplaceable // Its other names would keep the old contents.
	}
	next, err := renameio.NewPendingFile(old.Name(), inFolderOf(old.Name()))
	if err != nil {
		return errIrreplaceable
	}
	defer next.Cleanup() //nolint:errcheck // The outcome is settled by then.
	if err := fill(next.File, data); err != nil {
		return err
	}
	// The mode comes last, since the other two change it.
	if next.Chown(int(stat.Uid), int(stat.Gid)) != nil || copyAttributes(next.File, old) != nil ||
		next.Chmod(info.Mode()) != nil {
		return errIrreplaceable
	}
	if next.CloseAtomicallyReplace() != nil {
		return errIrreplaceable // as when the file is mounted into a container
	}
	return nil
}
