package feature

import "slices"

// median returns the middle of some values, or the mean of the middle two. It reorders them.
func median(values []float64) float64 {
	half := len(values) / 2
	upper := nth(values, half)
	if len(values)%2 == 1 {
		return upper + 0 // Adding zero turns -0 into 0.
	}
	lower := slices.Max(values[:half])
	if lower == upper {
		return upper + 0
	}
	return lower/2 + upper/2
}

// nth is quickselect. It moves the n-th least value to its place, with none greater before it, and returns it.
func nth(values []float64, n int) float64 {
	const short, mostRounds = 16, 64 // Past that many, the pivots have been bad, and sorting is safe.
	for round := 0; len(values) > short && round < mostRounds; round++ {
		a, b, c := values[len(values)/4], values[len(values)/2], values[len(values)*3/4]
		pivot := max(min(a, b), min(max(a, b), c))
		below := partition(values, func(v float64) bool { return v < pivot })
		if n < below {
			values = values[:below]
			continue
		}
		values, n = values[below:], n-below
		if below == 0 {
			equal := partition(values, func(v float64) bool { return v == pivot })
			if n < equal {
				return pivot
			}
			values, n = values[equal:], n-equal
		}
	}
	slices.Sort(values)
	return values[n]
}

// partition moves the values that pass a test to the front, and counts them. It swaps every one, which spares a branch
// that cannot be predicted.
func partition(values []float64, passes func(float64) bool) (count int) {
	for i, v := range values {
		values[i], values[count] = values[count], v
		step := 0
		if passes(v) {
			step = 1
		}
		count += step
	}
	return count
}
