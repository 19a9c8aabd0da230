package table

import (
	"encoding/binary"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"math"
	"math/big"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/parquet-go/parquet-go"
	schema "github.com/parquet-go/parquet-go/format"
	"github.com/tidwall/gjson"

	"github.com/perceptron/perceptron/internal/cell"
	"github.com/perceptron/perceptron/internal/fault"
)

// maxRowGroupBytes bounds what the rows that Parquet stores together unpack to.
const maxRowGroupBytes = 4 << 30

// parquetReader reads the columns of a Parquet file that have one value in a row. Its lines are its rows, from 1.
type parquetReader struct {
	groups  []parquet.RowGroup // still to be read
	rows    parquet.Rows       // of the one in hand
	unread  []parquet.Row
	buffer  []parquet.Row
	places  []int // of each of the file's leaves among the columns, or noColumn
	columns []parquetColumn
	current record
	total   int64 // the rows that the file claims
}

type parquetColumn struct {
	spell func(parquet.Value) string
	// number is nil unless the values are just the numbers that spell gives. With asNumber, it is used in its place.
	number   func(parquet.Value) float64
	asNumber bool
}

func parquetGrid(lines *lines, options Options) (*grid, error) {
	if err := options.refuseUnused("a Parquet file"); err != nil {
		return nil, lines.wrap(0, err)
	}
	file, err := lines.whole(options.Copy, maxUnpackedBytes)
	if err != nil {
		return nil, err
	}
	p := &parquetReader{}
	var names, lists []string
	if err := guarded(func() (err error) {
		names, lists, err = p.open(file)
		return err
	}); err != nil {
		return nil, lines.wrap(0, err)
	}
	g, err := namedGrid(lines, names, guardedRows(lines, p.next))
	if err != nil {
		return nil, err
	}
	if len(lists) > 0 {
		g.remarks = []string{"left out the columns that hold lists: " + fault.QuoteList(lists)}
	}
	g.rowCount, g.wantNumbers = p.total, func(columns []int) {
		p.current.numbers = make([]float64, len(names))
		for _, j := range columns {
			p.columns[j].asNumber = p.columns[j].number != nil
		}
	}
	return g, nil
}

// open returns the names of the columns, and of those that are left out since they hold lists.
func (p *parquetReader) open(input *io.SectionReader) (names, lists []string, _ error) {
	file, err := parquet.OpenFile(input, input.Size(), parquet.SkipPageIndex(true), parquet.SkipBloomFilters(true))
	if err != nil {
		return nil, nil, fmt.Errorf("the Parquet file is damaged: %w", err)
	}
	for _, group := range file.Metadata().RowGroups {
		size := 0.0
		for _, chunk := range group.Columns {
			size += float64(chunk.MetaData.TotalUncompressedSize)
		}
		if p.total += group.NumRows; size > maxRowGroupBytes {
			return nil, nil, fmt.Errorf("a row group unpacks to more than %d GiB; write the file with smaller ones", maxRowGroupBytes>>30)
		}
	}
	p.places = slices.Repeat([]int{noColumn}, len(file.Schema().Columns()))
	for _, path := range indexFirst(file) {
		if leaf, _ := file.Schema().Lookup(path...); leaf.MaxRepetitionLevel > 0 {
			lists = append(lists, path[0])
		} else {
			p.places[leaf.ColumnIndex], names = len(names), append(names, strings.Join(path, "."))
			p.columns = append(p.columns, newParquetColumn(leaf.Node.Type()))
		}
	}
	if len(names) == 0 {
		return nil, nil, errors.New("every column holds lists; give each item a column of its own")
	}
	const bufferedValues = 1 << 13
	p.groups, p.buffer = file.RowGroups(), make([]parquet.Row, max(1, bufferedValues/len(p.places)))
	p.groups = slices.DeleteFunc(slices.Clone(p.groups), func(g parquet.RowGroup) bool { return g.NumRows() == 0 })
	p.current.cells = make([]string, len(names))
	return names, lists, nil
}

// indexFirst returns the paths of the columns. pandas stores a frame's index last, where it would pass for the label,
// so that is moved to where it stands in the frame and in a CSV file.
func indexFirst(file *parquet.File) [][]string {
	frame, _ := file.Lookup("pandas")
	isIndex := memberOf(mapped(gjson.Get(frame, "index_columns").Array(), gjson.Result.String))
	var index, others [][]string
	for _, path := range file.Schema().Columns() {
		if isIndex(path[0]) {
			index = append(index, path)
		} else {
			others = append(others, path)
		}
	}
	return append(index, others...)
}

func (p *parquetReader) next() (record, error) {
	for len(p.unread) == 0 {
		if p.rows == nil && len(p.groups) == 0 {
			if int64(p.current.line) != p.total {
				return record{}, fmt.Errorf("the Parquet file is damaged: it has %d of its %d rows", p.current.line, p.total)
			}
			return record{}, io.EOF
		} else if p.rows == nil {
			p.rows, p.groups = p.groups[0].Rows(), p.groups[1:]
		}
		n, err := p.rows.ReadRows(p.buffer)
		if p.unread = p.buffer[:n]; n == 0 && errors.Is(err, io.EOF) {
			err, p.rows = p.rows.Close(), nil
		}
		if n == 0 && p.rows != nil || err != nil && !errors.Is(err, io.EOF) {
			return record{}, fmt.Errorf("the Parquet file is damaged: %v", err) //nolint:errorlint // It must not pass for the end.
		}
	}
	r := &p.current
	r.line, r.lastLine = r.line+1, r.line+1
	for _, v := range p.unread[0] {
		j := p.places[v.Column()]
		if j == noColumn {
			continue
		}
		c, text, number := &p.columns[j], "", math.NaN()
		if c.asNumber && !v.IsNull() {
			number = c.number(v)
		}
		if !v.IsNull() && !(math.Abs(number) <= math.MaxFloat64) {
			text, number = c.spell(v), math.NaN()
		}
		if r.cells[j] = text; r.numbers != nil {
			r.numbers[j] = number
		}
	}
	p.unread = p.unread[1:]
	return *r, nil
}

func newParquetColumn(t parquet.Type) parquetColumn {
	if spell := logicalSpelling(t); spell != nil {
		return parquetColumn{spell: spell}
	}
	switch t.Kind() {
	case parquet.Boolean:
		return parquetColumn{spell: func(v parquet.Value) string { return map[bool]string{false: "False", true: "True"}[v.Boolean()] }}
	case parquet.Int32, parquet.Int64:
		spell := func(v parquet.Value) string { return strconv.FormatInt(wholeOf(v), 10) }
		return parquetColumn{spell: spell, number: func(v parquet.Value) float64 { return float64(wholeOf(v)) }}
	case parquet.Double:
		spell := func(v parquet.Value) string { return strconv.FormatFloat(v.Double(), 'g', -1, 64) }
		return parquetColumn{spell: spell, number: parquet.Value.Double}
	case parquet.Float: // It stands for its shortest decimal, as it would in a CSV file.
		return parquetColumn{spell: func(v parquet.Value) string { return strconv.FormatFloat(float64(v.Float()), 'g', -1, 32) }}
	case parquet.Int96: // Spark's time: nanoseconds, and then a Julian day.
		const julian1970 = 2_440_588
		return parquetColumn{spell: func(v parquet.Value) string {
			words := v.Int96()
			return spellTime(time.Unix((int64(words[2])-julian1970)*cell.SecondsInDay, int64(words[1])<<32|int64(words[0])))
		}}
	default:
		return parquetColumn{spell: func(v parquet.Value) string { return strings.TrimSpace(string(v.ByteArray())) }}
	}
}

func wholeOf(v parquet.Value) int64 {
	if v.Kind() == parquet.Int32 {
		return int64(v.Int32())
	}
	return v.Int64()
}

// logicalSpelling returns nil for a type whose values mean just what they hold.
func logicalSpelling(t parquet.Type) func(parquet.Value) string {
	if t.LogicalType() == nil {
		return nil
	}
	timeOf := func(v parquet.Value, unit schema.TimeUnit) time.Time {
		perSecond := map[string]int64{"MILLIS": 1e3, "MICROS": 1e6, "NANOS": 1e9}[unit.String()]
		return time.Unix(wholeOf(v)/perSecond, wholeOf(v)%perSecond*(1e9/perSecond)).UTC()
	}
	switch logical := t.LogicalType().Value.(type) {
	case *schema.DateType:
		return func(v parquet.Value) string { return spellTime(time.Unix(wholeOf(v)*cell.SecondsInDay, 0)) }
	case *schema.TimestampType:
		return func(v parquet.Value) string { return spellTime(timeOf(v, logical.Unit)) }
	case *schema.TimeType:
		return func(v parquet.Value) string { return timeOf(v, logical.Unit).Format("15:04:05.999999999") }
	case *schema.UUIDType:
		return func(v parquet.Value) string { return hex.EncodeToString(v.ByteArray()) }
	case *schema.Float16Type:
		return func(v parquet.Value) string { return spellHalf(binary.LittleEndian.Uint16(v.ByteArray())) }
	case *schema.DecimalType:
		return func(v parquet.Value) string { return unscaled(v).String() + "e" + strconv.Itoa(-int(logical.Scale)) }
	case *schema.IntType:
		if !logical.IsSigned && logical.BitWidth >= 32 {
			return func(v parquet.Value) string { return strconv.FormatUint(v.Uint64()&(1<<logical.BitWidth-1), 10) }
		}
	}
	return nil
}

// unscaled returns the digits of a decimal, which are a whole number or its big-endian two's complement.
func unscaled(v parquet.Value) *big.Int {
	if v.Kind() == parquet.Int32 || v.Kind() == parquet.Int64 {
		return big.NewInt(wholeOf(v))
	}
	bytes := v.ByteArray()
	n := new(big.Int).SetBytes(bytes)
	if len(bytes) > 0 && bytes[0] >= 0x80 {
		n.Sub(n, new(big.Int).Lsh(big.NewInt(1), uint(8*len(bytes))))
	}
	return n
}

// spellHalf writes a float of 16 bits.
func spellHalf(bits uint16) string {
	exponent, fraction := int(bits>>10&31), float64(bits&1023)
	v := math.Ldexp(fraction+1024*float64(min(exponent, 1)), max(exponent, 1)-25)
	if exponent == 31 {
		v = math.Inf(1) * (1 - min(fraction, 1)) // An infinity times 0 is NaN.
	}
	return strconv.FormatFloat(math.Copysign(v, float64(int16(bits))), 'g', -1, 64)
}
