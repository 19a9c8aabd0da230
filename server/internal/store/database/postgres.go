package database

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/stdlib"
)

// postgres is a URL, which may hold a password.
type postgres string

func (p postgres) Open(ctx context.Context, _ bool) (reader, writer *sql.DB, err error) {
	config, err := pgx.ParseConfig(string(p))
	if err != nil {
		return nil, nil, errors.New("its URL cannot be read")
	}
	config.ConnectTimeout = cmp.Or(config.ConnectTimeout, 10*time.Second)
	// A replica that freezes within a commit must not keep the name's row locked.
	config.RuntimeParams["idle_in_transaction_session_timeout"] = "10s"
	db := stdlib.OpenDB(*config)
	db.SetMaxOpenConns(16)
	db.SetMaxIdleConns(16)
	if err := migrate(ctx, db, "SELECT pg_advisory_xact_lock(hashtext('perceptron_schema')); "); err != nil {
		return nil, nil, errors.Join(err, db.Close())
	}
	return db, db, nil
}

func (postgres) IsFull(err error) bool {
	const diskFull = "53100"
	e, ok := errors.AsType[*pgconn.PgError](err)
	return ok && e.Code == diskFull
}
