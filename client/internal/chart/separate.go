package chart

import (
	"cmp"
	"io"
	"slices"

	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg/draw"

	"github.com/perceptron/perceptron/client/internal/report"
	"github.com/perceptron/perceptron/internal/label"
	"github.com/perceptron/perceptron/internal/ml/linear"
	pb "github.com/perceptron/perceptron/proto/perceptron/v1"
)

// Separate draws a verdict on rows of two features: the margin, or the hulls and their common point.
func Separate(out io.Writer, format Format, rows Rows, request *pb.SeparateRequest, response *pb.SeparateResponse) error {
	if response.GetModel().GetSparse() != nil {
		return errLarge
	} else if !rows.areFeatures(response.GetEncodings()) {
		return errEncoded
	}
	classes := response.GetClasses()
	labeling := label.Labeling{Classes: classes, Case: label.Case(request.GetDataset().GetLabelCase())}
	labeling.AgainstRest = request.GetDataset().GetPositive() != "" && classes[0] == label.OneAgainstRest(classes[1], labeling.Case).Classes[0]
	present := rows.present(labeling, nil)
	lift, err := liftOf(rows.Features, request.GetDegree(), nil, response.GetRadial())
	if err != nil {
		return err
	}
	p, err := newFeatureSpace(present, labeling, lift)
	if err != nil {
		return err
	}
	f := p.figure(report.Verdict(response))
	if response.GetModel() != nil {
		w := classifier(response.GetModel())
		p.shade(f, w)
		f.addKey("boundary", p.contour(f, w[0], 0, pen(ink, 2)))
		level := response.GetMargin() / linear.NormOf(w[0].W).Distance(1)
		p.contour(f, w[0], -level, pen(grey, 0.8))
		f.addKey("margin", p.contour(f, w[0], level, pen(grey, 0.8)))
	}
	// With monomials or bumps, or without a bias, the proof is not about these hulls.
	witness, flat := response.GetWitness(), !lift.Lifts() && !request.GetNoBias()
	for k := 0; witness != nil && flat && k < 2; k++ {
		points := where(p.all, func(i int) bool { return labeling.Find(present.Labels[i]) == k })
		fill := colour(k)
		fill.A = 45
		f.area(convexHull(points), fill, pen(colour(k), 1.2))
	}
	p.drawRows(f)
	if witness != nil {
		var points plotter.XYs
		for _, row := range witness.GetRows() {
			points = append(points, rows.point(int(row)))
		}
		f.addKey("row of the witness", f.dots(points, ring(ink, 6)))
		if flat {
			common := plotter.XYs{{X: witness.GetPoint()[0], Y: witness.GetPoint()[1]}}
			for _, point := range points {
				f.line(plotter.XYs{common[0], point}, pen(ink, 0.7))
			}
			f.addKey("common point", f.dots(common, draw.GlyphStyle{Color: red, Shape: draw.BoxGlyph{}, Radius: 4}))
		}
	}
	f.show(p.window)
	return f.write(out, format)
}

// convexHull is Andrew's monotone chain. It sorts points.
func convexHull(points plotter.XYs) (hull plotter.XYs) {
	slices.SortFunc(points, func(a, b plotter.XY) int { return cmp.Or(cmp.Compare(a.X, b.X), cmp.Compare(a.Y, b.Y)) })
	for range 2 {
		var chain plotter.XYs
		for _, c := range points {
			for n := len(chain); n >= 2; n-- {
				if a, b := chain[n-2], chain[n-1]; (b.X-a.X)*(c.Y-a.Y) > (b.Y-a.Y)*(c.X-a.X) {
					break
				}
				chain = chain[:n-1]
			}
			chain = append(chain, c)
		}
		hull = append(hull, chain...)
		slices.Reverse(points)
	}
	return hull
}
