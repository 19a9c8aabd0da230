package train

import (
	"github.com/perceptron/perceptron/internal/ml/linear"
	"github.com/perceptron/perceptron/internal/ml/scan"
)

// A rule says what an update adds. Each method returns a step, or nil for none.
type rule interface {
	// Mistake answers a row that calls for an update.
	Mistake(m *scan.Mistake, rate float64) *linear.Step
	// EndEpoch follows the last visit of an epoch, and then each step that it returns.
	EndEpoch(rate float64) *linear.Step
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
		r = batch{&t.state.BatchSum, t.problem}
	case Absolute:
		r = absolute{stillMistaken: t.newTrial()}
	}
	if t.problem.Weight != nil {
		r = weighted{r, t.problem.Weight}
	}
	if t.settings.Schedule == Inverse {
		r = inverse{r, &t.state}
	}
	return r, trigger
}

// online is part of each rule that makes its updates as the mistakes come.
type online struct{}

func (online) EndEpoch(float64) *linear.Step { return nil }

// inverse is a rule at the rate/t for update t.
type inverse struct {
	rule  rule
	state *State
}

func (r inverse) Mistake(m *scan.Mistake, rate float64) *linear.Step {
	return r.rule.Mistake(m, rate/r.t())
}

func (r inverse) EndEpoch(rate float64) *linear.Step { return r.rule.EndEpoch(rate / r.t()) }

func (r inverse) t() float64 { return float64(r.state.Earlier.Updates + r.state.Updates + 1) }
