package table

// A prefetcher splits records on another core, a batch ahead of the one that reads their numbers. It has the lines to
// itself until it is stopped.
type prefetcher struct {
	batches chan *batch
	quit    chan struct{}
	current *batch
	taken   int
}

// batch is some records. If it has an error, that belongs to the last of them, and no batch follows.
type batch struct {
	records []record
	cells   []string
	err     error
}

// splitter returns the next record, and the bytes that it took.
type splitter func() (record, int, error)

func startPrefetcher(split splitter) *prefetcher {
	r := &prefetcher{batches: make(chan *batch), quit: make(chan struct{}), current: &batch{}}
	go func() {
		defer close(r.batches)
		// The channel has no buffer, so once one batch is taken the other is free.
		for b, spare := new(batch), new(batch); spare.err == nil; b, spare = spare, b {
			b.fill(split)
			select {
			case r.batches <- b:
			case <-r.quit:
				return
			}
		}
	}()
	return r
}

func (b *batch) fill(split splitter) {
	const batchBytes = 256 << 10
	b.records, b.cells = b.records[:0], b.cells[:0]
	for bytes := 0; bytes < batchBytes && b.err == nil; {
		r, size, err := split()
		b.cells = append(b.cells, r.cells...)
		r.cells = b.cells[len(b.cells)-len(r.cells):]
		b.records, b.err, bytes = append(b.records, r), err, bytes+size
	}
}

// next is like [recordReader.next], and must not be called after an error.
func (r *prefetcher) next() (record, error) {
	if r.taken == len(r.current.records) {
		r.current, r.taken = <-r.batches, 0
	}
	next := r.current.records[r.taken]
	if r.taken++; r.taken == len(r.current.records) {
		return next, r.current.err
	}
	return next, nil
}

// stop returns once the input is no longer being read.
func (r *prefetcher) stop() {
	close(r.quit)
	for range r.batches {
	}
}
