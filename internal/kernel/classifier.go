package kernel

// Classifier is one hyperplane that tells class 0 from class 1, or one for each
// of more classes.
type Classifier []Weights

// NewClassifier returns zero weights for so many classes.
func NewClassifier(classes, features int) Classifier {
	c := make(Classifier, Planes(classes))
	for k := range c {
		c[k].W = make([]float64, features)
	}
	return c
}

// Planes returns the length of a Classifier for so many classes.
func Planes(classes int) int {
	if classes == 2 {
		return 1
	}
	return classes
}

// Clone returns weights that share no memory with c.
func (c Classifier) Clone() Classifier {
	clone := make(Classifier, len(c))
	for k, w := range c {
		clone[k] = w.Clone()
	}
	return clone
}

// CopyFrom overwrites c with weights of the same shape.
func (c Classifier) CopyFrom(other Classifier) {
	for k, w := range other {
		copy(c[k].W, w.W)
		c[k].B = w.B
	}
}

// Predict is the definition of a prediction. It leaves each hyperplane's score of
// x in scores, and reports whether they are all finite.
func (c Classifier) Predict(x, scores []float64) (class int, finite bool) {
	finite = true
	for k, w := range c {
		scores[k] = w.Score(x)
		if finite = finite && Finite(scores[k]); scores[k] > scores[class] {
			class = k
		}
	}
	if len(c) == 1 && scores[0] >= 0 {
		class = 1
	}
	return class, finite
}

// Rival returns the class other than own with the highest score, and the first on
// a tie.
func Rival(scores []float64, own int) int {
	rival := -1
	for k, s := range scores {
		if k != own && (rival < 0 || s > scores[rival]) {
			rival = k
		}
	}
	return rival
}
