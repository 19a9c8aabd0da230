package table

// A prefetcher splits records on another goroutine, a batch ahead of the one that parses their numbers.
// Nothing else may read the lines until it is stopped.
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

func startPrefetcher(records *recordReader, lines *lines) *prefetcher {
	p := &prefetcher{batches: make(chan *batch), quit: make(chan struct{}), current: &batch{}}
	go func() {
		defer close(p.batches)
		// The channel has no buffer, so once one batch is taken the other is free.
		for b, spare := new(batch), new(batch); spare.err == nil; b, spare = spare, b {
			b.fill(records, lines)
			select {
			case p.batches <- b:
			case <-p.quit:
				return
			}
		}
	}()
	return p
}

func (b *batch) fill(records *recordReader, lines *lines) {
	const batchBytes = 256 << 10
	b.records, b.cells = b.records[:0], b.cells[:0]
	for bytes := 0; bytes < batchBytes && b.err == nil; {
		r, err := records.next()
		b.cells = append(b.cells, r.cells...)
		r.cells = b.cells[len(b.cells)-len(r.cells):]
		b.records, b.err = append(b.records, r), err
		bytes += lines.endRow()
	}
}

// next is like [recordReader.next], and must not be called after an error.
func (p *prefetcher) next() (record, error) {
	if p.taken == len(p.current.records) {
		p.current, p.taken = <-p.batches, 0
	}
	next := p.current.records[p.taken]
	if p.taken++; p.taken == len(p.current.records) {
		return next, p.current.err
	}
	return next, nil
}

// stop returns once the input is no longer being read.
func (p *prefetcher) stop() {
	close(p.quit)
	for range p.batches {
	}
}
