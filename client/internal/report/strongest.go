package report

import (
	"cmp"
	"math"
	"slices"

	"github.com/dustin/go-humanize"

	pb "github.com/perceptron/perceptron/proto/perceptron/v1"
)

const (
	// shownWeights is how many a large model's summary shows on each side, or over all of very many classes.
	shownWeights = 10
	// shownClasses is the most classes of a large model that each get their own lines, with classWeights weights.
	shownClasses, classWeights = 20, 5
)

// entry is one weight of a model.
type entry struct {
	class   int
	feature int32
	value   float64
}

// strongest keeps the largest in size of the weights that it is offered, and the first on a tie.
type strongest struct {
	most    int
	entries []entry // from the largest down
	least   float64 // the size that a weight must pass to be kept
}

func (s *strongest) offer(e entry) {
	s.entries = append(s.entries[:min(len(s.entries), s.most-1)], e)
	slices.SortStableFunc(s.entries, func(a, b entry) int { return cmp.Compare(math.Abs(b.value), math.Abs(a.value)) })
	if len(s.entries) == s.most {
		s.least = math.Abs(s.entries[s.most-1].value)
	}
}

// sparseOf returns the weights of a model or a class that are not 0, whether it is large or not.
func sparseOf(h interface {
	hyperplane
	GetSparse() *pb.Sparse
}) *pb.Sparse {
	if h.GetSparse() != nil {
		return h.GetSparse()
	}
	return nonZeros(h.GetWeights())
}

// offerAll offers the weights of a class that have the sign of sign, or all of them if it is 0.
func (s *strongest) offerAll(class int, weights *pb.Sparse, sign float64) {
	for n, w := range weights.GetValues() {
		if math.Abs(w) > s.least && sign*w >= 0 {
			s.offer(entry{class, weights.Indices[n], w})
		}
	}
}

// strongestWeights sums up many weights in a few lines.
func (s *summary) strongestWeights(f features, model *pb.Model) {
	classes, count := model.GetClassWeights(), countNonZeros(sparseOf(model))
	for _, class := range classes {
		count += countNonZeros(sparseOf(class))
	}
	if count == 0 {
		s.fact("weights", "all are 0")
	} else {
		s.fact("weights", "%s other than 0; --output jsonl and --save have them all", humanize.Comma(count))
	}
	show := func(name string, weights *pb.Sparse, sign float64, most int) {
		top := strongest{most: most}
		top.offerAll(0, weights, sign)
		if len(top.entries) > 0 {
			s.list(name, len(top.entries), func(i int) string { return f.equation(top.entries[i].feature, top.entries[i].value) })
		}
	}
	switch {
	case len(classes) == 0:
		show("highest", sparseOf(model), +1, shownWeights)
		show("lowest", sparseOf(model), -1, shownWeights)
		s.fact("bias", "%s", precise(model.GetBias()))
	case len(classes) <= shownClasses:
		for _, class := range classes {
			s.fact("class", "%s, with bias %s", clipName(class.GetLabel()), precise(class.GetBias()))
			show("strongest", sparseOf(class), 0, classWeights)
		}
	case count > 0:
		top := strongest{most: shownWeights}
		for k, class := range classes {
			top.offerAll(k, sparseOf(class), 0)
		}
		s.list("strongest", len(top.entries), func(i int) string {
			e := top.entries[i]
			return f.equation(e.feature, e.value) + " in class " + clipName(classes[e.class].GetLabel())
		})
	}
}

func countNonZeros(weights *pb.Sparse) (count int64) {
	for _, w := range weights.GetValues() {
		if w != 0 {
			count++
		}
	}
	return count
}
