package separate

import (
	"cmp"
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/perceptron/perceptron/internal/ml/data"
	"github.com/perceptron/perceptron/internal/ml/linear"
	"github.com/perceptron/perceptron/internal/pace"
	"github.com/perceptron/perceptron/internal/proof/exact"
)

// contest asks that a row's class score above a rival.
type contest struct{ row, rival int32 }

// joint is Kesler's construction. With all the classes' weights in one list, the lead in a contest is their product with a
// vector: z in the place of the row's class, and -z in that of the rival. So the joint rule can make no mistake exactly if a
// hyperplane through the origin has all those vectors on one side. Only leads matter, so the last class's weights stay 0.
type joint struct {
	*data.Problem
	frame    *Frame
	contests []contest // that are solved for
}

// mostContests bounds those, for so many weights. A solution rests on no more contests than there are weights.
func mostContests(weights float64) float64 { return 8*weights + 4096 }

// JointBytes returns the memory that more than two classes take beside [Bytes].
func JointBytes(rows, features, classes int) float64 {
	weights := float64(classes-1) * float64(features+1)
	contests := min(mostContests(weights), float64(rows)*float64(classes-1))
	return 32*float64(rows) + 8*contests*weights + Bytes(int(contests), int(weights))
}

func decideJoint(ctx context.Context, problem *data.Problem, frame *Frame) (Answer, error) {
	witness, err := pairWitness(ctx, problem, frame)
	if witness != nil || err != nil {
		return Answer{Verdict: Verdict{Witness: witness}}, err
	}
	// Solve for a few contests, add those that the solution loses, and repeat.
	const forgetting = 40 // the rounds that also drop those won with ease, which could otherwise go on for ever
	j, weights := &joint{Problem: problem, frame: frame}, linear.NewClassifier(problem.Classes, problem.X.Features())
	for round := 0; ; round++ {
		lost, settled, err := j.lost(ctx, weights)
		switch {
		case err != nil:
			return Answer{}, err
		case len(lost) == 0 && settled:
			return Answer{Verdict: Verdict{Separable: true}, Joint: weights}, nil
		case round < forgetting:
			j.contests = slices.DeleteFunc(j.contests, func(c contest) bool { return j.lead(weights, c) > 2 })
		}
		if j.contests = append(j.contests, lost...); len(lost) == 0 || float64(len(j.contests)) > mostContests(float64(j.dim())) {
			return Answer{}, nil
		}
		verdict, err := j.solve(ctx)
		if verdict.Separator == nil {
			return Answer{Verdict: Verdict{Witness: j.witness(verdict.Witness)}}, err
		}
		for k := range problem.Classes - 1 {
			weights[k] = frame.split(verdict.Separator.W[k*frame.Dim:][:frame.Dim])
		}
	}
}

// pairWitness returns that of the first two classes that no hyperplane separates, or nil.
func pairWitness(ctx context.Context, problem *data.Problem, frame *Frame) (*Witness, error) {
	members, y := make([][]int32, problem.Classes), make([]int8, len(problem.Y))
	for _, row := range problem.Rows {
		members[problem.Class[row]] = append(members[problem.Class[row]], row)
	}
	j := NewJudge(frame, y, Standard{PreferExact: true, OrDecimals: true})
	for positive := range members {
		for negative := range positive {
			rows := slices.Concat(members[negative], members[positive])
			for _, row := range rows {
				y[row] = int8(2*cmp.Compare(int(problem.Class[row]), negative) - 1)
			}
			verdict, err := j.Decide(ctx, rows)
			w := verdict.Witness
			if w != nil && err == nil {
				w, err = j.preferFloatWitness(ctx, rows, w)
			}
			for i := 0; w != nil && i < len(w.Rows); i++ {
				w.Rivals = append(w.Rivals, int32(negative+positive)-problem.Class[w.Rows[i]])
			}
			if w != nil || err != nil {
				return w, err
			}
		}
	}
	return nil, nil
}

func (j *joint) dim() int { return (j.Classes - 1) * j.frame.Dim }

func (j *joint) lead(weights linear.Classifier, c contest) float64 {
	x := j.X.Row(int(c.row))
	return weights[j.Class[c.row]].Score(x) - weights[c.rival].Score(x)
}

// lost returns the worst of the other contests that some weights may lose, at most one of a row. It also reports whether
// those that were solved for, which the weights win in exact arithmetic, are won as scores are computed too.
//
// A computed score is within (d+2) * 2^-52 of the sum of its terms' sizes from the exact one, and its features' own rounding
// adds its share. So a lead above the two classes' bounds is won in both ways.
func (j *joint) lost(ctx context.Context, weights linear.Classifier) (lost []contest, settled bool, _ error) {
	sizes, doubt := j.X.MaxAbs(), make([]float64, j.Classes)
	rounding := float64(len(sizes)+2+2*j.frame.degree()) * 0x1p-52
	for k, h := range weights {
		doubt[k] = math.Abs(h.B)
		for f, w := range h.W {
			doubt[k] += math.Abs(w) * sizes[f]
		}
		doubt[k] = rounding*doubt[k] + 0x1p-1000
	}
	solved, leads := map[contest]bool{}, make([]float64, len(j.Class))
	for _, c := range j.contests {
		solved[c] = true
	}
	var scores linear.Scores
	var pacer pace.Pacer
	settled = true
	for _, row := range j.Rows {
		if err := pacer.Step(ctx, j.dim()); err != nil {
			return nil, false, err
		}
		scores = weights.Score(scores, j.X.Row(int(row)))
		own, worst := j.Class[row], contest{row, -1}
		unsure := j.frame.Origin != nil && j.frame.Origin.MayUnderflow(row)
		settled = settled && scores.Finite()
		for k, score := range scores {
			c, lead := contest{row, int32(k)}, scores[own]-score
			switch {
			case c.rival == own || lead > doubt[own]+doubt[k] && !unsure:
			case solved[c]:
				settled = settled && lead > 0
			case worst.rival < 0 || lead < leads[row]:
				worst, leads[row] = c, lead
			}
		}
		if worst.rival >= 0 {
			lost = append(lost, worst)
		}
	}
	slices.SortStableFunc(lost, func(a, b contest) int { return cmp.Compare(leads[a.row], leads[b.row]) })
	return lost[:min(len(lost), j.dim()+64)], settled, nil
}

// sign returns the multiple of z that a contest's vector has in the place of a class.
func (j *joint) sign(c contest, class int) float64 {
	switch int32(class) {
	case j.Class[c.row]:
		return 1
	case c.rival:
		return -1
	}
	return 0
}

func (j *joint) solve(ctx context.Context) (Verdict, error) {
	slices.SortFunc(j.contests, func(a, b contest) int { return cmp.Or(cmp.Compare(a.row, b.row), cmp.Compare(a.rival, b.rival)) })
	x, vector, dim := linear.NewMatrix(j.dim(), len(j.contests)), make([]float64, j.dim()), j.frame.Dim
	for _, c := range j.contests {
		z := append(slices.Clip(j.X.Row(int(c.row))), 1)[:dim]
		for k := range j.Classes - 1 {
			floats.ScaleTo(vector[k*dim:][:dim], j.sign(c, k), z)
		}
		x.Append(vector)
	}
	rows := linear.InOrder(len(j.contests))
	frame, err := NewFrame(ctx, x, rows, true)
	if err != nil {
		return Verdict{}, err
	}
	if o := j.frame.Origin; o != nil {
		frame.Origin = &Origin{Map: o.Map, X: o.X, joint: j}
	}
	standard := Standard{LargestMargin: true, PreferExact: true, OrDecimals: true}
	return NewJudge(frame, slices.Repeat([]int8{1}, len(rows)), standard).Decide(ctx, rows)
}

// exact returns an entry of a contest's vector of monomials, with nothing rounded off.
func (j *joint) exact(index int32, entry int, read func(float64) exact.Number) exact.Number {
	c, f := j.contests[index], entry%j.frame.Dim
	sign := exact.Of(j.sign(c, entry/j.frame.Dim))
	if f == j.X.Features() {
		return sign
	}
	return j.frame.Origin.Exact(c.row, f, read).Times(sign)
}

// witness turns one of contests, which may be nil, into one of rows and their rivals.
func (j *joint) witness(w *Witness) *Witness {
	for i := 0; w != nil && i < len(w.Rows); i++ {
		c := j.contests[w.Rows[i]]
		w.Rows[i], w.Rivals, w.Point = c.row, append(w.Rivals, c.rival), nil
	}
	return w
}
