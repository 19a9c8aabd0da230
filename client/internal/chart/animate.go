package chart

import (
	"image"
	"image/color"
	"image/gif"
	"io"
	"slices"
)

// animate writes a GIF of frame(0) to frame(frames-1), which rests on the last.
func animate(out io.Writer, frames int, frame func(i int) *figure) error {
	const dpi, rest = 88, 300 // hundredths of a second
	palette := color.Palette{color.White}
	for _, c := range append([]color.NRGBA{ink, red}, colours...) {
		for _, share := range []float64{0.07, regionTint, 0.22, 0.35, 0.5, 0.65, 0.8, 1} {
			palette = append(palette, tint(c, share))
		}
	}
	// A thin dark line darkens the region under it.
	for _, c := range colours {
		for region, share := tint(c, regionTint), 0.92; share > 0.2; share -= 0.08 {
			darken := func(v uint8) uint8 { return uint8(share * float64(v)) }
			palette = append(palette, color.NRGBA{darken(region.R), darken(region.G), darken(region.B), 255})
		}
	}
	delay := min(max(800/frames, 10), 60)
	animation := gif.GIF{Image: make([]*image.Paletted, frames), Delay: slices.Repeat([]int{delay}, frames)}
	animation.Delay[frames-1] = rest
	nearest := map[color.RGBA]uint8{}
	fonts := newFontSet(installedFonts)
	for i := range frames {
		picture := frame(i).raster(dpi, fonts).Image().(*image.RGBA)
		reduced := image.NewPaletted(picture.Bounds(), palette)
		for n := range reduced.Pix {
			c := picture.RGBAAt(n%reduced.Stride, n/reduced.Stride)
			index, known := nearest[c]
			if !known {
				index = uint8(palette.Index(c))
				nearest[c] = index
			}
			reduced.Pix[n] = index
		}
		animation.Image[i] = reduced
	}
	return gif.EncodeAll(out, &animation)
}
