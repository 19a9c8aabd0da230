package client

import (
	"cmp"
	"context"
	"math"
	"slices"
	"sync"

	"google.golang.org/protobuf/proto"

	pb "github.com/perceptron/perceptron/proto/perceptron/v1"
)

// backlog is the rows of a Learn stream that no checkpoint covers yet. One goroutine at a time sends them.
type backlog struct {
	source  rowSource
	keeps   bool  // the rows that have been sent
	ended   bool  // the source has no more, or none that can be sent
	refused error // of the row that cannot

	mu      sync.Mutex
	parts   []backlogPart
	next    int64 // the number of the row after them
	bytes   int   // of them all
	limit   int
	trimmed chan struct{}
}

type backlogPart struct {
	*pb.Dataset
	first, end int64
	bytes      int
}

const backlogBytes = 64 << 20

func newBacklog(source rowSource, first int64, keeps bool) *backlog {
	return &backlog{source: source, keeps: keeps, next: first, limit: backlogBytes, trimmed: make(chan struct{}, 1)}
}

// first returns the number of the first row that it has, and whether it has any.
func (b *backlog) first() (row int64, has bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if len(b.parts) == 0 {
		return b.next, false
	}
	return b.parts[0].first, true
}

// trim forgets the parts that end by a row. A checkpoint of so many bytes earns room for more rows, so that those of
// a large model stay a small share of the stream.
func (b *backlog) trim(row int64, checkpointBytes int) {
	b.mu.Lock()
	defer b.mu.Unlock()
	for len(b.parts) > 0 && b.parts[0].end <= row {
		b.bytes -= b.parts[0].bytes
		b.parts[0], b.parts = backlogPart{}, b.parts[1:]
	}
	b.limit = max(backlogBytes, 8*checkpointBytes)
	select {
	case b.trimmed <- struct{}{}:
	default:
	}
}

// from returns the part that starts at a row or after it, if there is one, and the room in all and that is left.
func (b *backlog) from(row int64) (_ *backlogPart, limit, room int) {
	b.mu.Lock()
	defer b.mu.Unlock()
	i, _ := slices.BinarySearchFunc(b.parts, row, func(p backlogPart, row int64) int { return cmp.Compare(p.first, row) })
	if i == len(b.parts) {
		return nil, b.limit, b.limit - b.bytes
	}
	return new(b.parts[i]), b.limit, b.limit - b.bytes
}

// fill waits for more rows, and takes them up to one that cannot be sent. To send that row would break the stream, and
// lose the result.
func (b *backlog) fill(ctx context.Context) {
	data, more := b.source(ctx)
	if b.ended = !more && ctx.Err() == nil; !more {
		return
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	names := data.GetFeatureNames()
	for part := range parts(data, math.MaxInt32) {
		part.Classes = data.GetClasses()
		part.FeatureNames, part.Positive, part.LabelCase, names = names, data.GetPositive(), data.GetLabelCase(), nil
		if part, b.refused = sendable(part, int(b.next)); part != nil {
			// One with no rows still takes a number. The server refuses it.
			kept := backlogPart{part, b.next, b.next + int64(max(1, rowCount(part))), proto.Size(part) + rowOverhead*(1+len(part.GetRows()))}
			b.parts, b.next, b.bytes = append(b.parts, kept), kept.end, b.bytes+kept.bytes
		}
		if b.ended = b.refused != nil; b.ended {
			return
		}
	}
}

// rowOverhead is about the memory of a message, beyond its bytes on the wire.
const rowOverhead = 192

// send sends the rows from one on, to their end.
func (b *backlog) send(ctx context.Context, call pb.PerceptronService_LearnClient, row int64) error {
	for unasked := 0; ctx.Err() == nil; {
		switch part, limit, room := b.from(row); {
		case part != nil:
			request := &pb.LearnRequest{Part: part.Dataset}
			if unasked += part.bytes; b.keeps && unasked >= limit/2 { // The answer then comes before the room runs out.
				request.Checkpoint, unasked = true, 0
			}
			if err := call.Send(request); err != nil {
				return err
			}
			if row = part.end; !b.keeps {
				b.trim(row, 0)
			}
		case b.ended:
			return call.CloseSend()
		case room > 0:
			b.fill(ctx)
		default:
			select {
			case <-b.trimmed:
			case <-ctx.Done():
			}
		}
	}
	return ctx.Err()
}
