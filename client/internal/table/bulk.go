package table

// takePlainRows adds the rows that follow the last one in its block, for as long as they are plain numbers with a known
// label. It leaves all else to next, whose many steps for each row would cost more than its numbers.
func (d *tabular) takePlainRows(known map[string]int, rows *rowPile, class *pile[int32]) error {
	reading := d.lines.reading
	if reading == nil || len(d.lines.ahead) > 0 || d.footer.isHolding() {
		return nil
	} else if d.plain == nil || d.plain.decimal.mark != d.decimal.mark || !d.plain.onlyNumbers {
		return nil
	}
	b, first := reading.current, reading.taken
	var labels [2]string // the last two, which are quicker to compare than to look up
	var classes [2]int
	for ; reading.taken < len(b.lines); reading.taken++ {
		l := &b.lines[reading.taken]
		if l.plain == nil || l.plain.by != d.plain {
			break
		}
		for i, j := range d.plain.spelled {
			d.cells[j] = l.plain.spelled[i]
		}
		label, last := d.cells[d.label], 0
		if label == labels[1] {
			last = 1
		}
		if label != labels[last] || label == "" {
			found, isKnown := known[label]
			if !isKnown {
				break
			}
			labels, classes, last = [2]string{label, labels[0]}, [2]int{found, classes[0]}, 0
		}
		if err := d.observe(record{line: l.number, lastLine: l.number, cells: d.cells}); err != nil {
			return err
		}
		class.add(int32(classes[last]))
		rows.lines.add(l.number)
	}
	if n := reading.taken - first; n > 0 {
		rows.values.add(b.x[first*len(d.x):][:n*len(d.x)]...)
		d.rows += n
	}
	return nil
}
