package client

import (
	"encoding/binary"
	"fmt"
	"iter"
	"strconv"

	"google.golang.org/grpc/codes"
	"google.golang.org/protobuf/proto"

	pb "github.com/perceptron/perceptron/proto/perceptron/v1"
)

const (
	// messageBytes is gRPC's limit of 4 MiB, less room for the small fields of a request.
	messageBytes = 4<<20 - 1<<10
	// partBytes leaves room in a message for names, a model and a test set.
	partBytes = 512 << 10
	// sparseValueBytes is what a packed value takes with its index.
	sparseValueBytes = 8 + 4
)

func rowCount(data *pb.Dataset) int {
	packed := data.GetPacked()
	if len(packed.GetStarts()) > 0 {
		return len(data.GetRows()) + max(0, len(packed.GetStarts())/8-1)
	}
	return len(data.GetRows()) + tableRows(data.GetTable().GetColumns()) + len(packed.GetX())/8/max(1, int(packed.GetFeatures()))
}

// valueCount returns the number of values that the sparse rows of data list.
func valueCount(data *pb.Dataset) (count int64) {
	for _, row := range data.GetRows() {
		count += int64(len(row.GetSparse().GetValues()))
	}
	if len(data.GetPacked().GetStarts()) > 0 {
		count += int64(len(data.GetPacked().GetX()) / 8)
	}
	return count
}

// rowBytes is at least the size of row in a message.
func rowBytes(row *pb.Row) int {
	const framing, longestIndex = 48, 10
	sparse := row.GetSparse()
	return 8*(len(row.GetX())+len(sparse.GetValues())) + longestIndex*len(sparse.GetIndices()) +
		len(row.GetLabel()) + len(row.GetGroup()) + framing
}

// parts splits data into new messages that share its memory, each with no more rows than most. A row that is larger
// than partBytes has a part to itself. Whatever is wrong with data stays wrong in some part, for the server to name.
func parts(data *pb.Dataset, most int) iter.Seq[*pb.Dataset] {
	return func(yield func(*pb.Dataset) bool) {
		rows := data.GetRows()
		var packed *pb.Packed
		if data.GetPacked() != nil {
			packed = shallowCopy(data.GetPacked())
		}
		var table *pb.Table
		if data.GetTable() != nil {
			table = shallowCopy(data.GetTable())
		}
		text := newPackedText(packed)
		for more := true; more; more = len(rows) > 0 || packed != nil || table != nil {
			part := &pb.Dataset{Example: data.GetExample(), Id: data.GetId(), Features: data.GetFeatures()}
			part.Rows, rows = cutRows(rows, most)
			part.Table, table = cutTable(table, most)
			part.Packed, packed = cutPacked(packed, text, most)
			if !yield(part) {
				return
			}
		}
	}
}

func cutRows(rows []*pb.Row, most int) (part, rest []*pb.Row) {
	n := 0
	for size := 0; n < min(len(rows), most); n++ {
		size += rowBytes(rows[n])
		if n > 0 && size > partBytes {
			break
		}
	}
	return rows[:n], rows[n:]
}

// cutPacked takes the first rows out of packed. rest is packed, or nil if no rows are left. text may be nil.
func cutPacked(packed *pb.Packed, text *packedText, most int) (part, rest *pb.Packed) {
	if packed == nil {
		return nil, nil
	}
	part = &pb.Packed{Features: packed.Features, Labels: packed.Labels, Columns: packed.Columns}
	var cells []byte // of a table with text
	var rows, values int
	var last bool
	if len(packed.Starts) == 0 {
		features := max(1, int(packed.Features))
		rows = min(max(1, partBytes/8/(features+3)), most)
		if text != nil && len(packed.X) >= 8*features {
			part.Columns, cells, rows = text.take(packed.X, rows)
		}
		values = rows * features
		last = values >= len(packed.X)/8
	} else {
		rows, values, last = sparseRows(packed, most)
	}
	if last {
		// This is enough of any surplus to be refused, and too little to pass the limit.
		const surplus = partBytes / 64
		rows, values = rows+surplus, values+surplus
	}
	part.X, part.Indices = cut(&packed.X, 8*values), cut(&packed.Indices, 4*values)
	if cells != nil {
		part.X = append(cells, part.X[len(cells):]...)
	}
	part.Y, part.Groups, part.Weights = cut(&packed.Y, 8*rows), cut(&packed.Groups, 8*rows), cut(&packed.Weights, 8*rows)
	if last {
		part.Starts = cut(&packed.Starts, 8*(rows+1))
		return part, nil
	}
	if len(packed.Starts) > 0 {
		// The end of this part's last row is the start of the next part's first.
		part.Starts, packed.Starts = packed.Starts[:8*(rows+1)], packed.Starts[8*rows:]
	}
	return part, packed
}

// sparseRows returns how many rows of packed go in its first part, how many values they list, and whether that part
// is the last. A row whose end is before its start or past the values is the only row of the last part.
func sparseRows(packed *pb.Packed, most int) (rows, values int, last bool) {
	start := func(row int) int64 { return int64(binary.LittleEndian.Uint64(packed.Starts[8*row:])) }
	total := len(packed.Starts)/8 - 1
	for ; rows < min(total, most); rows++ {
		end := start(rows+1) - start(0)
		bad := end < int64(values) || end > int64(len(packed.X)/8)
		if bad && rows == 0 {
			return 1, 0, true
		}
		if bad || rows > 0 && sparseValueBytes*int(end)+32*(rows+1) > partBytes {
			break
		}
		values = int(end)
	}
	return rows, values, rows >= total
}

// checkSize refuses a part whose one row does not fit a message. The row has the number row, in the request's field.
func checkSize(part *pb.Dataset, field string, row int) error {
	if rowCount(part) != 1 || proto.Size(part) <= messageBytes {
		return nil
	}
	info := invalidField()
	info.Metadata["field"], info.Metadata["row"] = field, strconv.Itoa(row)
	info.Metadata["cause"] = fmt.Sprintf("it takes %d bytes, and a row must fit a message of 4 MiB, which holds about "+
		"%d sparse values", proto.Size(part), messageBytes/sparseValueBytes/1000*1000)
	return refusal(codes.InvalidArgument, info)
}
