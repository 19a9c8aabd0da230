package chart

import (
	"fmt"
	"math"
	"strconv"

	"gonum.org/v1/plot"
)

// ticks labels a few multiples of 1, 2 or 5 times a power of ten. gonum's own ticks often label only two
// values, and fail on numbers that are very large or very small.
type ticks struct {
	whole bool // the axis is a count
}

func (t ticks) Ticks(low, high float64) (marks []plot.Tick) {
	most := 7.0
	if size := max(-low, high); size > 1e4*(high-low) || size >= 1e6 || size < 1e-3 {
		most = 4 // Their labels are long.
	}
	step := math.Pow10(int(math.Floor(math.Log10((high - low) / most))))
	for _, factor := range []float64{2, 2.5, 2} {
		if (high-low)/step > most {
			step *= factor
		}
	}
	if t.whole {
		step = max(step, 1)
	}
	for i := range int(most) + 1 {
		if value := (math.Ceil(low/step)+float64(i))*step + 0; value <= high {
			marks = append(marks, plot.Tick{Value: value, Label: strconv.FormatFloat(value, 'g', 12, 64)})
		}
	}
	return marks
}

// powers labels an axis that holds logarithms.
func powers(low, high float64) []plot.Tick {
	marks := ticks{whole: true}.Ticks(low, high)
	for i, mark := range marks {
		marks[i].Label = fmt.Sprintf("1e%.0f", mark.Value)
		if math.Abs(mark.Value) < 5 {
			marks[i].Label = fmt.Sprint(math.Pow10(int(mark.Value)))
		}
	}
	return marks
}
