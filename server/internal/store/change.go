package store

import (
	"context"
	"database/sql"
	"time"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/perceptron/perceptron/internal/fault"
)

// Change has decide change the entry of a name, with no other writer between. The entry has its next version already, and
// no ID if the name is new. All is written, durably, or nothing is. An entry that is left with no ID is deleted.
func (s *Store) Change(ctx context.Context, name string, decide func(*Entry) (Blobs, error)) (e Entry, err error) {
	defer s.explain(ctx, &err)
	_, db, err := s.open(ctx, true)
	if err != nil {
		return e, err
	}
	tx, err := db.BeginTx(ctx, nil)
	if err != nil {
		return e, err
	}
	defer func() { _ = tx.Rollback() }() // After a commit it does nothing.
	// The upsert locks the row, whether or not there was one.
	e, err = scanEntry(tx.QueryRowContext(ctx, "INSERT INTO perceptron_names (name) VALUES ($1) ON CONFLICT (name) "+
		"DO UPDATE SET version = perceptron_names.version + 1 RETURNING "+entryColumns, name))
	if err != nil {
		return e, err
	}
	isNew, had := e.ID == "", e.Named.GetStoredBytes()
	blobs, err := decide(&e)
	if err != nil {
		return e, err
	}
	w := transaction{ctx: ctx, tx: tx}
	if e.ID == "" {
		w.exec("DELETE FROM perceptron_blobs WHERE name = $1", name)
		w.exec("DELETE FROM perceptron_names WHERE name = $1", name)
		return e, w.commit()
	}
	bytes := w.write(name, blobs)
	if isNew || bytes > had {
		w.checkLimits(s.limits, name, bytes)
	}
	e.Named = proto.CloneOf(e.Named)
	e.Named.Name, e.Named.StoredBytes, e.Named.Changed = name, bytes, timestamppb.Now()
	named, err := proto.Marshal(e.Named)
	if err != nil {
		return e, err
	}
	w.exec("UPDATE perceptron_names SET id = $2, held_until = $3, restarts = $4, named = $5, bytes = $6 WHERE name = $1",
		name, e.ID, max(0, e.HeldUntil.UnixMilli()), e.Restarts, named, bytes)
	return e, w.commit()
}

// Renew extends the lease of an entry, and reports whether that is still the name's.
func (s *Store) Renew(ctx context.Context, e Entry, until time.Time) (_ bool, err error) {
	defer s.explain(ctx, &err)
	_, db, err := s.open(ctx, false)
	if err != nil {
		return false, err
	}
	result, err := db.ExecContext(ctx, "UPDATE perceptron_names SET held_until = $4 WHERE name = $1 AND id = $2 AND version = $3",
		e.Named.GetName(), e.ID, e.Version, until.UnixMilli())
	if err != nil {
		return false, err
	}
	rows, err := result.RowsAffected()
	return rows == 1, err
}

// transaction does nothing after its first error.
type transaction struct {
	ctx context.Context
	tx  *sql.Tx
	err error
}

func (t *transaction) exec(statement string, args ...any) {
	if t.err == nil {
		_, t.err = t.tx.ExecContext(t.ctx, statement, args...)
	}
}

func (t *transaction) scan(statement, name string, into ...any) {
	if t.err == nil {
		t.err = t.tx.QueryRowContext(t.ctx, statement, name).Scan(into...)
	}
}

func (t *transaction) commit() error {
	if t.err != nil {
		return t.err
	}
	return t.tx.Commit()
}

// write returns the bytes that all the name's blobs then have.
func (t *transaction) write(name string, blobs Blobs) (bytes int64) {
	for blob, parts := range blobs {
		t.exec("DELETE FROM perceptron_blobs WHERE name = $1 AND blob = $2", name, string(blob))
		if parts == nil {
			continue
		}
		n := 0
		for part := range parts {
			t.exec("INSERT INTO perceptron_blobs (name, blob, part, data) VALUES ($1, $2, $3, $4)", name, string(blob), n, part)
			if n++; t.err != nil {
				return 0
			}
		}
	}
	t.scan("SELECT CAST(COALESCE(SUM(length(data)), 0) AS BIGINT) FROM perceptron_blobs WHERE name = $1", name, &bytes)
	return bytes
}

func (t *transaction) checkLimits(limits Limits, name string, bytes int64) {
	var names int
	var others int64
	switch t.scan("SELECT COUNT(*), CAST(COALESCE(SUM(bytes), 0) AS BIGINT) FROM perceptron_names WHERE name <> $1", name, &names, &others); {
	case t.err != nil:
	case names >= limits.Names:
		t.err = fault.TooLarge("name", "there are %d other names; the limit is %d${--max-names}", names, limits.Names)
	case others+bytes > limits.Bytes:
		t.err = fault.TooLarge("name", "it takes %d bytes, and the others %d; the limit is %d${--max-stored}", bytes, others, limits.Bytes)
	}
}
