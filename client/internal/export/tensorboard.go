package export

import (
	"cmp"
	"crypto/rand"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/perceptron/perceptron/client"
	pb "github.com/perceptron/perceptron/proto/perceptron/v1"
)

const eventFilePrefix = "events.out.tfevents."

// mostCurves is the number of weights up to which each has a curve of its own.
const mostCurves = 64

// Board writes the events of a run for TensorBoard, as they happen.
type Board struct {
	file *os.File
	// Shared is set if the folder has an earlier run, which TensorBoard takes for the same one.
	Shared bool

	running       client.Latest // sees only the running weights
	tally         *pb.Tally     // the last, or nil
	written, next int64         // the update whose weights were last written, and the first that is due
	tallied       int64         // the rows of the last tally that was written
	used          bool
}

// NewBoard starts a new event file in a folder, which it makes if it must. The caller must call Close.
func NewBoard(folder string) (*Board, error) {
	if err := os.MkdirAll(folder, 0o777); err != nil {
		return nil, err
	}
	earlier, _ := os.ReadDir(folder)
	b := &Board{Shared: slices.ContainsFunc(earlier, func(e os.DirEntry) bool { return strings.HasPrefix(e.Name(), eventFilePrefix) })}
	name := fmt.Sprintf("%s%d.perceptron.%.8s", eventFilePrefix, time.Now().Unix(), rand.Text())
	var err error
	b.file, err = os.OpenFile(filepath.Join(folder, name), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	return b, err
}

// Observe takes the run's next event, which must not change afterwards.
func (b *Board) Observe(event *pb.Event) error {
	var s summary
	switch kind := event.GetKind().(type) {
	case *pb.Event_Started:
		b.running.Observe(event)
		return b.writeWeights()
	case *pb.Event_Update:
		b.running.Observe(event)
		if b.tally = cmp.Or(kind.Update.GetTally(), b.tally); kind.Update.GetUpdate() >= b.next {
			return cmp.Or(b.writeWeights(), b.writeTally())
		}
	case *pb.Event_Tally:
		b.tally = kind.Tally
		return b.writeTally()
	case *pb.Event_Epoch:
		e := kind.Epoch
		s.scalar("mistakes", float64(e.GetMistakes()))
		scalarIfSet(&s, "errors", e.Errors)
		scalarIfSet(&s, "weighted_errors", e.WeightedErrors)
		scalarIfSet(&s, "loss", e.Loss)
		return b.write(e.GetEpoch(), s)
	case *pb.Event_Pocket:
		s.scalar("pocket/errors", float64(kind.Pocket.GetErrors()))
		scalarIfSet(&s, "pocket/weighted_errors", kind.Pocket.WeightedErrors)
		return b.write(kind.Pocket.GetUpdate(), s)
	case *pb.Event_Score:
		scalarIfSet(&s, "candidates/errors", kind.Score.Errors)
		return b.write(int64(kind.Score.GetCandidate())+1, s)
	case *pb.Event_Result:
		r := kind.Result
		// A thinned stream may have left out the last update. A pocket or a mean cannot stand in for it.
		isRunning := r.PocketUpdate == nil && !b.running.Started().GetSettings().GetAverage()
		if isRunning && b.running.Started() != nil && r.GetUpdates() > b.running.Update() {
			b.running.Observe(event)
		}
		b.tally = cmp.Or(r.GetTally(), b.tally)
		scalarIfSet(&s, "result/errors", r.Errors)
		scalarIfSet(&s, "result/loss", r.Loss)
		if r.HeldOut != nil {
			s.scalar("result/held_out_errors", float64(r.GetHeldOut().GetErrors()))
		}
		return b.write(r.GetUpdates(), s)
	}
	return nil
}

func scalarIfSet[T int64 | float64](s *summary, tag string, v *T) {
	if v != nil {
		s.scalar(tag, float64(*v))
	}
}

func (b *Board) writeTally() error {
	t := b.tally
	if t.GetRows() <= b.tallied {
		return nil
	}
	var s summary
	s.scalar("mistakes", float64(b.running.Update()))
	s.scalar("errors", float64(t.GetErrors()))
	scalarIfSet(&s, "weighted_errors", t.WeightedErrors)
	scalarIfSet(&s, "error_rate", t.ErrorRate)
	scalarIfSet(&s, "recent_error_rate", t.RecentErrorRate)
	b.tallied = t.GetRows()
	return b.write(t.GetRows(), s)
}

// writeWeights spaces the updates out as the run goes on, and for a large model, so that the file stays small.
func (b *Board) writeWeights() error {
	model, names := b.running.Model(), b.running.Started().GetFeatureNames()
	classes := model.GetClassWeights()
	if len(classes) == 0 {
		classes = []*pb.ClassWeights{{Weights: model.GetWeights(), Sparse: model.GetSparse(), Bias: model.Bias}}
	}
	var s summary
	var all []float64
	for _, class := range classes {
		all = append(append(all, class.GetWeights()...), class.GetSparse().GetValues()...)
		if model.IsLarge() || len(classes)*len(names) > mostCurves {
			continue
		}
		suffix := strings.TrimSuffix("/"+class.GetLabel(), "/")
		for j, w := range class.GetWeights() {
			s.scalar("weights"+suffix+"/"+names[j], w)
		}
		s.scalar("bias"+suffix, class.GetBias())
	}
	if len(all) > 0 {
		s.histogram("weights", all)
	}
	b.written = b.running.Update()
	b.next = b.written + 1 + b.written/1000 + int64(len(all)/100)
	return b.write(b.written, s)
}

func (b *Board) write(step int64, s summary) (err error) {
	if len(s.message) == 0 {
		return nil
	}
	var header []byte
	if !b.used {
		b.used, header = true, record(eventAt(0).text(3, "brain.Event:2"))
	}
	_, err = b.file.Write(append(header, record(eventAt(step).bytes(5, s.message))...))
	return err
}

// Close writes the last weights. It leaves no file if the run never started.
func (b *Board) Close() (err error) {
	if b.running.Update() > b.written {
		err = b.writeWeights()
	}
	if err = cmp.Or(err, b.writeTally(), b.file.Close()); !b.used {
		return os.Remove(b.file.Name())
	}
	return err
}
