package pocket

import (
	"github.com/perceptron/perceptron/internal/kernel"
	"github.com/perceptron/perceptron/internal/train"
)

// gate is Gallant's ratchet. The run of some weights is the visits that pass between
// their update and the next. Their errors are counted, once, only if that run is
// longer than the run of the pocket's weights.
//
// The gate looks at each update and at the end of each epoch.
type gate struct {
	*pocket
	weights   kernel.Classifier // the running ones
	update    int64             // that made them
	since     int64             // the visits up to that update
	counted   bool
	pocketRun int64
}

func (g *gate) Started(w kernel.Classifier) error {
	g.weights, g.counted = w.Clone(), true
	return g.pocket.Started(w)
}

func (g *gate) Updated(u train.Update) error {
	if err := g.look(u.Visits-1, u.Epoch); err != nil {
		return err
	}
	g.weights.CopyFrom(u.Weights)
	g.update, g.since, g.counted = u.Number, u.Visits, false
	return g.Observer.Updated(u)
}

func (g *gate) EpochEnded(e train.Epoch) error {
	if err := g.look(e.Visits, e.Number); err != nil {
		return err
	}
	return g.Observer.EpochEnded(e)
}

func (g *gate) look(visits, epoch int64) error {
	run := visits - g.since
	if run > g.pocketRun && !g.counted {
		g.counted = true
		if err := g.consider(g.update, epoch, g.weights); err != nil {
			return err
		}
	}
	if g.best.Update == g.update {
		g.pocketRun = run
	}
	return nil
}
