package table_test

import (
	"archive/zip"
	"bytes"
	"fmt"
	"io"
	"maps"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/parquet-go/parquet-go"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/xuri/excelize/v2"

	"github.com/perceptron/perceptron/client/internal/table"
)

// spell writes each row of a table as its cells, with _ for a gap and text in brackets, and then its label.
func spell(t *table.Table) string {
	var rows []string
	labels := t.Labels()
	for i, row := range t.Dense() {
		text := ""
		for k, v := range row {
			switch {
			case math.IsNaN(v):
				text += "_ "
			case t.Columns[k].IsText:
				text += "[" + t.Columns[k].Text[int(v)] + "] "
			default:
				text += fmt.Sprint(v, " ")
			}
		}
		rows = append(rows, text+labels[i])
	}
	return strings.Join(t.Layout.Features, " ") + ": " + strings.Join(rows, ", ")
}

const mixed = `share note day new: 0.123456789 [it's 12" wide] [2024-01-31] 1 no, _ [b] [2024-02-01 12:30:00] 0 yes, 0.5 _ _ 1 no`

var january, february = time.Date(2024, 1, 31, 0, 0, 0, 0, time.UTC), time.Date(2024, 2, 1, 12, 30, 0, 0, time.UTC)

func workbook(t testing.TB) string {
	book := excelize.NewFile()
	_, err := book.NewSheet("Data")
	require.NoError(t, err)
	for at, row := range map[string][]any{
		"A1": {"A title"}, "B3": {"share", "note", "day", "new", "y"}, "B4": {0.123456789, `it's 12" wide`, january, true, "no"},
		"B5": {nil, "b", february, false, "yes"}, "B7": {0.5, nil, nil, true, "no"},
	} {
		require.NoError(t, book.SetSheetRow("Data", at, &row))
	}
	percent, _ := book.NewStyle(&excelize.Style{CustomNumFmt: new(`0.0%" days"`)})
	month, _ := book.NewStyle(&excelize.Style{CustomNumFmt: new("mmm yy")})
	require.NoError(t, book.SetCellStyle("Data", "B4", "B7", percent))
	require.NoError(t, book.SetCellStyle("Data", "D4", "D4", month))
	_, err = book.NewSheet("Other")
	require.NoError(t, err)
	require.NoError(t, book.SetSheetRow("Other", "A1", &[]any{1, 2, "yes"}))
	saved, err := book.WriteToBuffer()
	require.NoError(t, err)
	return saved.String()
}

func parquetFile(t testing.TB) string {
	type row struct {
		Share *float64   `parquet:"share"`
		Note  *string    `parquet:"note"`
		Day   *time.Time `parquet:"day"`
		Tags  []int32    `parquet:"tags"`
		New   bool       `parquet:"new"`
		Y     string     `parquet:"y"`
	}
	var file bytes.Buffer
	require.NoError(t, parquet.Write(&file, []row{
		{new(0.123456789), new(`it's 12" wide`), &january, []int32{1, 2}, true, "no"}, {nil, new("b"), &february, nil, false, "yes"},
		{new(0.5), nil, nil, nil, true, "no"},
	}))
	return file.String()
}

const mixedARFF = `% A comment
@RELATION 'a table'
@attribute share real
@attribute "note" string % another
@Attribute day date "yyyy-MM-dd"
@attribute new {0, 1}
@attribute y {no, 'yes'}
@data
0.123456789, 'it\'s 12" wide', 2024-01-31, 1, no
{0 ?, 1 b, 2 "2024-02-01 12:30:00", 4 yes}
% and another
0.5 ? ? 1 no
`

const mixedJSON = `{"note":"it's 12\" wide","day":"2024-01-31","share":0.123456789,"new":true,"y":"no"}`

var textFormats = map[string]string{
	"CSV":   "share,note,day,new,y\n12.3456789%,\"it's 12\"\" wide\",2024-01-31,TRUE,no\nNA,b,2024-02-01 12:30:00,FALSE,yes\n0.5,,,TRUE,no\n",
	"bare":  "share,note,day,new,y\n$0.123456789,it's 12\" wide,2024-01-31,1,no\n-,b,2024-02-01 12:30:00,0,yes\n1,c,,1,\n0.5,?,,1,no\n",
	"ARFF":  mixedARFF,
	"lines": `{"share":0.123456789,"note":"it's 12\" wide","day":"2024-01-31","new":true,"y":"no"}` + "\n\n" + `{"y":"yes","new":false,"note":"b","day":"2024-02-01 12:30:00"}` + "\n" + `{"share":0.5,"note":null,"new":true,"y":"no"}`,
	"array": "[\n" + `{"share":0.123456789,"note":"it's 12\" wide","day":"2024-01-31","new":1,"y":"no"},` + "\n" + `{"note":"b","day":"2024-02-01 12:30:00",` + "\n" + `"new":0,"y":"yes"},` + "\n" + `{"share":0.5,"new":1,"y":"no"}]`,
}

func TestEveryFormatGivesTheSameTable(t *testing.T) {
	files := map[string]string{"Excel": workbook(t), "Parquet": parquetFile(t), "gzip of Parquet": gzipped(parquetFile(t))}
	maps.Copy(files, textFormats)
	for name, text := range files {
		got, err := load(text, table.Options{})
		require.NoError(t, err, name)
		assert.Equal(t, mixed, spell(got), name)

		reader, err := table.NewReader("f", strings.NewReader(text), table.Options{Copy: io.NewSectionReader(strings.NewReader(text), 0, int64(len(text)))})
		require.NoError(t, err, name)
		require.NoError(t, reader.Batches(func(*table.Row) error { return nil }, func(batch *table.Batch) bool {
			got.Rows = batch.Rows
			return assert.Equal(t, mixed, spell(got), name)
		}))
	}
}

func TestAWorkbookNamesItsSheetsAndItsRows(t *testing.T) {
	got, err := load(workbook(t), table.Options{})
	require.NoError(t, err)
	assert.Equal(t, []int{4, 5, 7}, got.Lines)
	assert.Equal(t, []string{"skipped 1 line of title", `read the sheet "Data"; --sheet chooses another, of "Other"`}, got.Layout.Notes)
	for _, sheet := range []string{"other", "3"} {
		got, err = load(workbook(t), table.Options{Sheet: sheet})
		require.NoError(t, err)
		assert.Equal(t, "x1 x2: 1 2 yes", spell(got))
	}
	_, err = load(workbook(t), table.Options{Sheet: "4"})
	assert.ErrorContains(t, err, `there is no sheet "4"; there are "Sheet1", "Data", "Other"`)
}

func TestACellThatIsMergedDownAColumnIsInEachOfItsRows(t *testing.T) {
	book := excelize.NewFile()
	for i, row := range [][]any{{"area", "a", "y"}, {"north", 1, "no"}, {nil, 5, "yes"}, {nil, 2}, {"Total", 8, 2}} {
		require.NoError(t, book.SetSheetRow("Sheet1", fmt.Sprint("A", i+1), &row))
	}
	require.NoError(t, book.MergeCell("Sheet1", "A2", "A3"))
	require.NoError(t, book.MergeCell("Sheet1", "C3", "C4"))
	saved, err := book.WriteToBuffer()
	require.NoError(t, err)
	got, err := load(saved.String(), table.Options{})
	require.NoError(t, err)
	assert.Equal(t, "area a: [north] 1 no, [north] 5 yes, _ 2 yes", spell(got))
	assert.Equal(t, []string{`skipped 1 line of totals or notes at the end, from "Total" on line 5`}, got.Layout.Notes)
}

func TestTheIndexOfAFrameInParquetIsNotItsLabel(t *testing.T) {
	type row struct {
		A, Y   int32
		Area   string
		Number int32 `parquet:"__index_level_1__"`
	}
	var file bytes.Buffer
	index := parquet.KeyValueMetadata("pandas", `{"index_columns": ["Area", "__index_level_1__"]}`)
	require.NoError(t, parquet.Write(&file, []row{{5, 0, "north", 1}, {6, 1, "south", 1}}, index))
	got, err := load(file.String(), table.Options{})
	require.NoError(t, err)
	assert.Equal(t, "Area A: [north] 5 0, [south] 6 1", spell(got))
}

func TestJSONMayBeOneLineOfAnyLength(t *testing.T) {
	const rows = 9000
	row := `{"t":"` + strings.Repeat("é, ", 250) + `end","a":NaN,"y":"no"},`
	text := "\n[" + strings.Repeat(row, rows) + `{"a":1,"y":"yes"}]`
	got, err := load(text, table.Options{})
	require.NoError(t, err)
	assert.Equal(t, slices.Repeat([]int{2}, rows+1), got.Lines)
	assert.Equal(t, []string{strings.Repeat("é, ", 250) + "end"}, got.Columns[0].Text)
	_, err = load("["+strings.Repeat(row, 100)+"\n}", table.Options{})
	assert.ErrorContains(t, err, "f:2: this is not JSON")
}

func TestAWorkbookPastTheLimitIsRefusedUnopened(t *testing.T) {
	var file bytes.Buffer
	archive := zip.NewWriter(&file)
	_, err := archive.CreateRaw(&zip.FileHeader{Name: "xl/workbook.xml", Method: zip.Deflate, UncompressedSize64: 2 << 30})
	require.NoError(t, err)
	require.NoError(t, archive.Close())
	_, err = load(file.String(), table.Options{})
	assert.ErrorContains(t, err, "the workbook unpacks to more than 1 GiB")
}

func TestTablesOfText(t *testing.T) {
	serials := "t,y\n" + strings.Repeat("17,0\n17,1\n", 150)
	for i := range 40 {
		serials += fmt.Sprintf("PC %d,1\n", i)
	}
	for text, want := range map[string]string{
		"colour,y\nred,no\nblue,yes\n":                                      "colour: [red] no, [blue] yes",
		"A title\n\ncolour;y\nred;no\nblue;yes\n":                           "colour: [red] no, [blue] yes",
		"red,no\nblue,yes\nred,no\nblue,no\n":                               "x1: [red] no, [blue] yes, [red] no, [blue] no",
		"tag,y\n#go,no\n# a comment, here\n#c,yes\n":                        "tag: [#go] no, [#c] yes",
		"\"a b\tno\nc \"d\" 1\tyes\n\"e\" f\tno\n\"g\"\"\"\tyes\n":          `x1: ["a b] no, [c "d" 1] yes, ["e" f] no, [g"] yes`,
		"t\ty\n\"two\nlines\"\tno\nb\tyes\n":                                "t: [two\nlines] no, [b] yes",
		"doors,y\n2,no\n4,yes\n4,no\n5more,no\n5more,yes\n":                 "doors: [2] no, [4] yes, [4] no, [5more] no, [5more] yes",
		"pool,a,y\nNone,1,no\nNone,2,yes\nheated,None,no\n":                 "pool a: [None] 1 no, [None] 2 yes, [heated] _ no",
		"a,y\n,no\n1,yes\ninf,no\n":                                         "a: _ no, 1 yes, _ no",
		`{"x":[1,2],"user":{"tags":["a","b"]},"y":"no"}`:                    "x.0 x.1 user.tags: 1 2 [a b] no",
		`{"a":1,"y":"no"}` + "\n" + `{"a":2,"b":"late","y":"yes"}`:          "a b: 1 _ no, 2 [late] yes",
		"text,spam\nbuy it,spam\nhi you,ham\n":                              "text: [buy it] spam, [hi you] ham",
		"sky play\nsun no\nrain yes\n":                                      "sky: [sun] no, [rain] yes",
		"|sky|y|\n|---|---|\n|sun|no|\n|rain|yes|\n|sun|yes|\n":             "sky: [sun] no, [rain] yes",
		"who,a,y\nTotal,1,no\nmen,2,yes\nTotal,3,no\n":                      "who a: [Total] 1 no, [men] 2 yes, [Total] 3 no",
		"1,2,\n2,1,\n3,1,a\n2,2,\n1,1,b\n":                                  "x1 x2: 3 1 a, 1 1 b",
		`{"a":NaN,"t":"\\\"NaN\\","y":0}{"a":-Infinity,"y":1}{"a":2,"y":1}`: `a t: _ [\"NaN\] 0, _ _ 1, 2 _ 1`,
		serials: "t: [17] 0, [17] 1, ",
	} {
		got, err := load(text, table.Options{})
		if assert.NoError(t, err, text) {
			assert.Equal(t, want, spell(got)[:min(len(spell(got)), len(want))], text)
		}
	}
}

func FuzzJSON(f *testing.F) {
	f.Add(textFormats["lines"][1:], uint8(0))
	f.Add(`"a":[1,{"b":["x"]}],"y":0}`+"\n"+mixedJSON, uint8(2))
	f.Fuzz(func(t *testing.T, text string, flags uint8) {
		checkAnyInput(t, []string{"{", "[{"}[flags>>7]+text, flags&3)
	})
}

func FuzzARFF(f *testing.F) {
	f.Add(mixedARFF, uint8(0))
	f.Fuzz(func(t *testing.T, text string, flags uint8) { checkAnyInput(t, "@relation r\n"+text, flags&3) })
}
