package client

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
)

// errIrreplaceable says that a new file cannot stand in for the old one, though the old one can be written to.
var errIrreplaceable = errors.New("the file cannot be replaced")

// contents writes what a file is to hold. It may be called more than once.
type contents func(io.Writer) error

// contentsOf returns the contents of the file at path.
func contentsOf(path string) contents {
	return func(w io.Writer) error {
		file, err := os.Open(path)
		if err != nil {
			return err
		}
		defer file.Close()
		_, err = io.Copy(w, file)
		return err
	}
}

// writeFile has the effect of os.WriteFile, except that a failure never costs the old contents.
func writeFile(path string, data contents) error {
	info, err := os.Stat(path)
	exists := err == nil
	if !exists && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if exists && !info.Mode().IsRegular() {
		return fmt.Errorf("%s is not a regular file", path)
	}
	path, err = followLinks(path)
	if err != nil {
		return err
	}
	if !exists {
		return create(path, data)
	}
	// Opening refuses a read-only file, which a rename would replace.
	old, err := os.OpenFile(path, os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	err = replace(old, data)
	if errors.Is(err, errIrreplaceable) {
		err = overwrite(old, data)
	}
	return cmp.Or(err, old.Close())
}

// followLinks is like filepath.EvalSymlinks, but the file at the end need not exist.
func followLinks(path string) (string, error) {
	const mostLinks = 255
	for range mostLinks {
		folder, name := filepath.Split(path)
		folder, err := filepath.EvalSymlinks(cmp.Or(folder, "."))
		if err != nil {
			return "", err
		}
		path = filepath.Join(folder, name)
		target, err := os.Readlink(path)
		if err != nil {
			return path, nil //nolint:nilerr // It is no link. Any other fault shows when the file is written.
		}
		path = target
		if !filepath.IsAbs(target) {
			// Join would cancel "link/..", which need not lead back to where it started.
			path = folder + string(filepath.Separator) + target
		}
	}
	return "", fmt.Errorf("%s: too many links", path)
}

// overwrite writes data into file itself. A copy of the old contents is on disk until that has succeeded, or has been
// undone.
func overwrite(file *os.File, data contents) error {
	backup, err := backUp(file.Name(), contentsOf(file.Name()))
	if err != nil {
		return err
	}
	err = fill(file, data)
	if err != nil && fill(file, contentsOf(backup)) != nil {
		return fmt.Errorf("%w; the old contents are in %s", err, backup)
	}
	_ = os.Remove(backup) // A spare copy does no harm.
	return err
}

// backUp writes data beside path, or among the temporary files if that folder is closed, and returns the copy's path.
func backUp(path string, data contents) (string, error) {
	pattern := filepath.Base(path) + ".*.old"
	backup, err := os.CreateTemp(filepath.Dir(path), pattern)
	if err != nil {
		backup, err = os.CreateTemp("", pattern)
	}
	if err != nil {
		return "", err
	}
	if err := cmp.Or(fill(backup, data), backup.Close()); err != nil {
		_ = os.Remove(backup.Name())
		return "", err
	}
	return backup.Name(), nil
}

// fill makes data the contents of file. It truncates last, so that on a full disk the old contents keep their room.
func fill(file *os.File, data contents) error {
	w := io.NewOffsetWriter(file, 0)
	if err := data(w); err != nil {
		return err
	}
	size, err := w.Seek(0, io.SeekCurrent)
	if err != nil {
		return err
	}
	return cmp.Or(file.Truncate(size), file.Sync())
}
