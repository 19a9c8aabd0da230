package linear

import "slices"

// Classifier is a hyperplane for each class. With two classes it has only that of class 1, the positive one, and
// class 0 always scores 0.
type Classifier []Hyperplane

// None is the index of the hyperplane that the negative class lacks.
const None = -1

// Hyperplanes returns the length of a Classifier for so many classes.
func Hyperplanes(classes int) int {
	if classes == 2 {
		return 1
	}
	return classes
}

// NewClassifier returns zero weights.
func NewClassifier(classes, features int) Classifier {
	c := make(Classifier, Hyperplanes(classes))
	for k := range c {
		c[k].W = make([]float64, features)
	}
	return c
}

// Classes returns the number of classes.
func (c Classifier) Classes() int { return max(2, len(c)) }

// Index returns the index in c of a class's hyperplane, or None.
func (c Classifier) Index(class int) int { return class - (c.Classes() - len(c)) }

// Clone returns weights that share no memory with c. The clone of nil is nil.
func (c Classifier) Clone() Classifier {
	clone := slices.Clone(c)
	for k, h := range c {
		clone[k] = h.Clone()
	}
	return clone
}

// Finite reports whether all the weights and biases are finite.
func (c Classifier) Finite() bool {
	return !slices.ContainsFunc(c, func(h Hyperplane) bool { return !h.Finite() })
}

// Biased reports whether some bias is not 0.
func (c Classifier) Biased() bool {
	return slices.ContainsFunc(c, func(h Hyperplane) bool { return h.B != 0 })
}

// Scores is a row's score for each class.
type Scores []float64

// Score returns the scores of x, in the memory of into, which may be nil.
func (c Classifier) Score(into Scores, x []float64) Scores { return c.ScoreOf(into, Vector{Values: x}) }

// ScoreOf is Score for a row that may be sparse.
func (c Classifier) ScoreOf(into Scores, x Vector) Scores {
	into = append(into[:0], 0)[:c.Classes()-len(c)]
	for _, h := range c {
		into = append(into, h.ScoreOf(x))
	}
	return into
}

// Finite reports whether no score has overflowed.
func (s Scores) Finite() bool { return FirstNotFinite(s) < 0 }

// Predict is the definition of a prediction: the class with the highest score. A tie goes to the positive class of
// two, and to the first of more.
func (s Scores) Predict() int {
	if len(s) == 2 && s[1] >= 0 {
		return 1
	}
	return s.Rival(None)
}

// Rival returns the class other than own with the highest score, and the first on a tie.
func (s Scores) Rival(own int) int {
	rival := None
	for k, score := range s {
		if k != own && (rival == None || score > s[rival]) {
			rival = k
		}
	}
	return rival
}

// Lead returns how far a class's score is above its rival's. With two classes that is y*s.
func (s Scores) Lead(own int) float64 { return s[own] - s[s.Rival(own)] }

// Step is an update: Size*Z is added to the hyperplane with the index Raise, and taken from that with the index
// Lower. With two classes, one of the two is None.
type Step struct {
	Z            Hyperplane // a row, with a B of 1 if the bias is learned
	At           []int32    // the indices of Z's weights; nil if it has them all
	Size         float64
	Raise, Lower int
}

// Sign returns, with two classes, +1 if the step raises the one hyperplane and -1 if it lowers it.
func (s *Step) Sign() float64 { return float64(s.Raise - s.Lower) }

// Changes yields the index of each hyperplane that the step changes, and the multiple of Z that it gets.
func (s *Step) Changes(yield func(k int, size float64) bool) {
	if (s.Raise == None || yield(s.Raise, s.Size)) && s.Lower != None {
		yield(s.Lower, -s.Size)
	}
}

// Apply makes a step.
func (c Classifier) Apply(step *Step) {
	for k, size := range step.Changes {
		c[k].AddAt(size, step.Z, step.At)
	}
}
