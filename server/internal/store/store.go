// Package store keeps names in a SQL database. Its statements suit both SQLite and PostgreSQL, and it links neither.
package store

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"iter"
	"sync"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/perceptron/perceptron/internal/fault"
	pb "github.com/perceptron/perceptron/proto/perceptron/v1"
)

// Database is where a store is kept.
type Database interface {
	// Open returns connections to read by and to write by, with the schema up to date. They may be the same. If the
	// database does not exist and create is not set, both are nil.
	Open(ctx context.Context, create bool) (reader, writer *sql.DB, err error)
	// IsFull reports whether err says that there is no room to write.
	IsFull(err error) bool
}

// Limits bounds what a store holds.
type Limits struct {
	Names int
	Bytes int64
}

// Store is safe for concurrent use, also by several processes.
type Store struct {
	database Database // nil if there is none
	limits   Limits

	mu             sync.Mutex
	reader, writer *sql.DB
}

// Entry is the row of a name.
type Entry struct {
	// ID is drawn anew whenever the name comes to stand for something else, and Version rises with every change.
	ID      string
	Version int64
	// HeldUntil is when the lease of the process that writes to the name runs out, unless it is renewed.
	HeldUntil time.Time
	Restarts  int // that a detached run has left
	Named     *pb.NamedModel
}

// Held reports whether some process has a lease on the name.
func (e Entry) Held() bool { return time.Now().Before(e.HeldUntil) }

// Blob is a kind of bytes that a name may have, in parts.
type Blob string

// The blobs, and the message that each holds.
const (
	State   Blob = "state"   // a Checkpoint, cut anywhere
	Result  Blob = "result"  // that of a run which the clock has cut short, cut anywhere
	Request Blob = "request" // that of a run, with the next three in place of uploads
	Dataset Blob = "dataset" // an UploadDatasetRequest in each part
	Test    Blob = "test"    // the same
	From    Blob = "from"    // a Model, cut anywhere
)

// Blobs is those to write. A nil one is deleted.
type Blobs map[Blob]iter.Seq[[]byte]

// New returns the store in a database, which may be nil. It is opened when it is first needed.
func New(database Database, limits Limits) *Store { return &Store{database: database, limits: limits} }

// Close ends the connections.
func (s *Store) Close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.reader != nil {
		_, _ = s.reader.Close(), s.writer.Close() // All that matters has been committed.
	}
}

var errUnknown = fault.At("name", fault.New(fault.KindUnknownName, "nothing has this name"))

// open fails as for an unknown name if the database does not exist, and is not to be created.
func (s *Store) open(ctx context.Context, create bool) (reader, writer *sql.DB, err error) {
	if s.database == nil {
		return nil, nil, fault.At("name", fault.New(fault.KindNoStore, "this server keeps no names${--store}"))
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.reader == nil {
		s.reader, s.writer, err = s.database.Open(ctx, create)
	}
	if err == nil && s.reader == nil {
		err = errUnknown
	}
	return s.reader, s.writer, err
}

// explain makes a fault of a database's error.
func (s *Store) explain(ctx context.Context, err *error) {
	_, isFault := errors.AsType[*fault.Error](*err)
	switch {
	case *err == nil || isFault:
	case ctx.Err() != nil:
		*err = context.Cause(ctx)
	case s.database.IsFull(*err):
		*err = fault.New(fault.KindStoreFull, "the store cannot be written, and keeps its last state: %v; make room on its disk, or delete a name", *err)
	default:
		*err = fault.New(fault.KindStoreFailed, "the store has failed: %v", *err)
	}
}

const entryColumns = "id, version, held_until, restarts, named"

// scanEntry reads entryColumns, and then any others.
func scanEntry(row interface{ Scan(...any) error }, others ...any) (Entry, error) {
	e := Entry{Named: &pb.NamedModel{}}
	var until int64
	var named []byte
	if err := row.Scan(append([]any{&e.ID, &e.Version, &until, &e.Restarts, &named}, others...)...); err != nil {
		return e, err
	}
	e.HeldUntil = time.UnixMilli(until)
	return e, proto.Unmarshal(named, e.Named)
}

// query hands visit each row of the answer. One statement sees one state of the database.
func (s *Store) query(ctx context.Context, visit func(*sql.Rows) error, statement string, args ...any) (err error) {
	defer s.explain(ctx, &err)
	db, _, err := s.open(ctx, false)
	if err != nil {
		return err
	}
	rows, err := db.QueryContext(ctx, statement, args...)
	if err != nil {
		return err
	}
	defer rows.Close()
	for err == nil && rows.Next() {
		err = visit(rows)
	}
	return cmp.Or(err, rows.Err())
}

func (s *Store) entries(ctx context.Context, condition string, args ...any) (entries []Entry, err error) {
	err = s.query(ctx, func(rows *sql.Rows) error {
		e, err := scanEntry(rows)
		entries = append(entries, e)
		return err
	}, "SELECT "+entryColumns+" FROM perceptron_names"+condition, args...)
	if fault.Is(err, fault.KindUnknownName) {
		return nil, nil
	}
	return entries, err
}

// List returns all the entries, in any order.
func (s *Store) List(ctx context.Context) ([]Entry, error) { return s.entries(ctx, "") }

// Abandoned returns the detached runs that nobody holds.
func (s *Store) Abandoned(ctx context.Context) ([]Entry, error) {
	return s.entries(ctx, " WHERE restarts > 0 AND held_until < $1", time.Now().UnixMilli())
}

// Get returns the entry of a name.
func (s *Store) Get(ctx context.Context, name string) (Entry, error) {
	entries, err := s.entries(ctx, " WHERE name = $1", name)
	if err != nil || entries == nil {
		return Entry{}, cmp.Or(err, errUnknown)
	}
	return entries[0], nil
}

// Read hands visit each part of a name's blob, and returns the entry that they go with.
func (s *Store) Read(ctx context.Context, name string, blob Blob, visit func(part []byte) error) (e Entry, err error) {
	err = s.query(ctx, func(rows *sql.Rows) (err error) {
		var part []byte
		if e, err = scanEntry(rows, &part); err != nil || part == nil {
			return err
		}
		return visit(part)
	}, "SELECT "+entryColumns+", data FROM perceptron_names n LEFT JOIN perceptron_blobs b ON b.name = n.name AND blob = $2 "+
		"WHERE n.name = $1 ORDER BY part", name, string(blob))
	if err == nil && e.ID == "" {
		err = errUnknown
	}
	return e, err
}
