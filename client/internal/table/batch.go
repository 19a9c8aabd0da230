package table

import (
	"errors"
	"io"
)

// Batch is some consecutive rows.
type Batch struct {
	Rows
	Labels []string   // for each row; "" if it has none
	Kept   [][]string // for each row; nil without Options.Keep

	pile  *rowPile
	spare chan<- *rowPile
}

// Release lets a later batch have the memory of the rows, which nothing may use afterwards.
func (b *Batch) Release() {
	select {
	case b.spare <- b.pile:
	default:
	}
}

// batchBytes is enough to make the cost of a message small, and little enough to stay in the CPU's cache.
const batchBytes = 384 << 10

// Batches reads the rest of the rows, and gives them to emit until that returns false. No row waits for a live input to
// move. Each goes through check, which may change its label, or refuse it. The rows before an error are emitted.
func (r *Reader) Batches(check func(*Row) error, emit func(*Batch) bool) error {
	layout := r.Layout()
	const mostSpare = 8
	rows, spare, wanted := newRowPile(layout), make(chan *rowPile, mostSpare), true
	var labels []string
	var kept [][]string
	var keptBytes int64
	flush := func() {
		if !wanted || len(labels) == 0 {
			return
		}
		batch := &Batch{rows.join(layout.Width), labels, kept, rows, spare}
		batch.Columns, kept, keptBytes = r.format.takeColumns(), nil, 0
		// The next batch is likely to be like this one.
		values := len(batch.Values) * 9 / 8
		wanted, labels = emit(batch), make([]string, 0, len(labels)*9/8)
		select {
		case rows = <-spare:
			rows.clear()
		default:
			rows = newRowPile(layout)
			rows.reserve(cap(labels), values)
		}
	}
	if r.options.Live {
		r.lines.source.beforeRead = flush
	}
	defer r.readAhead()()
	defer flush()
	var row Row
	skipped := 0 // the line of the last bad row
	for wanted {
		var err error
		if row, err = r.Next(); errors.Is(err, io.EOF) {
			break
		} else if err == nil {
			err = check(&row)
		}
		// A failure that is met again at the same line is the file's, and not a row's.
		if bad, ok := errors.AsType[*Error](err); ok && r.options.OnBadRow != nil && bad.Line > skipped && bad.Kind == nil && !r.finished {
			skipped = bad.Line
			r.options.OnBadRow(err)
			continue
		} else if err != nil {
			return err
		}
		rows.add(&row)
		labels = append(labels, row.Label)
		if row.Kept != nil {
			kept = append(kept, row.Kept)
		}
		for _, text := range row.Kept {
			keptBytes += int64(len(text))
		}
		// The names of a batch's columns cost as much as some tens of rows.
		const bytesPerRow, leastRows, mostBytes = 48, 256, 16 << 20
		size := rows.bytes() + r.format.heldBytes() + keptBytes + int64(bytesPerRow*len(labels))
		if size >= batchBytes && (layout.Sparse || len(labels) >= leastRows || size >= mostBytes) {
			flush()
		}
	}
	return nil
}
