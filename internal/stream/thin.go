package stream

import (
	"math"
	"sync/atomic"
	"time"
)

// KeptUpdates is how many updates at the start of a run escape thinning by rate,
// so that a short run is seen whole.
const KeptUpdates = 200

// Thinner decides which update and epoch events are sent.
type Thinner struct {
	every int64
	// Each kind has half of the rate, so that a flood of one cannot starve the
	// other.
	updates, epochs gate
}

// NewThinner passes the updates whose number is a multiple of every, and at most
// perSecond events a second. If every is 0 it passes nothing, and if perSecond
// is 0 the rate is free. The caller must call Stop.
func NewThinner(every int64, perSecond float64) *Thinner {
	t := &Thinner{every: every}
	if perSecond > 0 {
		pause := time.Duration(min(2*float64(time.Second)/perSecond, math.MaxInt64/2))
		t.updates.start(pause)
		t.epochs.start(pause)
	}
	return t
}

// Update reports whether to send the update with this number.
func (t *Thinner) Update(number int64) bool {
	return t.every > 0 && number%t.every == 0 && (number <= KeptUpdates || t.updates.pass())
}

// Unwanted returns how many of the updates after so many would not be sent, as things stand.
func (t *Thinner) Unwanted(made int64) int64 {
	if t.every == 0 || made >= KeptUpdates && t.updates.shut.Load() {
		return math.MaxInt64
	}
	return t.every - 1 - made%t.every
}

// MayDrop reports whether the update with this number, or one before it, may have been
// left out.
func (t *Thinner) MayDrop(number int64) bool {
	return t.every != 1 || number > KeptUpdates && t.updates.timer != nil
}

// Epoch reports whether to send the end of an epoch, after so many updates.
func (t *Thinner) Epoch(updates int64) bool {
	return t.every > 0 && (updates <= KeptUpdates || t.epochs.pass())
}

// Stop releases the timers.
func (t *Thinner) Stop() {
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
