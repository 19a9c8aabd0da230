package cell

// Texts tells categories, free text and ids apart. Like a [Mix], it is given each different value once.
type Texts struct {
	cells, different int
	phrases, words   int // the cells with more than one word, and the words of all
}

// Add takes a value.
func (t *Texts) Add(text string, cells int) {
	const mostCounted = 8
	words := length(text, mostCounted)
	t.cells, t.different, t.words = t.cells+cells, t.different+1, t.words+words*cells
	if words > 1 {
		t.phrases += cells
	}
}

// Kind judges the column. If more rows are to come, it takes more to call it ids.
func (t *Texts) Kind(moreToCome bool) Kind {
	const fewCells, enoughCells, manyValues = 4, 20, 100
	enough := t.cells >= enoughCells
	mostlyDiffer, nearlyAllDiffer := 2*t.different > t.cells, enough && 10*t.different >= 9*t.cells
	switch {
	case t.cells == 0:
		return Categories
	case 2*t.phrases >= t.cells && mostlyDiffer && (enough || t.words > 2*t.cells),
		t.words >= 4*t.cells && t.different > manyValues,
		nearlyAllDiffer && 10*t.phrases >= t.cells:
		return Words
	case nearlyAllDiffer, t.different == t.cells && t.phrases == 0 && t.cells >= fewCells && !moreToCome:
		return IDs
	}
	return Categories
}
