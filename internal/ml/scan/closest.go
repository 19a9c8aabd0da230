package scan

import (
	"context"
	"math"
)

// Closest returns a few of some rows, among which is the one with the least lead and every mistake. It returns them all
// unless the scanner has packed them, and so can pass over them far sooner than they could be scored.
func Closest(ctx context.Context, scanner Scanner, rows []int32) (closest []int32, _ error) {
	s, sparse := scanner.(*sparseScanner)
	if !sparse || s.packed == nil {
		return rows, nil
	}
	least := math.MaxFloat64
	for visit := 0; ; visit++ {
		var err error
		if visit, err = s.Next(ctx, rows, visit, Trigger{MinScore: max(0, least)}); err != nil || visit == len(rows) {
			return closest, err
		}
		row := rows[visit]
		closest, least = append(closest, row), min(least, float64(s.Y[row])*s.weights[0].ScoreOf(s.X.Vector(int(row))))
	}
}
