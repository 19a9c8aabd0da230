package table_test

import (
	"bytes"
	"compress/gzip"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"github.com/perceptron/perceptron/client/internal/table"
	"github.com/perceptron/perceptron/internal/dev/testenv"
	"github.com/perceptron/perceptron/internal/label"
)

func TestMain(m *testing.M) { testenv.Main(m) }

func load(text string, options table.Options) (*table.Table, error) {
	return table.Load("f", strings.NewReader(text), options)
}

func gzipped(text string) string {
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	_, _ = w.Write([]byte(text))
	_ = w.Close()
	return packed.String()
}

func utf16(text string) string {
	encoded, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)
	return encoded
}

const (
	body  = "0.5,1200,no\n-2,3.25,yes\n0,7,no\n"
	clean = "a,b,y\n" + body
)

// forms is one table in every form, and the names that its features get.
var forms = map[string]struct{ text, names string }{
	"clean":                    {clean, "a b"},
	"no header":                {body, "x1 x2"},
	"no last line end":         {strings.TrimSpace(clean), "a b"},
	"CRLF":                     {strings.ReplaceAll(clean, "\n", "\r\n"), "a b"},
	"CR":                       {strings.ReplaceAll(clean, "\n", "\r"), "a b"},
	"CR CR LF":                 {strings.ReplaceAll(clean, "\n", "\r\r\n"), "a b"},
	"byte-order mark":          {"\ufeff" + body, "x1 x2"},
	"joined, with marks":       {"\ufeffa,b,y\n0.5,1200,no\n\ufeff\"a\",b,y\n-2,3.25,yes\n\ufeff0,7,no\n", "a b"},
	"UTF-16":                   {utf16(clean), "a b"},
	"gzip":                     {gzipped(clean), "a b"},
	"tabs":                     {strings.ReplaceAll(clean, ",", "\t"), "a b"},
	"bars":                     {strings.ReplaceAll(clean, ",", "|"), "a b"},
	"semicolons":               {strings.ReplaceAll(clean, ",", ";"), "a b"},
	"decimal commas":           {"a;b;y\n0,5;1200;no\n-2;3,25;yes\n0;7;no\n", "a b"},
	"decimal commas, tabs":     {"0,5\t1200\tno\n-2\t3,25\tyes\n0\t7\tno\n", "x1 x2"},
	"decimal commas, spaces":   {"a b y\n0,5 1200,0 no\n-2,0 3,25 yes\n0,0 7,0 no\n", "a b"},
	"decimal commas, quoted":   {"a,b,y\n\"0,5\",1200,no\n-2,\"3,25\",yes\n0,7,no\n", "a b"},
	"thousands, English":       {"a,b,y\n0.5,\"1,200\",no\n-2,3.25,yes\n0,7,no\n", "a b"},
	"thousands, German":        {"a;b;y\n0,5;1.200;no\n-2;3,25;yes\n0;7;no\n", "a b"},
	"thousands, French":        {"a;b;y\n0,5;1\u202f200,00;no\n−2;3,25;yes\n0;7;no\n", "a b"},
	"exponents and signs":      {"a,b,y\n+.5,1.2E+03,no\n-2.,325e-2,yes\n0,007,no\n", "a b"},
	"aligned":                  {"   a      b  y\n 0.5   1200  no \n  -2 \t 3.25  yes\n   0      7  no\n", "a b"},
	"aligned, spaced names":    {"a 1    b 1   y\n0.5   1200   no\n-2    3.25   yes\n0     7      no\n", "a 1 b 1"},
	"uneven tabs":              {"0.5\t1200\tno\n-2\t\t3.25\tyes\n0\t7\t\t\tno\n", "x1 x2"},
	"stray spaces":             {" a , b , y \n 0.5 ,\t1200, no\n-2 ,\t3.25 ,yes \n0,\t7,\u00a0no\n", "a b"},
	"all quoted":               {"\"a\",\"b\",\"y\"\n\"0.5\",\"1200\",\"no\"\n\"-2\",\"3.25\",\"yes\"\n\"0\",\"7\",\"no\"\n", "a b"},
	"spaces around quotes":     {"\"a\" , \"b\" , \"y\" \n0.5, 1200, \"no\" \n-2, 3.25, \"yes\"\n0, 7, \"no\"\n", "a b"},
	"wrapped header cell":      {"\"a\nin cm\",b,y\n" + body, "a in cm b"},
	"empty rows":               {"\n,,\na,b,y\n\n0.5,1200,no\n , ,\n-2,3.25,yes\n0,7,no\n,,\n\n", "a b"},
	"trailing empty columns":   {strings.ReplaceAll(clean, "\n", ",,\n"), "a b"},
	"some trailing separators": {"a,b,y\n0.5,1200,no,\n-2,3.25,yes\n0,7,no,,\n", "a b"},
	"an Unnamed empty column":  {"a,b,y,Unnamed: 3\n" + strings.ReplaceAll(body, "\n", ",\n"), "a b"},
	"leading empty column":     {",a,b,y\n,0.5,1200,no\n,-2,3.25,yes\n,0,7,no\n", "a b"},
	"title":                    {"Gate measurements\n" + clean, "a b"},
	"title, no header":         {"Gate measurements\n\n" + body, "x1 x2"},
	"padded titles":            {"Survey,,\n2024,,\nRows:,3,\n,,\n" + clean, "a b"},
	"title as wide as a row":   {"Gates, latches, and more\n" + clean, "a b"},
	"title with a quote":       {"The 5\" gates\n" + clean, "a b"},
	"title over spaces":        {"Some gate data\n" + strings.ReplaceAll(clean, ",", " "), "a b"},
	"a total and notes":        {clean + "Total,1210.25,2\n\nSource: a book,,\n(3 rows)\n", "a b"},
	"Markdown":                 {"| a | b | y |\n|--:|---|:--|\n|0.5|1200|no|\n|-2|3.25|yes|\n|0|7|no|\n", "a b"},
	"a debit in brackets":      {"a,b,y\n0.5,1200,no\n($2),3.25,yes\n0,7,no\n", "a b"},
	"a minus at the end":       {"a;b;y\n0,5;1200;no\n2,00-;3,25;yes\n0;7;no\n", "a b"},
	"a class for a name":       {"a,b,no\n" + body, "a b"},
	"Excel's sep line":         {"sep=;\n" + strings.ReplaceAll(clean, ",", ";"), "a b"},
	"comments":                 {"# one, \"two\n#\na,b,y\n0.5,1200,no\n# 9,9,no\n-2,3.25,yes\n0,7,no\n# end\n", "a b"},
	"numpy's commented header": {"# a,b,y\n" + body, "a b"},
	"pandas' index":            {",a,b,y\n0,0.5,1200,no\n1,-2,3.25,yes\n2,0,7,no\n", "a b"},
	"pandas, saved twice":      {"Unnamed: 0,a,b,y\n0,0.5,1200,no\n1,-2,3.25,yes\n2,0,7,no\n", "a b"},
	"R's write.csv":            {"\"\",\"a\",\"b\",\"y\"\n\"1\",0.5,1200,\"no\"\n\"2\",-2,3.25,\"yes\"\n\"3\",0,7,\"no\"\n", "a b"},
	"R's write.table":          {"\"a\" \"b\" \"y\"\n\"7\" 0.5 1200 \"no\"\n\"2\" -2 3.25 \"yes\"\n\"5\" 0 7 \"no\"\n", "a b"},
	"an id of text":            {"a,ID,b,y\n0.5,p1,1200,no\n-2,p2,3.25,yes\n0,p3,7,no\n", "a b"},
	"ids that start with #":    {"id,a,b,y\n#1,0.5,1200,no\n#2,-2,3.25,yes\n#3,0,7,no\n", "a b"},
	"an id after the label":    {"a,b,y,id\n0.5,1200,no,1\n-2,3.25,yes,2\n0,7,no,3\n", "a b"},
	"repeated names":           {"a,a,y\n" + body, "a#1 a#2"},
	"LIBSVM":                   {"no 1:0.5 2:1200\nyes 2:3.25 1:-2 # a note\n\nno 2:7 \n", "1 2"},
	"LIBSVM with qid, a title": {"Gate data\nno qid:1 1:0.5 2:1200\nyes qid:1 1:-2 2:3.25\nno qid:2 2:7\n", "1 2"},
}

func TestEveryFormGivesTheSameTable(t *testing.T) {
	for name, form := range forms {
		t.Run(name, func(t *testing.T) {
			got, err := load(form.text, table.Options{})
			require.NoError(t, err)
			assert.Equal(t, [][]float64{{0.5, 1200}, {-2, 3.25}, {0, 7}}, got.Dense())
			assert.Equal(t, []string{"no", "yes", "no"}, got.Labels())
			assert.Equal(t, form.names, strings.Join(got.Layout.Features, " "))

			trickled, err := table.Load("f", iotest.OneByteReader(strings.NewReader(form.text)), table.Options{})
			require.NoError(t, err)
			assert.Equal(t, got, trickled)
		})
	}
}

func TestFlagsAndTheRestOfTheFileSettleWhatIsRead(t *testing.T) {
	type o = table.Options
	filler := strings.Repeat("1;yes\n", 500)
	for name, tc := range map[string]struct {
		text    string
		options o
		names   string
		first   []float64
		classes string
	}{
		"label by name":        {"y,a\nno,1\nyes,2\n", o{Label: "Y"}, "a", []float64{1}, "no yes"},
		"label by number":      {"no,1\nyes,2\n", o{Label: "1"}, "x2", []float64{1}, "no yes"},
		"a label with #":       {"#f00,1\nred,2\n", o{Label: "1"}, "x2", []float64{1}, "#f00 red"},
		"features in order":    {"a,b,c,y\n1,2,3,0\n", o{Features: []string{"c", "1-2"}}, "c a b", []float64{3, 1, 2}, "0"},
		"an id that is named":  {"id,a,y\n7,2,0\n", o{Features: []string{"id", "a"}}, "id a", []float64{7, 2}, "0"},
		"ignore text":          {"a,t,y\n1,,0\n2,u,1\n", o{Ignore: []string{"t"}}, "a", []float64{1}, "0 1"},
		"ignore the last":      {"a,y,year\n1,0,2007\n", o{Ignore: []string{"3"}}, "a", []float64{1}, "0"},
		"true and false":       {"a,b,y\nTrue,FALSE,1\n", o{}, "a b", []float64{1, 0}, "1"},
		"numeric labels":       {"1;1,0\n2;+1\n3;-1\n", o{}, "x1", []float64{1}, "1.0 -1"},
		"fold case":            {"1,Yes\n2,yes\n3,no\n", o{LabelCase: label.FoldCase}, "x1", []float64{1}, "Yes no"},
		"keep case":            {"1,A\n2,a\n", o{LabelCase: label.KeepCase}, "x1", []float64{1}, "A a"},
		"told: comma":          {"1,234;no\n", o{Decimal: table.DecimalComma}, "x1", []float64{1.234}, "no"},
		"told: point":          {"1,234;no\n", o{Decimal: table.DecimalPoint}, "x1", []float64{1234}, "no"},
		"settled far below":    {"1,234;no\n" + filler + "0,5;no\n", o{}, "x1", []float64{1.234}, "no yes"},
		"settled as thousands": {"1.234;no\n" + filler + "1.234.567;no\n", o{}, "x1", []float64{1234}, "no yes"},
		"lakhs":                {"12,34,567.5;no\n", o{}, "x1", []float64{1234567.5}, "no"},
		"a label over text":    {"mail box,spam\nbuy it,spam\nhi you,ham\n", o{Label: "spam"}, "mail box", []float64{0}, "spam ham"},
		"three decimals":       {"1.234,no\n", o{}, "x1", []float64{1.234}, "no"},
		"told: header":         {"0,1,2\n0.5,3,1\n", o{Header: 1}, "0 1", []float64{0.5, 3}, "1"},
		"told: no header":      {"0,1,2\n0.5,3,1\n", o{Header: table.NoHeader}, "x1 x2", []float64{0, 1}, "2 1"},
		"told: second line":    {"p,q,r\na,b,y\n1,2,0\n", o{Header: 2}, "a b", []float64{1, 2}, "0"},
		"told: separator":      {"1,5 no\n", o{Separator: table.Spaces}, "x1", []float64{1.5}, "no"},
		"counting, like rest":  {"0,1,2\n3,4,2\n5,5,1\n", o{}, "x1 x2", []float64{0, 1}, "2 1"},
		"numbers and a target": {"0,1,target\n0.5,3,1\n", o{}, "0 1", []float64{0.5, 3}, "1"},
		"numbers and a class":  {"0,1,class\n5,3,a\n1,1,a\n2,2,b\n3,3,b\n", o{}, "0 1", []float64{5, 3}, "a b"},
		"numbers and an index": {",0,1\n0,0.5,1\n1,0.25,0\n", o{}, "0", []float64{0.5}, "1 0"},
		"a lone first class":   {"0,1,yes\n1,0,no\n0,0,no\n", o{}, "x1 x2", []float64{0, 1}, "yes no"},
		"LIBSVM with gaps":     {"-1\n1 3:2\n", o{}, "1 2 3", []float64{0, 0, 0}, "-1 1"},
		"LIBSVM from 0":        {"1 0:2 1:1\n-1 0:-2 1:1\n", o{}, "0 1", []float64{2, 1}, "1 -1"},
		"LIBSVM chosen":        {"1 3:2 9:4 2000000000:1\n", o{Features: []string{"9", "1-2"}}, "9 1 2", []float64{4, 0, 0}, "1"},
		"LIBSVM ignored":       {"1 1:5 2:x 3:2\n", o{Ignore: []string{"2"}}, "1 3", []float64{5, 2}, "1"},
	} {
		t.Run(name, func(t *testing.T) {
			got, err := load(tc.text, tc.options)
			require.NoError(t, err)
			assert.Equal(t, tc.names, strings.Join(got.Layout.Features, " "))
			assert.Equal(t, tc.first, got.Dense()[0])
			assert.Equal(t, tc.classes, strings.Join(got.Classes, " "))
		})
	}
}

func TestRowsKeepTheirLinesAndNotesSayWhatWasLeftOut(t *testing.T) {
	got, err := load("Title\r\n\r\n,a,y\r\n0,1,no\r\n1,NA,no\r\n\r\n2,3,yes\r\n3,4,\r\n4,#N/A,no\r\n5,6,yes", table.Options{DropMissing: true})
	require.NoError(t, err)
	assert.Equal(t, []int{4, 7, 10}, got.Lines)
	assert.Equal(t, "y (column 3)", got.Layout.Label)
	assert.Equal(t, []string{
		"skipped 1 line of title",
		"left out column 1, as row numbers or ids; name it in --features to use it",
		"dropped 2 rows with a missing cell", "left out 1 row with no label",
	}, got.Layout.Notes)
}
