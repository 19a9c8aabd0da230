package stream

import (
	"math"
	"sync/atomic"
	"time"
)

// keptUpdates is how many updates at the start of a run escape thinning by rate,
// so that a short run is seen whole.
const keptUpdates = 200

// thinner decides which update and epoch events are sent.
type thinner struct {
	every int64
	// Each kind has half of the rate, so that a flood of one cannot starve the
	// other.
	updates, epochs gate
}

// newThinner passes the updates whose number is a multiple of every, and at most
// perSecond events a second. If every is 0 it passes nothing, and if perSecond
// is 0 the rate is free. The caller must call Stop.
func newThinner(every int64, perSecond float64) *thinner {
	t := &thinner{every: every}
	if perSecond > 0 {
		pause := time.Duration(min(2*float64(time.Second)/perSecond, math.MaxInt64/2))
		t.updates.start(pause)
		t.epochs.start(pause)
	}
	return t
}

// Update reports whether to send the update with this number.
func (t *thinner) Update(number int64) bool {
	return t.isMultiple(number) && (number <= keptUpdates || t.updates.pass())
}

// Sent takes the size of an update. Under a limit on the rate, a large one keeps the next back for longer, so that
// they take a small share of the run's time.
func (t *thinner) Sent(bytes int) {
	const pausePerByte = 300 * time.Nanosecond
	if pause := time.Duration(bytes) * pausePerByte; t.updates.timer != nil && pause > t.updates.pause {
		t.updates.shut.Store(true)
		t.updates.timer.Reset(pause)
	}
}

func (t *thinner) isMultiple(number int64) bool { return t.every > 0 && number%t.every == 0 }

// NextWanted returns the first update after n that must be sent, as things stand.
func (t *thinner) NextWanted(n int64) int64 {
	if t.every == 0 || n >= keptUpdates && t.updates.shut.Load() {
		return math.MaxInt64
	}
	return n - n%t.every + t.every
}

// MayDrop reports whether the update with this number, or one before it, may have been
// left out.
func (t *thinner) MayDrop(number int64) bool {
	return t.every != 1 || number > keptUpdates && t.updates.timer != nil
}

// Epoch reports whether to send the end of an epoch, after so many updates.
func (t *thinner) Epoch(updates int64) bool {
	return t.every > 0 && (updates <= keptUpdates || t.epochs.pass())
}

// Stop releases the timers.
func (t *thinner) Stop() {
	t.updates.stop()
	t.epochs.stop()
}

// A gate lets one event through and then shuts for a while. A timer opens it,
// because reading the clock at every update would slow the run. The zero gate
// is always open.
type gate struct {
	shut  atomic.Bool
	pause time.Duration
	timer *time.Timer
}

func (g *gate) start(pause time.Duration) {
	g.pause = pause
	g.shut.Store(true)
	g.timer = time.AfterFunc(pause, func() { g.shut.Store(false) })
}

func (g *gate) pass() bool {
	if g.shut.Load() {
		return false
	}
	if g.timer != nil {
		g.shut.Store(true)
		g.timer.Reset(g.pause)
	}
	return true
}

func (g *gate) stop() {
	if g.timer != nil {
		g.timer.Stop()
	}
}
