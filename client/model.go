package client

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"

	"google.golang.org/protobuf/encoding/protojson"

	pb "github.com/perceptron/perceptron/proto/perceptron/v1"
)

// ModelVersion is the newest format of a model that this library reads.
const ModelVersion = 2

// maxModelBytes is several times the JSON of the largest model.
const maxModelBytes = 32 << 20

// SaveModel writes a model as JSON, which [LoadModel] reads back bit for bit. It follows links, keeps a file's owner,
// group and mode, and refuses a read-only file.
//
// The file is replaced in one step, so it never holds half a model. Where that would lose its owner or its hard
// links, or is not allowed, and on Windows, it is written in place. Until that is done, a copy of the old contents
// named NAME.*.old lies beside it, or in [os.TempDir] if the folder is read-only.
func SaveModel(path string, model *pb.Model) error {
	compact, err := protojson.MarshalOptions{UseProtoNames: true}.Marshal(model)
	if err != nil {
		return err
	}
	// protojson's own layout changes from build to build.
	var text bytes.Buffer
	if err := json.Indent(&text, append(compact, '\n'), "", "  "); err != nil {
		return err
	}
	return writeFile(path, text.Bytes())
}

// LoadModel reads a model file. Whether its parts fit together is for the server to say.
func LoadModel(path string) (*pb.Model, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	text, err := io.ReadAll(io.LimitReader(file, maxModelBytes))
	if err != nil {
		return nil, err
	}
	text = bytes.TrimPrefix(text, []byte("\uFEFF")) // as some editors save it
	// The version comes first, since a newer file may differ in any other way.
	var header struct{ Version float64 }
	model := &pb.Model{}
	if err = json.Unmarshal(text, &header); err == nil && header.Version > ModelVersion {
		return nil, fmt.Errorf("%s: the model has format version %v, and this program reads up to %d; upgrade it", path, header.Version, ModelVersion)
	} else if err == nil {
		err = protojson.Unmarshal(text, model)
	}
	if err == nil && (model.GetVersion() < 1 || len(model.GetFeatureNames()) == 0 || len(model.GetClasses()) < 2) {
		err = errors.New("the version, the feature names or the classes are missing")
	}
	if err != nil {
		return nil, fmt.Errorf("%s: this is not a model, or it is damaged: %w", path, err)
	}
	return model, nil
}
