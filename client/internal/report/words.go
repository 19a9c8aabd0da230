package report

import (
	"fmt"
	"strconv"

	"github.com/dustin/go-humanize"

	"github.com/perceptron/perceptron/client/internal/numbers"
)

func plural(n int64, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return humanize.Comma(n) + " " + noun
}

// outOf writes "3 of 150 (2%)".
func outOf(part, whole int64) string {
	if part == 0 || part == whole {
		return humanize.Comma(part) + " of " + humanize.Comma(whole)
	}
	return fmt.Sprintf("%s of %s (%.3g%%)", humanize.Comma(part), humanize.Comma(whole), 100*float64(part)/float64(whole))
}

func percent(share float64) string { return fmt.Sprintf("%.3g%%", 100*share) }

// brief writes a number for reading, and precise one that reads back as the same bits.
func brief(v float64) string   { return strconv.FormatFloat(v, 'g', 5, 64) }
func precise(v float64) string { return string(numbers.AppendFloat(nil, v)) }

func briefIfSet(v *float64) string {
	if v == nil {
		return "-"
	}
	return brief(*v)
}
