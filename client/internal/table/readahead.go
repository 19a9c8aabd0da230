package table

import (
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
)

// readAhead scans a file's lines on a goroutine of its own, and has the other cores read the plain rows among them.
type readAhead struct {
	// plain reads the rows, unless it is nil. It may change, so each row says which one has read it.
	plain         atomic.Pointer[plainRows]
	blocks, spare chan *block
	current       *block
	taken         int // of its lines
	stop          chan struct{}
	working       sync.WaitGroup
}

// block is some consecutive lines, and the memory of all that is made of them.
type block struct {
	lines   []line
	text    []byte // with lineGap after each
	rows    []plainRow
	pairs   []plainPairs
	indices []int32
	x       []float64
	spelled []string
	read    int64 // bytes of the input by its end
	failure error // that follows its lines
	done    sync.WaitGroup
}

const blockBytes = 128 << 10

// lineGap ends the last pair of a line, and cannot begin another.
const lineGap = "  "

// readAhead is for input that never pauses. format is nil unless it is LIBSVM. The caller must call stop, and may then take
// no more lines.
func (l *lines) readAhead(format *sparse) (stop func()) {
	queued := 2 * runtime.GOMAXPROCS(0)
	r := &readAhead{blocks: make(chan *block, queued+1), spare: make(chan *block, queued+1), current: &block{}, stop: make(chan struct{})}
	for range queued {
		r.spare <- &block{}
	}
	l.reading = r
	r.working.Go(func() {
		for failure := error(nil); failure == nil; {
			select {
			case b := <-r.spare:
				failure = b.fill(l)
				if format != nil {
					b.done.Go(func() { b.readPairs(format.weight) })
				} else {
					b.done.Go(func() { b.readRows(r.plain.Load()) })
				}
				r.blocks <- b // There is room for them all.
			case <-r.stop:
				return
			}
		}
	})
	return func() {
		close(r.stop)
		r.working.Wait()
	}
}

func (b *block) fill(from *lines) error {
	const lineBytes = 32 // beside its text
	b.lines, b.text, b.failure = b.lines[:0], slices.Grow(b.text[:0], blockBytes), nil
	for size := 0; size < blockBytes*7/8 && b.failure == nil; {
		var next line
		if next, b.failure = from.scanOnce(); b.failure == nil {
			b.text, size = append(b.text, next.text...), size+len(next.text)+lineBytes
			b.lines = append(b.lines, line{number: next.number, text: b.text[len(b.text)-len(next.text):]})
			b.text = append(b.text, lineGap...)
		}
	}
	b.read = from.source.read
	return b.failure
}

func (b *block) readRows(p *plainRows) {
	n := len(b.lines)
	if p == nil || n*len(p.columns) > 2*len(b.text) { // The lines are too short to be rows.
		return
	}
	b.rows, b.x, b.spelled = resize(b.rows, n), resize(b.x, n*p.features), resize(b.spelled, n*len(p.spelled))
	for i := range b.lines {
		row := &b.rows[i]
		*row = plainRow{x: b.x[i*p.features:][:p.features], spelled: b.spelled[i*len(p.spelled):][:len(p.spelled)]}
		if p.read(b.lines[i], row) {
			row.by, b.lines[i].plain = p, row
		}
	}
}

func resize[T any](values []T, n int) []T { return slices.Grow(values[:0], n)[:n] }

// next returns a line that is valid until the next call.
func (r *readAhead) next() (line, error) {
	for r.taken == len(r.current.lines) {
		if r.current.failure != nil {
			return line{}, r.current.failure
		}
		used := r.current
		r.current, r.taken = <-r.blocks, 0
		r.spare <- used
		r.current.done.Wait()
	}
	r.taken++
	return r.current.lines[r.taken-1], nil
}
