package scan

import (
	"math"
	"slices"

	"github.com/perceptron/perceptron/internal/ml/linear"
)

// Score is [linear.Classifier.Score]. Each addition of a defined score waits for the last, so it works on four at once.
func Score(into linear.Scores, c linear.Classifier, x []float64) linear.Scores {
	if len(c) == 1 {
		return c.Score(into, x)
	}
	into = slices.Grow(into[:0], len(c))[:len(c)]
	for k, last := 0, len(c)-1; k <= last; k += 4 {
		k1, k2, k3 := min(k+1, last), min(k+2, last), min(k+3, last)
		s0, s1, s2, s3 := fourDots(x, c[k].W, c[k1].W, c[k2].W, c[k3].W)
		into[k], into[k1], into[k2], into[k3] = s0+c[k].B, s1+c[k1].B, s2+c[k2].B, s3+c[k3].B
	}
	return into
}

// ScoreRows returns the defined scores of some rows, one row after another and in the memory of into. A row has a
// score for each hyperplane.
func ScoreRows(into []float64, c linear.Classifier, x *linear.Matrix, rows []int32) []float64 {
	n := len(c)
	into = slices.Grow(into[:0], n*len(rows))[:n*len(rows)]
	if x.Sparse() {
		for i, row := range rows {
			for k, h := range c {
				into[i*n+k] = h.ScoreOf(x.Vector(int(row)))
			}
		}
		return into
	}
	for i, last := 0, len(rows)-1; i <= last; i += 4 {
		i1, i2, i3 := min(i+1, last), min(i+2, last), min(i+3, last)
		x0, x1, x2, x3 := x.Row(int(rows[i])), x.Row(int(rows[i1])), x.Row(int(rows[i2])), x.Row(int(rows[i3]))
		for k := range c {
			h := &c[k]
			s0, s1, s2, s3 := fourDots(h.W, x0, x1, x2, x3)
			into[i*n+k], into[i1*n+k], into[i2*n+k], into[i3*n+k] = s0+h.B, s1+h.B, s2+h.B, s3+h.B
		}
	}
	return into
}

// fourDots returns the sums of the rounded products of v with each of four others, from left to right.
func fourDots(v, a, b, c, d []float64) (sa, sb, sc, sd float64) {
	a, b, c, d = a[:len(v)], b[:len(v)], c[:len(v)], d[:len(v)]
	for j, vj := range v {
		sa, sb, sc, sd = sa+float64(vj*a[j]), sb+float64(vj*b[j]), sc+float64(vj*c[j]), sd+float64(vj*d[j])
	}
	return sa, sb, sc, sd
}

// Predict is [linear.Scores.Predict] for finite scores. It compares their bits, which takes no branch.
func Predict(scores linear.Scores) (class int) {
	if len(scores) == 2 {
		return scores.Predict()
	}
	highest := int64(math.MinInt64)
	for k, score := range scores {
		if rank := rankOf(score + 0); rank > highest { // Adding zero turns -0 into 0.
			highest, class = rank, k
		}
	}
	return class
}

// rankOf returns a number that rises with v.
func rankOf(v float64) int64 {
	bits := int64(math.Float64bits(v))
	return bits ^ bits>>63&math.MaxInt64
}

// valueOfRank undoes [rankOf].
func valueOfRank(rank int64) float64 {
	return math.Float64frombits(uint64(rank ^ rank>>63&math.MaxInt64))
}
