package chart

import (
	"fmt"
	"slices"
	"unicode"

	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"
)

// rasterText draws one line of plain text into pixels, where no viewer can supply a missing character. One that the
// built-in font lacks comes from another font, or else is spelled as U+82B1.
type rasterText struct {
	text.Handler
	fonts *fontSet
	room  vg.Length // past which the text is cut short
}

// piece is text in one font.
type piece struct {
	face font.Face
	text string
}

func widthOf(pieces []piece) (width vg.Length) {
	for _, p := range pieces {
		width += p.face.Width(p.text)
	}
	return width
}

// pieces returns line as it will be drawn.
func (t rasterText) pieces(line string, style font.Font) []piece {
	builtIn := t.Cache().Lookup(style, style.Size)
	lacks := func(r rune) bool {
		glyph, _ := builtIn.Face.GlyphIndex(nil, r)
		return glyph == 0
	}
	if !slices.ContainsFunc([]rune(line), lacks) {
		return []piece{{builtIn, line}}
	}
	var pieces []piece
	for _, r := range line {
		p := piece{builtIn, string(r)}
		switch {
		case !lacks(r):
		case unicode.IsSpace(r):
			p.text = " "
		case t.fonts.fontFor(r) != nil:
			p.face.Face = t.fonts.fontFor(r)
		default:
			p.text = fmt.Sprintf("%U ", r)
		}
		pieces = append(pieces, p)
	}
	for len(pieces) > 2 && widthOf(pieces) > t.room {
		pieces = append(pieces[:len(pieces)-2], piece{builtIn, "…"})
	}
	return pieces
}

func (t rasterText) Box(line string, style font.Font) (width, height, depth vg.Length) {
	_, height, depth = t.Handler.Box(line, style)
	return widthOf(t.pieces(line, style)), height, depth
}

func (t rasterText) Draw(c vg.Canvas, line string, style text.Style, at vg.Point) {
	t.Handler.Draw(pieceCanvas{c, t.pieces(line, style.Font), style.XAlign}, line, style, at)
}

// pieceCanvas draws pieces in place of the line that it is given.
type pieceCanvas struct {
	vg.Canvas
	pieces []piece
	align  text.XAlignment
}

func (c pieceCanvas) FillString(face font.Face, at vg.Point, line string) {
	// The caller has aligned the line by its width in face.
	at.X += vg.Length(c.align) * (widthOf(c.pieces) - face.Width(line))
	for _, p := range c.pieces {
		c.Canvas.FillString(p.face, at, p.text)
		at.X += p.face.Width(p.text)
	}
}
