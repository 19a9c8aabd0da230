package client

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"

	"google.golang.org/protobuf/encoding/protojson"

	pb "github.com/perceptron/perceptron/proto/perceptron/v1"
)

// ModelVersion is the newest format of a model that this library reads.
const ModelVersion = 4

var errOnlyID = errors.New("it is only the id of an upload, and has no weights")

// SaveModel writes model to the file at path as JSON, which [LoadModel] reads back bit for bit. It follows symbolic
// links, keeps an existing file's owner, group and mode, and refuses a read-only file. A large model is written
// on one line, and without the weights that are 0.
//
// The file is replaced atomically where possible. It is overwritten in place on Windows, and wherever replacing it
// is forbidden or would lose its owner or its hard links. While it is being overwritten, its old contents are kept in
// NAME.*.old, beside it or, if that folder is read-only, in [os.TempDir].
func SaveModel(path string, model *pb.Model) error {
	if model.GetId() != "" {
		return fmt.Errorf("%s: the model cannot be saved: %w", path, errOnlyID)
	}
	return writeFile(path, func(w io.Writer) error { return WriteModel(w, model) })
}

// WriteModel writes to w what [SaveModel] would to a file.
func WriteModel(w io.Writer, model *pb.Model) error {
	if model.IsLarge() {
		return writeLargeModel(w, model)
	}
	compact, err := compactJSON(model)
	var text bytes.Buffer
	if err := cmp.Or(err, json.Indent(&text, append(compact, '\n'), "", "  ")); err != nil {
		return err
	}
	_, err = text.WriteTo(w)
	return err
}

// LoadModel reads the model file at path. It refuses a format newer than [ModelVersion]. It does not check that the
// model's parts agree with each other; the server does when the model is used.
func LoadModel(path string) (*pb.Model, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return ReadModel(file, path)
}

// ReadModel is [LoadModel] for the contents of a file. Its errors call the file by name.
func ReadModel(file io.Reader, name string) (*pb.Model, error) {
	text, lists, err := readSkeleton(file)
	if err != nil {
		return nil, err
	}
	text = bytes.TrimPrefix(text, []byte("\uFEFF")) // as some editors save it
	// The version comes first, since a newer file may differ in any other way.
	var header struct{ Version float64 }
	model := &pb.Model{}
	err = json.Unmarshal(text, &header)
	if err == nil && header.Version > ModelVersion {
		return nil, fmt.Errorf("%s: the model has format version %v, and this program reads up to %d; upgrade it",
			name, header.Version, ModelVersion)
	}
	if err == nil {
		err = protojson.Unmarshal(text, model)
	}
	if err == nil {
		err = lists.restore(model)
	}
	if err == nil && model.GetId() != "" {
		err = errOnlyID
	}
	hasFeatures := len(model.GetFeatureNames()) > 0 || model.GetFeatures() > 0
	if err == nil && (model.GetVersion() < 1 || !hasFeatures || len(model.GetClasses()) < 2) {
		err = errors.New("the version, the feature names or the classes are missing")
	}
	if err != nil {
		return nil, fmt.Errorf("%s: this is not a model, or it is damaged: %w", name, err)
	}
	return model, nil
}
