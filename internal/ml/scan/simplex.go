package scan

import (
	"math"
	"slices"
)

// The loops of the simplex method. They only propose, so their last bits may differ between CPUs.

// simplexLoops is a back end's.
type simplexLoops struct {
	// cheapest returns the least of 0 and the reduced costs, with its column's number for its low 32 bits.
	cheapest func(blocks, costs, prices []float64) float64
	addOuter func(rows, times, row []float64)
}

const blockColumns = 32

// Columns is the matrix of a linear program, in blocks for pricing. It never changes.
type Columns struct {
	blocks []float64
	rows   int
}

// NewColumns returns n columns of so many rows. entry gives a value.
func NewColumns(n, rows int, entry func(column, row int) float64) *Columns {
	c := &Columns{make([]float64, (n+blockColumns-1)/blockColumns*blockColumns*rows), rows}
	for column := range n {
		for row := range rows {
			c.blocks[c.index(column)+row*blockColumns] = entry(column, row)
		}
	}
	return c
}

func (c *Columns) index(column int) int {
	return column/blockColumns*blockColumns*c.rows + column%blockColumns
}

// Len returns the number of columns, with some of zeros at the end.
func (c *Columns) Len() int { return len(c.blocks) / c.rows }

// Copy puts a column in into.
func (c *Columns) Copy(into []float64, column int) {
	values := c.blocks[c.index(column):]
	for row := range into[:c.rows] {
		into[row] = values[row*blockColumns]
	}
}

// Cheapest returns about the column whose cost less its product with prices is least, and that value, if it is negative.
// There are [Columns.Len] costs.
func (c *Columns) Cheapest(costs, prices []float64) (column int, reduced float64) {
	reduced = chosen.cheapest(c.blocks, costs[:c.Len()], prices[:c.rows])
	return int(uint32(math.Float64bits(reduced))), reduced
}

func cheapestGo(blocks, costs, prices []float64) (least float64) {
	for column := 0; column < len(costs); column += 4 {
		values := blocks[column/blockColumns*blockColumns*len(prices)+column%blockColumns:]
		s0, s1, s2, s3 := costs[column], costs[column+1], costs[column+2], costs[column+3]
		for row, price := range prices {
			v := (*[4]float64)(values[row*blockColumns:])
			s0, s1, s2, s3 = s0-price*v[0], s1-price*v[1], s2-price*v[2], s3-price*v[3]
		}
		for k, sum := range [...]float64{s0, s1, s2, s3} {
			if sum < least {
				least = math.Float64frombits(math.Float64bits(sum)&^math.MaxUint32 | uint64(column+k))
			}
		}
	}
	return least
}

// Padded returns the least length from n on that [AddOuter] and [Combine] take for a row.
func Padded(n int) int { return inVectors(n + widest - 1) }

// AddOuter adds times[i]*row to each row i of a matrix. There is at least one.
func AddOuter(rows, times, row []float64) { chosen.addOuter(rows[:len(times)*len(row)], times, row) }

func addOuterGo(rows, times, row []float64) {
	for i, size := range times {
		addMultipleGo(rows[i*len(row):][:len(row)], row, size)
	}
}

// Combine sets sums to the sum of times[i] * the row at indices[i] of a matrix, which has a spare row at its end.
func Combine(sums, rows []float64, indices []int32, times []float64) {
	_ = rows[(int(slices.Max(indices))+2)*len(sums)-1]
	clear(sums)
	chosen.sumRows(sums, rows, indices, times[:len(indices)])
}
