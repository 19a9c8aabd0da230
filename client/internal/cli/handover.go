package cli

import (
	"context"
	"os"
	"runtime/debug"

	"github.com/perceptron/perceptron/client"
)

// handOver moves the features of d to the server if that is in this process, so that they are never held twice.
// d.dataset then refers to the upload, and d.table has lost its values. A remote server may be lost, and need them again.
func (a *app) handOver(ctx context.Context, c *client.Client, d loaded) error {
	const worthwhile = 4 << 20
	packed := d.dataset.GetPacked()
	if !a.ownsServer() || len(packed.GetX()) < worthwhile {
		return nil
	}
	// By default the garbage may grow as large as the rows. They hold no pointers, so collecting more often costs little.
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(15)
	}
	debug.FreeOSMemory()
	released := 0
	a.onUpload = func(rows int) {
		sent := len(d.table.Slice(0, rows).Values)
		release(packed.GetX()[8*released : 8*sent])
		if packed.GetIndices() != nil {
			release(packed.GetIndices()[4*released : 4*sent])
		}
		released = sent
	}
	uploaded, err := c.Upload(ctx, d.dataset)
	a.onUpload, d.table.Values, d.table.Positions = nil, nil, nil
	d.dataset.Id, d.dataset.Packed, d.dataset.FeatureNames = uploaded.GetId(), nil, nil
	return err
}
