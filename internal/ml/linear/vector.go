package linear

import "slices"

// Vector is a row. A sparse one lists only some values, and the rest are 0. Leaving those out of a score or an update
// changes none of its bits.
type Vector struct {
	Indices []int32 // of the values; nil if the row is dense
	Values  []float64
}

// Index returns the feature of the i-th value.
func (v Vector) Index(i int) int {
	if v.Indices == nil {
		return i
	}
	return int(v.Indices[i])
}

// Dense returns the values of a row of so many features, in the memory of into, which may be nil.
func (v Vector) Dense(into []float64, features int) []float64 {
	into = slices.Grow(into[:0], features)[:features]
	clear(into)
	Scatter(into, v.Values, v.Indices)
	return into
}

// Renumber returns a sparse row with each index j changed to positions[j], and without those for which that is
// negative. It uses the memory of into.
func (v Vector) Renumber(into Vector, positions []int32) Vector {
	into = into.Emptied()
	for i, j := range v.Indices {
		if position := positions[j]; position >= 0 {
			into.Indices, into.Values = append(into.Indices, position), append(into.Values, v.Values[i])
		}
	}
	return into.Sorted()
}

// Listing returns a sparse row with a 0 at those of some rising indices that v lacks. It uses the memory of into.
func (v Vector) Listing(into Vector, indices []int32) Vector {
	into = into.Emptied()
	for i := 0; i < len(v.Indices) || len(indices) > 0; {
		if i == len(v.Indices) || len(indices) > 0 && indices[0] < v.Indices[i] {
			into.Indices, into.Values, indices = append(into.Indices, indices[0]), append(into.Values, 0), indices[1:]
			continue
		}
		if len(indices) > 0 && indices[0] == v.Indices[i] {
			indices = indices[1:]
		}
		into.Indices, into.Values = append(into.Indices, v.Indices[i]), append(into.Values, v.Values[i])
		i++
	}
	return into
}

// Without returns a sparse row that lacks the values at an index. It uses the memory of into.
func (v Vector) Without(into Vector, index int32) Vector {
	into = into.Emptied()
	for i, j := range v.Indices {
		if j != index {
			into.Indices, into.Values = append(into.Indices, j), append(into.Values, v.Values[i])
		}
	}
	return into
}

// Emptied returns a sparse row with no values, in the memory of v.
func (v Vector) Emptied() Vector {
	if v.Indices == nil {
		v.Indices = []int32{}
	}
	return Vector{v.Indices[:0], v.Values[:0]}
}

// Sorted returns v if its indices, which are not negative, are in order, and otherwise a sorted copy.
func (v Vector) Sorted() Vector {
	if slices.IsSorted(v.Indices) {
		return v
	}
	keys := make([]uint64, len(v.Indices))
	for i, j := range v.Indices {
		keys[i] = uint64(j)<<32 | uint64(i)
	}
	keys = sortByHighHalf(keys)
	sorted := Vector{make([]int32, len(keys)), make([]float64, len(keys))}
	for i, key := range keys {
		sorted.Indices[i], sorted.Values[i] = int32(key>>32), v.Values[uint32(key)]
	}
	return sorted
}

// sortByHighHalf is a radix sort, for long lists. It is several times as fast as one that compares.
func sortByHighHalf(keys []uint64) []uint64 {
	const digitBits, short = 11, 512
	if len(keys) < short {
		slices.Sort(keys)
		return keys
	}
	spare := make([]uint64, len(keys))
	for shift, highest := 32, slices.Max(keys); highest>>shift != 0; shift += digitBits {
		var places [1<<digitBits + 1]int
		for _, key := range keys {
			places[key>>shift%(1<<digitBits)+1]++
		}
		for digit := range 1 << digitBits {
			places[digit+1] += places[digit]
		}
		for _, key := range keys {
			place := &places[key>>shift%(1<<digitBits)]
			spare[*place] = key
			*place++
		}
		keys, spare = spare, keys
	}
	return keys
}

// Gather returns the values at some indices, or all of them if at is nil, in the memory of into.
func Gather(into, values []float64, at []int32) []float64 {
	if into = into[:0]; at == nil {
		return append(into, values...)
	}
	for _, j := range at {
		into = append(into, values[j])
	}
	return into
}

// Scatter is the inverse of Gather: it writes gathered values back.
func Scatter(values, gathered []float64, at []int32) {
	if at == nil {
		copy(values, gathered)
	}
	for i, j := range at {
		values[j] = gathered[i]
	}
}
