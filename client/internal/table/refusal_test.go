package table_test

import (
	"io"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/perceptron/perceptron/client/internal/table"
)

const arffHeader = "@relation r\n@attribute a real\n@attribute c {red,blue}\n@attribute y {no,yes}\n@data\n"

func TestRefusalsNameThePlaceTheCauseAndTheWayOut(t *testing.T) {
	type o = table.Options
	for _, tc := range []struct {
		text    string
		options o
		message string
	}{
		{"", o{}, "f: there are no rows"},
		{"a,b,y\n", o{}, "f: there are no rows"},
		{"#DIV/0!,2,1\n3,4,0\n5,6,1\n", o{Header: table.NoHeader}, `f:1: column 1 is "#DIV/0!", which is not a number`},
		{"#REF!,2,1\n3,4,0\n5,6,1\n", o{}, "f:1: "},
		{"a,y\nNaN,no\n", o{DropMissing: true}, "every row has a missing cell"},
		{"a,y\n1,0\nInf,1\n", o{DropMissing: true}, `f:3: column "a" is "Inf", which is not a finite number`},
		{"a,y\n1,0\n1e999,1\n", o{}, `"1e999", which is not a finite number`},
		{"a,y\n1,0\n2,0\n1_000,1\n", o{}, `f:4: column "a" is "1_000", which is not a number`},
		{"a,y\n1,0\n2,0\n0x10,1\n", o{}, `"0x10", which is not a number`},
		{"x,y\nfoo,yes\n2,no\n3,no\n", o{}, `f:2: column "x" is "foo"`},
		{"a,b,y\n1,2,0\n3,1\n4,5,1\n", o{}, "f:3: the row has 2 cells, but the table has 3 columns"},
		{"a,b,y\n1,2,0\n3,1,7,1\n4,5,1\n", o{}, "f:3: the row has 4 cells"},
		{"1,2\n3,4,0\n4,5,1\n", o{}, "f:1: the row has 2 cells"},
		{"a,b,y\n0,5,1,5,1\n2,5,3,5,0\n", o{}, "f:1: this looks like a header of 3 columns, but line 2 has 5"},
		{"a,b,y\n1,2,\"no\n3,4,yes\n", o{}, "f:2: a quote is left open"},
		{"a,y\n1,\"no\n3,yes\"\n4,no\n", o{}, "f:2: the label"},
		{"a,y\n1,0\n2,#DIV/0!\n3,1\n", o{}, `f:3: the label "#DIV/0!" is a spreadsheet's error`},
		{"a,y\n1,caf\xe9\n", o{}, "is not UTF-8"},
		{"PK\x03\x04\x14\x00", o{}, "the workbook or zip is damaged"},
		{"a,y\n\x00\x01", o{}, "not UTF-8 text"},
		{"\xd0\xcf\x11\xe0\xa1\xb1", o{}, "save it as .xlsx"},
		{"PAR1\x15\x00\x00\x00PAR1", o{}, "the Parquet file is damaged"},
		{"a,y\ncaf\xe9,1\ntea,0\n", o{}, `f:2: column "a" is "caf\xe9", which is not UTF-8`},
		{"a,y\n1,\n2,\n", o{Label: "y"}, "no row has a label"},
		{"a,y\n1,0\n-,-\n2,1\n", o{}, `f:3: the label is "-", and the others are numbers; pass --keep-label='-'`},
		{"a,y\n1,NA\n2,EU\n", o{}, `f:2: the label is "NA", which may be a class or a gap; pass --keep-label 'NA'`},
		{"a,y\n1,0\nInf,1\n", o{}, `f:3: column "a" is "Inf", which is not a finite number`},
		{"a,y\n1.5,0\n2.5,1\n3.5,0\nunknown,1\nunknown,0\n", o{}, `f:5: column "a" is "unknown", which is not a number`},
		{"a,y\n" + strings.ReplaceAll("0_1_2_3_4_5_6_7_8_9_", "_", ".5,0\nlow,1\nlow,0\n"), o{}, `f:3: column "a" is "low"`},
		{"a,y\n1,0\n2,1\n3,1\n(4),0\n", o{}, `f:5: column "a" is "(4)", which is not a number`},
		{"a,b,y\n1,2,0\nsome note\n4,5,1\n", o{}, "f:3: the row has 1 cell"},
		{clean, o{Categorical: []string{"y"}, Label: "y"}, `column "y" is not a feature`},
		{clean, o{Categorical: []string{"a"}, Text: []string{"a"}}, `--categorical and --text both name column "a"`},
		{clean, o{Sheet: "1"}, "this is delimited text, which has no use for --sheet"},
		{"1 1:1\n", o{Keep: []string{"1"}}, "no use for --categorical, --text, --keep"},

		{`{"a":1,"y":0}` + "\n" + `{"a":2,"y":}`, o{}, "f:2: this is not JSON"},
		{`{"a":1,"y":0}` + "\n" + `{"a":2,"y":1`, o{}, "f:2: this is not JSON"},
		{`[{"a":1,"y":0},{"a":2,"y":1}`, o{}, "f:1: this is not JSON"},
		{`{"a":1,"y":0}` + "\n[1,2]", o{}, "f:2: a row is an object"},
		{`[[1,0],[2,1]]`, o{}, "f:1: a row is an object"},
		{`{"a":{"0":1,"1":2},"y":{"0":0,"1":1}}`, o{}, `the file is one object, which would be one row`},
		{`{"n":2,"data":[{"a":1,"y":0},{"a":2,"y":1}]}`, o{}, `the file is one object, which would be one row`},
		{`{"a":1,"a":2,"y":0}`, o{}, `f:1: the key "a" is repeated`},
		{`{"a":1,"y":0}`, o{Header: 1}, "this is JSON, which has no use for --header"},
		{`{"a":` + strings.Repeat("[", 20) + "1" + strings.Repeat("]", 20) + "}", o{}, "past the limits of 16 levels"},
		{arffHeader + "1,green,no\n", o{}, `f:6: column "c" is "green", which its @attribute does not list`},
		{arffHeader + "1,red,no\nx,red,yes\n", o{}, `f:7: column "a" is "x", which is not a number`},
		{arffHeader + "1,'red,no\n", o{}, "f:6: a quote is left open"},
		{arffHeader + "{1 red, 0 2}\n", o{}, `f:6: at "0", a sparse row needs an index and a value`},
		{arffHeader + "1,red,no,{2}\n", o{}, "f:6: the row has a weight in braces"},
		{arffHeader + "1,red\n", o{}, "f:6: the row has 2 cells, but the table has 3 columns"},
		{"@relation r\n@attribute a relational\n", o{}, `f:2: "a" has a type that is not`},
		{"@relation r\n@attribute a real\n", o{}, "there is no @data line"},
		{gzipped(clean)[:30], o{}, "the gzip is cut short"},
		{"1\n2\n", o{}, "no column is left for the features"},

		{"a;y\n1,234;no\n7;yes\n", o{}, `f:2: column "a" is "1,234", which may be a fraction or thousands, and no other cell tells; pass --decimal`},
		{"a;y\n1.234;no\n", o{}, "may be a fraction or thousands"},
		{"a,y\n\"1,234\",no\n", o{}, "may be a fraction or thousands"},
		{"a;y\n1.5;no\n2,5;yes\n", o{}, `f:3: column "a" is "2,5", but "1.5" on line 2 has a decimal point`},
		{"a;y\n1.5;no\n", o{Decimal: table.DecimalComma}, "but --decimal is comma"},
		{"0,1,2\n0.5,3,1\n0.7,2,0\n", o{}, "f:1: this line numbers its columns, so it may be a header or a row; pass --header 1 or --no-header"},
		{"1.2x,3,1\n0.5,3,1\n0.7,2,0\n", o{}, "f:1: this line has both words and numbers"},
		{"2019,2020,2021\n5,3,1\n7,2,0\n5,4,1\n7,3,0\n", o{}, "f:1: this line is a series of numbers"},
		{"7,2,9\n5,3,1\n7,2,0\n5,4,1\n7,3,0\n", o{}, "f:1: this line has a label that no other has"},
		{"1,Yes\n2,no\n3,yes\n", o{}, `f:3: the label is "yes" here and "Yes" on line 1; pass --label-case fold`},

		{clean, o{Label: "z"}, `--label: there is no column "z"; the 3 columns are "a", "b", "y"`},
		{clean, o{Ignore: []string{"4"}}, `--ignore: there is no column "4"`},
		{clean, o{Features: []string{"a", "1"}}, `--features names column "a" twice`},
		{clean, o{Features: []string{"y"}}, `column "y" is the label, so --features cannot name it`},

		{"1 2:1 1:3\n-1 1:-3 1:-1\n", o{}, "f:2: index 1 is repeated"},
		{"1 1:1\n1 2000000000:1\n", o{}, "f:2: index 2000000000 is past the limit of 67108863"},
		{"1 1:1\n1 -2:1\n", o{}, `f:2: "-2:1" is not an index:value pair`},
		{"1 1:1\n1 2:nan\n", o{}, `f:2: index 2 is "nan"; fill it in`},
		{"1 1:1\n", o{Label: "2"}, "no use for --label"},
		{"1 1:1\n1 900000:1 2:1 900000:2\n", o{}, "f:2: index 900000 is repeated"},
		{"1 1:1\n1 67108864:1\n", o{}, "f:2: index 67108864 is past the limit"},
	} {
		_, err := load(tc.text, tc.options)
		var refusal *table.Error
		if assert.ErrorAs(t, err, &refusal, "%.80q", tc.text) {
			assert.ErrorContains(t, err, tc.message)
		}
	}
}

// endless repeats its text for ever.
type endless struct {
	text string
	read int
}

func (e *endless) Read(p []byte) (int, error) {
	n := copy(p, e.text[e.read%len(e.text):])
	e.read += n
	return n, nil
}

func TestInputWithoutEndIsRefusedEarly(t *testing.T) {
	for _, tc := range []struct{ head, repeated, message string }{
		{"", "1", "f:1: the line is longer than the limit of 8 MiB"},
		{clean, "\n", "MiB of blank lines"},
		{clean, "# " + strings.Repeat("-", 500) + "\n", "no row ends within 16 MiB"},
		{clean + "1,2,\"", strings.Repeat("text ", 100) + "\n", "no row ends within 16 MiB"},
		{"", strings.Repeat("1,", 200_000) + "1\n", "f:1: the line has more than 131072 cells"},
	} {
		input := &endless{text: strings.Repeat(tc.repeated, 1+4096/len(tc.repeated))}
		_, err := table.Load("f", io.MultiReader(strings.NewReader(tc.head), input), table.Options{})
		require.ErrorContains(t, err, tc.message)
		assert.Less(t, input.read, 20<<20)
	}
}
