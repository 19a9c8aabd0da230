package fewest

import (
	"cmp"
	"slices"
)

// This file finds the fewest errors by plain enumeration, in small integers and with none of the product's code.

// sample is a row's z, its label and its weight.
type sample struct {
	z        []int
	positive bool
	weight   int
}

// enumerate returns the least weight of errors over all w. Unless w scores every row 0, it is next to a ray on which all but
// one dimension of the rows score 0. Beside that ray the other rows keep their sides, and those can have any w of their own.
func enumerate(rows []sample) (least int) {
	for _, r := range rows {
		if !r.positive {
			least += r.weight
		}
	}
	rows, rank := independentColumns(rows)
	if rank == len(rows) {
		return 0
	}
	seen := map[[8]int]bool{}
	var choose func(chosen [][]int, from int)
	choose = func(chosen [][]int, from int) {
		if len(chosen) == rank-1 {
			if ray := rayThrough(chosen); !seen[ray] {
				seen[ray], least = true, min(least, besideRay(rows, ray[:rank], least))
			}
			return
		}
		for i := from; i < len(rows); i++ {
			choose(append(chosen, rows[i].z), i+1)
		}
	}
	if rank > 0 {
		choose(make([][]int, 0, rank), 0)
	}
	return least
}

// rayThrough returns the shortest w that scores some rows 0, by Cramer's rule, or zeros if they are dependent.
func rayThrough(rows [][]int) (normal [8]int) {
	var cells [8][8]int
	var minor [8][]int
	divisor := 0
	for j := range len(rows) + 1 {
		for i, z := range rows {
			minor[i] = append(append(cells[i][:0], z[:j]...), z[j+1:]...)
		}
		if rank, determinant := eliminate(minor[:len(rows)], func(int) {}); rank == len(rows) {
			normal[j] = (1 - j%2*2) * determinant
		}
		for rest := normal[j]; rest != 0; {
			divisor, rest = rest, divisor%rest
		}
	}
	for j := range normal {
		normal[j] /= cmp.Or(divisor, 1)
	}
	return normal
}

// besideRay returns the least weight of errors next to a ray or its opposite, or most if that is less.
func besideRay(rows []sample, normal []int, most int) int {
	var costs [2]int
	on := make([]sample, 0, 16)
	for _, r := range rows {
		score := 0
		for j, w := range normal {
			score += w * r.z[j]
		}
		switch {
		case score == 0:
			on = append(on, r)
		case score > 0 == r.positive:
			costs[0] += r.weight
		default:
			costs[1] += r.weight
		}
	}
	if len(on) == len(rows) || min(costs[0], costs[1]) >= most {
		return most
	}
	return min(costs[0], costs[1]) + enumerate(on)
}

// independentColumns returns the rows without the columns that depend on earlier ones, and how many are left.
func independentColumns(rows []sample) ([]sample, int) {
	var m [][]int
	for _, r := range rows {
		m = append(m, slices.Clone(r.z))
	}
	var pivots []int
	eliminate(m, func(j int) { pivots = append(pivots, j) })
	kept := slices.Clone(rows)
	for i, r := range rows {
		kept[i].z = nil
		for _, j := range pivots {
			kept[i].z = append(kept[i].z, r.z[j])
		}
	}
	return kept, len(pivots)
}

// eliminate is Bareiss's method. It tells of each pivot column, and returns the determinant if m is square and has one.
func eliminate(m [][]int, pivot func(column int)) (rank, determinant int) {
	last, sign := 1, 1
	for j := 0; rank < len(m) && j < len(m[0]); j++ {
		k := rank
		i := slices.IndexFunc(m[k:], func(row []int) bool { return row[j] != 0 })
		if i < 0 {
			continue
		} else if i > 0 {
			m[k], m[k+i], sign = m[k+i], m[k], -sign
		}
		for _, row := range m[k+1:] {
			for c := len(row) - 1; c >= j; c-- {
				row[c] = (row[c]*m[k][j] - row[j]*m[k][c]) / last
			}
		}
		pivot(j)
		rank, last = rank+1, m[k][j]
	}
	return rank, sign * last
}
