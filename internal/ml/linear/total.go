package linear

// Total adds up numbers that are not negative, and keeps what each addition rounds away. So its value is the true
// sum, rounded once and the same in any order, unless the numbers span over 2^53 / count^2.
type Total struct{ sum, lost float64 }

// Add adds v.
func (t *Total) Add(v float64) {
	sum := t.sum + v
	t.sum, t.lost = sum, t.lost+(min(t.sum, v)-(sum-max(t.sum, v)))
}

// Value returns the sum, which is not finite if it has overflowed.
func (t Total) Value() float64 { return t.sum + t.lost }
