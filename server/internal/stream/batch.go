// Package stream carries a run's events to gRPC: in batches, thinned on request, and from where a client got to.
package stream

import (
	"cmp"
	"context"
	"math"
	"slices"
	"sync"
	"time"

	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/proto"

	"github.com/perceptron/perceptron/internal/fault"
	"github.com/perceptron/perceptron/internal/pace"
	pb "github.com/perceptron/perceptron/proto/perceptron/v1"
)

const (
	batchBytes = 256 << 10
	batchAge   = 5 * time.Millisecond
	// eventsField is the number of `events` in every streamed response.
	eventsField = 1
	// eventWork is what an event costs beside its bytes, in multiply-adds. With few features it is most of a run.
	eventWork = 4096
)

// Response is a pointer to a streamed response type R.
type Response[R any] interface {
	*R
	proto.Message
}

// Batcher gathers events into responses, which a goroutine of its own sends.
// It holds at most two batches, so a slow reader makes Add wait.
//
// Events are encoded as they are added, and the bytes become the response's
// unknown fields, which is the same on the wire as a list of events. That spares
// a copy of each event's weights and all of its allocations.
type Batcher struct {
	ctx   context.Context // ends with the call, or when a send fails
	end   context.CancelCauseFunc
	bytes int // of a full batch
	ready chan []byte
	sent  chan struct{} // closed when every batch has gone

	mu    sync.Mutex // held across a handover, which keeps batches in order
	batch []byte
	// snapshots come after the events in batch, and become one event.
	snapshots pb.Snapshots
	timer     *time.Timer
	// While holding is set, full batches wait in held.
	holding bool
	held    [][]byte
	pacer   pace.Pacer
}

// NewBatcher starts sending responses. It gives up, and tells failed why, when a send
// fails or takes longer than patience; zero is no limit. Only the handler's return frees
// a send that is stuck. The caller must call Close.
func NewBatcher[R any, P Response[R]](
	ctx context.Context, send func(P) error, patience time.Duration, failed func(error),
) *Batcher {
	b := &Batcher{bytes: batchBytes, ready: make(chan []byte), sent: make(chan struct{})}
	b.ctx, b.end = context.WithCancelCause(ctx)
	b.timer = time.AfterFunc(time.Hour, func() {
		b.mu.Lock()
		defer b.mu.Unlock()
		_ = b.handOver() // Add and Close meet the same failure, and report it.
	})
	fail := func(err error) {
		b.end(err)
		failed(err)
	}
	go func() {
		stalled := time.AfterFunc(math.MaxInt64, func() {
			fail(fault.New(fault.KindStalled, "the client has made no room for more events in %v${--stall-timeout}", patience))
		})
		defer stalled.Stop()
		for batch := range b.ready {
			response := P(new(R))
			response.ProtoReflect().SetUnknown(batch)
			stalled.Reset(cmp.Or(patience, math.MaxInt64))
			if err := send(response); err != nil {
				fail(err)
				return
			}
			stalled.Stop()
		}
		close(b.sent)
	}()
	return b
}

// Add appends an event to the stream. The caller may change the event afterwards.
func (b *Batcher) Add(event proto.Message) error {
	b.mu.Lock()
	defer b.mu.Unlock()
	size := proto.Size(event)
	if err := b.pacer.Step(b.ctx, eventWork+size); err != nil {
		return err
	}
	if len(b.batch) == 0 && len(b.snapshots.Records) == 0 {
		b.timer.Reset(batchAge)
	}
	if b.encodeSnapshots(); size >= b.bytes {
		// The largest events fit a message only by themselves.
		if err := b.handOver(); err != nil {
			return err
		}
	}
	if err := b.encode(event, size); err != nil || len(b.batch) < b.bytes {
		return err
	}
	return b.handOver()
}

// AddSnapshots is like Add, but joins snapshots to any that were added just before.
func (b *Batcher) AddSnapshots(more *pb.Snapshots) error {
	b.mu.Lock()
	defer b.mu.Unlock()
	if err := b.pacer.Step(b.ctx, eventWork+len(more.Records)); err != nil {
		return err
	}
	s := &b.snapshots
	if len(b.batch) == 0 && len(s.Records) == 0 {
		b.timer.Reset(batchAge)
	}
	s.Hyperplanes, s.Features, s.Records = more.Hyperplanes, more.Features, append(s.Records, more.Records...)
	if len(b.batch)+len(s.Records) < b.bytes {
		return nil
	}
	return b.handOver()
}

func (b *Batcher) encodeSnapshots() {
	if len(b.snapshots.Records) > 0 {
		event := &pb.Event{Kind: &pb.Event_Snapshots{Snapshots: &b.snapshots}}
		_ = b.encode(event, proto.Size(event)) // Only text can fail to encode.
		b.snapshots.Records = b.snapshots.Records[:0]
	}
}

// encode appends an event to the batch. size must have just come from [proto.Size].
func (b *Batcher) encode(event proto.Message, size int) error {
	batch := protowire.AppendTag(b.batch, eventsField, protowire.BytesType)
	batch = protowire.AppendVarint(batch, uint64(size))
	batch, err := proto.MarshalOptions{UseCachedSize: true}.MarshalAppend(batch, event)
	if err == nil {
		b.batch = batch
	}
	return err
}

// KeepSmall makes the batches a sixteenth of their size, for one of thousands of streams that may stall. Call it first.
func (b *Batcher) KeepSmall() { b.bytes = batchBytes / 16 }

// Hold runs work, during which Add waits for no reader unless several megabytes have gathered. It is for work that others
// wait for.
func (b *Batcher) Hold(work func()) error {
	b.mu.Lock()
	b.holding = true
	b.mu.Unlock()
	work()
	b.mu.Lock()
	defer b.mu.Unlock()
	b.holding = false
	return b.sendHeld()
}

// Close sends what is left, and waits until it has gone or the call has ended.
func (b *Batcher) Close() error {
	defer b.end(nil)
	b.mu.Lock()
	b.timer.Stop()
	err := b.handOver()
	b.batch, b.held = nil, nil
	close(b.ready)
	b.mu.Unlock()
	if err != nil {
		return err
	}
	select {
	case <-b.sent:
		return nil
	case <-b.ctx.Done():
		return context.Cause(b.ctx)
	}
}

func (b *Batcher) handOver() error {
	const mostHeld = 32
	if b.encodeSnapshots(); len(b.batch) > 0 {
		// A message must not change after Send, so its memory is never reused.
		b.held, b.batch = append(b.held, b.batch), make([]byte, 0, min(len(b.batch), b.bytes)*9/8)
	}
	for b.holding && len(b.held) > 0 && len(b.held) <= mostHeld {
		select {
		case b.ready <- b.held[0]:
			b.held = slices.Delete(b.held, 0, 1)
		default:
			return nil
		}
	}
	return b.sendHeld()
}

func (b *Batcher) sendHeld() error {
	for ; len(b.held) > 0; b.held = slices.Delete(b.held, 0, 1) {
		select {
		case b.ready <- b.held[0]:
		case <-b.ctx.Done():
			return context.Cause(b.ctx)
		}
	}
	return nil
}
