// Package quota keeps the server's memory within its limits. Whatever is about
// to take memory in proportion to a request asks a [Lease] first.
package quota

import (
	"math"
	"runtime"
	"sync"

	"github.com/perceptron/perceptron/internal/fault"
	"github.com/perceptron/perceptron/internal/ml/data"
)

// Limits bounds the sizes of data.
type Limits struct {
	Features     int
	DatasetBytes int64 // of the features of one data set
	TotalBytes   int64 // of all leases together
}

// Pool is the memory that all calls share. It is safe for concurrent use.
type Pool struct {
	limits Limits
	mu     sync.Mutex
	held   int64
	// returned is the bytes given back since the last collection.
	returned int64
}

// NewPool returns a pool from which nothing is taken.
func NewPool(limits Limits) *Pool { return &Pool{limits: limits} }

// Held returns the bytes that are on lease.
func (p *Pool) Held() int64 {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.held
}

// reclaim collects what has been given back before much is taken, so that the process
// does not hold both.
func (p *Pool) reclaim(wanted float64) {
	const much = 32 << 20
	p.mu.Lock()
	due := wanted >= much && p.returned >= much
	if due {
		p.returned = 0
	}
	p.mu.Unlock()
	if due {
		runtime.GC()
	}
}

// Lease starts an empty lease. The caller must call Release.
func (p *Pool) Lease() *Lease { return &Lease{pool: p} }

// Lease is the memory of one call or one upload. Take and Return are safe for concurrent use.
type Lease struct {
	pool   *Pool
	bytes  int64
	parent *Lease // whose bytes are held for as long; or nil
}

// Another starts an empty lease in the same pool.
func (l *Lease) Another() *Lease { return l.pool.Lease() }

// Beside is like Another, for a part of the same call. What cannot fit beside l is too large, and not worth waiting for.
func (l *Lease) Beside() *Lease { return &Lease{pool: l.pool, parent: l} }

// Take adds bytes to the lease, or refuses in the name of a place. A float64 cannot
// overflow, whatever sizes a request multiplies.
func (l *Lease) Take(place fault.Place, bytes float64) error {
	p := l.pool
	p.reclaim(bytes)
	p.mu.Lock()
	defer p.mu.Unlock()
	const format = "it needs %.0f more bytes and %d are held; the limit is %d${--max-memory}"
	own := l.bytes
	if l.parent != nil {
		own += l.parent.bytes
	}
	switch limit := p.limits.TotalBytes; {
	case bytes > float64(limit-own):
		return fault.TooLarge(place, format, bytes, p.held, limit)
	case bytes > float64(limit-p.held):
		return fault.At(place, fault.New(fault.KindBusy, format, bytes, p.held, limit))
	}
	p.held, l.bytes = p.held+int64(bytes), l.bytes+int64(bytes)
	return nil
}

// Spare takes bytes only if half of the pool then stays free for what calls cannot do without. It reports whether it has.
func (l *Lease) Spare(bytes float64) bool {
	return bytes <= float64(l.pool.limits.TotalBytes/2-l.pool.Held()) && l.Take("", bytes) == nil
}

// Return gives back bytes that were taken.
func (l *Lease) Return(bytes int64) {
	l.pool.mu.Lock()
	defer l.pool.mu.Unlock()
	l.pool.held, l.bytes = l.pool.held-bytes, l.bytes-bytes
	l.pool.returned += bytes
}

// Release gives back all that was taken.
func (l *Lease) Release() { l.Return(l.bytes) }

// CheckFeatures refuses rows that are too long.
func (l *Lease) CheckFeatures(place fault.Place, features float64) error {
	if limit := l.pool.limits.Features; features > float64(limit) {
		return fault.TooLarge(place, "%.15g features; the limit is %d${--max-features}", features, limit)
	}
	return nil
}

// CheckSparseFeatures is like CheckFeatures. A limit at its highest lets sparse rows be wide.
func (l *Lease) CheckSparseFeatures(place fault.Place, features int) error {
	if features > data.MaxSparseFeatures {
		return fault.TooLarge(place, "%d features; the limit for sparse rows is %d", features, data.MaxSparseFeatures)
	} else if l.pool.limits.Features >= data.MaxFeatures {
		return nil
	}
	return l.CheckFeatures(place, float64(features))
}

// sparseValueBytes is what a value of a sparse row takes, with its index.
const sparseValueBytes = 12

// MostValues returns the values that a data set of sparse rows may have.
func (l *Lease) MostValues() int { return int(l.pool.limits.DatasetBytes / sparseValueBytes) }

// ResizeValues leases room for more values of sparse rows, calls move, and gives back the room that they had.
func (l *Lease) ResizeValues(place fault.Place, had, values int, move func()) error {
	bytes := sparseValueBytes * float64(values)
	if values > l.MostValues() {
		return fault.TooLarge(place, "%d values of sparse rows take %.0f bytes; the limit is %d${--max-dataset}",
			values, bytes, l.pool.limits.DatasetBytes)
	}
	if err := l.Take(place, bytes); err != nil {
		return err
	}
	move()
	l.Return(sparseValueBytes * int64(had))
	return nil
}

// MostRows returns the rows that a data set with so many features may have.
func (l *Lease) MostRows(features int) int {
	return int(min(l.pool.limits.DatasetBytes/int64(8*features), math.MaxInt32))
}

// TakeMatrix takes the memory of a data set's features, if its shape is within the
// limits.
func (l *Lease) TakeMatrix(place fault.Place, rows, features int) error {
	if err := l.CheckFeatures(place, float64(features)); err != nil {
		return err
	}
	bytes := 8 * float64(rows) * float64(features)
	if rows > l.MostRows(features) {
		return fault.TooLarge(place, "%d rows of %d features take %.0f bytes; the limit is %d${--max-dataset}",
			rows, features, bytes, l.pool.limits.DatasetBytes)
	}
	return l.Take(place, bytes)
}
