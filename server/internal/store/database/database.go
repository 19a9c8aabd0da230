// Package database opens the SQLite file or the PostgreSQL database of a store. Only the daemon links it.
package database

import (
	"context"
	"database/sql"
	"fmt"
	"strings"

	"github.com/perceptron/perceptron/server/internal/store"
)

// At returns the database at a postgres:// URL, or in the file at any other path.
func At(location string) store.Database {
	if IsURL(location) {
		return postgres(location)
	}
	return sqliteFile(location)
}

// IsURL reports whether a location is that of a PostgreSQL database.
func IsURL(location string) bool {
	return strings.HasPrefix(location, "postgres://") || strings.HasPrefix(location, "postgresql://")
}

// migrations take the schema from each version to the next. One that has been released never changes.
var migrations = []string{`
	CREATE TABLE perceptron_names (
		name       TEXT PRIMARY KEY,
		id         TEXT NOT NULL DEFAULT '',
		version    BIGINT NOT NULL DEFAULT 1,
		held_until BIGINT NOT NULL DEFAULT 0, -- in milliseconds from 1970
		restarts   INTEGER NOT NULL DEFAULT 0,
		named      BYTEA,                     -- a NamedModel
		bytes      BIGINT NOT NULL DEFAULT 0  -- of its blobs
	);
	CREATE TABLE perceptron_blobs (
		name TEXT NOT NULL,
		blob TEXT NOT NULL,
		part INTEGER NOT NULL,
		data BYTEA NOT NULL,
		PRIMARY KEY (name, blob, part)
	)`,
}

// migrate brings the schema up to date, wholly or not at all. The statement lock keeps other processes out meanwhile.
func migrate(ctx context.Context, db *sql.DB, lock string) error {
	tx, err := db.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	defer func() { _ = tx.Rollback() }() // After a commit it does nothing.
	if _, err := tx.ExecContext(ctx, lock+"CREATE TABLE IF NOT EXISTS perceptron_schema (version INTEGER PRIMARY KEY)"); err != nil {
		return err
	}
	var version int
	if err := tx.QueryRowContext(ctx, "SELECT COALESCE(MAX(version), 0) FROM perceptron_schema").Scan(&version); err != nil {
		return err
	} else if version > len(migrations) {
		return fmt.Errorf("its schema has version %d, and this release knows only up to %d; upgrade perceptrond", version, len(migrations))
	}
	for ; version < len(migrations); version++ {
		if _, err := tx.ExecContext(ctx, fmt.Sprintf("%s; INSERT INTO perceptron_schema VALUES (%d)", migrations[version], version+1)); err != nil {
			return fmt.Errorf("its schema cannot go from version %d to the next: %w", version, err)
		}
	}
	return tx.Commit()
}
