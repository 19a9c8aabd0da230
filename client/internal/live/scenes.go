package live

import (
	"fmt"
	"io"
	"math"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/guptarohit/asciigraph"

	"github.com/perceptron/perceptron/client/internal/report"
	"github.com/perceptron/perceptron/client/internal/trail"
	pb "github.com/perceptron/perceptron/proto/perceptron/v1"
)

// Bar is a scene of one line: what is being done, and how much of it if total is known.
func Bar(what string, done, total int64) Scene {
	return func(int) []string { return []string{bar(what, done, total)} }
}

func bar(what string, done, total int64) string {
	const width = 24
	if total <= 0 {
		return what
	}
	share := min(1, float64(done)/float64(total))
	filled := int(share * width)
	gauge := strings.Repeat("#", filled) + strings.Repeat(".", width-filled)
	return fmt.Sprintf("[%s] %3d%%  %s", gauge, int(100*share), what)
}

// Waiting is a scene for work that tells nothing of its progress.
func Waiting(what string) Scene {
	began := time.Now()
	return func(int) []string { return []string{fmt.Sprintf("%s, %v", what, time.Since(began).Round(time.Second))} }
}

// Reading returns a reader of input, which has size bytes or 0 if unknown, and a scene of how far it is.
func Reading(name string, input io.Reader, size int64) (io.Reader, Scene) {
	c := &counter{Reader: input}
	return c, func(int) []string {
		read := c.read.Load()
		return []string{bar(fmt.Sprintf("reading %s, %s", report.Printable(name), humanize.Bytes(uint64(read))), read, size)}
	}
}

type counter struct {
	io.Reader
	read atomic.Int64
}

func (c *counter) Read(p []byte) (int, error) {
	n, err := c.Reader.Read(p)
	c.read.Add(int64(n))
	return n, err
}

// Run follows the events of Train, Pocket or Fit, for a scene of them.
type Run struct {
	mu             sync.Mutex
	began          time.Time
	settings       *pb.Settings
	epoch, updates int64
	best           *errorCount // the least costly so far
	refining       bool
	bound          int64
	mistakes       *trail.Trail[*pb.Epoch]
	fewestMistakes int64
	// Of the runs that come after the request's own, or of the candidates that come before it.
	what        string
	done, total int64
	tally       *pb.Tally // of a model that is learning
}

// errorCount is the errors of some weights, and their weight in a weighted run.
type errorCount struct {
	plain    int64
	weighted *float64
}

func (e *errorCount) cost() float64 { return report.Cost(e.plain, e.weighted) }

// NewRun returns a run that has not started, and may be followed by so many trials.
func NewRun(trials int64) *Run {
	return &Run{mistakes: trail.New[*pb.Epoch](256), fewestMistakes: math.MaxInt64, total: trials}
}

// Observe takes the next event.
func (r *Run) Observe(event *pb.Event) {
	r.mu.Lock()
	defer r.mu.Unlock()
	switch kind := event.GetKind().(type) {
	case *pb.Event_Plan:
		r.what, r.total = "candidates", int64(len(kind.Plan.GetCandidates()))
	case *pb.Event_Tally:
		r.tally = kind.Tally
	case *pb.Event_Score:
		r.done++
	case *pb.Event_Trial:
		r.what, r.done = "runs", r.done+1
	case *pb.Event_Started:
		r.began, r.settings, r.what = time.Now(), kind.Started.GetSettings(), ""
	case *pb.Event_Update:
		r.epoch, r.updates = kind.Update.GetEpoch(), kind.Update.GetUpdate()
	case *pb.Event_Epoch:
		r.epoch, r.updates = kind.Epoch.GetEpoch(), kind.Epoch.GetUpdates()
		r.consider(kind.Epoch.Errors, kind.Epoch.WeightedErrors)
		r.fewestMistakes = min(r.fewestMistakes, kind.Epoch.GetMistakes())
		r.mistakes.Add(kind.Epoch)
	case *pb.Event_Bound:
		r.refining, r.bound = true, kind.Bound.GetLowerBound()
	case *pb.Event_Pocket:
		r.consider(kind.Pocket.Errors, kind.Pocket.WeightedErrors)
		r.refining = kind.Pocket.GetRefined()
		if r.refining {
			r.epoch, r.updates = kind.Pocket.GetEpoch(), kind.Pocket.GetUpdate()
		}
	}
}

func (r *Run) consider(errors *int64, weighted *float64) {
	if errors != nil && (r.best == nil || report.Cost(*errors, weighted) < r.best.cost()) {
		r.best = &errorCount{*errors, weighted}
	}
}

// Scene shows the progress, the pace, the best so far and the mistakes by epoch.
func (r *Run) Scene(width int) []string {
	r.mu.Lock()
	defer r.mu.Unlock()
	switch {
	case r.what != "" && r.total == 0:
		return []string{humanize.Comma(r.done) + " " + r.what}
	case r.what == "" && r.settings.GetMaxEpochs() == 0:
		return []string{"watching; " + report.DescribeTally(r.tally)}
	case r.what != "":
		return []string{bar(fmt.Sprintf("%s of %s %s", humanize.Comma(r.done), humanize.Comma(r.total), r.what), r.done, r.total)}
	}
	elapsed, s := time.Since(r.began), r.settings
	// The run ends at whichever limit comes first.
	const whole = 1000
	done := float64(r.epoch) / float64(s.GetMaxEpochs())
	if s.MaxUpdates != nil {
		done = max(done, float64(r.updates)/float64(s.GetMaxUpdates()))
	}
	if s.GetTimeLimit() != nil {
		done = max(done, elapsed.Seconds()/s.GetTimeLimit().AsDuration().Seconds())
	}
	epoch := fmt.Sprintf("epoch %s of at most %s", humanize.Comma(r.epoch), humanize.Comma(s.GetMaxEpochs()))
	updates, speed := humanize.Comma(r.updates)+" updates", int64(float64(r.updates)/elapsed.Seconds())
	lines := []string{bar(epoch, int64(whole*done), whole), updates + ", " + humanize.Comma(speed) + " a second"}
	if r.refining {
		lines = []string{fmt.Sprintf("refining, %v", elapsed.Round(time.Second)), updates}
	}
	epochs := r.mistakes.Items()
	switch {
	case r.best != nil && r.best.weighted != nil:
		lines[1] += "; errors of the best " + humanize.Comma(r.best.plain) + report.ByWeight(r.best.weighted)
	case r.best != nil:
		lines[1] += "; fewest errors " + humanize.Comma(r.best.plain)
	case len(epochs) > 0:
		lines[1] += "; best epoch " + humanize.Comma(r.fewestMistakes) + " mistakes"
	}
	if r.refining && r.best != nil {
		lines[1] += "; proved at least " + humanize.Comma(r.bound)
		lines[0] = bar(lines[0], r.bound, int64(r.best.cost()))
	}
	const margin, height = 14, 5
	if len(epochs) < 2 || width < 2*margin {
		return lines
	}
	curve := make([]float64, len(epochs))
	for i, e := range epochs {
		curve[i] = float64(e.GetMistakes())
	}
	graph := asciigraph.Plot(curve, asciigraph.Height(height), asciigraph.Width(min(60, width-margin)),
		asciigraph.Precision(0), asciigraph.LowerBound(0), asciigraph.Caption("mistakes by epoch"))
	return append(lines, strings.Split(graph, "\n")...)
}
