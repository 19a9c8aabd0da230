package table

import (
	"encoding/xml"
	"path"
	"regexp"
	"strings"

	"github.com/xuri/excelize/v2"
)

// merges gives the value of a cell that is merged down a column to each of its rows. A sheet has it only in the first.
type merges struct {
	from map[int][]merge // by their first lines
	open map[int]merge   // by their columns
}

type merge struct {
	column, lastLine int
	text             string
}

var mergedRange = regexp.MustCompile(`mergeCell ref="(\w+):(\w+)"`)

// findMerges searches the sheet's text, since the library would first build all its cells in memory.
func findMerges(book *excelize.File, sheet string) merges {
	const mostMerges = 1 << 22
	m := merges{from: map[int][]merge{}, open: map[int]merge{}}
	for _, match := range mergedRange.FindAllSubmatch(sheetText(book, sheet), mostMerges) {
		column, first, err := excelize.CellNameToCoordinates(string(match[1]))
		if _, last, _ := excelize.CellNameToCoordinates(string(match[2])); err == nil && last > first {
			m.from[first] = append(m.from[first], merge{column: column - 1, lastLine: last})
		}
	}
	return m
}

// sheetText returns the XML of a sheet, or nil if the workbook is laid out in an unusual way.
func sheetText(book *excelize.File, name string) []byte {
	part := func(path string) []byte {
		found, _ := book.Pkg.Load(path)
		text, _ := found.([]byte)
		return text
	}
	var links struct {
		Relationship []struct {
			ID     string `xml:"Id,attr"`
			Target string `xml:",attr"`
		}
	}
	_ = xml.Unmarshal(part("xl/_rels/workbook.xml.rels"), &links) // There are then no links.
	for _, sheet := range book.WorkBook.Sheets.Sheet {
		for _, link := range links.Relationship {
			if sheet.Name == name && link.ID == sheet.ID {
				return part(path.Join("xl", strings.TrimPrefix(link.Target, "/xl/")))
			}
		}
	}
	return nil
}

// fill must be given each row that has a cell, in turn.
func (m merges) fill(r *record) {
	for j, open := range m.open {
		if r.line > open.lastLine {
			delete(m.open, j)
			continue
		}
		r.pad(j + 1)
		r.cells[j] = open.text
	}
	for _, started := range m.from[r.line] {
		if started.text = r.cell(started.column); started.text != "" {
			m.open[started.column] = started
		}
	}
}
