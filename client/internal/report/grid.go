package report

import "strings"

// grid lays out a table whose rows are printed as they come, so the widths are
// fixed in advance. Cells are set to the right, and a long one pushes the rest on.
type grid struct {
	titles []string
	widths []int
}

func (g *grid) add(title string, width int) {
	g.titles, g.widths = append(g.titles, title), append(g.widths, max(width, displayWidth(title)))
}

func (g *grid) width() int {
	return displayWidth(strings.TrimSuffix(g.header(), "\n"))
}

func (g *grid) header() string { return g.row(g.titles...) }

func (g *grid) row(cells ...string) string {
	padded := make([]string, len(cells))
	for i, cell := range cells {
		padded[i] = terminal.FillLeft(cell, g.widths[i])
	}
	return strings.TrimRight(strings.Join(padded, "  "), " ") + "\n"
}
