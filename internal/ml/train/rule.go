package train

import (
	"github.com/perceptron/perceptron/internal/ml/linear"
	"github.com/perceptron/perceptron/internal/ml/scan"
)

// A rule says what an update adds. Each method returns a step, and whether there is one.
type rule interface {
	// Mistake answers a row, given as z, that calls for an update.
	Mistake(m scan.Mistake, z linear.Hyperplane, rate float64) (linear.Step, bool)
	// EndEpoch follows the last visit of an epoch, and then each step that it returns.
	EndEpoch(rate float64) (linear.Step, bool)
}

// Rule names a rule. Only Fixed takes more than two classes.
type Rule int

// The rules.
const (
	Fixed Rule = iota
	ErrorCorrection
	Batch
	Absolute
)

// Schedule says how the rate changes.
type Schedule int

// The schedules.
const (
	Constant Schedule = iota
	Inverse           // rate/t for update t
)

// newRule returns the rule of the settings, and the rows that it answers.
func (t *Trainer) newRule() (r rule, trigger scan.Trigger) {
	trigger.MinScore = t.settings.MinScore
	switch t.settings.Rule {
	case Fixed:
		r = fixed{}
	case ErrorCorrection:
		r, trigger.ErrorsOnly = errorCorrection{}, true
	case Batch:
		r = batch{&t.state.BatchSum}
	case Absolute:
		r = absolute{stillMistaken: t.newTrial()}
	}
	if t.settings.Schedule == Inverse {
		r = inverse{r, &t.state}
	}
	return r, trigger
}

// online is part of each rule that makes its updates as the mistakes come.
type online struct{}

func (online) EndEpoch(float64) (linear.Step, bool) { return linear.Step{}, false }

// towards returns the step that moves the weights by size*z in favour of the row's class.
func towards(m scan.Mistake, z linear.Hyperplane, size float64) linear.Step {
	return linear.Step{Z: z, Size: size, Raise: m.Raise, Lower: m.Lower}
}

// inverse is a rule at the rate/t for update t.
type inverse struct {
	rule  rule
	state *State
}

func (r inverse) Mistake(m scan.Mistake, z linear.Hyperplane, rate float64) (linear.Step, bool) {
	return r.rule.Mistake(m, z, rate/r.t())
}

func (r inverse) EndEpoch(rate float64) (linear.Step, bool) { return r.rule.EndEpoch(rate / r.t()) }

func (r inverse) t() float64 { return float64(r.state.Earlier.Updates + r.state.Updates + 1) }
