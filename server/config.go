package server

import (
	"crypto/tls"
	"log/slog"
	"time"

	"github.com/KimMachineGun/automemlimit/memlimit"
	"github.com/prometheus/client_golang/prometheus"

	"github.com/perceptron/perceptron/internal/ml/data"
	"github.com/perceptron/perceptron/server/internal/store"
)

// Config is a server's limits, security and monitoring. Start from [DefaultConfig], since zero lifts a limit only
// where the field says so. Each limit is also a flag of perceptrond, and a refusal names that flag.
type Config struct {
	// MaxFeatures bounds the features of a row, monomials included. The default is also the highest
	// value that has an effect.
	MaxFeatures int
	// MaxDataset bounds the bytes of one data set, at 8 for each value. The default is 4 GiB.
	MaxDataset int64
	// MaxMemory bounds the bytes held in all: uploads, monomials, working copies and
	// solvers. The default is 8 GiB, or two thirds of the cgroup's limit if that is less.
	MaxMemory int64
	// MaxRuns bounds the calls that are at work at once. The default is 512.
	MaxRuns int
	// MaxRunTime bounds the time of a call, except Learn's and an upload's. The default is 24 hours,
	// and zero is no limit.
	MaxRunTime time.Duration
	// MaxCapacityWork bounds the estimated work of one Capacity call. A unit takes
	// one core very roughly a nanosecond. The default is 1e12.
	MaxCapacityWork float64
	// StallTimeout is how long a client may leave a stream unread, or an upload
	// without its next part. The default is 10 minutes, and zero is no limit.
	StallTimeout time.Duration
	// UploadIdle is how long an upload is kept while no call uses it. The default is an hour,
	// and zero keeps it until it is deleted.
	UploadIdle time.Duration

	// Store keeps the names. Nil refuses them.
	Store Database
	// MaxNames and MaxStored bound the names in the store, and their bytes. The defaults are 10,000 and 16 GiB.
	MaxNames  int
	MaxStored int64
	// MaxWatchers bounds the calls of Watch, which do not count among MaxRuns. The default is 4,096.
	MaxWatchers int
	// Lease is how long a name stays with a server that has died. The default is 2 seconds.
	Lease time.Duration

	// TLS secures connections. Nil is plain text.
	TLS *tls.Config
	// Token is the bearer token that every call but health must bring. Empty asks for
	// none.
	Token string
	// Logger gets a line for each call, with none of the user's data. Nil logs nothing.
	Logger *slog.Logger
	// Metrics gets the server's collectors. Nil exports nothing.
	Metrics prometheus.Registerer
}

// Database is where names are kept. perceptrond has those for SQLite and PostgreSQL.
type Database = store.Database

// DefaultConfig returns the limits that perceptrond starts with.
func DefaultConfig() Config {
	return Config{
		MaxFeatures:     data.MaxFeatures,
		MaxDataset:      data.MaxBytes,
		MaxMemory:       defaultMemory(memlimit.FromCgroup),
		MaxRuns:         512,
		MaxRunTime:      24 * time.Hour,
		MaxCapacityWork: 1e12,
		StallTimeout:    10 * time.Minute,
		UploadIdle:      time.Hour,
		MaxNames:        10_000,
		MaxStored:       16 << 30,
		MaxWatchers:     4096,
		Lease:           2 * time.Second,
	}
}

// defaultMemory leaves a third of the cgroup's limit for garbage, streams and the program itself, so that a request
// is refused before the kernel kills the process.
func defaultMemory(cgroupLimit memlimit.Provider) int64 {
	const most = 8 << 30
	limit, err := cgroupLimit()
	if err != nil {
		return most // There is no cgroup, or it has no limit.
	}
	return int64(min(limit/3*2, most))
}
