package chart

import (
	"cmp"
	"image"
	"image/color"
	"math"
	"slices"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/perceptron/perceptron/internal/label"
	"github.com/perceptron/perceptron/internal/ml/feature"
	"github.com/perceptron/perceptron/internal/ml/linear"
)

// Rows is the data behind a picture.
type Rows struct {
	Features []string
	X        [][]float64
	Labels   []string
}

// mostRows is as many as can be told apart. Of more, an even sample is drawn.
const mostRows = 4000

// plane is rows of two features, with their classes under some model.
type plane struct {
	window
	names   []string
	classes []string
	points  plotter.XYs
	class   []int
	lift    *feature.Map
}

func newPlane(rows Rows, labeling label.Labeling, degree int) (*plane, error) {
	p := &plane{names: rows.Features, classes: labeling.Classes}
	var all plotter.XYs
	for i, x := range rows.X {
		if all = append(all, plotter.XY{X: x[0], Y: x[1]}); i%(1+(len(rows.X)-1)/mostRows) == 0 {
			p.points, p.class = append(p.points, all[i]), append(p.class, labeling.Find(rows.Labels[i]))
		}
	}
	var windowErr, liftErr error
	p.window, windowErr = around(all)
	p.lift, liftErr = feature.NewMap(rows.Features, degree)
	return p, cmp.Or(windowErr, liftErr)
}

func (p *plane) figure(title string) *figure { return newFigure(title, p.names[0], p.names[1]) }

// predictor returns the class and the scores of a point. The scores are valid until the next call.
func (p *plane) predictor(c linear.Classifier) func(plotter.XY) (int, []float64) {
	var lifted []float64
	var scores linear.Scores
	return func(at plotter.XY) (int, []float64) {
		lifted = p.lift.Apply(lifted, []float64{at.X, at.Y}, nil)
		scores = c.Score(scores, lifted)
		return scores.Predict(), scores
	}
}

func (p *plane) pointsOf(class int) (points plotter.XYs) {
	for i, point := range p.points {
		if p.class[i] == class {
			points = append(points, point)
		}
	}
	return points
}

func (p *plane) drawRows(f *figure) {
	for k, class := range p.classes {
		style := glyph(k)
		if len(p.points) > 500 {
			style.Radius /= 2
		}
		f.name(class, f.dots(p.pointsOf(k), style))
	}
}

func ring(c color.Color, radius float64) draw.GlyphStyle {
	return draw.GlyphStyle{Color: c, Shape: draw.RingGlyph{}, Radius: vg.Points(radius)}
}

func (p *plane) markErrors(f *figure, c linear.Classifier) {
	var wrong plotter.XYs
	predict := p.predictor(c)
	for i, point := range p.points {
		if class, _ := predict(point); class != p.class[i] {
			wrong = append(wrong, point)
		}
	}
	style := ring(red, 6)
	if len(p.points) > 500 {
		style.Radius /= 2
	}
	f.name("error", f.dots(wrong, style))
}

// shade tints each place by the class that c gives it.
func (p *plane) shade(f *figure, c linear.Classifier) {
	const pixels = 480
	picture, predict := image.NewNRGBA(image.Rect(0, 0, pixels, pixels)), p.predictor(c)
	for i := range pixels {
		for j := range pixels {
			class, _ := predict(p.at((float64(i)+0.5)/pixels, 1-(float64(j)+0.5)/pixels))
			picture.SetNRGBA(i, j, tint(colour(class), regionTint))
		}
	}
	f.Add(plotter.NewImage(picture, p.min.X, p.min.Y, p.max.X, p.max.Y))
}

const regionTint = 0.14

// contour draws the curve on which w's score is level, by marching squares. A straight one needs
// only one square.
func (p *plane) contour(f *figure, w linear.Hyperplane, level float64, style draw.LineStyle) plot.Thumbnailer {
	cells := 1
	if p.lift.Degree > 1 {
		cells = 90
	}
	predict := p.predictor(linear.Classifier{w})
	type corner struct {
		plotter.XY
		height float64
	}
	grid := make([]corner, (cells+1)*(cells+1))
	for n := range grid {
		at := p.at(float64(n%(cells+1))/float64(cells), float64(n/(cells+1))/float64(cells))
		_, scores := predict(at)
		grid[n] = corner{at, scores[1] - level}
	}
	s := segments{style: style}
	for cell := range cells * cells {
		n := cell + cell/cells
		square := [...]corner{grid[n], grid[n+1], grid[n+cells+2], grid[n+cells+1]}
		var crossings plotter.XYs
		for i, a := range square {
			b := square[(i+1)%4]
			if t := a.height / (a.height - b.height); (a.height >= 0) != (b.height >= 0) && !math.IsNaN(t) {
				crossings = append(crossings, plotter.XY{X: a.X + t*(b.X-a.X), Y: a.Y + t*(b.Y-a.Y)})
			}
		}
		s.ends = append(s.ends, crossings[:len(crossings)/2*2]...)
	}
	f.Add(s)
	return &plotter.Line{LineStyle: style}
}

// segments draws a line between each pair of ends, all in one stroke.
type segments struct {
	ends  plotter.XYs
	style draw.LineStyle
}

func (s segments) Plot(c draw.Canvas, p *plot.Plot) {
	x, y := p.Transforms(&c)
	var path vg.Path
	for pair := range slices.Chunk(s.ends, 2) {
		path.Move(vg.Point{X: x(pair[0].X), Y: y(pair[0].Y)})
		path.Line(vg.Point{X: x(pair[1].X), Y: y(pair[1].Y)})
	}
	if len(path) > 0 {
		c.SetLineStyle(s.style)
		c.Stroke(path)
	}
}

// boundary draws the last of steps, with some of those before it fading behind.
func (p *plane) boundary(title string, steps []step, fading int) *figure {
	f, last := p.figure(title), steps[len(steps)-1]
	if p.shade(f, last.weights); len(p.classes) == 2 {
		earlier := steps[max(0, len(steps)-1-fading) : len(steps)-1]
		for i, s := range earlier {
			faded := ink
			faded.A = uint8(20 + 90*(i+1)/len(earlier))
			p.contour(f, s.weights[0], 0, pen(faded, 0.7))
		}
		f.name("boundary", p.contour(f, last.weights[0], 0, pen(ink, 2)))
		f.name("earlier boundaries", &plotter.Line{LineStyle: pen(tint(ink, 0.4), 0.7)})
	}
	p.drawRows(f)
	p.markErrors(f, last.weights)
	if last.cause != nil {
		f.name("row that caused it", f.dots(plotter.XYs{*last.cause}, draw.GlyphStyle{Color: ink, Shape: draw.SquareGlyph{}, Radius: vg.Points(7.5)}))
	}
	f.show(p.window)
	return f
}
