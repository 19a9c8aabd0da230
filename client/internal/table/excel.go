package table

import (
	"archive/zip"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/xuri/excelize/v2"

	"github.com/perceptron/perceptron/internal/fault"
)

// The limits on a workbook. A row takes memory for every cell up to its last, however few are filled.
const maxWorkbookBytes, maxSheetCells = 1 << 30, 1 << 28

// sheetReader reads the cells of a sheet by their values, whatever they are made to look like.
type sheetReader struct {
	raw *excelize.Rows
	// Only a cell's look tells a date or a truth from a number. shown is nil if the workbook has neither.
	shown       *excelize.Rows
	merges      merges
	from1904    bool
	line, cells int // so far
}

func excelGrid(lines *lines, options Options) (g *grid, err error) {
	if err := options.refuseUnused("an Excel workbook", "--sheet", "--header", "--no-header"); err != nil {
		return nil, lines.wrap(0, err)
	}
	file, err := lines.whole(options.Copy, maxWorkbookBytes)
	if err != nil {
		return nil, err
	}
	var next func() (record, error)
	var remarks []string
	if err := guarded(func() (err error) {
		next, remarks, err = openSheet(file, options.Sheet)
		return err
	}); err != nil {
		return nil, lines.wrap(0, err)
	}
	sample, next, err := sampleOf(guardedRows(lines, next), func() bool { return true })
	if errors.Is(err, io.EOF) {
		return nil, lines.errorf(0, "there are no rows")
	} else if err != nil {
		return nil, err
	}
	width := len(slices.MaxFunc(sample, func(a, b record) int { return len(a.cells) - len(b.cells) }).cells)
	for i := range sample {
		sample[i].pad(width)
	}
	if g, err = (headingFinder{survey: newSurvey(sample), lines: lines, separator: Tab, options: &options}).grid(); err != nil {
		return nil, err
	}
	g.remarks, g.next = remarks, func() (r record, err error) {
		for err == nil && r.line < g.bodyLine {
			r, err = next()
		}
		r.pad(width)
		return r, err
	}
	return g, nil
}

// openSheet returns the rows of the sheet that the user has chosen, or else of the first visible one that has any.
func openSheet(file *io.SectionReader, chosen string) (next func() (record, error), remarks []string, _ error) {
	if err := checkWorkbook(file); err != nil {
		return nil, nil, err
	}
	// With both limits the same, no part goes to a temporary file.
	book, err := excelize.OpenReader(file, excelize.Options{UnzipSizeLimit: maxWorkbookBytes, UnzipXMLSizeLimit: maxWorkbookBytes})
	if err != nil {
		return nil, nil, fmt.Errorf("the workbook is damaged: %w", err)
	}
	hasTruths, err := checkSheets(book)
	if err != nil {
		return nil, nil, err
	}
	names, needsLooks := book.GetSheetList(), markDates(book) || hasTruths
	if chosen != "" {
		i := slices.IndexFunc(names, func(name string) bool { return strings.EqualFold(name, chosen) })
		if number, err := strconv.Atoi(chosen); i < 0 && err == nil {
			i = number - 1
		}
		if i < 0 || i >= len(names) {
			return nil, nil, fmt.Errorf("--sheet: there is no sheet %s; there are %s", fault.Quote(chosen), fault.QuoteList(names))
		}
		names = names[i : i+1]
	} else if names = slices.DeleteFunc(names, func(name string) bool { return !showsRows(book, name) }); len(names) == 0 {
		return nil, nil, errors.New("no visible sheet has any rows")
	} else if len(names) > 1 {
		remarks = []string{fmt.Sprintf("read the sheet %s; --sheet chooses another, of %s", fault.Quote(names[0]), fault.QuoteList(names[1:]))}
	}
	properties, _ := book.GetWorkbookProps() // The workbook has been read already.
	s := &sheetReader{merges: findMerges(book, names[0]), from1904: properties.Date1904 != nil && *properties.Date1904}
	if s.raw, err = book.Rows(names[0]); err == nil && needsLooks {
		s.shown, err = book.Rows(names[0])
	}
	return s.next, remarks, err
}

// checkWorkbook refuses a zip that is none, or too large, before anything is unpacked.
func checkWorkbook(file *io.SectionReader) error {
	archive, err := zip.NewReader(file, file.Size())
	if err != nil {
		return fmt.Errorf("the workbook or zip is damaged: %w", err)
	}
	var size float64
	for _, part := range archive.File {
		size += float64(part.UncompressedSize64)
	}
	if !slices.ContainsFunc(archive.File, func(part *zip.File) bool { return strings.HasSuffix(strings.ToLower(part.Name), "workbook.xml") }) {
		return errors.New("this is a zip, and no .xlsx workbook; unpack it, or save the table as .xlsx or CSV")
	} else if size > maxWorkbookBytes {
		return fmt.Errorf("the workbook unpacks to more than %d GiB; save the sheet as CSV", maxWorkbookBytes>>30)
	}
	return nil
}

// checkSheets refuses one that is cut short, which the library would take for its end. It also looks for truths.
func checkSheets(book *excelize.File) (hasTruths bool, err error) {
	for name, part := range book.Pkg.Range {
		text, _ := part.([]byte)
		if path, _ := name.(string); strings.HasPrefix(path, "xl/worksheets/") && strings.HasSuffix(path, ".xml") {
			hasTruths = hasTruths || bytes.Contains(text, []byte(`t="b"`))
			if text = bytes.TrimSpace(text); !bytes.HasSuffix(text, []byte("worksheet>")) && !bytes.HasSuffix(text, []byte("/>")) {
				return false, fmt.Errorf("the workbook is damaged: %s is cut short", path)
			}
		}
	}
	return hasTruths, nil
}

func showsRows(book *excelize.File, sheet string) bool {
	visible, _ := book.GetSheetVisible(sheet)
	rows, err := book.Rows(sheet)
	if err != nil || !visible {
		return false
	}
	_, err = (&sheetReader{raw: rows}).next()
	return !errors.Is(err, io.EOF)
}

var (
	// literals matches what a number format shows as it stands, and its colours, conditions and locales.
	literals  = regexp.MustCompile(`"[^"]*"|[\\_*].|\[[^\]]*\]|(?i:general)`)
	durations = regexp.MustCompile(`(?i)\[(h+|m+|s+)\]`)
)

// markDates gives every style of a date one look, and the others none. It reports whether there is such a style.
func markDates(book *excelize.File) (hasDates bool) {
	const shortDate, noFormat = 14, -1
	if book.Styles == nil || book.Styles.CellXfs == nil {
		return false
	}
	codes := map[int]string{}
	if custom := book.Styles.NumFmts; custom != nil {
		for _, format := range custom.NumFmt {
			codes[format.NumFmtID] = format.FormatCode
		}
		custom.NumFmt = nil
	}
	for i, style := range book.Styles.CellXfs.Xf {
		id := *cmp.Or(style.NumFmtID, new(0))
		isDate := 14 <= id && id <= 22 || 27 <= id && id <= 36 || id == 45 || id == 47 || 50 <= id && id <= 58
		if code, custom := codes[id]; custom {
			isDate = strings.ContainsAny(literals.ReplaceAllString(code, ""), "dmyhsDMYHS") && !durations.MatchString(code)
		}
		if book.Styles.CellXfs.Xf[i].NumFmtID = new(noFormat); isDate {
			book.Styles.CellXfs.Xf[i].NumFmtID, hasDates = new(shortDate), true
		}
	}
	return hasDates
}

// next returns the next row that has a cell in it.
func (s *sheetReader) next() (record, error) {
	for s.raw.Next() {
		s.line++
		cells, err := s.raw.Columns(excelize.Options{RawCellValue: true})
		var looks []string
		if err == nil && s.shown != nil && s.shown.Next() {
			looks, err = s.shown.Columns()
		}
		if s.cells += len(cells); err == nil && s.cells > maxSheetCells {
			err = fmt.Errorf("the sheet is past the limit of %d million cells", maxSheetCells/1_000_000)
		}
		r := record{line: s.line, lastLine: s.line, cells: cells}
		for j, text := range cells {
			cells[j] = strings.TrimSpace(s.value(text, record{cells: looks}.cell(j)))
		}
		if r.cells = cells[:r.width()]; err != nil || len(r.cells) > 0 {
			s.merges.fill(&r)
			return r, err
		}
	}
	return record{}, cmp.Or(s.raw.Error(), io.EOF)
}

// value returns the text of a cell, given what it holds and what it looks like.
func (s *sheetReader) value(raw, look string) string {
	if look == "TRUE" || look == "FALSE" {
		return look
	} else if look == raw || strings.Count(look, "-") != 2 || strings.Contains(look, "E") {
		return raw
	}
	days, err := strconv.ParseFloat(raw, 64)
	if err != nil {
		return raw
	}
	t, err := excelize.ExcelDateToTime(days, s.from1904)
	if t = t.Round(time.Second); err != nil {
		return raw
	} else if days < 1 {
		return t.Format(time.TimeOnly)
	}
	return spellTime(t)
}
