package registry

import (
	"cmp"
	"context"
	"iter"

	"google.golang.org/protobuf/proto"

	"github.com/perceptron/perceptron/internal/ml/data"
	pb "github.com/perceptron/perceptron/proto/perceptron/v1"
	"github.com/perceptron/perceptron/server/internal/quota"
	"github.com/perceptron/perceptron/server/internal/store"
	"github.com/perceptron/perceptron/server/internal/wire"
)

// NoRecipe returns the blobs that delete a name's recipe and its result.
func NoRecipe() store.Blobs {
	return store.Blobs{store.Request: nil, store.Dataset: nil, store.Test: nil, store.From: nil, store.Result: nil}
}

// BlobsOf returns those that put a recipe in the place of any other.
func BlobsOf(recipe wire.Recipe) store.Blobs {
	upload := func(set *data.Set) iter.Seq[[]byte] {
		return func(yield func([]byte) bool) {
			for part := range wire.PartsOf(set) {
				if encoded, _ := proto.Marshal(part); !yield(encoded) { // It cannot fail, as in Cut.
					return
				}
			}
		}
	}
	blobs := NoRecipe()
	blobs[store.Request], blobs[store.Dataset] = Cut(recipe.Request), upload(recipe.Data)
	if recipe.Test != nil {
		blobs[store.Test] = upload(recipe.Test)
	}
	if recipe.From != nil {
		blobs[store.From] = Cut(recipe.From.Message())
	}
	return blobs
}

// Recipe reads that of the run with an entry, into the memory of a lease.
func (r *Registry) Recipe(ctx context.Context, e store.Entry, lease *quota.Lease) (recipe wire.Recipe, err error) {
	name, checker, from := e.Named.GetName(), wire.Checker{Lease: lease}, &pb.Model{}
	// check keeps the first failure, and sees that the blobs are all of one run.
	check := func(read store.Entry, failure error) {
		if failure == nil && read.ID != e.ID {
			failure = Gone(e.ID, read)
		}
		err = cmp.Or(err, failure)
	}
	set := func(blob store.Blob) (set *data.Set) {
		builder, first := checker.NewUpload(), true
		check(r.Store.Read(ctx, name, blob, func(encoded []byte) error {
			defer func() { first = false }()
			part := &pb.UploadDatasetRequest{}
			return cmp.Or(proto.Unmarshal(encoded, part), builder.AddPart(part, first))
		}))
		if err == nil && !first {
			set, err = builder.Finish()
		}
		return set
	}
	recipe.Request = map[pb.Writer]wire.NamedRequest{
		pb.Writer_WRITER_TRAIN: &pb.TrainRequest{}, pb.Writer_WRITER_POCKET: &pb.PocketRequest{}, pb.Writer_WRITER_FIT: &pb.FitRequest{},
	}[e.Named.GetWriter()]
	check(r.Read(ctx, name, store.Request, recipe.Request))
	check(r.Read(ctx, name, store.From, from))
	recipe.Data, recipe.Test = set(store.Dataset), set(store.Test)
	if err != nil || from.GetVersion() == 0 {
		return recipe, err
	}
	model, err := checker.Put(from)
	if err == nil {
		recipe.From = model.Model
	}
	return recipe, err
}
