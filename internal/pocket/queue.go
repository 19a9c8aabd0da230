package pocket

import (
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/perceptron/perceptron/internal/dataset"
	"github.com/perceptron/perceptron/internal/kernel"
	"github.com/perceptron/perceptron/internal/train"
)

// queue considers the weights after every update. The updates do not depend on the
// pocket, so it holds some back and has a [kernel.Screen] rule most of them out at
// once. The observer still hears of everything in its true order.
type queue struct {
	*pocket
	task    *dataset.Task
	waiting []train.Update // with weights of their own; the rest of the array is spare
	planes  []kernel.Weights
	floors  []int
	counted []int // the places of the floors that are the errors themselves

	screen       *kernel.Screen
	nextArranged int64 // the update at which the screen's rows are sorted again
}

const (
	// A screen does not repay its cost on fewer rows, or on fewer updates.
	screenedRows, screenedUpdates = 64, 16
	queueLength, queueValues      = 512, 1 << 18
)

func screened(task *dataset.Task) bool { return task.Y != nil && len(task.Rows) >= screenedRows }

// Bytes returns the memory that a run on task takes for its pocket.
func Bytes(task *dataset.Task, ratchet bool) float64 {
	if ratchet || !screened(task) {
		return 0
	}
	return kernel.ScreenBytes(len(task.Rows), task.X.Features()) + 16*float64(lengthFor(task)*task.X.Features())
}

func lengthFor(task *dataset.Task) int {
	return min(max(queueValues/task.X.Features(), screenedUpdates), queueLength, len(task.Rows))
}

func newQueue(p *pocket, task *dataset.Task) *queue {
	q := &queue{pocket: p, task: task}
	if screened(task) {
		spare := make([]train.Update, lengthFor(task))
		for i := range spare {
			spare[i].Weights = kernel.NewClassifier(2, task.X.Features())
		}
		q.waiting, q.planes, q.floors = spare[:0], make([]kernel.Weights, len(spare)), make([]int, len(spare))
	}
	return q
}

func (q *queue) Updated(u train.Update) error {
	if q.waiting == nil {
		return q.pass(u, 0, false)
	}
	n := len(q.waiting)
	own := q.waiting[:n+1][n].Weights
	own.CopyFrom(u.Weights)
	u.Weights, q.planes[n] = own, own[0]
	if q.waiting = append(q.waiting, u); len(q.waiting) == cap(q.waiting) {
		return q.flush()
	}
	return nil
}

func (q *queue) EpochEnded(e train.Epoch) error {
	if err := q.flush(); err != nil {
		return err
	}
	return q.Observer.EpochEnded(e)
}

// pass hands on an update whose weights make at least floor errors, or exactly so many.
func (q *queue) pass(u train.Update, floor int, exactly bool) error {
	if err := q.Observer.Updated(u); err != nil || floor > 0 && floor >= q.best.Errors {
		return err
	} else if exactly {
		return q.offer(u.Number, u.Epoch, u.Weights, floor)
	}
	return q.consider(u.Number, u.Epoch, u.Weights)
}

func (q *queue) flush() error {
	updates := q.waiting
	if len(updates) == 0 {
		return nil
	}
	q.waiting = updates[:0]
	if last := updates[len(updates)-1].Number; last >= screenedUpdates {
		if err := q.findFloors(q.planes[:len(updates)], last); err != nil {
			return err
		}
	}
	for i, u := range updates {
		if err := q.pass(u, q.floors[i], slices.Contains(q.counted, i)); err != nil {
			return err
		}
	}
	return nil
}

func (q *queue) findFloors(candidates []kernel.Weights, last int64) error {
	if q.screen == nil {
		q.screen = kernel.NewScreen(q.task.X, q.task.Y, q.task.Rows)
	}
	if last >= q.nextArranged {
		// The weights wander around their sum, so its worst rows are the hardest.
		guide := kernel.Weights{W: make([]float64, q.task.X.Features())}
		for _, w := range candidates {
			floats.Add(guide.W, w.W)
			guide.B += w.B
		}
		if err := q.screen.Arrange(q.ctx, guide); err != nil {
			return err
		}
		q.nextArranged = 8 * last
	}
	if err := q.screen.Floors(q.ctx, candidates, q.best.Errors, q.floors); err != nil {
		return err
	}
	return q.countRecords(candidates)
}

// countRecords counts, all at once, the errors of the candidates whose floor is the lowest so far. Those are nearly
// always the ones that improve on the pocket.
func (q *queue) countRecords(candidates []kernel.Weights) error {
	var records []kernel.Weights
	q.counted = q.counted[:0]
	lowest := q.best.Errors
	for i, w := range candidates {
		if floor := q.floors[i]; 0 < floor && floor < lowest {
			lowest, records, q.counted = floor, append(records, w), append(q.counted, i)
		}
	}
	if records == nil {
		return nil
	}
	errors, err := q.screen.Errors(q.ctx, records)
	for k := 0; err == nil && k < len(errors); k++ {
		q.floors[q.counted[k]] = errors[k]
	}
	return err
}
