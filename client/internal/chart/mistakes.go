package chart

import (
	"cmp"
	"slices"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg/draw"

	pb "github.com/perceptron/perceptron/proto/perceptron/v1"
)

// mistakes draws the mistakes by epoch, and the pocket's staircase. A weighted pocket's plain errors can rise, so its
// weighted ones are drawn too, in rows of the mean weight.
func (r *Run) mistakes() *figure {
	weighted, unit := r.meanWeight > 0, "rows"
	if weighted {
		unit = "rows, with their weights scaled to a mean of 1"
	}
	f := newFigure(r.final.title, "epoch", unit)
	var mistakes, errors plotter.XYs
	for _, e := range r.epochs.Items() {
		mistakes = append(mistakes, plotter.XY{X: float64(e.GetEpoch()), Y: float64(e.GetMistakes())})
		if e.Errors != nil {
			errors = append(errors, plotter.XY{X: float64(e.GetEpoch()), Y: float64(e.GetErrors())})
		}
	}
	f.addKey("mistakes in the epoch", f.line(mistakes, pen(colour(0), 1)))
	if len(mistakes) < 50 {
		f.dots(mistakes, glyph(0, 3))
	}
	if errors != nil {
		f.addKey("errors after it", f.line(errors, dashed(pen(colour(2), 1))))
	}
	end := max(f.X.Max, 1)
	if stairs := r.pockets.Items(); len(stairs) > 0 {
		last := stairs[len(stairs)-1]
		end = max(end, last.epoch)
		staircase := func(name string, style draw.LineStyle, height func(stair) float64) {
			var corners plotter.XYs
			for _, s := range stairs {
				corners = append(corners, plotter.XY{X: s.epoch, Y: height(s)})
			}
			line := f.line(append(corners, plotter.XY{X: end, Y: height(last)}), style)
			line.StepStyle = plotter.PostStep
			f.addKey(name, line)
		}
		staircase("errors in the pocket", pen(colour(1), 2), func(s stair) float64 { return s.errors })
		if weighted {
			staircase("the same by weight", pen(colour(3), 2), func(s stair) float64 { return s.weightedErrors / r.meanWeight })
		}
	}
	shown := r.drawRefining(f, end)
	f.show(window{max: plotter.XY{X: shown, Y: 1.05 * max(f.Y.Max, 1)}})
	f.X.Tick.Marker = plot.TickerFunc(func(low, _ float64) []plot.Tick { return ticks{whole: true}.Ticks(low, end) })
	f.Y.Tick.Marker = ticks{whole: true}
	return f
}

// drawRefining draws the steps of --refine to the right of the last epoch, and returns where they end.
func (r *Run) drawRefining(f *figure, lastEpoch float64) (end float64) {
	steps, unit := r.refining.Items(), cmp.Or(r.meanWeight, 1)
	if len(steps) == 0 {
		return lastEpoch
	}
	var costs, bounds plotter.XYs
	for i, s := range append(steps, r.proof) {
		end = lastEpoch * (1 + 0.5*float64(i)/float64(len(steps)))
		costs, bounds = append(costs, plotter.XY{X: end, Y: s.cost / unit}), append(bounds, plotter.XY{X: end, Y: s.bound / unit})
	}
	f.X.Label.Text = "epoch, and then the steps of --refine"
	f.line(plotter.XYs{{X: lastEpoch}, {X: lastEpoch, Y: 1.05 * max(f.Y.Max, 1)}}, pen(grey, 0.7))
	falling, rising := f.line(costs, pen(colour(5), 2)), f.line(bounds, dashed(pen(ink, 1.5)))
	falling.StepStyle, rising.StepStyle = plotter.PostStep, plotter.PostStep
	f.addKey("the fewest found", falling)
	f.addKey("the lower bound", rising)
	return end
}

// errorRates draws those of a model that is learning, by its rows.
func (r *Run) errorRates() *figure {
	tallies := slices.SortedStableFunc(slices.Values(r.tallies.Items()), func(a, b *pb.Tally) int { return cmp.Compare(a.GetRows(), b.GetRows()) })
	f := newFigure("Errors, each row predicted before it was learned from", "rows", "% of the rows")
	var overall, recent plotter.XYs
	for _, t := range tallies {
		overall = append(overall, plotter.XY{X: float64(t.GetRows()), Y: 100 * t.GetErrorRate()})
		recent = append(recent, plotter.XY{X: float64(t.GetRows()), Y: 100 * t.GetRecentErrorRate()})
	}
	f.addKey("of the last 1,000", f.line(recent, pen(colour(0), 1)))
	f.addKey("of all", f.line(overall, pen(colour(1), 2)))
	shown := window{max: plotter.XY{X: max(f.X.Max, 1), Y: 1.05 * max(f.Y.Max, 1)}}
	if len(overall) > 0 {
		shown.min.X = min(overall[0].X, shown.max.X-1)
	}
	f.show(shown)
	f.X.Tick.Marker = ticks{whole: true}
	return f
}
