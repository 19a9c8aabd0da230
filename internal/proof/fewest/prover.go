package fewest

import (
	"cmp"
	"context"
	"math"
	"slices"
	"sync"

	"github.com/perceptron/perceptron/internal/ml/data"
	"github.com/perceptron/perceptron/internal/ml/linear"
	"github.com/perceptron/perceptron/internal/ml/scan"
	"github.com/perceptron/perceptron/internal/proof/separate"
)

// A method raises a bound on the cost of the points. Work is counted in units of about a nanosecond of one fast core.
type method interface {
	// step does a little work, and returns how much. left is about how much more it can count on.
	step(ctx context.Context, left float64) (work int, err error)
	progress() *ladder
}

// incumbent is the best hyperplane so far. It changes only between the rounds of a method.
type incumbent interface {
	Best() Found
	// offerNear takes a hyperplane that may be better, and may have to pass through some rows to be so.
	offerNear(ctx context.Context, w linear.Hyperplane) error
}

// instance is what the methods share.
type instance struct {
	incumbent incumbent
	frame     *separate.Frame
	y         []int8
	points    []point
	forced    int // the cost that the points leave out
	// lightest and usualWorth are the least worth of a point, and about the mean.
	lightest, usualWorth int
	columns              *scan.Columns // for the simplex
	lengths              []float64     // that each of the problem's rows was divided by for those
	judge                *separate.Judge

	workers            int
	hitters, searchers sync.Pool
}

// prover raises a lower bound, by whichever method is doing better.
type prover struct {
	*instance
	methods []method  // the witnesses, and then the boxes if the features are few enough
	works   []float64 // of each so far
}

func newProver(ctx context.Context, best incumbent, s *space, problem *data.Problem, workers int) (*prover, error) {
	frame := s.frame
	in := &instance{incumbent: best, frame: frame, y: problem.Y, lengths: s.lengths, workers: workers, lightest: math.MaxInt32}
	if err := frame.ReadAsTyped(ctx, problem.Rows); err != nil {
		return nil, err
	}
	if in.points, in.forced = distinct(frame, problem); len(in.points) == 0 {
		return &prover{instance: in}, nil
	}
	total := 0
	for _, p := range in.points {
		in.lightest, total = min(in.lightest, p.worth), total+p.worth
	}
	in.usualWorth = total / len(in.points)
	in.columns = scan.NewColumns(len(in.points), frame.Dim+1, func(column, j int) float64 {
		p := in.points[column]
		if j < frame.Dim {
			return s.rows.Row(int(p.index))[j]
		} else if frame.NoBias && p.y > 0 { // A boundary may pass through positive points, so a witness needs a negative one.
			return 0
		}
		return 1
	})
	in.judge = separate.NewJudge(frame, problem.Y, separate.Standard{ErrorsOnly: true, LargestMargin: true})
	in.hitters.New, in.searchers.New = func() any { return newHitter(in) }, func() any { return new(boxSearcher) }
	all := linear.InOrder(len(in.points))
	features, err := frame.Independent(ctx, in.rowsOf(all))
	for j := range frame.X.Features() {
		if err == nil && !slices.Contains(features, j) {
			frame.Redundant = append(frame.Redundant, j)
		}
	}
	p := &prover{instance: in, methods: []method{newWitnessMethod(ctx, in)}}
	if 0 < len(features) && len(features) <= mostBoxed {
		p.methods = append(p.methods, newBoxMethod(in, all, features))
	}
	p.works = make([]float64, len(p.methods))
	return p, err
}

// bound returns a cost that no hyperplane goes below.
func (p *prover) bound() (bound int) {
	for _, m := range p.methods {
		bound = max(bound, m.progress().bound)
	}
	return p.forced + bound
}

// stuck reports whether no method can raise the bound further.
func (p *prover) stuck() bool {
	return !slices.ContainsFunc(p.methods, func(m method) bool { return !m.progress().stuck })
}

// step has one method do a little work, and returns how much.
func (p *prover) step(ctx context.Context, left float64) (float64, error) {
	const overhead = 1000
	chosen, least := 0, math.Inf(1)
	for i, m := range p.methods {
		if turn := p.works[i] / p.shareOf(i); !m.progress().stuck && turn < least {
			chosen, least = i, turn
		}
	}
	work, err := p.methods[chosen].step(ctx, p.shareOf(chosen)*left)
	p.works[chosen] += float64(work + overhead)
	return float64(work + overhead), err
}

// shareOf returns a method's share of the work, beside the 1 of the one that is likelier to finish. Witnesses are that only
// while they lead and have few errors to go, since each more multiplies their work.
func (p *prover) shareOf(method int) float64 {
	const witnesses, boxes, fewErrors = 0, 1, 8
	if len(p.methods) == 1 || p.methods[1-method].progress().stuck {
		return 1
	}
	bound := p.methods[witnesses].progress().bound
	leader, toGo := boxes, (p.goal()-bound)/p.usualWorth
	if bound >= p.methods[boxes].progress().bound && toGo <= fewErrors {
		leader = witnesses
	}
	switch {
	case method == leader:
		return 1
	case toGo > 3*fewErrors:
		return 1.0 / 32
	}
	return 1.0 / 6
}

// goal returns the cost of the best hyperplane on the points.
func (in *instance) goal() int { return in.incumbent.Best().cost() - in.forced }

func (in *instance) best() linear.Hyperplane { return in.incumbent.Best().Hyperplane }

func (in *instance) rowsOf(points []int32) []int32 {
	rows := make([]int32, len(points))
	for i, p := range points {
		rows[i] = in.points[p].row
	}
	return rows
}

// rowsBut returns a row for each point that is not among some.
func (in *instance) rowsBut(wrong pointSet) []int32 {
	return in.rowsOf(slices.DeleteFunc(linear.InOrder(len(in.points)), wrong.has))
}

// isSeparable reports whether some points, less those that are wrong, have no witness that the judge can find.
func (in *instance) isSeparable(ctx context.Context, points []int32, wrong pointSet) (bool, error) {
	verdict, err := in.judge.Decide(ctx, in.rowsOf(slices.DeleteFunc(slices.Clone(points), wrong.has)))
	return verdict.Witness == nil, err
}

// realize looks for weights that get only some points wrong, and offers what it finds.
func (in *instance) realize(ctx context.Context, wrong pointSet) error {
	verdict, err := in.judge.Decide(ctx, in.rowsBut(wrong))
	if err != nil {
		return err
	}
	return in.incumbent.offerNear(ctx, *cmp.Or(verdict.Separator, &in.judge.Proposal))
}
