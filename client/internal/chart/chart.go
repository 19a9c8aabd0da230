// Package chart draws the textbook's pictures from the public stream, in memory that does not grow
// with the length of a run.
package chart

import (
	"cmp"
	"errors"
	"fmt"
	"image/color"
	"io"
	"math"
	"path/filepath"
	"strings"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/vgimg"
	"gonum.org/v1/plot/vg/vgsvg"

	"github.com/perceptron/perceptron/client/internal/report"
)

// Format is a kind of picture file.
type Format string

// The formats.
const (
	PNG  Format = ".png"
	SVG  Format = ".svg"
	GIF  Format = ".gif"  // animated
	HTML Format = ".html" // a player, which package web writes
)

// FormatOf returns the format that a file's name asks for.
func FormatOf(path string) (Format, error) {
	format := Format(strings.ToLower(filepath.Ext(path)))
	if format != PNG && format != SVG && format != GIF && format != HTML {
		return "", fmt.Errorf("%s does not end in .png, .svg, .gif or .html", path)
	}
	return format, nil
}

const (
	width, height = 7.5 * vg.Inch, 5 * vg.Inch
	// legendWidth is a margin at the right, where a legend hides no row.
	legendWidth = 1.85 * vg.Inch
	longestName = 22
)

// The colours of Okabe and Ito, which readers with colour blindness can tell apart.
var (
	colours = []color.NRGBA{
		{0, 114, 178, 255}, {230, 159, 0, 255}, {0, 158, 115, 255}, {204, 121, 167, 255},
		{86, 180, 233, 255}, {213, 94, 0, 255}, {130, 130, 130, 255},
	}
	ink, grey, red = color.NRGBA{20, 20, 20, 255}, color.NRGBA{130, 130, 130, 255}, color.NRGBA{200, 0, 0, 255}
	shapes         = []draw.GlyphDrawer{
		draw.CircleGlyph{}, draw.PyramidGlyph{}, draw.BoxGlyph{}, draw.CrossGlyph{}, draw.PlusGlyph{}, draw.TriangleGlyph{},
	}
)

func colour(k int) color.NRGBA { return colours[k%len(colours)] }

// glyph marks class k. There is one shape fewer than there are colours, so 42 classes all differ.
func glyph(k int, radius vg.Length) draw.GlyphStyle {
	return draw.GlyphStyle{Color: colour(k), Shape: shapes[k%len(shapes)], Radius: radius}
}

func ring(c color.Color, radius vg.Length) draw.GlyphStyle {
	return draw.GlyphStyle{Color: c, Shape: draw.RingGlyph{}, Radius: radius}
}

func disc(c color.Color, radius vg.Length) draw.GlyphStyle {
	return draw.GlyphStyle{Color: c, Shape: draw.CircleGlyph{}, Radius: radius}
}

// tint mixes c with white. share is the part that is c.
func tint(c color.NRGBA, share float64) color.NRGBA {
	mix := func(v uint8) uint8 { return uint8(255 - share*float64(255-v)) }
	return color.NRGBA{mix(c.R), mix(c.G), mix(c.B), 255}
}

func pen(c color.Color, points float64) draw.LineStyle {
	return draw.LineStyle{Color: c, Width: vg.Points(points)}
}

func dashed(style draw.LineStyle) draw.LineStyle {
	style.Dashes = []vg.Length{vg.Points(4), vg.Points(3)}
	return style
}

// figure is a plot, with a legend of bounded length.
type figure struct {
	*plot.Plot
	legend  plot.Legend
	entries int
}

// newFigure takes any text as plain text.
func newFigure(title, x, y string) *figure {
	f := &figure{Plot: plot.New(), legend: plot.NewLegend()}
	f.Title.Text, f.X.Label.Text, f.Y.Label.Text = report.Clip(title, 80), report.Clip(x, 60), report.Clip(y, 60)
	f.Title.Padding, f.legend.Top, f.legend.Left, f.legend.Padding = vg.Points(8), true, true, vg.Points(6)
	f.X.Tick.Marker, f.Y.Tick.Marker = ticks{}, ticks{}
	for _, style := range []*draw.TextStyle{
		&f.Title.TextStyle, &f.X.Label.TextStyle, &f.Y.Label.TextStyle,
		&f.X.Tick.Label, &f.Y.Tick.Label, &f.legend.TextStyle,
	} {
		style.Font.Variant = "Sans"
	}
	f.legend.TextStyle.Font = font.From(f.legend.TextStyle.Font, vg.Points(9))
	return f
}

// addKey adds an entry to the legend, while there is room.
func (f *figure) addKey(label string, thumbnails ...plot.Thumbnailer) {
	const most = 20
	f.entries++
	if label != "" && f.entries <= most {
		f.legend.Add(report.Clip(label, longestName), thumbnails...)
	}
}

// add draws p unless it has no points. It returns p, for the legend.
func add[P plot.Plotter](f *figure, p P, points plotter.XYs) P {
	if len(points) > 0 {
		f.Add(p)
	}
	return p
}

func (f *figure) line(points plotter.XYs, style draw.LineStyle) *plotter.Line {
	return add(f, &plotter.Line{XYs: points, LineStyle: style}, points)
}

func (f *figure) dots(points plotter.XYs, style draw.GlyphStyle) *plotter.Scatter {
	return add(f, &plotter.Scatter{XYs: points, GlyphStyle: style}, points)
}

func (f *figure) area(points plotter.XYs, fill color.Color, outline draw.LineStyle) *plotter.Polygon {
	return add(f, &plotter.Polygon{XYs: []plotter.XYs{points}, Color: fill, LineStyle: outline}, points)
}

func (f *figure) drawOn(surface vg.CanvasSizer) {
	margin := vg.Points(10)
	canvas := draw.Crop(draw.New(surface), margin, 0, margin, -margin)
	f.Draw(draw.Crop(canvas, 0, -legendWidth, 0, 0))
	f.legend.Draw(draw.Crop(canvas, width-legendWidth, 0, 0, -3*margin))
}

func (f *figure) raster(dpi int, fonts *fontSet) *vgimg.Canvas {
	for style, room := range map[*draw.TextStyle]vg.Length{
		&f.Title.TextStyle:   width - legendWidth - vg.Points(10),
		&f.X.Label.TextStyle: width - legendWidth - vg.Inch,
		&f.Y.Label.TextStyle: height - vg.Inch,
		&f.legend.TextStyle:  legendWidth - vg.Points(35),
	} {
		style.Handler = rasterText{plot.DefaultTextHandler, fonts, room}
	}
	canvas := vgimg.NewWith(vgimg.UseWH(width, height), vgimg.UseDPI(dpi))
	f.drawOn(canvas)
	return canvas
}

func (f *figure) write(out io.Writer, format Format) (err error) {
	if format == SVG {
		canvas := vgsvg.New(width, height)
		canvas.SetColor(color.White)
		canvas.Fill(vg.Rectangle{Max: vg.Point{X: width, Y: height}}.Path())
		f.drawOn(canvas)
		_, err = canvas.WriteTo(out)
		return err
	}
	_, err = vgimg.PngCanvas{Canvas: f.raster(128, newFontSet(installedFonts))}.WriteTo(out)
	return err
}

// window is the part of the plane that a picture shows.
type window struct{ min, max plotter.XY }

// around returns a window that holds points with some room to spare.
func around(points plotter.XYs) (window, error) {
	var w window
	w.min.X, w.max.X, w.min.Y, w.max.Y = plotter.XYRange(points)
	widen := func(low, high *float64) bool {
		size := max(math.Abs(*low), math.Abs(*high))
		room := max(0.08*(*high-*low), 1e-10*size, 1e-290)
		if *low == *high {
			room = cmp.Or(size/2, 1)
		}
		*low, *high = *low-room, *high+room
		return size < 1e300
	}
	if !widen(&w.min.X, &w.max.X) || !widen(&w.min.Y, &w.max.Y) {
		return w, errors.New("the numbers are too large to draw")
	}
	return w, nil
}

// at returns the point that is these shares of the way across and up.
func (w window) at(across, up float64) plotter.XY {
	return plotter.XY{X: w.min.X + across*(w.max.X-w.min.X), Y: w.min.Y + up*(w.max.Y-w.min.Y)}
}

func (f *figure) show(w window) {
	f.X.Min, f.X.Max, f.Y.Min, f.Y.Max = w.min.X, w.max.X, w.min.Y, w.max.Y
}
