package server_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	pb "github.com/perceptron/perceptron/proto/perceptron/v1"
)

// reference is the textbook's loop, written as plainly as it can be. It shares no
// code with the product, and produces the stream that the server should.
type reference struct {
	x      [][]float64
	y      []float64
	s      *pb.Settings
	pocket bool

	w              []float64
	b              float64
	epoch, updates int64
	best           *pb.Improvement
	events         []*pb.Event
}

// overflow unwinds the reference when a number is not finite.
type overflow struct{ row int }

func (r *reference) run() (events []*pb.Event, failure string) {
	defer func() {
		if p := recover(); p != nil {
			events, failure = r.events, fmt.Sprintf("row %d: ", p.(overflow).row)
		}
	}()
	r.start()
	r.consider()
	r.finish(r.loop())
	return r.events, ""
}

func (r *reference) start() {
	r.w, r.b = make([]float64, len(r.x[0])), r.s.GetBias()
	copy(r.w, r.s.GetWeights())
	if r.s.GetInit() == pb.Init_INIT_RANDOM {
		rng := rand.New(rand.NewPCG(r.s.GetSeed(), 1))
		for j := range r.w {
			r.w[j] = (rng.Float64() - 0.5) * 0.02
		}
		if !r.s.GetNoBias() {
			r.b = (rng.Float64() - 0.5) * 0.02
		}
	}
}

func (r *reference) loop() pb.Stop {
	n, rng := len(r.x), rand.New(rand.NewPCG(r.s.GetSeed(), 2))
	order := make([]int, n)
	for i := range order {
		order[i] = i
	}
	all := slices.Clone(order)
	for r.epoch < r.s.GetMaxEpochs() {
		r.epoch++
		if r.s.GetOrder() == pb.Order_ORDER_SHUFFLE {
			rng.Shuffle(n, func(i, j int) { order[i], order[j] = order[j], order[i] })
		}
		mistakes := int64(0)
		for _, i := range order {
			if r.s.GetOrder() == pb.Order_ORDER_RANDOM {
				i = rng.IntN(n)
			}
			if r.mistake(i) {
				mistakes++
				if r.update(i); r.updates == r.s.GetMaxUpdates() {
					return pb.Stop_STOP_MAX_UPDATES
				}
			}
		}
		r.events = append(r.events, &pb.Event{Kind: &pb.Event_Epoch{Epoch: &pb.Epoch{Epoch: r.epoch, Mistakes: &mistakes, Updates: new(r.updates)}}})
		if mistakes == 0 && !slices.ContainsFunc(all, r.mistake) {
			return pb.Stop_STOP_CONVERGED
		}
	}
	return pb.Stop_STOP_MAX_EPOCHS
}

func finite(row int, v float64) float64 {
	if math.IsInf(v, 0) || math.IsNaN(v) {
		panic(overflow{row})
	}
	return v
}

func plainScore(w []float64, b float64, x []float64) float64 {
	s := 0.0
	for j := range w {
		s += float64(w[j] * x[j])
	}
	return s + b
}

func (r *reference) score(i int) float64 { return finite(i, plainScore(r.w, r.b, r.x[i])) }

func (r *reference) mistake(i int) bool { return r.y[i]*r.score(i) <= 0 }

func (r *reference) update(i int) {
	u := r.s.GetRate() * r.y[i]
	for j := range r.w {
		r.w[j] = finite(i, r.w[j]+float64(u*r.x[i][j]))
	}
	if !r.s.GetNoBias() {
		r.b = finite(i, r.b+u)
	}
	r.updates++
	r.events = append(r.events, &pb.Event{Kind: &pb.Event_Update{Update: &pb.Update{
		Update: r.updates, Epoch: r.epoch, Row: new(int32(i)), Weights: slices.Clone(r.w), Bias: new(r.b),
	}}})
	r.consider()
}

func (r *reference) measure() (errors int64, loss float64) {
	for i, y := range r.y {
		s := r.score(i)
		if (s >= 0) != (y == 1) {
			errors++
		}
		if y*s <= 0 {
			loss += -y * s
		}
	}
	return errors, loss
}

func (r *reference) consider() {
	if !r.pocket {
		return
	}
	if errors, _ := r.measure(); r.best == nil || errors < r.best.GetErrors() {
		r.best = &pb.Improvement{Update: new(r.updates), Epoch: new(r.epoch), Errors: &errors, Weights: slices.Clone(r.w), Bias: new(r.b)}
		r.events = append(r.events, &pb.Event{Kind: &pb.Event_Pocket{Pocket: r.best}})
	}
}

func (r *reference) finish(stop pb.Stop) {
	result := &pb.Result{Stop: stop, Epochs: &r.epoch, Updates: &r.updates}
	if r.pocket {
		if result.PocketUpdate = &r.updates; stop != pb.Stop_STOP_CONVERGED {
			r.w, r.b, result.PocketUpdate = r.best.GetWeights(), r.best.GetBias(), r.best.Update
		}
	}
	errors, loss := r.measure()
	result.Weights, result.Bias, result.Errors = r.w, &r.b, &errors
	if !math.IsInf(loss, 0) {
		result.Loss = &loss
	}
	r.events = append(r.events, &pb.Event{Kind: &pb.Event_Result{Result: result}})
}
