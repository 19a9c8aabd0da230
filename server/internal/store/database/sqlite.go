package database

import (
	"context"
	"database/sql"
	"errors"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"syscall"
	"time"

	"modernc.org/sqlite"
	codes "modernc.org/sqlite/lib"
)

type sqliteFile string

func (f sqliteFile) Open(ctx context.Context, create bool) (reader, writer *sql.DB, err error) {
	path, err := filepath.Abs(string(f))
	if err != nil {
		return nil, nil, err
	}
	if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) && !create {
		return nil, nil, nil
	} else if errors.Is(err, fs.ErrNotExist) {
		if err := createPrivate(path); err != nil {
			return nil, nil, err
		}
	}
	// With a full sync, a commit outlasts the loss of power. What is deleted is overwritten, where that costs no more writes.
	const options = "_txlock=immediate&_pragma=busy_timeout(30000)&_pragma=journal_mode(wal)&_pragma=synchronous(full)" +
		"&_pragma=secure_delete(fast)&_pragma=journal_size_limit(67108864)"
	source := "file:" + (&url.URL{Path: filepath.ToSlash(path)}).EscapedPath() + "?" + options
	reader, _ = sql.Open("sqlite", source) // It fails only for an unknown driver.
	writer, _ = sql.Open("sqlite", source)
	reader.SetMaxOpenConns(16)
	reader.SetMaxIdleConns(16)
	writer.SetMaxOpenConns(1) // Writers then queue in order, where SQLite would have them poll.
	// Of two processes that turn a new file to WAL at once, SQLite fails one without waiting.
	err = migrate(ctx, writer, "")
	for giveUp := time.Now().Add(10 * time.Second); hasCode(err, codes.SQLITE_BUSY) && time.Now().Before(giveUp); {
		time.Sleep(10 * time.Millisecond)
		err = migrate(ctx, writer, "")
	}
	if err != nil {
		return nil, nil, errors.Join(err, reader.Close(), writer.Close())
	}
	return reader, writer, nil
}

// createPrivate makes an empty file. SQLite gives its logs the same permissions.
func createPrivate(path string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	file, err := os.OpenFile(path, os.O_CREATE|os.O_WRONLY, 0o600)
	if err != nil {
		return err
	}
	return file.Close()
}

func (sqliteFile) IsFull(err error) bool {
	return hasCode(err, codes.SQLITE_FULL, codes.SQLITE_IOERR_WRITE, codes.SQLITE_IOERR_SHMSIZE) || errors.Is(err, syscall.ENOSPC)
}

func hasCode(err error, among ...int) bool {
	e, ok := errors.AsType[*sqlite.Error](err)
	return ok && slices.Contains(among, e.Code())
}
